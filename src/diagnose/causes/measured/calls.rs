//! Chains of calls in the graph.

use std::collections::BTreeSet;

use crate::graph::{Graph, Relation};
use crate::k8s::Target;

/// Whether requests from one can get to the other, through any Services and workloads.
pub fn reaches(graph: &Graph, from: &Target, to: &Target) -> bool {
    let (mut reached, mut next) = (BTreeSet::new(), vec![from]);
    while let Some(one) = next.pop() {
        let onward = graph
            .edges_from(one)
            .filter(|edge| edge.relation <= Relation::Selects);
        next.extend(onward.map(|edge| &edge.to).filter(|to| reached.insert(*to)));
    }
    from != to && reached.contains(to)
}
