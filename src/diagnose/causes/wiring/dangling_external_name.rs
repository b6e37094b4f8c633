use super::examined;
use crate::diagnose::prelude::*;
use crate::k8s::core::Service;
use crate::logs::Address;

cause! {
    id: "dangling-external-name",
    on: Object,
    about: "A Service of type ExternalName stands for another Service in the cluster, which does not exist or is down.",
}

async fn check(cx: &ObjectContext<'_>) -> Option<Diagnosis> {
    let host = examined::<Service>(cx)?
        .spec?
        .external_name
        .filter(|host| host.contains(".svc"))?;
    let alias = Address { host, port: None };
    let (name, home) = alias.service(&cx.target.namespace)?;
    let opening = format!("Service {} stands for {alias}", cx.target.name);
    let named = cx.object.cite(Field::Path("spec.externalName"));
    let real = cx.inquiry.get::<Service>(home, name).await;
    if real.is_absent() {
        return Some(
            Diagnosis::new(
                Category::Config,
                Proof::Stated,
                format!("{opening}, but no Service {name} exists in namespace {home}."),
            )
            .brief("its externalName leads nowhere")
            .citing([named, real.cite(Field::Summary)])
            .advising("Correct its externalName, or create that Service."),
        );
    }
    let why = cx.inquiry.follow(&real.value()?.target()).await?;
    Some(
        Diagnosis::new(Category::Dependency, Proof::Strong, format!("{opening}."))
            .citing([named])
            .because(why),
    )
}
