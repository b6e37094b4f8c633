//! No cause fits: the object is healthy, cannot be read, or fails in a way that no cause knows.

use serde_json::Value;

use super::prelude::*;
use crate::k8s::core::Pod;
use crate::k8s::health::Health;
use crate::tools::{GetEvents, ListObjects};
use crate::wording;

/// Stands for the cause when nothing was found wrong.
pub const NO_FAULT: &str = "no-fault";

pub fn workload(cx: &WorkloadContext<'_>, failing: Option<&Pod>) -> Diagnosis {
    let (target, status) = (cx.target, cx.cite(Field::Summary));
    if let Some(why) = cx.pod_list.failure() {
        return unreadable(&format!("The pods of {target}"), why).citing([status]);
    }
    if let Some(pod) = failing {
        return failing_pod(cx, pod).citing([status]);
    }
    let state = match cx.desired() {
        Some(desired) => format!("{} of {desired} pods are Ready", cx.ready()),
        None => "no pod of it is failing".to_owned(),
    };
    if cx.judged().any(|(_, health)| *health == Health::Starting) {
        let hypothesis = format!(
            "{target} has pods that are still within the time that a start may take: {state}."
        );
        return Diagnosis::new(Category::Unknown, Proof::Weak, hypothesis)
            .brief("still starting")
            .citing([status])
            .advising("Wait for them, and investigate again if they do not become Ready.");
    }
    if cx.desired().is_some_and(|desired| cx.ready() < desired) {
        let hypothesis = format!(
            "{target} is short of pods, and neither a failing pod nor a refusal says why: {state}."
        );
        return Diagnosis::new(Category::Unknown, Proof::Guess, hypothesis)
            .citing([status])
            .advising("Look at its events, and at its controller.");
    }
    let restarted = cx.pods.iter().flat_map(Container::all_of);
    let restarted = restarted
        .filter(|one| one.restarts() > 0)
        .max_by_key(Container::restarts);
    let past = restarted.map(|container| {
        let times = wording::count(usize::try_from(container.restarts()).unwrap_or(0), "time");
        let reason = container.last_exit_reason();
        format!("{container} has restarted {times}, last as {reason}, and has run since.")
    });
    if let others @ 1.. = cx.ready().saturating_sub(1) {
        cx.inquiry.not_checked(format!(
            "the logs of its other {}",
            wording::count(others, "pod")
        ));
    }
    no_cause(cx.inquiry, &state).adding(past).citing([status])
}

fn failing_pod(cx: &WorkloadContext<'_>, pod: &Pod) -> Diagnosis {
    let moment = cx.inquiry.moment();
    let worst = Container::all_of(pod).max_by_key(|container| container.health(moment));
    let symptom = match worst.map(|container| (container, container.last_exit())) {
        Some((container, Some(exit))) => {
            format!(
                "container {} exits with code {}",
                container.name(),
                exit.exit_code
            )
        }
        Some((container, None)) if !container.waiting_reason().is_empty() => {
            format!(
                "container {} waits in {}",
                container.name(),
                container.waiting_reason()
            )
        }
        _ => "it is not Ready".to_owned(),
    };
    let failed_reads = cx.inquiry.failed_reads();
    let (gap, next) = match failed_reads.first() {
        Some(read) => (
            format!("Not all of it could be read: {}.", quoted(read)),
            "Restore access, then investigate again.",
        ),
        None => (
            "Neither its events nor its log explain that.".to_owned(),
            "Look next at the program's own log files, at its resource usage, and at the kubelet's log on the node.",
        ),
    };
    let hypothesis = format!(
        "The evidence does not show why pod {} of {} fails: {symptom}. {gap}",
        pod.name(),
        cx.target
    );
    let mut diagnosis = Diagnosis::new(Category::Unknown, Proof::Weak, hypothesis)
        .citing([cx.pod_list.cite_of(&pod.metadata, Field::Summary)])
        .advising(next);
    // A rollout is blamed for want of a better cause only if a better one could have been seen.
    if let Some(container) = worst.filter(|container| {
        container.restarts() > 0 && !container.ran_well_at_first(moment) && failed_reads.is_empty()
    }) {
        diagnosis.suspects = vec![Suspect::Code, Suspect::Input];
        diagnosis.site.workload = Some(cx.target.clone());
        diagnosis.site.container = container.name().to_owned();
        diagnosis.site.revision_hash = revision_hash(pod).to_owned();
    }
    diagnosis
}

pub async fn object(cx: &ObjectContext<'_>) -> Diagnosis {
    let (inquiry, target) = (cx.inquiry, cx.target);
    if let Some(why) = cx.object.failure() {
        return unreadable(&target.to_string(), why);
    }
    if cx.object.is_absent() {
        let others = inquiry
            .ask(ListObjects::new(&target.api_kind(), &target.namespace))
            .await;
        let names = others.items().iter().filter_map(name_of);
        return Diagnosis::new(
            Category::Unknown,
            Proof::Strong,
            format!("{target} does not exist."),
        )
        .suggesting(&target.kind, wording::near_miss(&target.name, names))
        .citing([cx.object.cite(Field::Summary)])
        .advising("Check the name and the namespace.");
    }
    let events = inquiry.ask(GetEvents::of(target)).await;
    if events.failure().is_none() {
        inquiry.checked(format!("the events of {target}"));
    }
    let warning = events
        .items()
        .iter()
        .rfind(|event| or_empty(&event.type_) == "Warning");
    no_cause(inquiry, "its spec and status show none")
        .adding(warning.map(|event| format!("Its latest warning is {}.", quoted(message(event)))))
        .citing([cx.object.cite(Field::Summary)])
        .citing(warning.map(|event| events.cite(Field::Event(event))))
}

fn name_of(object: &Value) -> Option<&str> {
    object.get("metadata")?.get("name")?.as_str()
}

/// Finding nothing is an answer only where nothing else saw a fault, and everything could be read.
fn no_cause(inquiry: &Inquiry<'_>, state: &str) -> Diagnosis {
    let target = &inquiry.subject;
    if !inquiry.is_reported(&[IncidentKind::Requested]) {
        let hypothesis = format!("No cause was found for what {target} shows: {state}.");
        return Diagnosis::new(Category::Unknown, Proof::Weak, hypothesis).advising(
            "The fault may be clearing. If it stays, look at the program's log and metrics.",
        );
    }
    inquiry.not_checked("Secrets, which are never read");
    let (proof, advice) = match inquiry.failed_reads().is_empty() {
        true => (Proof::Likely, "Nothing that was checked needs to change."),
        false => (
            Proof::Weak,
            "Some reads failed. Restore access, then investigate again.",
        ),
    };
    let hypothesis = format!("No fault was found in {target}: {state}.");
    Diagnosis {
        cause: NO_FAULT,
        ..Diagnosis::new(Category::Unknown, proof, hypothesis).advising(advice)
    }
}

fn unreadable(what: &str, why: &str) -> Diagnosis {
    let hypothesis = format!(
        "{what} could not be read, so nothing can be said: {}.",
        quoted(why)
    );
    Diagnosis::new(Category::Unknown, Proof::Guess, hypothesis)
        .advising("Restore access, then investigate again.")
}
