//! Workloads that are short of pods, or stuck in a rollout, where no pod may show it.

use super::fault::{Fault, Faults};
use super::owners::Top;
use super::survey::{Survey, keeps_replicas};
use crate::cluster::cache::{Kind, Object, Pod, Workload};
use crate::incident::IncidentKind;

pub(super) fn check<'a>(survey: &Survey<'a>, faults: &mut Faults<'a>) {
    for (object, workload) in survey.contents.workloads() {
        let unfinished = workload.ready < workload.desired
            || workload.updated < workload.desired
            || workload.made > workload.desired;
        if !unfinished
            || !keeps_replicas(object)
            || object.deleted.is_some()
            || workload.desired == 0
        {
            continue;
        }
        let Some(top) = survey.top(object) else {
            continue;
        };
        // Until the pods are in, their more telling faults may still come.
        if survey.is_loading(Kind::Pod) {
            continue;
        }
        let fault = cannot_create(survey, top, object, workload)
            .or_else(|| stalled(workload))
            .or_else(|| {
                (!faults.has(top))
                    .then(|| short(survey, top, object, workload))
                    .flatten()
            });
        if let Some(fault) = fault {
            faults.add(top, fault);
        }
    }
}

fn cannot_create<'a>(
    survey: &Survey<'a>,
    top: Top<'a>,
    object: &Object,
    workload: &Workload,
) -> Option<Fault<'a>> {
    let (since, message) = match workload.condition(&["ReplicaFailure"]) {
        Some(failure) => (failure.since, &failure.message),
        // Only ReplicaSets and Deployments have the condition. An event stands until the status moves on.
        None => {
            let warning = survey.latest_warning(object, &["FailedCreate"])?;
            let current = warning.last + survey.moment.hold / 4 >= workload.progressed
                && !has_pod_since(survey, top, warning.last);
            (workload.made < workload.desired && current)
                .then_some((warning.first, &warning.message))?
        }
    };
    // A rollout that runs into a quota goes on once the old pods have left.
    let may_clear = workload.ready >= workload.desired
        || survey
            .pods_under(top)
            .iter()
            .any(|(pod, _)| pod.deleted.is_some());
    let due = if may_clear {
        survey.moment.has_held(since)
    } else {
        survey.moment.has_settled(since)
    };
    due.then(|| Fault::new(IncidentKind::FailedCreate, since, refusal(message)))
}

/// The reason alone. The message names a new pod with every attempt.
pub(super) fn refusal(message: &str) -> String {
    let reason = message
        .split_once("is forbidden: ")
        .map_or(message, |(_, reason)| reason);
    format!(
        "cannot create pods: {}",
        reason.trim_start_matches("Error creating: ")
    )
}

fn has_pod_since<'a>(survey: &Survey<'a>, top: Top<'a>, time: i64) -> bool {
    survey
        .pods_under(top)
        .iter()
        .any(|(pod, _)| pod.created > time + 1)
}

fn stalled<'a>(workload: &Workload) -> Option<Fault<'a>> {
    let stall = workload
        .condition(&["Progressing"])
        .filter(|_| workload.observed && !workload.paused)?;
    let message = format!(
        "the rollout has stalled, with {} of {} replicas updated",
        workload.updated, workload.desired
    );
    Some(Fault::new(
        IncidentKind::RolloutStalled,
        stall.since,
        message,
    ))
}

/// Too few replicas, with nothing under way that would change that.
fn short<'a>(
    survey: &Survey<'a>,
    top: Top<'a>,
    object: &Object,
    workload: &Workload,
) -> Option<Fault<'a>> {
    let since = object.edited.max(workload.progressed);
    // A Deployment that is created paused makes no pods until it is resumed.
    if workload.ready >= workload.desired
        || workload.paused
        || !survey.moment.has_held(since)
        || survey.is_loading(Kind::Event)
    {
        return None;
    }
    let living = survey
        .pods_under(top)
        .iter()
        .filter(|(_, pod)| !pod.is_finished());
    let under_way = |(object, pod): &(&Object, &Pod)| {
        !pod.ready || object.deleted.is_some() || !survey.moment.has_held(pod.ready_changed)
    };
    if living.clone().any(under_way) {
        return None;
    }
    let message = format!(
        "only {} of {} replicas are ready",
        workload.ready, workload.desired
    );
    Some(Fault::new(IncidentKind::NotReady, since, message))
}
