//! What a workload calls and what calls it, as two trees.

use std::collections::BTreeSet;

use crate::graph::{Graph, Relation};
use crate::incident::Target;
use crate::text;

const DEEPEST: usize = 4;
const MOST_ENTRIES: usize = 200;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Map {
    /// Depth first, from the nearest caller outwards.
    pub callers: Vec<MapEntry>,
    pub callees: Vec<MapEntry>,
    /// What could not be read or was left out, so that an entry may be missing.
    pub gaps: Vec<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct MapEntry {
    /// 0 for a direct caller or callee.
    pub depth: usize,
    /// `None` for an address outside the cluster.
    pub target: Option<Target>,
    /// What shows the call, such as `env REDIS_URL`, or that address.
    pub via: String,
    /// Why no call can get through.
    pub fault: Option<&'static str>,
}

type Next = fn(&Graph, &Target) -> Vec<MapEntry>;

impl Map {
    pub fn around(graph: &Graph, target: &Target) -> Self {
        let tree = |next: Next| {
            let mut entries = Vec::new();
            walk(
                graph,
                target,
                0,
                next,
                &mut BTreeSet::from([target.clone()]),
                &mut entries,
            );
            entries
        };
        let (callers, callees) = (tree(callers), tree(callees));
        let unread = graph.unread.iter();
        let mut gaps: Vec<_> = unread
            .map(|(what, why)| text::clean(&format!("Not read: {what}: {why}")))
            .collect();
        if callers.len().max(callees.len()) >= MOST_ENTRIES {
            gaps.push(format!("Only {MOST_ENTRIES} are shown in each direction."));
        }
        Self {
            callers,
            callees,
            gaps,
        }
    }
}

/// An object that was met before is named again, and not followed again.
fn walk(
    graph: &Graph,
    from: &Target,
    depth: usize,
    next: Next,
    met: &mut BTreeSet<Target>,
    entries: &mut Vec<MapEntry>,
) {
    let neighbours = next(graph, from);
    let onward: Vec<_> = neighbours
        .iter()
        .map(|it| {
            it.target
                .clone()
                .filter(|target| met.insert(target.clone()))
        })
        .collect();
    for (entry, onward) in neighbours.into_iter().zip(onward) {
        if entries.len() == MOST_ENTRIES {
            return;
        }
        entries.push(MapEntry { depth, ..entry });
        if let Some(target) = onward.filter(|_| depth + 1 < DEEPEST) {
            walk(graph, &target, depth + 1, next, met, entries);
        }
    }
}

fn entry(target: Option<&Target>, via: &str, fault: Option<&'static str>) -> MapEntry {
    let shown = |it: &Target| Target {
        namespace: text::sanitize(&it.namespace).into(),
        name: text::sanitize(&it.name).into(),
        ..it.clone()
    };
    MapEntry {
        depth: 0,
        target: target.map(shown),
        via: text::clean(via),
        fault,
    }
}

fn callers(graph: &Graph, target: &Target) -> Vec<MapEntry> {
    let services = graph
        .edges_to(target)
        .filter(|edge| edge.relation == Relation::Selects);
    let routes = services
        .flat_map(|edge| graph.edges_to(&edge.from))
        .chain(graph.edges_to(target));
    let routes = routes.filter(|edge| edge.relation == Relation::RoutesTo);
    let mounts = graph
        .edges_to(target)
        .filter(|edge| edge.relation == Relation::Mounts);
    let mut named = BTreeSet::new();
    let edges = routes
        .chain(graph.calls_to(target))
        .chain(mounts)
        .filter(|edge| named.insert(&edge.from));
    edges
        .map(|edge| entry(Some(&edge.from), &edge.via, None))
        .collect()
}

fn callees(graph: &Graph, target: &Target) -> Vec<MapEntry> {
    let mut entries = Vec::new();
    for edge in graph.edges_from(target) {
        let backends = graph.backends(&edge.to);
        match edge.relation {
            Relation::Mounts | Relation::Owns => {}
            _ if graph.is_absent(&edge.to) => {
                entries.push(entry(Some(&edge.to), &edge.via, Some("no such Service")))
            }
            _ if backends.is_empty() => entries.push(entry(Some(&edge.to), &edge.via, None)),
            _ => {
                let others = backends.into_iter().filter(|backend| *backend != target);
                entries.extend(others.map(|backend| entry(Some(backend), &edge.via, None)));
            }
        }
    }
    let calls = graph.workload(target).into_iter().flat_map(|it| &it.calls);
    let outside =
        calls.filter(|call| call.service.is_none() && !call.destination.address.is_local());
    entries.extend(outside.map(|call| {
        entry(
            None,
            &format!("{}, by {}", call.destination.address, call.place()),
            None,
        )
    }));
    entries.dedup_by(|one, other| one.target.is_some() && one.target == other.target);
    entries
}
