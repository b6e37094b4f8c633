//! The pod ran, and something outside it ended it.

use crate::diagnose::prelude::*;
use crate::wording;

cause! {
    id: "disrupted",
    on: Pod,
    about: "The pod was ended by a node that shut down or vanished, as spot nodes do, or by a taint, a drain or a preemption.",
}

/// What ended it, if it was neither its own failure nor the node's pressure.
pub fn ending(cx: &PodContext<'_>) -> Option<&'static str> {
    let marked = cx
        .pod
        .condition("DisruptionTarget")
        .filter(|state| state.holds == Some(true));
    require(cx.phase() == "Failed")?;
    match (
        or_empty(&cx.status.reason),
        marked.as_ref().map(|state| &*state.reason),
    ) {
        ("Terminated" | "Shutdown" | "NodeShutdown", _) => {
            Some("its node shut down, as a spot node does when it is preempted")
        }
        (_, Some("DeletionByPodGC")) | ("NodeLost", _) => {
            Some("its node was removed from the cluster")
        }
        (_, Some("DeletionByTaintManager")) => {
            Some("its node got a NoExecute taint that it does not tolerate")
        }
        (_, Some("EvictionByEvictionAPI")) => Some("its node was drained"),
        (_, Some("PreemptionByScheduler")) | ("Preempting", _) => {
            Some("a pod of higher priority preempted it")
        }
        _ => None,
    }
}

async fn check(cx: &PodContext<'_>) -> Option<Diagnosis> {
    let why = ending(cx)?;
    let alike = cx
        .workload
        .pods
        .iter()
        .filter_map(|pod| ending(&PodContext::new(cx.workload, pod)?));
    let times = wording::count(alike.count(), "pod");
    let hypothesis = format!(
        "Pod {} of {} was ended from outside: {why}. That ended {times} of it in all.",
        cx.pod.name(),
        cx.target
    );
    let marked = cx
        .pod
        .condition("DisruptionTarget")
        .map(|_| cx.cite(Field::Condition("DisruptionTarget")));
    let advice = match cx.target.kind.as_str() {
        "Job" => {
            "Run it again on nodes that stay, or give it a podFailurePolicy that ignores DisruptionTarget."
        }
        _ => "Run it on nodes that stay, or spread more replicas over them.",
    };
    Some(
        Diagnosis::new(Category::Infrastructure, Proof::Stated, hypothesis)
            .brief(why)
            .citing([marked, Some(cx.cite(Field::Phase))])
            .advising(advice),
    )
}
