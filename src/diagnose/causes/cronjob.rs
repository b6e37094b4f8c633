//! A CronJob's runs fail, or do not start.

use serde_json::Value;

use crate::diagnose::diagnosis::{Diagnosis, LIKELY, PLAUSIBLE, STRONG, quoted};
use crate::diagnose::inquiry::Inquiry;
use crate::diagnose::objects::{holds, latest, name, target_of};
use crate::diagnose::patient::Workload;
use crate::incident::{Category, IncidentKind};
use crate::text::{self, Json};

pub async fn diagnose(inquiry: &Inquiry<'_>, workload: &Workload) -> Option<Diagnosis> {
    let target = &workload.target;
    let list = inquiry.list("Job", &target.namespace).await;
    let is_own = |job: &&Value| {
        crate::cluster::controller_of(job).is_some_and(|owner| {
            owner.text("/kind") == "CronJob" && owner.text("/name") == target.name
        })
    };
    let mut jobs: Vec<&Value> = list.items().iter().filter(is_own).collect();
    jobs.sort_by_key(|job| std::cmp::Reverse(job.time("/metadata/creationTimestamp")));
    let has_ended = |job: &&Value| holds(job, "Complete") || holds(job, "Failed");
    let active = jobs.iter().copied().find(|job| !has_ended(job));
    let failed = jobs
        .iter()
        .copied()
        .find(has_ended)
        .filter(|job| holds(job, "Failed"));
    for job in failed.into_iter().chain(active) {
        let run = target_of("Job", job);
        if let Some(mut cause) = inquiry
            .follow(&run)
            .await
            .filter(|cause| cause.confidence >= PLAUSIBLE || failed.is_some())
        {
            cause.hypothesis = format!("The runs of {target} fail: {}", cause.hypothesis);
            return Some(cause);
        }
    }
    (inquiry.case.signal.kind == IncidentKind::CronJobMissed)
        .then(|| missed(inquiry, workload, active))
}

fn missed(inquiry: &Inquiry<'_>, workload: &Workload, active: Option<&Value>) -> Diagnosis {
    let (cron, events) = (workload.object(), &workload.events);
    let opening = format!(
        "{} misses its schedule “{}”",
        workload.target,
        cron.text("/spec/schedule")
    );
    let said = latest(
        events.items(),
        &[
            "JobAlreadyActive",
            "FailedCreate",
            "TooManyMissedTimes",
            "MissSchedule",
            "UnknownTimeZone",
            "UnparseableSchedule",
            "InvalidSchedule",
        ],
    );
    let diagnosis = match (active, cron.int("/spec/startingDeadlineSeconds"), said) {
        (Some(job), ..) if cron.text("/spec/concurrencyPolicy") == "Forbid" => {
            let started = job.time("/metadata/creationTimestamp").unwrap_or(inquiry.case.now);
            let age = text::span(inquiry.case.now.duration_since(started).unsigned_abs());
            Diagnosis::new(Category::Application, STRONG, format!("{opening}: Job {} is still running after {age}, and concurrencyPolicy Forbid allows no second one.", name(job)))
                .advising("Find out why that run hangs, then delete it. activeDeadlineSeconds would end such a run by itself.")
        }
        (_, _, Some(message)) => {
            let category = if message.contains("quota") { Category::ResourceLimit } else { Category::Config };
            Diagnosis::new(category, STRONG, format!("{opening}: {}.", quoted(message))).advising("Remove what keeps the controller from creating the Job.")
        }
        (_, Some(seconds @ ..10), _) => {
            Diagnosis::new(Category::Config, LIKELY, format!("{opening}: its startingDeadlineSeconds of {seconds} is shorter than the controller may need."))
                .advising("Raise startingDeadlineSeconds.")
        }
        _ => Diagnosis::new(Category::Infrastructure, PLAUSIBLE, format!("{opening}, and nothing in its spec or its events says why: the CronJob controller may be down."))
            .advising("Check kube-controller-manager."),
    };
    diagnosis.citing([
        said.and_then(|message| events.quote_message(message)),
        workload.seen.quote(&["schedule"]),
    ])
}
