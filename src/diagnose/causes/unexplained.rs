//! No cause fits: the object is healthy, cannot be read, or fails in a way that the rules do not know.

use serde_json::Value;

use crate::diagnose::container::Container;
use crate::diagnose::diagnosis::{Diagnosis, STRONG, Suspect, WEAK, quoted};
use crate::diagnose::inquiry::{Inquiry, Seen};
use crate::diagnose::objects::{name, revision_hash};
use crate::diagnose::patient::Workload;
use crate::incident::{Category, IncidentKind, Target};
use crate::text::{self, Json};

const GUESSING: f64 = 0.2;

pub fn workload(inquiry: &Inquiry<'_>, workload: &Workload, failing: Option<&Value>) -> Diagnosis {
    let target = &workload.target;
    let status = workload
        .seen
        .quote(&["ready"])
        .or_else(|| workload.seen.opening());
    if let Some(why) = workload.pod_list.failure() {
        return unreadable(&format!("The pods of {target}"), why).citing([status]);
    }
    let Some(pod) = failing else {
        let is_short = workload
            .desired()
            .is_some_and(|desired| workload.ready() < desired);
        let hypothesis = match workload.desired() {
            Some(desired) if is_short => format!(
                "{target} has {} of {desired} pods Ready, and neither a failing pod nor a refusal says why.",
                workload.ready()
            ),
            Some(desired) => format!(
                "Nothing is wrong with {target} now: {} of {desired} pods are Ready.",
                workload.ready()
            ),
            None => format!("Nothing is wrong with {target} now: no pod of it is failing."),
        };
        if is_short {
            return Diagnosis::new(Category::Unknown, GUESSING, hypothesis)
                .citing([status])
                .advising("Look at its events, and at the controller manager.");
        }
        let restarted = workload
            .pods()
            .iter()
            .flat_map(Container::all_of)
            .filter(|container| container.restarts() > 0)
            .max_by_key(Container::restarts);
        let past = restarted.map(|container| {
            let times = text::count(usize::try_from(container.restarts()).unwrap_or(0), "time");
            format!(
                "{container} has restarted {times}, last as {}, and has run since.",
                container.last_exit().text("/reason")
            )
        });
        return healthy(inquiry, hypothesis).adding(past).citing([status]);
    };
    let worst = Container::all_of(pod).max_by_key(|container| container.distress(inquiry.case.now));
    let symptom = match worst.map(|container| (container, container.last_exit().int("/exitCode"))) {
        Some((container, Some(code))) => format!(
            "container {} exits with code {code} and no log explains it",
            container.name()
        ),
        Some((container, None)) if !container.waiting_reason().is_empty() => format!(
            "container {} waits in {}",
            container.name(),
            container.waiting_reason()
        ),
        _ => "it is not Ready".to_owned(),
    };
    let next = "Look next at the program's own log files, at its resource usage, and at the kubelet's log on the node.";
    let hypothesis = format!(
        "The evidence does not show why pod {} of {target} fails: {symptom}.",
        name(pod)
    );
    let mut diagnosis = Diagnosis::new(Category::Unknown, WEAK, hypothesis)
        .adding(
            workload
                .events
                .failure()
                .map(|why| format!("Its events could not be read: {}.", quoted(why))),
        )
        .adding(inquiry.eliminated())
        .adding(Some(next.to_owned()))
        .citing([workload.pod_list.quote(&[name(pod)]), status])
        .advising(next);
    if let Some(container) = worst.filter(|container| {
        container.restarts() > 0 && !container.ran_well_at_first(inquiry.case.now)
    }) {
        diagnosis.suspects = vec![Suspect::Code, Suspect::Input];
        diagnosis.site.container = container.name().to_owned();
        diagnosis.site.revision_hash = revision_hash(pod).to_owned();
    }
    diagnosis
}

/// Earlier runs leave failed pods behind, which say nothing once a later run has succeeded.
pub fn cron_job(inquiry: &Inquiry<'_>, cron: &Workload) -> Diagnosis {
    let has_failed = inquiry.case.signal.kind == IncidentKind::JobFailed;
    let failed = cron
        .worst_pod(inquiry.case.now)
        .filter(|_| has_failed)
        .map(|(pod, _)| pod);
    if has_failed && failed.is_none() {
        let hypothesis = format!(
            "The last run of {} failed, and its pods are gone with their logs.",
            cron.target
        );
        let diagnosis = Diagnosis::new(Category::Unknown, GUESSING, hypothesis)
            .citing([cron.events.quote(&["Warning"]), cron.seen.opening()]);
        return diagnosis.advising(
            "Set restartPolicy Never, which keeps failed pods, and wait for the next run.",
        );
    }
    workload(inquiry, cron, failed)
}

pub async fn object(inquiry: &Inquiry<'_>, target: &Target, seen: &Seen) -> Diagnosis {
    if let Some(why) = seen.failure() {
        return unreadable(&target.to_string(), why);
    }
    if seen.is_absent() {
        let others = inquiry.list(&target.kind, &target.namespace).await;
        let absent = Diagnosis::new(
            Category::Unknown,
            STRONG,
            format!("{target} does not exist."),
        )
        .citing([seen.opening()]);
        return absent
            .suggesting(&target.kind, others.near_miss(&target.name))
            .advising("Check the name and the namespace.");
    }
    let is_bad = |state: &&Value| match state.text("/type") {
        "Ready" | "Available" | "Healthy" | "Synced" => state.text("/status") == "False",
        "Degraded" | "Failed" | "Stalled" => state.text("/status") == "True",
        _ => false,
    };
    if let Some(state) = seen.data().list("/status/conditions").iter().find(is_bad) {
        let (kind, message) = (state.text("/type"), state.text("/message"));
        let hypothesis = format!(
            "{target} reports {kind}={} ({}): {}.",
            state.text("/status"),
            state.text("/reason"),
            quoted(message)
        );
        let diagnosis = Diagnosis::new(Category::Unknown, WEAK, hypothesis)
            .citing([seen.quote_message(message), seen.quote(&[kind])]);
        return diagnosis.advising("Read the log of the controller that manages it.");
    }
    let events = inquiry.events(target).await;
    let warning = events
        .items()
        .iter()
        .rfind(|event| event.text("/type") == "Warning")
        .map(|event| event.text("/message"));
    healthy(
        inquiry,
        format!("Nothing is wrong with {target} that its spec or status shows."),
    )
    .adding(warning.map(|message| format!("Its latest warning is {}.", quoted(message))))
    .citing([
        seen.opening(),
        warning.and_then(|message| events.quote_message(message)),
    ])
}

/// Finding nothing says less when something else saw a fault.
fn healthy(inquiry: &Inquiry<'_>, hypothesis: String) -> Diagnosis {
    match inquiry.case.signal.kind {
        IncidentKind::Requested => Diagnosis::new(Category::Unknown, STRONG, hypothesis)
            .advising("Nothing needs to change."),
        _ => Diagnosis::new(Category::Unknown, WEAK, hypothesis).advising(
            "The fault may be clearing. If it stays, look at the program's log and metrics.",
        ),
    }
}

fn unreadable(what: &str, why: &str) -> Diagnosis {
    let hypothesis = format!(
        "{what} could not be read, so nothing can be said: {}.",
        quoted(why)
    );
    Diagnosis::new(Category::Unknown, GUESSING, hypothesis)
        .advising("Restore access, then investigate again.")
}
