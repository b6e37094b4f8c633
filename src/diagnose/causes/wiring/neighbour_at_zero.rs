use super::only;
use crate::diagnose::prelude::*;
use crate::graph::Relation;
use crate::k8s::apps::Deployment;
use crate::tools::GetGraph;

cause! {
    id: "neighbour-at-zero",
    on: Signal,
    about: "Requests began to fail just after a workload with a Service in the same namespace was scaled to 0. Programs that find each other through a registry show no call in their specs.",
}

/// How long before the onset, and after it, the scaling may have been, in seconds.
const BEFORE: i64 = 900;
const AFTER: i64 = 120;

async fn check(inquiry: &Inquiry<'_>) -> Option<Diagnosis> {
    let signal = &inquiry.case.signal;
    let namespace = &signal.target.namespace;
    require(
        !namespace.is_empty()
            && inquiry.is_reported(&[IncidentKind::Alert, IncidentKind::LogErrors])
            && !inquiry.has_status_symptom(),
    )?;
    let deployments = inquiry.list::<Deployment>(namespace).await;
    let stopped = deployments.items().iter().filter(|it| {
        it.spec
            .as_ref()
            .is_some_and(|spec| spec.replicas == Some(0))
    });
    let stopped: Vec<Target> = stopped
        .map(Meta::target)
        .filter(|it| *it != signal.target)
        .collect();
    require(!stopped.is_empty() && stopped.len() <= 5)?;
    let graph = inquiry.ask(GetGraph::in_namespace(namespace)).await;
    let mut timely = Vec::new();
    for workload in stopped {
        if graph
            .value()?
            .edges_to(&workload)
            .any(|edge| edge.relation == Relation::Selects)
            && let Some(why) = inquiry.follow(&workload).await
            && why.since.is_some_and(|at| {
                (-AFTER..=BEFORE).contains(&signal.since.duration_since(at).as_secs())
            })
        {
            timely.push((workload, why));
        }
    }
    only(timely.iter().map(|(workload, _)| workload))?;
    let (workload, why) = timely.pop()?;
    let hypothesis = format!(
        "The requests of {} began to fail when {workload} stopped, though no spec shows a call between them.",
        signal.target
    );
    Some(
        Diagnosis::new(Category::Dependency, Proof::Likely, hypothesis)
            .since(why.since)
            .because(why),
    )
}
