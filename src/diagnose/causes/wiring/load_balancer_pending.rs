use super::examined;
use crate::diagnose::prelude::*;
use crate::k8s::core::Service;
use crate::k8s::slim;
use crate::tools::GetEvents;

cause! {
    id: "load-balancer-pending",
    on: Object,
    about: "A Service of type LoadBalancer has no address. Its events say why, or show that no controller looks after it.",
}

async fn check(cx: &ObjectContext<'_>) -> Option<Diagnosis> {
    let service = slim::Service::of(&examined::<Service>(cx)?);
    // Callers inside the cluster do not go through it.
    require(service.load_balancer && !service.published && !cx.inquiry.is_followed())?;
    let events = cx.inquiry.ask(GetEvents::of(cx.target)).await;
    let own = || {
        events
            .items()
            .iter()
            .filter(|event| or_empty(&event.involved_object.kind) == "Service")
    };
    let opening = format!(
        "The load balancer of Service {} has no address",
        cx.target.name
    );
    let found = match own().rfind(|event| or_empty(&event.type_) == "Warning") {
        Some(warning) => Diagnosis::new(
            Category::Infrastructure,
            Proof::Stated,
            format!("{opening}: {}.", quoted(message(warning))),
        )
        .citing([events.cite(Field::Event(warning))])
        .advising("Fix what the load balancer's controller reports. The pods need no change."),
        None => {
            require(
                events.failure().is_none() && cx.inquiry.is_reported(&[IncidentKind::Miswired]),
            )?;
            Diagnosis::new(Category::Infrastructure, Proof::Likely, format!("{opening}, and no controller reports why."))
                .advising("Check that a load balancer controller runs and takes its class, or use a NodePort or an Ingress.")
        }
    };
    Some(
        found
            .brief("load balancer has no address")
            .citing([cx.object.cite(Field::Path("spec.type"))]),
    )
}
