//! Jobs that fail, and CronJobs that fail or do not run.

use std::collections::BTreeMap;

use super::cron::Cron;
use super::fault::{Fault, Faults, HISTORY};
use super::owners::{Top, watched_parent};
use super::survey::Survey;
use crate::cluster::cache::{Condition, Kind, Object, Phase, Seconds, State, Workload};
use crate::incident::IncidentKind;
use crate::k8s::health::refusal;
use crate::wording;

type Run<'a> = (&'a Object, &'a Workload);

pub(super) fn check<'a>(survey: &Survey<'a>, faults: &mut Faults<'a>) {
    let mut by_top: BTreeMap<Top<'a>, Vec<Run<'a>>> = BTreeMap::new();
    for object in survey
        .contents
        .all(Kind::Job)
        .filter(|object| object.deleted.is_none() && !is_suspended(survey, object))
    {
        if let Some((top, job)) = survey.top(object).zip(object.workload()) {
            by_top.entry(top).or_default().push((object, job));
        }
    }
    for (top, runs) in &mut by_top {
        runs.sort_by_key(|(object, _)| object.created);
        let unfinished = runs.iter().filter(|(_, job)| !is_finished(job));
        let found = unfinished
            .filter_map(|run| struggling(survey, *top, *run))
            .chain(last_failed(survey, *top, runs));
        found.for_each(|fault| faults.add(*top, fault));
    }
    for object in survey
        .contents
        .all(Kind::CronJob)
        .filter(|object| object.deleted.is_none())
    {
        if let Some(top) = survey
            .top(object)
            .filter(|top| !faults.has(*top) && survey.knows_all(Kind::Job))
            && let Some(fault) = missed(survey, object, by_top.get(&top).map_or(&[], Vec::as_slice))
        {
            faults.add(top, fault);
        }
    }
}

/// Whether a pod belongs to a Job that is suspended, has already succeeded, or is gone and taking its pods with it.
pub(super) fn is_excused(survey: &Survey<'_>, pod: &Object) -> bool {
    let job = parent(survey, pod).filter(|parent| parent.kind == Kind::Job);
    match job {
        Some(job) => {
            is_suspended(survey, job) || job.workload().and_then(Workload::job_success).is_some()
        }
        None => pod.is_owned_by(Kind::Job) && survey.knows_all(Kind::Job),
    }
}

fn parent<'a>(survey: &Survey<'a>, object: &Object) -> Option<&'a Object> {
    watched_parent(survey.cache, survey.namespace, object.owner.as_deref()?)
}

fn is_suspended(survey: &Survey<'_>, job: &Object) -> bool {
    [Some(job), parent(survey, job)]
        .into_iter()
        .flatten()
        .filter_map(Object::workload)
        .any(|workload| workload.paused)
}

fn is_finished(job: &Workload) -> bool {
    job.job_success().or(job.job_failure()).is_some()
}

/// Only the latest finished run counts, so a success wipes out the failures before it.
fn last_failed<'a>(survey: &Survey<'a>, top: Top<'a>, runs: &[Run<'a>]) -> Option<Fault<'a>> {
    let finished = runs.iter().rev().filter(|(_, job)| is_finished(job));
    let failed: Vec<(&Object, &Condition)> = finished
        .map_while(|(object, job)| Some((*object, job.job_failure()?)))
        .collect();
    let (&(object, latest), &(_, earliest)) = failed.first().zip(failed.last())?;
    // The history limit may have removed the successful Job itself.
    let schedule =
        parent(survey, object).and_then(|cron_job| cron_job.workload()?.schedule.as_ref());
    let outlived = match schedule {
        Some(schedule) => schedule.last_success > Some(latest.since),
        None => survey.moment.age(latest.since) > HISTORY,
    };
    if outlived {
        return None;
    }
    let subject = if schedule.is_some() {
        "its last run"
    } else {
        "the Job"
    };
    let fault = Fault::new(
        IncidentKind::JobFailed,
        earliest.since,
        format!("{subject} failed ({}): {}", latest.reason, latest.message),
    );
    Some(with_failed_pod(survey, top, object, fault))
}

