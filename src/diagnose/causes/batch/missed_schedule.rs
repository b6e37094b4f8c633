//! A CronJob's runs do not start.

use super::runs::Runs;
use crate::diagnose::prelude::*;
use crate::k8s::batch::CronJob;
use crate::wording;

cause! {
    id: "missed-schedule",
    on: Workload,
    about: "A CronJob starts no run: an earlier one still runs under `Forbid`, its Job is refused, its schedule or deadline is wrong, or its controller is down.",
}

const REASONS: [&str; 7] = [
    "JobAlreadyActive",
    "FailedCreate",
    "TooManyMissedTimes",
    "MissSchedule",
    "UnknownTimeZone",
    "UnparseableSchedule",
    "InvalidSchedule",
];

async fn check(cx: &WorkloadContext<'_>) -> Option<Diagnosis> {
    require(cx.target.kind == "CronJob" && cx.inquiry.is_reported(&[IncidentKind::CronJobMissed]))?;
    let spec = k8s::typed::<CronJob>(&cx.object.json)?
        .spec
        .filter(|spec| spec.suspend != Some(true))?;
    let opening = format!("{} misses its schedule “{}”", cx.target, spec.schedule);
    let said = cx.event(&REASONS);
    let diagnosis = match (Runs::of(cx).await.active, spec.starting_deadline_seconds, said) {
        (Some(job), ..) if or_empty(&spec.concurrency_policy) == "Forbid" => {
            let age = wording::span(cx.inquiry.now().duration_since(job.created()?).unsigned_abs());
            // Why that run hangs is the cause, where another cause can tell.
            Diagnosis::new(Category::Application, Proof::Strong, format!("{opening}: Job {} is still running after {age}, and concurrencyPolicy Forbid allows no second one.", job.name()))
                .descriptive()
                .advising("Find out why that run hangs, then delete it. activeDeadlineSeconds would end such a run by itself.")
        }
        (_, _, Some(event)) => {
            let category = if message(event).contains("quota") { Category::ResourceLimit } else { Category::Config };
            Diagnosis::new(category, Proof::Strong, format!("{opening}: {}.", quoted(message(event))))
                .advising("Remove what keeps the controller from creating the Job.")
        }
        (_, Some(seconds @ ..10), _) => {
            Diagnosis::new(Category::Config, Proof::Likely, format!("{opening}: its startingDeadlineSeconds of {seconds} is shorter than the controller may need."))
                .advising("Raise startingDeadlineSeconds.")
        }
        _ => Diagnosis::new(Category::Infrastructure, Proof::Plausible, format!("{opening}, and nothing in its spec or its events says why: the CronJob controller may be down."))
            .advising("Check kube-controller-manager."),
    };
    Some(diagnosis.brief("misses its schedule").citing([
        said.map(|event| cx.cite_event(event)),
        Some(cx.cite(Field::Path("spec.schedule"))),
    ]))
}
