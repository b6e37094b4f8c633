//! Obstacles that the pod's spec and the node's show by themselves.

use serde_json::json;

use super::Reason;
use super::node_fit::{self, Fit, Obstacle};
use crate::actions::UncordonNode;
use crate::diagnose::prelude::*;
use crate::k8s::core::{Node, NodeSelectorRequirement, Taint, Toleration};
use crate::wording;

/// `closest` all have this kind of obstacle.
pub fn explain(
    cx: &PodContext<'_>,
    obstacle: Obstacle<'_>,
    closest: &[Fit<'_>],
    nodes: &[Node],
) -> Option<Reason> {
    let names = listed(closest.iter().map(|fit| fit.node.name()));
    let (those, are) = match closest {
        [_] => (format!("the node that would do, {names},"), "is"),
        _ => (format!("the nodes that would do, {names},"), "are"),
    };
    Some(match obstacle {
        Obstacle::Occupied => return None,
        Obstacle::Cordoned => Reason {
            cure: uncordon(cx, closest),
            ..Reason::new(
                format!("{those} {are} cordoned"),
                "Uncordon a node once its maintenance is over, or add one.",
                Suspect::Field("tolerations"),
            )
        },
        Obstacle::Unwell => Reason::new(
            format!("{those} {are} down or under pressure"),
            "Restore the node.",
            Suspect::Field("tolerations"),
        ),
        Obstacle::Taint(taint) => {
            let all = closest.iter().flat_map(|fit| &fit.obstacles);
            let taints: Vec<_> = all
                .filter_map(|one| match one {
                    Obstacle::Taint(taint) => Some(describe(taint)),
                    _ => None,
                })
                .collect();
            let is_only = taints.iter().all(|other| *other == describe(taint));
            let why = format!(
                "it does not tolerate the taint {} of {names}",
                listed(taints)
            );
            Reason {
                cure: tolerate(cx, taint, closest, nodes).filter(|_| is_only),
                ..Reason::new(
                    why,
                    "Add a toleration, or remove the taint.",
                    Suspect::Field("tolerations"),
                )
            }
        }
        Obstacle::TooSmall(resource) => too_small(cx, resource, closest, nodes),
        Obstacle::Volume(volume) => {
            let place = closest
                .first()
                .and_then(|fit| node_fit::unmet(node_fit::zone_of(volume)?, fit.node))?;
            let why = format!(
                "its PersistentVolume {} can be used only where {}, and no available node is there",
                volume.name(),
                requirement(place)
            );
            Reason::new(
                why,
                "Make a node available where the volume is, or move the data.",
                Suspect::Field(".volumes"),
            )
        }
        Obstacle::Selector(key, value) => selector(cx, key, value, nodes),
        Obstacle::Affinity(unmet) => Reason::new(
            format!(
                "its required node affinity {} matches no node that could take it{}",
                requirement(unmet),
                offered(&unmet.key, nodes)
            ),
            "Correct the affinity, or label a node.",
            Suspect::Field("nodeAffinity"),
        ),
    })
}

fn requirement(one: &NodeSelectorRequirement) -> String {
    match items(&one.values) {
        [] => format!("{} {}", one.key, one.operator),
        values => format!("{} {} ({})", one.key, one.operator, listed(values)),
    }
}

fn describe(taint: &Taint) -> String {
    format!("{}={}:{}", taint.key, or_empty(&taint.value), taint.effect).replace("=:", ":")
}

/// What the nodes have in place of a label that is asked for.
fn offered(key: &str, nodes: &[Node]) -> String {
    let values: Vec<_> = nodes.iter().filter_map(|node| node.label(key)).collect();
    let keys = nodes
        .iter()
        .flat_map(|node| node.labels().keys())
        .map(String::as_str);
    match wording::near_miss(key, keys) {
        _ if !values.is_empty() => format!(" (the nodes have {key}={})", listed(values)),
        Some(near) => format!(" (the nodes have the label {near})"),
        None => " (none has that label)".to_owned(),
    }
}

fn selector(cx: &PodContext<'_>, key: &str, value: &str, nodes: &[Node]) -> Reason {
    let advice = "Correct the selector, or label a node.";
    let all = || cx.spec.node_selector.iter().flatten();
    let is_unmet =
        |(key, value): &(&str, &str)| nodes.iter().all(|node| node.label(key) != Some(value));
    let pairs = all().map(|(key, value)| (key.as_str(), value.as_str()));
    let Some((key, value)) = [(key, value)].into_iter().chain(pairs).find(is_unmet) else {
        let whole = listed(all().map(|(key, value)| format!("{key}={value}")));
        return Reason::new(
            format!("no node that could take it has all of its nodeSelector {whole}"),
            advice,
            Suspect::Field("nodeSelector"),
        );
    };
    // Names that differ in a number, such as zones, pools and versions, are other things and no slips.
    let digits = |text: &str| {
        text.matches(|c: char| c.is_ascii_digit())
            .collect::<String>()
    };
    let meant = only_near_miss(value, nodes.iter().filter_map(|node| node.label(key)))
        .filter(|meant| digits(meant).is_empty() && digits(value).is_empty());
    let cure = meant.and_then(|meant| {
        let reason = format!(
            "{value} is a near miss of {meant}, and of no other value that a node has for {key}."
        );
        cx.workload
            .edit(&format!("nodeSelector.{key}"), meant, reason)
    });
    let why = format!(
        "its nodeSelector {key}={value} matches no node{}",
        offered(key, nodes)
    );
    Reason {
        cure,
        ..Reason::new(why, advice, Suspect::Field("nodeSelector"))
    }
}

fn too_small(cx: &PodContext<'_>, resource: &str, closest: &[Fit<'_>], nodes: &[Node]) -> Reason {
    let sized = closest
        .iter()
        .filter_map(|fit| Some((node_fit::allocatable(fit.node, resource)?, fit.node.name())));
    let is_largest = |most| {
        nodes
            .iter()
            .all(|node| node_fit::allocatable(node, resource) <= Some(most))
    };
    let room = match sized.max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((most, node)) if most > 0.0 => {
            let shown = match resource == "cpu" || resource.contains('/') {
                true => most.to_string(),
                false => format!("{:.1}Gi", most / f64::from(1 << 30)),
            };
            let among = if is_largest(most) {
                ""
            } else {
                " that would do"
            };
            format!("the largest node{among}, {node}, has {shown} in all")
        }
        _ => "no node offers any".to_owned(),
    };
    let requests = node_fit::requests(cx.spec, resource).join(" + ");
    Reason::new(
        format!("it requests {requests} of {resource}, and {room}"),
        "Lower the request to what the program uses, or add capacity.",
        Suspect::Raised("resources"),
    )
}

