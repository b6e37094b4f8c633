use crate::diagnose::prelude::*;
use crate::graph::Relation;
use crate::tools::{GetGraph, GetWorkload};

cause! {
    id: "service-absent",
    on: Absent,
    about: "A workload of the very name runs, and no Service leads to it: the Service was deleted, or never made.",
}

async fn check(inquiry: &Inquiry<'_>) -> Option<Diagnosis> {
    let service = &inquiry.subject;
    require(service.kind == "Service")?;
    let workload = left_without(inquiry, service).await?;
    let hypothesis = format!(
        "{workload} runs, but its Service {} was deleted or never made.",
        service.name
    );
    Some(
        Diagnosis::new(Category::Config, Proof::Plausible, hypothesis)
            .brief(format!("Service {} is gone", service.name))
            .citing([inquiry
                .ask(GetWorkload::of(&workload))
                .await
                .cite(Field::Status)])
            .advising(format!(
                "Create the Service {} again, from the chart or manifest of {workload}.",
                service.name
            ))
            .rooted_at(service.clone()),
    )
}

/// The running workload of this Service's name, if no Service selects it.
pub async fn left_without(inquiry: &Inquiry<'_>, service: &Target) -> Option<Target> {
    let seen = inquiry
        .ask(GetGraph::in_namespace(&service.namespace))
        .await;
    let graph = seen.value()?;
    let workload = graph
        .named(&service.namespace, &service.name)
        .filter(|it| it.kind != "Service")?;
    let is_selected = graph
        .edges_to(&workload)
        .any(|edge| edge.relation == Relation::Selects);
    (graph.workload(&workload)?.is_running && !is_selected && graph.unread.is_empty())
        .then_some(workload)
}
