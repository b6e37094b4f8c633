use super::calls::reaches;
use crate::diagnose::prelude::*;
use crate::graph::{Graph, Relation};
use crate::incident::{Effect, Signal};
use crate::tools::GetGraph;

cause! {
    id: "coinciding-failure",
    on: Signal,
    about: "An alert fires on a workload that shows nothing itself, and something that it calls or may call began to fail just before.",
}

/// An alert follows its cause by its `for`, and a failure may be seen a little after the alert.
const BEFORE: i64 = 15 * 60;
const AFTER: i64 = 3 * 60;

async fn check(inquiry: &Inquiry<'_>) -> Option<Diagnosis> {
    let (signal, subject) = (&inquiry.case.signal, &inquiry.subject);
    require(signal.kind == IncidentKind::Alert && !subject.namespace.is_empty())?;
    let is_near = |other: &&Signal| {
        !matches!(other.kind, IncidentKind::Alert | IncidentKind::Requested)
            && other.effect != Effect::None
            && other.target != *subject
            && (-AFTER..=BEFORE).contains(&signal.since.duration_since(other.since).as_secs())
    };
    let near: Vec<_> = inquiry.case.others.iter().filter(is_near).collect();
    require(!near.is_empty())?;
    let seen = inquiry
        .ask(GetGraph::in_namespace(&subject.namespace))
        .await;
    let graph = seen.value()?;
    let rated = near.into_iter().filter_map(|other| {
        let is_called = reaches(graph, subject, &other.target);
        let is_possible = subject.kind == "Alert" || has_unknown_callers(graph, &other.target);
        (is_called || is_possible).then_some((is_called, other))
    });
    let (is_called, failure) = rated.max_by_key(|(is_called, other)| {
        (
            *is_called,
            other.effect,
            other.kind.specificity(),
            std::cmp::Reverse(&other.target),
        )
    })?;
    let target = &failure.target;
    let (proof, link) = match is_called {
        true => (Proof::Likely, "which it calls"),
        false => (Proof::Plausible, "which it may call though no spec says so"),
    };
    let alerts = listed(signal.alerts.iter().map(|alert| &alert.name));
    let claim =
        format!("{alerts} began to fire on {subject} when {target}, {link}, began to fail.");
    let found = Diagnosis::new(Category::Dependency, proof, claim)
        .brief(format!("{} fails", target.name))
        .advising(format!(
            "Fix {target} first, and see whether the alert clears."
        ))
        .rooted_at(target.clone());
    Some(match inquiry.follow(target).await {
        Some(deeper) => found.because(deeper),
        None => found.citing([seen.cite(Field::Summary)]),
    })
}

/// It is served, and no spec names it: its callers find it through a registry, or have its address built in.
fn has_unknown_callers(graph: &Graph, target: &Target) -> bool {
    let mut edges = graph.edges_to(target);
    let is_served =
        target.kind == "Service" || edges.any(|edge| edge.relation == Relation::Selects);
    is_served && graph.calls_to(target).is_empty()
}
