//! How a pod and its containers are doing.

use std::cmp::Reverse;

use serde_json::Value;

use super::{joined, labelled, plain};
use crate::text::{self, Json};
use crate::tools::Sources;

/// Init containers first, as they run.
pub(in crate::tools) fn statuses(pod: &Value) -> impl Iterator<Item = &Value> {
    pod.list("/status/initContainerStatuses")
        .iter()
        .chain(pod.list("/status/containerStatuses"))
}

pub(in crate::tools) fn restarts(pod: &Value) -> usize {
    let counts =
        statuses(pod).filter_map(|status| u32::try_from(status.int("/restartCount")?).ok());
    counts.map(|count| count as usize).sum()
}

pub(in crate::tools) fn is_healthy(pod: &Value) -> bool {
    let is_ready = |condition: &Value| {
        condition.text("/type") == "Ready" && condition.text("/status") == "True"
    };
    pod.text("/status/phase") == "Succeeded" || pod.list("/status/conditions").iter().any(is_ready)
}

/// Sorts the pod that says most about a failure first.
pub(in crate::tools) fn rank(pod: &Value) -> (bool, bool, Reverse<usize>) {
    let leaving = !pod.at("/metadata/deletionTimestamp").is_null();
    (is_healthy(pod), leaving, Reverse(restarts(pod)))
}

/// The container that most likely holds the pod back.
pub(in crate::tools) fn failing_container(pod: &Value) -> Option<&Value> {
    let suspicion = |status: &Value| {
        let restarted = status.int("/restartCount").unwrap_or(0) > 0;
        let waiting = status.text("/state/waiting/reason");
        let waits_its_turn = matches!(waiting, "PodInitializing" | "ContainerCreating");
        match status.int("/state/terminated/exitCode") {
            _ if waits_its_turn => 0,
            Some(0) if status.flag("/ready") || !restarted => 0,
            Some(_) => 3,
            None if status.flag("/ready") => u8::from(restarted),
            None if restarted || !waiting.is_empty() => 3,
            None => 2,
        }
    };
    statuses(pod)
        .filter(|status| suspicion(status) > 0)
        .min_by_key(|status| Reverse(suspicion(status)))
}

/// `CrashLoopBackOff, 0/1 ready, 4 restarts`.
pub(in crate::tools) fn summary(pod: &Value) -> String {
    let failing = failing_container(pod).unwrap_or(&Value::Null);
    let deleted = if pod.at("/metadata/deletionTimestamp").is_null() {
        ""
    } else {
        "Terminating"
    };
    let words = [
        deleted,
        pod.text("/status/reason"),
        failing.text("/state/waiting/reason"),
        failing.text("/state/terminated/reason"),
        pod.text("/status/phase"),
    ];
    let word = words
        .into_iter()
        .find(|word| !word.is_empty())
        .unwrap_or("Unknown");
    let ready = pod
        .list("/status/containerStatuses")
        .iter()
        .filter(|status| status.flag("/ready"))
        .count();
    let total = pod.list("/spec/containers").len();
    format!(
        "{word}, {ready}/{total} ready, {}",
        text::count(restarts(pod), "restart")
    )
}

/// A container's `state` or `lastState`, or nothing.
pub(in crate::tools) fn state(sources: &Sources, state: &Value) -> String {
    if let Some(waiting) = state.get("waiting") {
        let reason = joined(["waiting", waiting.text("/reason")], ", ");
        joined([&reason, waiting.text("/message")], ": ")
    } else if let Some(running) = state.get("running") {
        format!(
            "running, started {}",
            sources.ago(running.time("/startedAt"))
        )
    } else if let Some(ended) = state.get("terminated") {
        let started = ended.time("/startedAt").filter(|time| time.as_second() > 0);
        let ran = started
            .zip(ended.time("/finishedAt"))
            .and_then(|(from, to)| to.duration_since(from).try_into().ok());
        let parts = [
            "terminated".to_owned(),
            ended.text("/reason").to_owned(),
            labelled("exit code", plain(ended.at("/exitCode"))),
            labelled("after running", ran.map(text::span).unwrap_or_default()),
            sources.ago(ended.time("/finishedAt")),
        ];
        joined([&joined(parts, ", "), ended.text("/message")], ": ")
    } else {
        String::new()
    }
}
