use futures::future::join_all;
use jiff::Timestamp;

use crate::diagnose::history::{self, Suspected};
use crate::diagnose::prelude::*;
use crate::graph::{Graph, Relation};
use crate::tools::{GetChanges, GetGraph, GetLogs};
use crate::wording;

cause! {
    id: "nearby-change",
    on: Workload,
    about: "A workload began to fail just after a change to itself or to something that it uses or calls, and no other change was made to those. It is weak unless the error names what was changed.",
}

const MOST_NEIGHBOURS: usize = 10;
const FEWEST_REPEATS: usize = 5;
/// An error is current if it is among this many last lines.
const LAST_LINES: usize = 10;

struct Failure {
    onset: Timestamp,
    said: String,
    quote: Option<Evidence>,
}

async fn check(cx: &WorkloadContext<'_>) -> Option<Diagnosis> {
    let (inquiry, target) = (cx.inquiry, cx.target);
    require(cx.failing_pod().is_none())?;
    let Failure { onset, said, quote } = match inquiry.is_reported(&[IncidentKind::Requested]) {
        true => recurring_error(cx).await?,
        false => reported(inquiry)?,
    };
    let (graph, _) = tokio::join!(
        inquiry.ask(GetGraph::in_namespace(&target.namespace)),
        inquiry.ask(GetChanges::of(target))
    );
    let neighbours = neighbours(graph.value()?, target);
    let reads = join_all(
        neighbours
            .iter()
            .map(|one| inquiry.ask(GetChanges::of(one)))
            .collect::<Vec<_>>(),
    )
    .await;
    require(reads.iter().all(|seen| seen.failure().is_none()))?;

    let mut near: Vec<(&Target, Suspected)> = Vec::new();
    for (neighbour, seen) in neighbours.iter().zip(&reads) {
        for one in history::just_before(inquiry, seen, onset, &said) {
            if near.iter().all(|(_, known)| {
                (&known.change.target, known.change.at) != (&one.change.target, one.change.at)
            }) {
                near.push((neighbour, one));
            }
        }
    }
    // An error that detection passed over counts only if it names the change.
    if quote.is_some() || near.iter().any(|(_, one)| one.is_named) {
        near.retain(|(_, one)| one.is_named);
    }
    let (user, one) = near.first()?;
    let (change, changed) = (one.change, &one.change.target);
    // With two candidates the timing proves neither.
    require(near.iter().all(|(_, other)| {
        other.change == change || other.change.id == change.id && change.id != 0
    }))?;

    let gap = match onset.duration_since(change.at).try_into() {
        Ok(gap) if gap >= std::time::Duration::from_secs(1) => wording::span(gap),
        _ => "moments".to_owned(),
    };
    let relation = match (*user == target, changed == *user) {
        (true, true) => "it".to_owned(),
        (true, false) => format!("{changed}, which it uses,"),
        (false, true) => format!("{changed}, which it depends on,"),
        (false, false) => format!("{changed}, which its dependency {user} uses,"),
    };
    let hypothesis = format!(
        "{target} began to fail {gap} after {relation} was changed: {}.",
        one.summary
    );
    let mut found = Diagnosis::new(
        Category::Config,
        if one.is_named {
            Proof::Likely
        } else {
            Proof::Weak
        },
        hypothesis,
    )
    .brief(format!("after a change to {changed}"))
    .citing([quote])
    .citing(one.evidence.clone())
    .advising(format!(
        "Take the change to {changed} back, or ask whoever made it."
    ))
    .suspecting([Suspect::Code, Suspect::Input])
    .since(change.at);
    if one.is_code {
        found.category = Category::Application;
    }
    if graph.value()?.workload(user).is_some() {
        found.site.workload = Some((*user).clone());
    }
    if *user != target {
        found = found.through((*user).clone());
    }
    Some(if changed == target {
        found
    } else {
        found.rooted_at(changed.clone())
    })
}

fn reported(inquiry: &Inquiry<'_>) -> Option<Failure> {
    let symptoms: Vec<_> = inquiry
        .symptoms()
        .filter(|one| Source::of(&one.observed) != Source::Status)
        .collect();
    let said: Vec<&str> = symptoms.iter().map(|one| one.message.as_str()).collect();
    Some(Failure {
        onset: symptoms.iter().map(|one| one.onset).min()?,
        said: said.join("\n"),
        quote: None,
    })
}

async fn recurring_error(cx: &WorkloadContext<'_>) -> Option<Failure> {
    let pod = cx.healthy_pods().next()?;
    let container = pod.spec.as_ref()?.containers.first()?.name.as_str();
    let seen = cx
        .inquiry
        .ask(GetLogs::recent(
            pod.namespace(),
            pod.name(),
            Some(container),
        ))
        .await;
    let log = &seen.value()?.read;
    let error = log.errors.iter().find(|error| {
        !error.is_noise
            && error.error.weight >= Weight::Error
            && error.repeats.len() >= FEWEST_REPEATS
            && error.last().line + LAST_LINES >= log.lines.len()
    })?;
    Some(Failure {
        onset: error.first().at?,
        said: error.error.line.clone(),
        quote: Some(seen.cite(Field::Log(&error.error.line))),
    })
}

/// The workload, the Services that it calls or is selected by, and the workloads behind those that it calls.
fn neighbours(graph: &Graph, target: &Target) -> Vec<Target> {
    let called = graph
        .edges_from(target)
        .filter(|edge| edge.relation == Relation::Calls)
        .map(|edge| &edge.to);
    let selecting = graph
        .edges_to(target)
        .filter(|edge| edge.relation == Relation::Selects)
        .map(|edge| &edge.from);
    let mut all: Vec<Target> = Vec::new();
    for one in [target]
        .into_iter()
        .chain(called)
        .chain(graph.callees(target))
        .chain(selecting)
    {
        if !all.contains(one) && all.len() < MOST_NEIGHBOURS {
            all.push(one.clone());
        }
    }
    all
}
