use crate::diagnose::prelude::*;
use crate::k8s::core::Pod;
use crate::k8s::meta::ObjectMeta;
use crate::tools::ListPods;
use crate::wording;

cause! {
    id: "finalizer",
    on: Object,
    about: "An object was deleted, and a finalizer, a pod that uses it, or what is left in its namespace keeps it from going.",
}

async fn check(cx: &ObjectContext<'_>) -> Option<Diagnosis> {
    let (object, target) = (cx.object.value()?, cx.target);
    let metadata: ObjectMeta = k8s::typed(&object["metadata"]).filter(|_| target.kind != "Pod")?;
    let opening = overdue(cx.inquiry, target, &metadata)?;
    let remaining = object
        .conditions()
        .into_iter()
        .rfind(|it| target.kind == "Namespace" && it.holds == Some(true));
    if let Some(state) = remaining {
        return Some(
            Diagnosis::new(
                Category::Config,
                Proof::Stated,
                format!("{opening}: {}.", quoted(&state.message)),
            )
            .brief("objects remain in it")
            .citing([cx.object.cite(Field::Condition(&state.name))])
            .advising(
                "Find the objects that remain in it, and the controller that should release them.",
            ),
        );
    }
    let found = held(&opening, &metadata)?.citing([cx.object.cite(Field::Deletion)]);
    if target.kind != "PersistentVolumeClaim" {
        return Some(found);
    }
    // Kubernetes' own finalizer keeps a claim for as long as a pod uses it.
    let pods = cx
        .inquiry
        .ask(ListPods::in_namespace(&target.namespace))
        .await;
    let uses_it = |pod: &&Pod| {
        let volumes = pod.spec.iter().flat_map(|spec| items(&spec.volumes));
        volumes
            .filter_map(|volume| volume.persistent_volume_claim.as_ref())
            .any(|it| it.claim_name == target.name)
    };
    Some(match pods.items().iter().find(uses_it) {
        None => found,
        Some(user) => found
            .adding(Some(format!("Pod {} still uses it.", user.name())))
            .citing([pods.cite_of(&user.metadata, Field::Summary)])
            .advising("The claim goes as soon as that pod does, and perhaps its data too. If the deletion was a mistake, save the data first."),
    })
}

/// The opening words about a deletion that has taken longer than an ordinary one.
pub fn overdue(inquiry: &Inquiry<'_>, target: &Target, metadata: &ObjectMeta) -> Option<String> {
    let deleted = metadata.deletion_timestamp.as_ref()?.0;
    require(
        inquiry.moment().has_held(deleted.as_second())
            || inquiry.is_reported(&[IncidentKind::StuckTerminating]),
    )?;
    let waited = wording::span(inquiry.now().duration_since(deleted).unsigned_abs());
    Some(format!("{target} has been Terminating for {waited}"))
}

pub fn held(opening: &str, metadata: &ObjectMeta) -> Option<Diagnosis> {
    let finalizers = items(&metadata.finalizers);
    let hypothesis = format!(
        "{opening}: nothing has removed its finalizer {}.",
        listed(finalizers)
    );
    Some(
        Diagnosis::new(Category::Config, Proof::Stated, hypothesis)
            .brief(format!("held by finalizer {}", finalizers.first()?))
            .advising("Bring back the controller that owns the finalizer. Remove it by hand only once its clean-up is done."),
    )
}
