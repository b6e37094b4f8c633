//! Tests a pod against each node, as far as the two specs tell, and finds the nodes that come closest.

use crate::diagnose::prelude::*;
use crate::k8s::core::{
    Node, NodeSelector, NodeSelectorRequirement, PersistentVolume, PodSpec, Taint, Toleration,
};

const CORDON: &str = "node.kubernetes.io/unschedulable";

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Obstacle<'a> {
    Cordoned,
    /// One that Kubernetes sets on a node that is down or under pressure.
    Unwell,
    /// What runs there already, of which only the scheduler knows.
    Occupied,
    Taint(&'a Taint),
    TooSmall(&'a str),
    Volume(&'a PersistentVolume),
    Selector(&'a str, &'a str),
    Affinity(&'a NodeSelectorRequirement),
}

pub struct Fit<'a> {
    pub node: &'a Node,
    pub obstacles: Vec<Obstacle<'a>>,
}

impl Obstacle<'_> {
    /// Each counts as about one. Between single obstacles, the one that is likelier to be an accident counts less.
    fn weight(&self) -> u32 {
        match self {
            Self::Cordoned | Self::Unwell => 100,
            Self::Occupied => 105,
            Self::Taint(_) => 110,
            Self::TooSmall(_) => 115,
            Self::Volume(_) => 120,
            Self::Selector(..) | Self::Affinity(_) => 125,
        }
    }
}

/// The nodes with the fewest obstacles, which all have the same kinds of them.
pub fn closest<'a>(
    spec: &'a PodSpec,
    nodes: &'a [Node],
    volumes: &'a [PersistentVolume],
) -> Vec<Fit<'a>> {
    let mut fits: Vec<_> = nodes
        .iter()
        .map(|node| Fit {
            node,
            obstacles: obstacles(spec, node, volumes),
        })
        .collect();
    // The control plane is closed to workloads on purpose.
    let distance = |fit: &Fit| {
        let is_closed = fit
            .obstacles
            .iter()
            .any(|one| matches!(one, Obstacle::Cordoned | Obstacle::Taint(_)));
        let extra = if is_closed && is_control_plane(fit.node) {
            300
        } else {
            0
        };
        fit.obstacles.iter().map(Obstacle::weight).sum::<u32>() + extra
    };
    let least = fits.iter().map(distance).min();
    fits.retain(|fit| Some(distance(fit)) == least);
    fits
}

fn is_control_plane(node: &Node) -> bool {
    let has_role = |role| {
        node.label(&format!("node-role.kubernetes.io/{role}"))
            .is_some()
            || node.label("kubernetes.io/role") == Some(role)
    };
    has_role("control-plane") || has_role("master")
}

fn obstacles<'a>(
    spec: &'a PodSpec,
    node: &'a Node,
    volumes: &'a [PersistentVolume],
) -> Vec<Obstacle<'a>> {
    let tolerations = items(&spec.tolerations);
    let untolerated = node
        .spec
        .iter()
        .flat_map(|node| items(&node.taints))
        .filter(|taint| {
            taint.effect != "PreferNoSchedule"
                && !tolerations.iter().any(|one| tolerates(one, taint))
        });
    let is_cordoned = node
        .spec
        .as_ref()
        .is_some_and(|node| node.unschedulable == Some(true))
        && !tolerations.iter().any(|one| {
            tolerates(
                one,
                &Taint {
                    key: CORDON.into(),
                    effect: "NoSchedule".into(),
                    ..Taint::default()
                },
            )
        });
    let mut found: Vec<_> = is_cordoned
        .then_some(Obstacle::Cordoned)
        .into_iter()
        .collect();
    found.extend(
        untolerated.filter(|taint| taint.key != CORDON).map(
            |taint| match crate::k8s::mirrors_status(&taint.key) {
                true => Obstacle::Unwell,
                false => Obstacle::Taint(taint),
            },
        ),
    );
    found.sort_by_key(Obstacle::weight);
    found.dedup();

    let mut selector = spec.node_selector.iter().flatten();
    let unmatched = selector.find(|(key, value)| node.label(key) != Some(value));
    found.extend(unmatched.map(|(key, value)| Obstacle::Selector(key, value)));
    let affinity = spec.affinity.as_ref().and_then(|affinity| {
        affinity
            .node_affinity
            .as_ref()?
            .required_during_scheduling_ignored_during_execution
            .as_ref()
    });
    found.extend(
        affinity
            .and_then(|terms| unmet(terms, node))
            .map(Obstacle::Affinity),
    );
    let elsewhere = volumes.iter().find(|volume| {
        zone_of(volume)
            .and_then(|terms| unmet(terms, node))
            .is_some()
    });
    found.extend(elsewhere.map(Obstacle::Volume));
    let is_short = |resource: &&str| {
        allocatable(node, resource).is_some_and(|offered| offered < requested(spec, resource))
    };
    found.extend(resources(spec).find(is_short).map(Obstacle::TooSmall));
    if found.is_empty() {
        found.push(Obstacle::Occupied);
    }
    found
}

