//! Workloads that are short of pods, or stuck in a rollout, where no pod may show it.

use super::{Failure, Fault, Moment};
use crate::k8s::slim::{Object, Pod, Warning, Workload};

/// A fault of a controller that keeps replicas, apart from those of its pods. `warnings` are about the controller.
pub fn judge_controller(
    object: &Object,
    workload: &Workload,
    pods: &[(&Object, &Pod)],
    warnings: &[&Warning],
    moment: Moment,
) -> Option<Fault> {
    if object.deleted.is_some() {
        return None;
    }
    if workload.ignored {
        let since = object.edited.max(workload.progressed);
        let message = format!(
            "its controller has not acted on generation {} of its spec",
            object.generation
        );
        return moment
            .has_held(since)
            .then(|| Fault::new(Failure::RolloutStalled, since, message));
    }
    if !workload.is_unfinished() {
        return None;
    }
    cannot_create(workload, pods, warnings, moment)
        .or_else(|| stalled(workload))
        .or_else(|| short(object, workload, pods, moment))
}

fn cannot_create(
    workload: &Workload,
    pods: &[(&Object, &Pod)],
    warnings: &[&Warning],
    moment: Moment,
) -> Option<Fault> {
    let (since, message) = match workload.condition(&["ReplicaFailure"]) {
        Some(failure) => (failure.since, &failure.message),
        // Only ReplicaSets and Deployments have the condition. An event stands until the status moves on.
        None => {
            let warning = Warning::latest(warnings, &["FailedCreate"])?;
            let current = warning.last + moment.hold / 4 >= workload.progressed
                && !pods.iter().any(|(pod, _)| pod.created > warning.last + 1);
            (workload.made < workload.desired && current)
                .then_some((warning.first, &warning.message))?
        }
    };
    // A rollout that runs into a quota goes on once the old pods have left.
    let may_clear =
        workload.ready >= workload.desired || pods.iter().any(|(pod, _)| pod.deleted.is_some());
    let due = if may_clear {
        moment.has_held(since)
    } else {
        moment.has_settled(since)
    };
    due.then(|| Fault::new(Failure::PodCreation, since, refusal(message)))
}

/// The reason alone. The message of a `FailedCreate` names a new pod with every attempt.
pub fn refusal(message: &str) -> String {
    let reason = message
        .split_once("is forbidden: ")
        .map_or(message, |(_, reason)| reason);
    format!(
        "cannot create pods: {}",
        reason.trim_start_matches("Error creating: ")
    )
}

fn stalled(workload: &Workload) -> Option<Fault> {
    let stall = workload
        .condition(&["Progressing"])
        .filter(|_| workload.observed && !workload.paused)?;
    let message = format!(
        "the rollout has stalled, with {} of {} replicas updated",
        workload.updated, workload.desired
    );
    Some(Fault::new(Failure::RolloutStalled, stall.since, message))
}

/// Too few replicas, with nothing under way that would change that.
fn short(
    object: &Object,
    workload: &Workload,
    pods: &[(&Object, &Pod)],
    moment: Moment,
) -> Option<Fault> {
    let since = object.edited.max(workload.progressed);
    let under_way = pods.iter().any(|(object, pod)| {
        !pod.is_finished()
            && (!pod.ready || object.deleted.is_some() || !moment.has_held(pod.ready_changed))
    });
    // A Deployment that is created paused makes no pods until it is resumed.
    if workload.ready >= workload.desired || workload.paused || under_way || !moment.has_held(since)
    {
        return None;
    }
    let message = format!(
        "only {} of {} replicas are ready",
        workload.ready, workload.desired
    );
    Some(Fault::new(Failure::NotReady, since, message))
}
