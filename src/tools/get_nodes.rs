//! Nodes: their health, taints, labels and room.

use serde_json::Value;

use super::page::Page;
use super::render;
use super::tool::{Outcome, Parameter, Tool};
use super::{Arguments, Sources};
use crate::cluster::{Scope, Selector};
use crate::text::{self, Json};

pub(super) const TOOL: Tool = Tool {
    name: "get_nodes",
    description: "Nodes: conditions, taints, labels and capacity.",
    parameters: &[Parameter::text("name")],
    needs: None,
    run: |sources, arguments| Box::pin(run(sources, arguments)),
};

const MOST_DETAILED: usize = 5;
const MOST_SHOWN: usize = 50;

async fn run(sources: &Sources, arguments: Arguments<'_>) -> Outcome {
    let named = arguments.name("name").ok();
    let mut nodes = match &named {
        Some(name) => vec![sources.get("Node", "", name).await?],
        None => sources.list("Node", "", &Selector::default()).await?,
    };
    nodes.sort_by_cached_key(|node| (is_ready(node), troubles(node).is_empty()));
    let ready = nodes.iter().filter(|node| is_ready(node)).count();
    let tally = format!("{}, {ready} Ready", text::count(nodes.len(), "node"));
    let mut page = Page::default();
    page.line(&tally);
    page.lines(nodes.iter().take(MOST_SHOWN).map(summary));
    page.rest(nodes.len(), MOST_SHOWN, "node");
    for node in nodes.iter().take(MOST_DETAILED) {
        render::conditions(&mut page, sources, node);
        page.fact(
            format!("{} labels", render::title(node)),
            render::pairs(node.at("/metadata/labels")),
        );
    }
    if nodes.len() > MOST_DETAILED {
        page.line("[name a node to see its conditions and labels]");
    }
    // Within a narrower scope the sum would leave pods out.
    if let (Some(name), Scope::All) = (named, &sources.scope) {
        let on_node = Selector::fields(format!("spec.nodeName={name}"));
        if let Ok(pods) = sources.list_raw("Pod", "", &on_node).await {
            page.line(format!("Node/{name} {}", requested(&pods)));
        }
    }
    Ok(page.finish(tally, nodes.into()))
}

fn holds(node: &Value, condition: &str) -> bool {
    node.list("/status/conditions")
        .iter()
        .any(|one| one.text("/type") == condition && one.text("/status") == "True")
}

fn is_ready(node: &Value) -> bool {
    holds(node, "Ready")
}

fn troubles(node: &Value) -> String {
    let conditions = [
        "MemoryPressure",
        "DiskPressure",
        "PIDPressure",
        "NetworkUnavailable",
    ];
    let cordoned = node.flag("/spec/unschedulable").then_some("cordoned");
    render::joined(
        conditions
            .into_iter()
            .filter(|condition| holds(node, condition))
            .chain(cordoned),
        ", ",
    )
}

fn summary(node: &Value) -> String {
    let taint = |taint: &Value| {
        format!(
            "{}:{}",
            render::joined([taint.text("/key"), taint.text("/value")], "="),
            taint.text("/effect")
        )
    };
    let allocatable =
        render::entries(node.at("/status/allocatable")).filter(|(_, amount)| *amount != "0");
    let allocatable = allocatable.map(|(resource, amount)| {
        let is_bytes = matches!(resource.as_str(), "memory" | "ephemeral-storage");
        let bytes = text::quantity(amount.text(""))
            .filter(|_| is_bytes)
            .map(text::bytes_quantity);
        format!(
            "{resource}={}",
            bytes.unwrap_or_else(|| render::plain(amount))
        )
    });
    let parts = [
        if is_ready(node) { "Ready" } else { "NotReady" }.to_owned(),
        troubles(node),
        render::or_else(
            render::labelled(
                "taints",
                render::joined(node.list("/spec/taints").iter().map(taint), " "),
            ),
            "no taints",
        ),
        render::labelled("allocatable", render::joined(allocatable, " ")),
        render::labelled("kubelet", node.text("/status/nodeInfo/kubeletVersion")),
    ];
    format!("{}: {}", render::title(node), render::joined(parts, ", "))
}

fn requested(pods: &[Value]) -> String {
    let running: Vec<&Value> = pods
        .iter()
        .filter(|pod| !matches!(pod.text("/status/phase"), "Succeeded" | "Failed"))
        .collect();
    let sum = |resource: &str| {
        let containers = running.iter().flat_map(|pod| pod.list("/spec/containers"));
        let amounts = containers
            .filter_map(|one| text::quantity(one["resources"]["requests"][resource].text("")));
        amounts.fold(0.0, |sum, amount| sum + amount)
    };
    format!(
        "runs {}, whose containers request cpu={:.0}m memory={}",
        text::count(running.len(), "pod"),
        sum("cpu") * 1000.0,
        text::bytes_quantity(sum("memory")),
    )
}
