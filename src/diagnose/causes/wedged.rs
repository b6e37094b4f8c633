//! The process served, stopped serving, and lives on. Nothing will restart it, and its state is in its memory.

use super::probe::{self, Kind};
use crate::diagnose::diagnosis::{Diagnosis, LIKELY, PLAUSIBLE, STRONG, WEAK, quoted};
use crate::diagnose::log::Log;
use crate::diagnose::objects::is_ready;
use crate::diagnose::patient::Patient;
use crate::diagnose::reading::complaint::Complaint;
use crate::diagnose::reading::pattern;
use crate::diagnose::reading::trouble::Trouble;
use crate::incident::Category;

/// Whether this run of the container was Ready and no longer is.
pub fn stopped_working(patient: &Patient<'_>) -> bool {
    !patient.exits()
        && patient
            .container
            .was_ready_after(patient.container.running_since())
}

pub fn is_hung(message: &str) -> bool {
    matches!(
        Trouble::of(message),
        Some(Trouble::Hung | Trouble::Leftover)
    )
}

/// A quota, a rate limit or a licence is kept elsewhere, and turns a new process down too.
fn refused(patient: &Patient<'_>, log: &Log, last: &Complaint) -> Option<Diagnosis> {
    let by_server = pattern!(concat!(
        r"(?i-u)\bquota\b|rate[ _-]?limit|throttl|too many (?:requests|connections|clients)|(?:status|HTTP[0-9./]*|returned|code)[ =:]+(?:40[123]|429|5\d\d)\b",
        r"|maxmemory|read[ -]?only (?:replica|transaction|mode)|payment required|account [ -~]*(?:suspended|disabled|locked)",
    ));
    let (category, whose) = if by_server.is_match(&last.message) {
        (
            Category::Dependency,
            "something that it calls turns it down",
        )
    } else if pattern!(r"(?i-u)\blicen[cs]e\b").is_match(&last.message) {
        (Category::Config, "of its licence")
    } else {
        return None;
    };
    let hypothesis = format!(
        "{} was Ready and stopped serving because {whose}: {}.",
        patient.who(),
        quoted(&last.message)
    );
    Some(
        Diagnosis::new(category, LIKELY, hypothesis)
            .citing([log.quote(last)])
            .advising("Lift the limit that the log names. A new pod would meet it too."),
    )
}

pub fn diagnose(patient: &Patient<'_>, log: &Log) -> Option<Diagnosis> {
    if !stopped_working(patient) {
        return None;
    }
    let failure = probe::failure(patient, Kind::Readiness);
    let last = log
        .complaints()
        .next()
        .cloned()
        .or_else(|| log.last_words());
    let message = last.as_ref().map_or("", |last| last.message.as_str());
    let is_passing = pattern!(r"(?i-u)drain|maintenance|warming|rebuilding|re-?index|resum|catching up|back (?:in|soon)|[0-9]+% (?:done|complete)|shedding").is_match(message);
    let is_hung = is_hung(message);
    if let Some(refusal) = last
        .as_ref()
        .filter(|_| !is_hung && !is_passing)
        .and_then(|last| refused(patient, log, last))
    {
        return Some(refusal);
    }
    let is_shared =
        patient.workload.pods().len() > 1 && !patient.workload.pods().iter().any(is_ready);
    let outside = patient
        .container
        .mounts()
        .find(|mount| !mount.ends_with_pod());
    let (confidence, verdict) = match &outside {
        _ if is_passing && !is_hung => (WEAK, "It says that this is passing.".to_owned()),
        _ if is_hung => (STRONG, "That state is in the process's memory.".to_owned()),
        _ if is_shared => (
            WEAK,
            "Every replica did, so the cause may well lie outside them.".to_owned(),
        ),
        _ if log.decisive().is_some() => (
            LIKELY,
            "It worked with this same spec, so the state is in the pod.".to_owned(),
        ),
        Some(mount) if !patient.workload.has_ready_twin(patient.pod()) => (
            WEAK,
            format!("The cause may be in its memory, or on {mount}."),
        ),
        _ => (
            PLAUSIBLE,
            "It worked with this same spec, so the state is in the pod.".to_owned(),
        ),
    };
    let logs = last
        .as_ref()
        .map(|last| format!(", and logs {}", quoted(&last.message)))
        .unwrap_or_default();
    let diagnosis = Diagnosis::new(Category::Application, confidence, format!("{} was Ready and stopped serving without exiting{logs}. {verdict}", patient.who()))
        .adding(failure.map(|failure| format!("Its readiness probe fails with {}.", quoted(probe::cause(failure)))))
        .citing([last.and_then(|last| log.quote(&last)), failure.and_then(|failure| patient.quote_message(failure)), patient.quote(&["Ready", "False"])])
        .advising("Look at the process while it is in this state. A liveness probe would restart it by itself next time.");
    Some(diagnosis.curing(patient.replacement("The process will not exit or recover by itself, and a new pod starts without its state.".to_owned())))
}