/// A Job that has not given up yet, which can take many minutes, but is getting nowhere.
fn struggling<'a>(
    survey: &Survey<'a>,
    top: Top<'a>,
    (object, workload): Run<'a>,
) -> Option<Fault<'a>> {
    let (job, moment) = (workload.job.as_ref()?, survey.moment);
    if job.active == 0
        && let Some(warning) = survey.latest_warning(object, &["FailedCreate"])
        && warning.last + moment.hold / 4 >= workload.progressed
    {
        return moment.has_settled(warning.first).then(|| {
            Fault::new(
                IncidentKind::FailedCreate,
                warning.first,
                refusal(&warning.message),
            )
        });
    }
    if job.failed < 3 || job.succeeded > 0 || !moment.has_held(object.created) {
        return None;
    }
    let hopeful = pods_of(survey, top, object).filter_map(Object::pod).any(|pod| {
        pod.phase == Phase::Running && pod.containers.iter().any(|container| matches!(container.state, State::Running { since } if moment.has_held(since)))
    });
    let fault = Fault::new(
        IncidentKind::JobFailed,
        object.created,
        "every attempt of the Job so far has failed",
    );
    (!hopeful).then(|| with_failed_pod(survey, top, object, fault))
}

fn pods_of<'a>(
    survey: &Survey<'a>,
    top: Top<'a>,
    job: &Object,
) -> impl Iterator<Item = &'a Object> {
    let pods = survey.pods_under(top).iter().map(|(object, _)| *object);
    pods.filter(|pod| {
        pod.owner
            .as_ref()
            .is_some_and(|owner| *owner.name == *job.name)
    })
}

fn with_failed_pod<'a>(
    survey: &Survey<'a>,
    top: Top<'a>,
    job: &Object,
    fault: Fault<'a>,
) -> Fault<'a> {
    let failed = pods_of(survey, top, job)
        .filter(|object| object.pod().is_some_and(|pod| pod.phase == Phase::Failed));
    Fault {
        pod: failed.max_by_key(|pod| pod.created),
        ..fault
    }
}

fn missed<'a>(survey: &Survey<'a>, object: &Object, runs: &[Run<'a>]) -> Option<Fault<'a>> {
    let schedule = object
        .workload()
        .filter(|workload| !workload.paused)?
        .schedule
        .as_ref()?;
    // A run that fell due before the last edit may have been skipped on purpose, while it was suspended.
    let from = schedule.last_run.unwrap_or(0).max(object.edited);
    if !survey.moment.has_held(from) {
        return None;
    }
    let cron = Cron::parse(&schedule.expression, &schedule.time_zone)?;
    let due = cron
        .next_after(from)
        .filter(|due| survey.moment.has_held(*due))?;
    // Without a zone of its own it follows the controller's, which this shows not to be UTC.
    if schedule.time_zone.is_empty()
        && schedule
            .last_run
            .is_some_and(|run| run >= object.edited && !cron.fires_at(run))
    {
        return None;
    }
    let blocking = runs
        .iter()
        .find(|(_, job)| schedule.forbids_overlap && !is_finished(job));
    let message = match (blocking, survey.latest_warning(object, &["FailedCreate"])) {
        (Some((job, _)), _) => {
            // Skipping a run is what `Forbid` is for. Skipping two, in a run far longer than any before, is not.
            let longest = runs
                .iter()
                .filter_map(|(object, job)| Some(job.job_success()?.since - object.created))
                .max();
            let overdue = survey.moment.age(job.created) > 2 * longest.unwrap_or(0);
            cron.next_after(due)
                .filter(|second| overdue && survey.moment.has_settled(*second))?;
            format!(
                "its runs are skipped because Job {} has not finished",
                job.name
            )
        }
        (None, Some(warning)) => format!("it cannot create its Job: {}", warning.message),
        (None, None) => format!(
            "it has not run since {}, though its schedule is {}",
            clock_time(from),
            wording::clip(&schedule.expression, 60)
        ),
    };
    Some(Fault::new(IncidentKind::CronJobMissed, due, message))
}

fn clock_time(time: Seconds) -> String {
    jiff::Timestamp::from_second(time)
        .unwrap_or_default()
        .strftime("%F %R UTC")
        .to_string()
}
