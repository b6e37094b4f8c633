//! A rollout ran out of time, though no pod is failing.

use crate::diagnose::prelude::*;
use crate::k8s::apps::Deployment;

cause! {
    id: "rollout-stalled",
    on: Workload,
    about: "A rollout passed its `progressDeadlineSeconds` while no pod fails.",
}

async fn check(cx: &WorkloadContext<'_>) -> Option<Diagnosis> {
    require(
        &*cx.object.condition("Progressing")?.reason == "ProgressDeadlineExceeded"
            && cx.failing_pod().is_none(),
    )?;
    let spec = k8s::typed::<Deployment>(&cx.object.json)?.spec?;
    let (deadline, settle) = (
        spec.progress_deadline_seconds.unwrap_or(600),
        spec.min_ready_seconds.unwrap_or(0),
    );
    let hypothesis = format!(
        "The rollout of {} passed its progressDeadlineSeconds of {deadline} with {} of {} pods updated, though none is failing (minReadySeconds {settle}).",
        cx.target,
        cx.object.state.updated,
        cx.desired()?
    );
    Some(
        Diagnosis::new(Category::Config, Proof::Likely, hypothesis)
            .brief("its rollout ran out of time")
            .descriptive()
            .citing([cx.cite(Field::Condition("Progressing"))])
            .advising("Allow the rollout more time, if its pods are only slow."),
    )
}
