//! The pod was resized in place, and its node cannot give it the new size.

use crate::diagnose::prelude::*;

cause! {
    id: "resize-pending",
    on: Workload,
    about: "A pod's in-place resize is infeasible, deferred or failing, so it still runs at its old size.",
}

async fn check(cx: &WorkloadContext<'_>) -> Option<Diagnosis> {
    let (pod, state) = cx.pods.iter().find_map(|pod| {
        let failing = pod
            .condition("PodResizeInProgress")
            .filter(|state| &*state.reason == "Error");
        let state = pod.condition("PodResizePending").or(failing)?;
        (state.holds == Some(true) && cx.inquiry.moment().has_held(state.since))
            .then_some((pod, state))
    })?;
    let hypothesis = format!(
        "Pod {} of {} still runs at its old size, because its resize is pending ({}): {}.",
        pod.name(),
        cx.target,
        state.reason,
        quoted(&state.message)
    );
    let diagnosis = Diagnosis::new(Category::ResourceLimit, Proof::Likely, hypothesis)
        .brief(format!("its resize is {}", state.reason.to_lowercase()))
        .citing([cx
            .pod_list
            .cite_of(&pod.metadata, Field::Condition(&state.name))])
        .advising("Ask for a size that fits its node, or move the pod to a node with room.");
    // The spec shows a limit that is not in force, which matters to whatever else is wrong.
    if cx.failing_pod().is_some() {
        cx.inquiry.note(diagnosis);
        return None;
    }
    Some(diagnosis)
}