fn tolerates(toleration: &Toleration, taint: &Taint) -> bool {
    let (key, effect) = (or_empty(&toleration.key), or_empty(&toleration.effect));
    ["", &taint.effect].contains(&effect)
        && ["", &taint.key].contains(&key)
        && (or_empty(&toleration.operator) == "Exists"
            || or_empty(&toleration.value) == or_empty(&taint.value))
}

pub fn zone_of(volume: &PersistentVolume) -> Option<&NodeSelector> {
    volume
        .spec
        .as_ref()?
        .node_affinity
        .as_ref()?
        .required
        .as_ref()
}

/// A requirement that the node fails, unless it meets one of the terms whole.
pub fn unmet<'a>(selector: &'a NodeSelector, node: &Node) -> Option<&'a NodeSelectorRequirement> {
    let failures = selector.node_selector_terms.iter().map(|term| {
        let by_label = items(&term.match_expressions)
            .iter()
            .find(|one| !meets(one, node.label(&one.key)));
        by_label.or(items(&term.match_fields)
            .iter()
            .find(|one| !meets(one, Some(node.name()))))
    });
    failures.collect::<Option<Vec<_>>>()?.first().copied()
}

fn meets(requirement: &NodeSelectorRequirement, actual: Option<&str>) -> bool {
    let values = items(&requirement.values);
    let is_listed = values.iter().any(|value| Some(value.as_str()) == actual);
    let order = || {
        Some(
            actual?
                .parse::<i64>()
                .ok()?
                .cmp(&values.first()?.parse().ok()?),
        )
    };
    match requirement.operator.as_str() {
        "In" => is_listed,
        "NotIn" => !is_listed,
        "DoesNotExist" => actual.is_none(),
        "Gt" => order().is_some_and(std::cmp::Ordering::is_gt),
        "Lt" => order().is_some_and(std::cmp::Ordering::is_lt),
        _ => actual.is_some(),
    }
}

/// Nothing for a node that has not reported what it has.
pub fn allocatable(node: &Node, resource: &str) -> Option<f64> {
    let all = node.status.as_ref()?.allocatable.as_ref()?;
    all.get(resource).map_or(Some(0.0), k8s::amount)
}

fn resources(spec: &PodSpec) -> impl Iterator<Item = &str> {
    let of_containers =
        k8s::declared_containers(spec).filter_map(|(one, _)| one.resources.as_ref());
    let requests = of_containers
        .chain(&spec.resources)
        .flat_map(|all| all.requests.iter().flatten());
    requests.map(|(resource, _)| resource.as_str())
}

/// The requests that add up to what the scheduler counts: the pod's own, or else its largest init container's if
/// that is more than those of the containers that run together.
pub fn requests<'a>(spec: &'a PodSpec, resource: &str) -> Vec<&'a str> {
    let of = |all: &'a Option<k8s::core::ResourceRequirements>| {
        Some(all.as_ref()?.requests.as_ref()?.get(resource)?.0.as_str())
    };
    let asked = |is_init: bool| {
        let containers = k8s::declared_containers(spec)
            .filter(move |(_, role)| (*role == Role::Init) == is_init);
        containers.filter_map(|(one, _)| of(&one.resources))
    };
    let alone = asked(true).map(|request| vec![request]);
    let largest = alone
        .chain([asked(false).collect()])
        .max_by(|a, b| sum(a).total_cmp(&sum(b)));
    let overhead = spec
        .overhead
        .as_ref()
        .and_then(|all| Some(all.get(resource)?.0.as_str()));
    let own = of(&spec.resources).map(|request| vec![request]);
    own.or(largest)
        .into_iter()
        .flatten()
        .chain(overhead)
        .collect()
}

pub fn requested(spec: &PodSpec, resource: &str) -> f64 {
    sum(&requests(spec, resource))
}

fn sum(requests: &[&str]) -> f64 {
    requests
        .iter()
        .filter_map(|request| k8s::quantity(request))
        .sum()
}
