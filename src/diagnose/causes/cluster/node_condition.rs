//! A node is not Ready, or is short of memory, disk or process ids.

use jiff::Timestamp;

use crate::diagnose::prelude::*;
use crate::k8s::core::{Node, Pod};
use crate::tools::ListPods;
use crate::wording;

cause! {
    id: "node-condition",
    on: Object,
    about: "A node's kubelet, runtime or network plugin is down, or the node is under memory, disk or PID pressure.",
}

const PRESSURES: [&str; 3] = ["MemoryPressure", "DiskPressure", "PIDPressure"];

async fn check(cx: &ObjectContext<'_>) -> Option<Diagnosis> {
    require(cx.target.kind == "Node")?;
    let (node, name): (Node, _) = (k8s::typed(cx.object.value()?)?, &cx.target.name);
    let bad = PRESSURES
        .into_iter()
        .chain(["NetworkUnavailable"])
        .find(|kind| node.holds(kind));
    let state = node.condition(if node.holds("Ready") { bad? } else { "Ready" })?;
    let says = |words: &str| state.message.contains(words);
    let (category, what, advice) = match (&*state.name, state.holds) {
        ("Ready", None) => (
            Category::Infrastructure,
            "been NotReady",
            "Check that the machine is up, and that its kubelet runs and can reach the API server.",
        ),
        ("Ready", _) if says("network") || says("cni") => (
            Category::Infrastructure,
            "been NotReady",
            "Check the network plugin's pod on the node.",
        ),
        ("Ready", _) => (
            Category::Infrastructure,
            "been NotReady",
            "Read the kubelet's and the container runtime's logs on the node.",
        ),
        ("NetworkUnavailable", _) => (
            Category::Infrastructure,
            "had no network",
            "Check the node's network plugin.",
        ),
        _ => (
            Category::ResourceLimit,
            "been under pressure",
            "Find what uses the node up, and give it limits or move it.",
        ),
    };
    let since = Timestamp::from_second(state.since).ok()?;
    let span = wording::span(cx.inquiry.now().duration_since(since).unsigned_abs());
    let status = state
        .holds
        .map_or("Unknown", |holds| if holds { "True" } else { "False" });
    let pods = cx.inquiry.ask(ListPods::of(cx.target)).await;
    let has_ended = |pod: &&Pod| {
        pod.status
            .as_ref()
            .is_some_and(|status| matches!(or_empty(&status.phase), "Succeeded" | "Failed"))
    };
    let held = pods
        .value()
        .map(|pods| pods.iter().filter(|pod| !has_ended(pod)).count());
    Some(
        Diagnosis::new(
            category,
            Proof::Stated,
            format!(
                "Node {name} has {what} for {span} ({} is {status}): {}.",
                state.name,
                quoted(&state.message)
            ),
        )
        .brief(format!("node {name}: {}", state.message))
        .since(since)
        .adding(held.map(|held| format!("It holds {}.", wording::count(held, "pod"))))
        .citing([cx.object.cite(Field::Condition(&state.name))])
        .citing(held.map(|_| pods.cite(Field::Summary)))
        .advising(advice),
    )
}
