//! A StatefulSet does not replace a pod that never became Ready, even once its template is corrected.

use crate::diagnose::prelude::*;
use crate::k8s::apps::StatefulSet;

cause! {
    id: "stale-ordinal",
    on: Pod,
    about: "A StatefulSet's failing pod still has an earlier template, and the controller waits for it to be Ready before it updates it.",
}

async fn check(cx: &PodContext<'_>) -> Option<Diagnosis> {
    require(cx.target.kind == "StatefulSet" && !cx.pod.holds("Ready") && !cx.has_ended())?;
    let set: StatefulSet = k8s::typed(&cx.workload.object.json)?;
    let (status, own) = (set.status.as_ref()?, revision_hash(cx.pod));
    let wanted = or_empty(&status.update_revision);
    // A pod of the revision that served before the rollout is not one that a bad rollout left.
    require(
        !own.is_empty()
            && !wanted.is_empty()
            && own != wanted
            && own != or_empty(&status.current_revision),
    )?;
    let name = cx.pod.name();
    let hypothesis = format!(
        "Pod {name} of {} still fails on the template of revision {own}, which has since been replaced by {wanted}. The controller does not update a pod that is not Ready.",
        cx.target
    );
    let diagnosis = Diagnosis::new(Category::Config, Proof::Stated, hypothesis)
        .brief(format!("{name} is stuck on an old template"))
        .citing([
            cx.cite(Field::Labels),
            cx.workload.cite(Field::Path("status.updateRevision")),
        ])
        .advising(format!(
            "Delete pod {name}, so that it is made again from the current template."
        ));
    Some(diagnosis.curing(cx.replacement(
        "The bad template is only in this pod, and a new one gets the current template.".to_owned(),
    )))
}
