//! A node's health, taints, labels and room.

use super::{items, joined, labelled, or_else, pairs, text, title, when};
use crate::k8s::core::{Node, Taint};
use crate::k8s::{Conditions, bytes_quantity, quantity};
use crate::tools::{Field, Page};

pub(in crate::tools) fn describe(page: &mut Page, node: &Node) {
    let title = title(node);
    page.hold(Field::Status, summary(node));
    super::conditions(page, &title, node);
    page.fact(
        Field::Labels,
        format!("{title} labels"),
        pairs(&node.metadata.labels),
    );
}

pub(in crate::tools) fn is_ready(node: &Node) -> bool {
    node.holds("Ready")
}

/// `DiskPressure, cordoned`.
pub(in crate::tools) fn problems(node: &Node) -> String {
    let conditions = [
        "MemoryPressure",
        "DiskPressure",
        "PIDPressure",
        "NetworkUnavailable",
    ];
    let cordoned = when(
        node.spec.as_ref().and_then(|spec| spec.unschedulable),
        "cordoned",
    );
    let held = conditions
        .into_iter()
        .filter(|condition| node.holds(condition));
    joined(held.chain([cordoned]), ", ")
}

pub(in crate::tools) fn summary(node: &Node) -> String {
    let taint = |taint: &Taint| {
        format!(
            "{}:{}",
            joined([&taint.key, text(&taint.value)], "="),
            taint.effect
        )
    };
    let taints = node
        .spec
        .iter()
        .flat_map(|spec| items(&spec.taints))
        .map(taint);
    let allocatable = node
        .status
        .iter()
        .flat_map(|status| status.allocatable.iter().flatten());
    let allocatable =
        allocatable
            .filter(|(_, amount)| amount.0 != "0")
            .map(|(resource, amount)| {
                let is_bytes = matches!(resource.as_str(), "memory" | "ephemeral-storage");
                let bytes = quantity(&amount.0).filter(|_| is_bytes).map(bytes_quantity);
                format!("{resource}={}", bytes.as_ref().unwrap_or(&amount.0))
            });
    let info = node
        .status
        .as_ref()
        .and_then(|status| status.node_info.as_ref());
    let parts = [
        if is_ready(node) { "Ready" } else { "NotReady" }.to_owned(),
        problems(node),
        or_else(labelled("taints", joined(taints, " ")), "no taints"),
        labelled("allocatable", joined(allocatable, " ")),
        labelled("kubelet", info.map_or("", |info| &info.kubelet_version)),
    ];
    format!("{}: {}", title(node), joined(parts, ", "))
}
