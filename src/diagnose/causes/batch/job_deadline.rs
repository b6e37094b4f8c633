//! A Job ran out of time.

use super::runs::failure;
use crate::diagnose::prelude::*;
use crate::k8s::batch::Job;

cause! {
    id: "job-deadline",
    on: Workload,
    about: "A Job was stopped at its `activeDeadlineSeconds`. What held its pod up is quoted.",
}

async fn check(cx: &WorkloadContext<'_>) -> Option<Diagnosis> {
    let state = failure(cx).filter(|state| &*state.reason == "DeadlineExceeded")?;
    let seconds = k8s::typed::<Job>(&cx.object.json)?
        .spec?
        .active_deadline_seconds?;
    let hypothesis = format!(
        "{} was stopped at its deadline: activeDeadlineSeconds is {seconds}, and it had not finished (DeadlineExceeded).",
        cx.target
    );
    // The Job's controller deletes the pods, and only their events tell whether they ever ran.
    let obstacle = cx.event(&[
        "FailedScheduling",
        "FailedMount",
        "FailedCreate",
        "Failed",
        "BackOff",
    ]);
    Some(
        Diagnosis::new(Category::Config, Proof::Strong, hypothesis)
            .brief(format!("stopped at its deadline of {seconds}s"))
            .adding(
                obstacle.map(|event| {
                    format!("Before that its pod reported {}.", quoted(message(event)))
                }),
            )
            .citing([
                cx.cite(Field::Condition(&state.name)),
                cx.cite(Field::Path("spec.activeDeadlineSeconds")),
            ])
            .citing(obstacle.map(|event| cx.cite_event(event)))
            .advising("Allow it more time or find out why it is slow, then run it again."),
    )
}
