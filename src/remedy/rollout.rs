//! Whether a workload is rolling out, and whether that is getting anywhere.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

use super::scene::Scene;
use super::{elapsed, impact, pods};
use crate::text::Json;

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

/// How far the rollout has come, if one is under way and neither stuck nor failing.
pub fn progress(scene: &Scene, now: Timestamp) -> Option<String> {
    let workload = scene.workload();
    if !rolls_out(workload) || workload.flag("/spec/paused") {
        return None;
    }
    let current = scene.revision_with(workload.at("/spec/template"));
    if !is_observed(workload) && current.is_none() {
        return Some("its controller has yet to start on the latest template".into());
    }
    let progressing = pods::condition(workload, "Progressing");
    let unfinished = has_old_pods(workload)
        || matches!(
            progressing.text("/reason"),
            "NewReplicaSetCreated" | "FoundNewReplicaSet" | "ReplicaSetUpdated"
        )
        || workload.at("/status/currentRevision") != workload.at("/status/updateRevision");
    if !unfinished || progressing.text("/status") == "False" {
        return None;
    }

    let all = scene.pods.as_deref().unwrap_or_default();
    let new: Vec<&Value> = all
        .iter()
        .filter(|pod| {
            pods::is_live(pod) && current.is_none_or(|current| pods::is_of_revision(pod, current))
        })
        .collect();
    if new.iter().any(|pod| is_stuck(pod, now)) {
        return None;
    }
    let probation = Duration::from_secs(
        workload
            .at("/spec/minReadySeconds")
            .as_u64()
            .unwrap_or_default(),
    );
    let is_recent = |at: Timestamp| elapsed(at, now) < BETWEEN_STEPS;
    let moving = new.iter().any(|pod| {
        pods::ready_for(pod, now)
            .is_none_or(|ready| ready < probation.saturating_add(BETWEEN_STEPS))
    }) || all
        .iter()
        .filter_map(|pod| pod.time("/metadata/deletionTimestamp"))
        .any(is_recent)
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
fn is_stuck(pod: &Value, now: Timestamp) -> bool {
    match pods::ready_for(pod, now) {
        Some(ready) => pods::restarts(pod) > 0 && ready < PROBATION_AFTER_CRASH,
        None => {
            pods::failure(pod).is_some()
                || pods::holdup(pod) == "ErrImagePull"
                || !pods::may_be_starting(pod, now)
        }
    }
}
