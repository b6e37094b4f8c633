use super::examined;
use crate::diagnose::prelude::*;
use crate::k8s::core::Service;
use crate::tools::GetService;

cause! {
    id: "endpoints-missing",
    on: Object,
    about: "A Service that a failing caller needs has no selector, and nothing else has given it endpoints.",
}

async fn check(cx: &ObjectContext<'_>) -> Option<Diagnosis> {
    let spec = examined::<Service>(cx)?.spec?;
    require(
        cx.inquiry.is_followed()
            && spec.external_name.is_none()
            && spec.selector.iter().flatten().next().is_none(),
    )?;
    let name = &cx.target.name;
    let seen = cx
        .inquiry
        .ask(GetService::new(&cx.target.namespace, name))
        .await;
    require(
        seen.value()?
            .slices
            .as_ref()?
            .iter()
            .all(|slice| slice.endpoints.is_empty()),
    )?;
    Some(
        Diagnosis::new(Category::Config, Proof::Strong, format!("Service {name} has no selector, and nothing else has given it endpoints."))
            .brief("no selector and no endpoints")
            .citing([seen.cite(Field::Status)])
            .advising("Give it the selector of its pods, or an EndpointSlice with the addresses that it stands for."),
    )
}
