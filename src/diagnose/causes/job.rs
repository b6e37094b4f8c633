//! A Job ran out of time, or failed and left no pod to examine.

use serde_json::Value;

use crate::diagnose::diagnosis::{Diagnosis, STRONG, WEAK, quoted};
use crate::diagnose::objects::{condition, holds, latest};
use crate::diagnose::patient::Workload;
use crate::incident::Category;
use crate::text::Json;

pub fn past_deadline(workload: &Workload) -> Option<Diagnosis> {
    let job = workload.object();
    failure(job).filter(|failure| failure.text("/reason") == "DeadlineExceeded")?;
    let seconds = job.int("/spec/activeDeadlineSeconds")?;
    let hypothesis = format!(
        "{} was stopped at its deadline: activeDeadlineSeconds is {seconds}, and it had not finished (DeadlineExceeded).",
        workload.target
    );
    // The Job's controller deletes the pods, and only their events tell whether they ever ran.
    let obstacle = latest(
        workload.events.items(),
        &[
            "FailedScheduling",
            "FailedMount",
            "FailedCreate",
            "Failed",
            "BackOff",
        ],
    );
    let diagnosis = Diagnosis::new(Category::Config, STRONG, hypothesis)
        .adding(
            obstacle.map(|message| format!("Before that its pod reported {}.", quoted(message))),
        )
        .citing([
            workload.seen.quote(&["DeadlineExceeded"]),
            workload.seen.quote(&["activeDeadlineSeconds"]),
        ])
        .citing([obstacle.and_then(|message| workload.events.quote_message(message))]);
    Some(diagnosis.advising("Allow it more time or find out why it is slow, then run it again."))
}

pub fn failed(workload: &Workload) -> Option<Diagnosis> {
    let failure = failure(workload.object())?;
    let reason = failure.text("/reason");
    let (category, lack) = match workload.pods() {
        [] if latest(workload.events.items(), &["BackOff"]).is_some() => (
            Category::Application,
            "its container kept crashing, and the pod is gone with its log",
        ),
        [] => (Category::Unknown, "its pods are gone with their logs"),
        _ => return None,
    };
    let diagnosis = Diagnosis::new(
        category,
        WEAK,
        format!("{} failed ({reason}): {lack}.", workload.target),
    );
    Some(
        diagnosis
            .citing([workload.seen.quote(&[reason])])
            .advising("Run it again with restartPolicy Never, which keeps failed pods."),
    )
}

fn failure(job: &Value) -> Option<&Value> {
    ["Failed", "FailureTarget"]
        .into_iter()
        .find(|kind| holds(job, kind))
        .map(|kind| condition(job, kind))
}
