//! What a pod's status says about it.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

use super::elapsed;
use crate::cluster::{Revision, controller_of};
use crate::text::Json;

/// A crash loop without probes is Ready for moments at a time, which is not serving.
const SINCE_LAST_CRASH: Duration = Duration::from_secs(30);
/// How long an ordinary start may take, unless the pod's probes allow more.
const ORDINARY_START_SECONDS: i64 = 60;

/// Waiting reasons that do not pass with time.
const STUCK: [&str; 7] = [
    "CrashLoopBackOff",
    "CreateContainerConfigError",
    "CreateContainerError",
    "ErrImageNeverPull",
    "ImagePullBackOff",
    "InvalidImageName",
    "RunContainerError",
];

pub fn name(pod: &Value) -> &str {
    pod.text("/metadata/name")
}

pub fn is_terminating(object: &Value) -> bool {
    !object.at("/metadata/deletionTimestamp").is_null()
}

/// An eviction marks the pod a moment before it deletes it.
pub fn is_leaving(object: &Value) -> bool {
    is_terminating(object) || condition(object, "DisruptionTarget").text("/status") == "True"
}

/// Neither finished nor on its way out.
pub fn is_live(pod: &Value) -> bool {
    !is_terminating(pod) && !matches!(pod.text("/status/phase"), "Succeeded" | "Failed")
}

/// `Null` if the object has no such condition.
pub fn condition<'a>(object: &'a Value, kind: &str) -> &'a Value {
    let conditions = object.list("/status/conditions");
    conditions
        .iter()
        .find(|condition| condition.text("/type") == kind)
        .unwrap_or(&Value::Null)
}

fn statuses(pod: &Value) -> impl Iterator<Item = &Value> {
    pod.list("/status/initContainerStatuses")
        .iter()
        .chain(pod.list("/status/containerStatuses"))
}

pub fn restarts(pod: &Value) -> i64 {
    statuses(pod)
        .filter_map(|status| status.int("/restartCount"))
        .fold(0, i64::saturating_add)
}

/// How long it has been Ready with no container starting anew, or `None` if it is not Ready.
pub fn ready_for(pod: &Value, now: Timestamp) -> Option<Duration> {
    let ready = condition(pod, "Ready");
    if ready.text("/status") != "True" || !is_live(pod) {
        return None;
    }
    let starts = statuses(pod).filter_map(|status| status.time("/state/running/startedAt"));
    Some(
        starts
            .chain(ready.time("/lastTransitionTime"))
            .max()
            .map_or(Duration::MAX, |since| elapsed(since, now)),
    )
}

pub fn is_serving(pod: &Value, now: Timestamp) -> bool {
    let just_crashed = statuses(pod).any(|status| {
        status.int("/restartCount") > Some(0)
            && status
                .time("/state/running/startedAt")
                .is_none_or(|at| elapsed(at, now) < SINCE_LAST_CRASH)
            && status.text("/state/terminated/reason") != "Completed"
    });
    let probed = pod
        .list("/spec/containers")
        .iter()
        .all(|container| container.get("readinessProbe").is_some());
    ready_for(pod, now).is_some() && (probed || !just_crashed)
}

/// A definite failure, in words that follow the pod's name.
pub fn failure(pod: &Value) -> Option<String> {
    if pod.text("/status/phase") == "Failed" {
        return Some(
            format!("has failed {}", pod.text("/status/reason"))
                .trim_end()
                .to_owned(),
        );
    }
    statuses(pod).find_map(|status| {
        let container = status.text("/name");
        let waiting = status.text("/state/waiting/reason");
        let crashed = status
            .int("/state/terminated/exitCode")
            .is_some_and(|code| code != 0);
        let exit = status.at(if crashed {
            "/state/terminated"
        } else {
            "/lastState/terminated"
        });
        match exit.int("/exitCode") {
            Some(code) => Some(format!(
                "crashed: container {container} exited with code {code} ({})",
                exit.text("/reason")
            )),
            None if STUCK.contains(&waiting) => {
                Some(format!("is stuck: container {container} is in {waiting}"))
            }
            None if status.int("/restartCount") > Some(0) => {
                Some(format!("crashed: container {container} restarted"))
            }
            None => None,
        }
    })
}

/// Why it is not Ready, in a word or two.
pub fn holdup(pod: &Value) -> &str {
    let waiting = statuses(pod).map(|status| status.text("/state/waiting/reason"));
    let reasons = [condition(pod, "PodScheduled").text("/reason")]
        .into_iter()
        .chain(waiting);
    reasons
        .into_iter()
        .filter(|reason| !reason.is_empty())
        .min_by_key(|reason| matches!(*reason, "ContainerCreating" | "PodInitializing"))
        .unwrap_or("not Ready")
}

/// Whether it is still within the time that an ordinary start, or its own probes, allow.
pub fn may_be_starting(pod: &Value, now: Timestamp) -> bool {
    let allowance = |container: &Value| {
        let probe = container.at("/startupProbe");
        let tries = if probe.is_null() {
            0
        } else {
            probe.int("/failureThreshold").unwrap_or(3)
        };
        let delays = [
            probe.int("/initialDelaySeconds"),
            container.int("/readinessProbe/initialDelaySeconds"),
        ];
        delays.into_iter().flatten().fold(
            tries.saturating_mul(probe.int("/periodSeconds").unwrap_or(10)),
            i64::saturating_add,
        )
    };
    let allowed = pod
        .list("/spec/containers")
        .iter()
        .map(allowance)
        .fold(ORDINARY_START_SECONDS, i64::max);
    pod.time("/metadata/creationTimestamp")
        .is_some_and(|created| now.duration_since(created).as_secs() < allowed)
}

pub fn is_of_revision(pod: &Value, revision: &Revision) -> bool {
    let hash = pod.text("/metadata/labels/controller-revision-hash");
    controller_of(pod).is_some_and(|owner| {
        owner.text("/kind") == "ReplicaSet" && owner.text("/name") == revision.name
    }) || (!hash.is_empty() && revision.name.ends_with(hash))
}
