//! A node is not Ready, or is short of memory, disk or process ids.

use serde_json::json;

use crate::diagnose::diagnosis::{CERTAIN, Diagnosis, quoted};
use crate::diagnose::inquiry::Inquiry;
use crate::diagnose::objects::{condition, has_ended, holds};
use crate::diagnose::patient::Patient;
use crate::incident::{Category, Target};
use crate::text::{self, Json};

const PRESSURES: [&str; 3] = ["MemoryPressure", "DiskPressure", "PIDPressure"];

pub async fn diagnose(inquiry: &Inquiry<'_>, wanted: &str) -> Option<Diagnosis> {
    let seen = inquiry.named("get_nodes", "", wanted).await;
    let node = seen.item(wanted)?;
    let is_down = !holds(node, "Ready");
    let kind = if is_down {
        "Ready"
    } else {
        PRESSURES
            .into_iter()
            .chain(["NetworkUnavailable"])
            .find(|kind| holds(node, kind))?
    };
    let state = condition(node, kind);
    let since = state
        .time("/lastTransitionTime")
        .unwrap_or(inquiry.case.now);
    let span = text::span(inquiry.case.now.duration_since(since).unsigned_abs());
    let pods = inquiry.call("list_pods", json!({"node": wanted})).await;
    let running = pods.items().iter().filter(|pod| !has_ended(pod)).count();
    let (what, advice) = match kind {
        "Ready" if state.text("/status") == "Unknown" => (
            "been NotReady",
            "Check that the machine is up, and that its kubelet can reach the API server.",
        ),
        "Ready" => (
            "been NotReady",
            "Read the kubelet's and the container runtime's logs on the node.",
        ),
        "NetworkUnavailable" => ("had NetworkUnavailable", "Check the node's network plugin."),
        _ => (
            "been under pressure",
            "Find what uses the node up, and give it limits or move it.",
        ),
    };
    let category = if PRESSURES.contains(&kind) {
        Category::ResourceLimit
    } else {
        Category::Infrastructure
    };
    let hypothesis = format!(
        "Node {wanted} has {what} for {span} ({kind} is {}): {}.",
        state.text("/status"),
        quoted(state.text("/message"))
    );
    let diagnosis = Diagnosis::new(category, CERTAIN, hypothesis)
        .adding(
            pods.failure()
                .is_none()
                .then(|| format!("It holds {}.", text::count(running, "pod"))),
        )
        .citing([
            seen.quote_message(state.text("/message"))
                .or_else(|| seen.quote(&[wanted])),
            pods.opening(),
        ]);
    Some(diagnosis.advising(advice))
}

/// A pod that is marked unready while its containers were last seen well has lost its node.
pub async fn under_pod(inquiry: &Inquiry<'_>, patient: &Patient<'_>) -> Option<Diagnosis> {
    let (pod, node) = (patient.pod(), patient.pod().text("/spec/nodeName"));
    let is_suspect = !holds(pod, "Ready")
        && (holds(pod, "ContainersReady") || pod.list("/status/containerStatuses").is_empty());
    if node.is_empty() || !(is_suspect || patient.event(&["NodeNotReady"]).is_some()) {
        return None;
    }
    let seen = inquiry.named("get_nodes", "", node).await;
    let target = &patient.workload.target;
    let mut diagnosis = if seen.is_absent() {
        Diagnosis::new(
            Category::Scheduling,
            CERTAIN,
            format!(
                "A pod of {target} is bound to the nodeName {node}, and there is no such node."
            ),
        )
        .citing([seen.opening()])
        .advising("Correct or remove nodeName.")
    } else if holds(seen.item(node)?, "Ready") {
        return None;
    } else {
        let down = diagnose(inquiry, node).await?;
        Diagnosis {
            hypothesis: format!(
                "A pod of {target} is on a node that is down: {}",
                down.hypothesis
            ),
            ..down
        }
    };
    diagnosis.traced.push(Target::new("", "Node", node));
    Some(diagnosis)
}
