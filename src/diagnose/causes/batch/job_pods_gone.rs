//! A Job failed, and left no pod to examine.

use super::runs::failure;
use crate::diagnose::prelude::*;

cause! {
    id: "job-pods-gone",
    on: Workload,
    about: "A Job failed, and its pods are gone with their logs.",
}

async fn check(cx: &WorkloadContext<'_>) -> Option<Diagnosis> {
    let state = failure(cx).filter(|_| cx.pods.is_empty() && cx.pod_list.failure().is_none())?;
    let (category, lack) = match cx.event(&["BackOff"]) {
        Some(_) => (
            Category::Application,
            "its container kept crashing, and the pod is gone with its log",
        ),
        None => (Category::Unknown, "its pods are gone with their logs"),
    };
    Some(
        Diagnosis::new(
            category,
            Proof::Weak,
            format!("{} failed ({}): {lack}.", cx.target, state.reason),
        )
        .descriptive()
        .citing([cx.cite(Field::Condition(&state.name))])
        .advising("Run it again with restartPolicy Never, which keeps failed pods."),
    )
}
