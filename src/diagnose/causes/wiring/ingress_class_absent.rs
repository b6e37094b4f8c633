use super::{edit, examined};
use crate::diagnose::prelude::*;
use crate::k8s::networking::{Ingress, IngressClass};

cause! {
    id: "ingress-class-absent",
    on: Object,
    about: "An Ingress has no address and names an IngressClass that does not exist, so no controller serves it.",
}

async fn check(cx: &ObjectContext<'_>) -> Option<Diagnosis> {
    let (ingress, target) = (examined::<Ingress>(cx)?, cx.target);
    let wanted = ingress.spec?.ingress_class_name?;
    // An address shows that some controller serves it, whatever its class.
    let addresses = ingress
        .status
        .and_then(|status| status.load_balancer?.ingress);
    require(items(&addresses).is_empty())?;
    let classes = cx.inquiry.list::<IngressClass>("").await;
    let names = || classes.items().iter().map(Meta::name);
    require(classes.value().is_some() && names().all(|name| name != wanted))?;
    let near = only_near_miss(&wanted, names());
    let cure = near.and_then(|right| {
        edit(
            target,
            [("spec.ingressClassName".to_owned(), right)],
            format!("{right} is the only class that comes close to {wanted}."),
            format!("The controller of class {right} serves {target}."),
        )
    });
    let hypothesis = format!(
        "No controller serves {target}: it names the IngressClass {wanted}, which does not exist."
    );
    Some(
        Diagnosis::new(Category::Config, Proof::Strong, hypothesis)
            .brief(format!("class {wanted} does not exist"))
            .suggesting("class", near)
            .citing([
                cx.object.cite(Field::Setting("ingressClassName")),
                classes.cite(Field::Summary),
            ])
            .curing(cure)
            .advising(format!(
                "Install that controller, or name a class that exists ({}).",
                listed(names())
            )),
    )
}
