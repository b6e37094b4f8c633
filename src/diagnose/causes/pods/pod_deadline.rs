//! The pod outlived its own deadline.

use crate::diagnose::prelude::*;

cause! {
    id: "pod-deadline",
    on: Pod,
    about: "The pod was stopped at its `activeDeadlineSeconds`.",
}

async fn check(cx: &PodContext<'_>) -> Option<Diagnosis> {
    require(or_empty(&cx.status.reason) == "DeadlineExceeded")?;
    let seconds = cx.spec.active_deadline_seconds?;
    Some(
        Diagnosis::new(
            Category::Config,
            Proof::Stated,
            format!(
                "A pod of {} was stopped at its deadline, activeDeadlineSeconds {seconds}.",
                cx.target
            ),
        )
        .brief(format!("stopped at its deadline of {seconds}s"))
        .citing([cx.cite(Field::Phase)])
        .advising("Allow it more time, or find out why it is slow."),
    )
}
