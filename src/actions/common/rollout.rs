//! Whether a workload is rolling out, and whether that is getting anywhere.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

use super::impact;
use super::pod::{Pod, elapsed};
use super::state::TargetState;
use crate::json::Json;
use crate::k8s::Meta;

/// A controller takes its next step within this long of the last.
const BETWEEN_STEPS: Duration = Duration::from_secs(15);
const PROBATION_AFTER_CRASH: Duration = Duration::from_secs(60);

pub fn rolls_out(workload: &Value) -> bool {
    matches!(
        workload.text("/kind"),
        "Deployment" | "StatefulSet" | "DaemonSet"
    )
}

/// Whether the controller has seen the latest spec.
pub fn is_observed(workload: &Value) -> bool {
    workload.int("/status/observedGeneration") >= workload.int("/metadata/generation")
}

pub fn updated(workload: &Value) -> i64 {
    workload
        .int("/status/updatedReplicas")
        .or(workload.int("/status/updatedNumberScheduled"))
        .unwrap_or_default()
}

/// Whether a pod of an earlier template is left, other than those that a partition holds back.
pub fn has_old_pods(workload: &Value) -> bool {
    let all = workload
        .int("/status/replicas")
        .or(workload.int("/status/currentNumberScheduled"))
        .unwrap_or_default();
    let held_back = workload
        .int("/spec/updateStrategy/rollingUpdate/partition")
        .unwrap_or_default();
    updated(workload).saturating_add(held_back) < all
}

/// Its `Progressing` condition, whose `lastUpdateTime` says when the controller last took a step.
pub fn progressing(workload: &Value) -> &Value {
    let mut conditions = workload.list("/status/conditions").iter();
    (conditions.find(|it| it["type"] == "Progressing")).unwrap_or(&Value::Null)
}

/// How far the rollout has come, if one is under way and neither stuck nor failing.
pub fn progress(state: &TargetState) -> Option<String> {
    let workload = state.workload();
    if !rolls_out(workload) || workload.flag("/spec/paused") {
        return None;
    }
    let current = state.revision_with(workload.at("/spec/template"));
    if !is_observed(workload) && current.is_none() {
        return Some("its controller has yet to start on the latest template".into());
    }
    let progressing = progressing(workload);
    let unfinished = has_old_pods(workload)
        || matches!(
            progressing.text("/reason"),
            "NewReplicaSetCreated" | "FoundNewReplicaSet" | "ReplicaSetUpdated"
        )
        || workload.at("/status/currentRevision") != workload.at("/status/updateRevision");
    if !unfinished || progressing.text("/status") == "False" {
        return None;
    }

    let is_new = |pod: &&Pod| current.is_none_or(|current| pod.is_of_revision(current));
    let new: Vec<&Pod> = state.live_pods().filter(is_new).collect();
    if new.iter().any(|pod| is_stuck(pod)) {
        return None;
    }
    let min_ready = workload.at("/spec/minReadySeconds").as_u64();
    let probation =
        Duration::from_secs(min_ready.unwrap_or_default()).saturating_add(BETWEEN_STEPS);
    let is_recent = |at: Timestamp| elapsed(at, state.now) < BETWEEN_STEPS;
    let mut deletions =
        (state.pods.iter().flatten()).filter_map(|pod| pod.metadata.deletion_timestamp.as_ref());
    let moving = new
        .iter()
        .any(|pod| pod.serving_for().is_none_or(|ready| ready < probation))
        || deletions.any(|at| is_recent(at.0))
        || progressing.time("/lastUpdateTime").is_some_and(is_recent);
    moving.then(|| {
        format!(
            "{} of {} pods updated",
            updated(workload),
            impact::replicas(workload)
        )
    })
}

/// A pod that crashed on its way up is forgiven once it has stayed Ready.
fn is_stuck(pod: &Pod) -> bool {
    match pod.serving_for() {
        Some(ready) => pod.restarts() > 0 && ready < PROBATION_AFTER_CRASH,
        None => pod.health.is_failing() || pod.failure().is_some(),
    }
}

/// Why a new template would replace no pod: two kinds of controller leave the old ones where they are.
pub fn stall(object: &Value, affected: &[&Pod]) -> Option<String> {
    if object.text("/spec/updateStrategy/type") == "OnDelete" {
        return Some(
            "Its update strategy is OnDelete, so no pod changes until it is replaced.".into(),
        );
    }
    let broken = affected.iter().find(|pod| !pod.is_serving())?;
    (object.text("/spec/podManagementPolicy") == "OrderedReady").then(|| {
        format!(
            "A StatefulSet waits for {} to be Ready before it replaces any pod, that one included.",
            broken.name()
        )
    })
}