/// With several cordoned nodes, nothing shows whose maintenance is over.
fn uncordon(cx: &PodContext<'_>, closest: &[Fit<'_>]) -> Option<Cure> {
    let [Fit { node, .. }] = closest else {
        return None;
    };
    require(node.holds("Ready") && !node.is_deleted())?;
    Some(Cure {
        change: Change::UncordonNode(UncordonNode {}),
        target: node.target(),
        reason: format!(
            "{} is Ready, and its cordon is all that keeps the pod off it. Make sure that its maintenance is over.",
            node.name()
        ),
        predicted_effect: format!("The pods of {} are scheduled and become Ready.", cx.target),
    })
}

/// Only a pod that asks for those very nodes is shown to belong on them.
fn tolerate(
    cx: &PodContext<'_>,
    taint: &Taint,
    closest: &[Fit<'_>],
    nodes: &[Node],
) -> Option<Cure> {
    let template = cx.workload.template()?;
    let selector = template.node_selector.as_ref()?;
    let is_selected = |node: &&Node| {
        selector
            .iter()
            .all(|(key, value)| node.label(key) == Some(value))
    };
    let is_own_label = selector
        .keys()
        .any(|key| !key.ends_with("kubernetes.io/os") && !key.ends_with("kubernetes.io/arch"));
    let is_being_removed =
        pattern!(r"(?i-u)delet|disrupt|drain|maint|terminat|shutdown|uninitialized|not-?ready")
            .is_match(&describe(taint));
    let selected = nodes.iter().filter(is_selected).count();
    require(
        is_own_label && !is_being_removed && selected == closest.len() && selected < nodes.len(),
    )?;
    let added = Toleration {
        key: Some(taint.key.clone()),
        operator: Some(
            if taint.value.is_some() {
                "Equal"
            } else {
                "Exists"
            }
            .to_owned(),
        ),
        value: taint.value.clone(),
        effect: Some(taint.effect.clone()),
        toleration_seconds: None,
    };
    let reason = format!(
        "Its nodeSelector asks for the very nodes that have the taint {}.",
        describe(taint)
    );
    cx.workload.edit(
        "tolerations",
        json!([items(&template.tolerations), &[added]].concat()),
        reason,
    )
}
