//! Requests fail just as a neighbour goes down, in a namespace whose programs find each other through a registry.

use crate::diagnose::prelude::*;
use crate::graph::Relation;
use crate::incident::Effect;
use crate::tools::GetGraph;

cause! {
    id: "unseen-dependency",
    on: Signal,
    about: "A Ready workload's requests began to fail when the one neighbour that is down went down, and that neighbour has a Service which no setting names, so it is called by a way that specs do not show.",
}

/// How long before the errors, and after them, the neighbour may have gone down, in seconds.
const BEFORE: i64 = 900;
const AFTER: i64 = 300;

async fn check(inquiry: &Inquiry<'_>) -> Option<Diagnosis> {
    let signal = &inquiry.case.signal;
    require(signal.kind == IncidentKind::LogErrors)?;
    let mut down = inquiry.case.others.iter().filter(|other| {
        other.effect == Effect::Down
            && other
                .symptoms
                .iter()
                .any(|it| Source::of(&it.observed) == Source::Status)
            && (-AFTER..=BEFORE).contains(&signal.since.duration_since(other.since).as_secs())
    });
    let neighbour = &down.next().filter(|_| down.next().is_none())?.target;
    let seen = inquiry
        .ask(GetGraph::in_namespace(&signal.target.namespace))
        .await;
    let graph = seen.value()?;
    let is_served = |edge: &crate::graph::Edge| {
        edge.relation == Relation::Selects && graph.edges_to(&edge.from).next().is_none()
    };
    require(
        graph.unread.is_empty()
            && graph.edges_to(neighbour).any(is_served)
            && graph.calls_to(neighbour).is_empty(),
    )?;
    let hypothesis = format!(
        "{} began to fail when {neighbour} went down, though no spec shows a call between them.",
        signal.target
    );
    let why = inquiry.follow(neighbour).await?;
    Some(Diagnosis::new(Category::Dependency, Proof::Plausible, hypothesis).because(why))
}
