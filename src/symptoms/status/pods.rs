//! Pods that cannot be placed, started or kept running.

use super::fault::{Fault, Faults, HISTORY};
use super::survey::{Survey, is_owned_by};
use super::{crashes, jobs, readiness};
use crate::cluster::cache::{Container, Detail, Exit, Kind, Object, Phase, Pod, Seconds, State};
use crate::incident::IncidentKind;

const MOUNT_FAILURES: [&str; 3] = ["FailedMount", "FailedAttachVolume", "FailedMapVolume"];
/// A mount that fails with these words will not come right by waiting.
const ABSENT_SOURCE: [&str; 3] = ["\" not found", "non-existent", "type check failed"];

pub(super) fn check<'a>(survey: &Survey<'a>, faults: &mut Faults<'a>) {
    for (object, pod) in survey
        .contents
        .pods()
        .filter(|(object, _)| object.deleted.is_none())
    {
        let fault = match pod.phase {
            Phase::Succeeded => None,
            Phase::Failed => failed_alone(survey, object, pod),
            Phase::Pending | Phase::Running => living(survey, object, pod),
        };
        if let Some(fault) = fault.filter(|_| !jobs::is_excused(survey, object)) {
            faults.add_under_top(survey, object, fault.of_pod(object));
        }
    }
}

fn living<'a>(survey: &Survey<'a>, object: &Object, pod: &Pod) -> Option<Fault<'a>> {
    let definite = pod.containers.iter().filter_map(|container| {
        cannot_start(object, pod, container)
            .or_else(|| crashes::check(survey.moment, object, pod, container))
    });
    if let Some(fault) = definite.min_by_key(|fault| std::cmp::Reverse(fault.kind.specificity())) {
        return Some(fault);
    }
    match (pod.phase, pod.scheduled) {
        (Phase::Pending, None) => unscheduled(survey, object, pod),
        (Phase::Pending, Some(scheduled)) => not_started(survey, object, pod, scheduled),
        // Nothing waits for a Job's pod to be Ready.
        _ if is_owned_by(object, Kind::Job) => outlived_by_sidecar(survey, pod),
        _ => readiness::check(survey, object, pod),
    }
}

fn cannot_start<'a>(object: &Object, pod: &Pod, container: &Container) -> Option<Fault<'a>> {
    let State::Waiting { reason, message } = &container.state else {
        return None;
    };
    let name = &container.name;
    let (kind, message) = match &**reason {
        // The kubelet's own words alternate between these two, and only the image's name is in both.
        "ErrImagePull" | "ImagePullBackOff" => {
            let image = message
                .split('"')
                .nth(1)
                .map_or("its image", |image| image.trim_end_matches('\\'));
            (
                IncidentKind::ImagePullBackOff,
                format!("container {name} cannot pull {image}"),
            )
        }
        "InvalidImageName"
        | "ErrImageNeverPull"
        | "ImageInspectError"
        | "RegistryUnavailable"
        | "SignatureValidationFailed" => (
            IncidentKind::ImagePullBackOff,
            format!("container {name} has no image: {message}"),
        ),
        "CreateContainerConfigError" | "CreateContainerError" => (
            IncidentKind::CreateContainerError,
            format!("container {name} cannot be created: {message}"),
        ),
        _ => return None,
    };
    Some(Fault::new(
        kind,
        pod.ready_changed.max(object.created),
        message,
    ))
}

fn unscheduled<'a>(survey: &Survey<'a>, object: &Object, pod: &Pod) -> Option<Fault<'a>> {
    // Batch queues gate their pods until it is their turn.
    let queued = &*pod.reason == "SchedulingGated" && is_owned_by(object, Kind::Job);
    if queued
        || !survey.moment.has_held(object.created)
        || survey.is_loading(Kind::PersistentVolumeClaim)
    {
        return None;
    }
    let unbound = pod.claims.iter().find(|name| {
        let claim = survey
            .contents
            .get(Kind::PersistentVolumeClaim, name)
            .map(|claim| &claim.detail);
        matches!(claim, Some(Detail::Claim(claim)) if &*claim.phase != "Bound")
    });
    let (kind, message) = match unbound {
        Some(claim) if pod.message.to_lowercase().contains("volume") => (
            IncidentKind::ClaimPending,
            format!("the claim {claim} is not bound, so the pod has no node"),
        ),
        _ if pod.message.is_empty() => (
            IncidentKind::Unschedulable,
            "no scheduler has looked at the pod".to_owned(),
        ),
        _ => (
            IncidentKind::Unschedulable,
            pod.message
                .split(". ")
                .next()
                .unwrap_or_default()
                .to_owned(),
        ),
    };
    Some(Fault::new(kind, object.created, message))
}

fn not_started<'a>(
    survey: &Survey<'a>,
    object: &Object,
    pod: &Pod,
    scheduled: Seconds,
) -> Option<Fault<'a>> {
    let moment = survey.moment;
    let running = pod
        .containers
        .iter()
        .rfind(|container| matches!(container.state, State::Running { .. }));
    let progress = pod
        .containers
        .iter()
        .filter_map(|container| match &container.state {
            State::Running { since } if container.restarts == 0 => Some(*since),
            State::Exited(exit) if exit.code == 0 => Some(exit.at),
            _ => None,
        });
    let progress = progress.max();
    if progress.is_none()
        && let Some(mount) = survey.latest_warning(object, &MOUNT_FAILURES)
    {
        let hopeless = ABSENT_SOURCE
            .iter()
            .any(|words| mount.message.contains(words));
        let due = if hopeless {
            moment.has_settled(mount.first)
        } else {
            moment.has_held(scheduled)
        };
        return due.then(|| Fault::new(IncidentKind::FailedMount, scheduled, &*mount.message));
    }
    let allowance = running.map_or(0, |container| container.startup_allowance.into());
    if moment.age(progress.unwrap_or(scheduled)) < moment.hold.max(allowance)
        || survey.is_loading(Kind::Event)
    {
        return None;
    }
    Some(
        match (
            running,
            survey.latest_warning(object, &["FailedCreatePodSandBox"]),
        ) {
            (Some(container), _) => Fault::new(
                IncidentKind::NotReady,
                scheduled,
                format!("the pod's start waits for container {}", container.name),
            ),
            (None, Some(sandbox)) => Fault::new(
                IncidentKind::CreateContainerError,
                scheduled,
                &*sandbox.message,
            ),
            (None, None) => Fault::new(
                IncidentKind::NotReady,
                scheduled,
                "the pod has a node, but its containers have not started",
            ),
        },
    )
}

/// A Job cannot even fail while another container of its pod runs on.
fn outlived_by_sidecar<'a>(survey: &Survey<'a>, pod: &Pod) -> Option<Fault<'a>> {
    let (container, exit) =
        failed_container(pod).filter(|(_, exit)| survey.moment.has_held(exit.at))?;
    let message = format!(
        "container {} exited with code {}, and the pod runs on without it",
        container.name, exit.code
    );
    Some(Fault::new(IncidentKind::JobFailed, exit.at, message))
}

fn failed_container(pod: &Pod) -> Option<(&Container, &Exit)> {
    pod.containers
        .iter()
        .find_map(|container| match &container.state {
            State::Exited(exit) if exit.code != 0 => Some((container, &**exit)),
            _ => None,
        })
}

/// A controller replaces its failed pods, or reports them itself. Nobody does so for a bare pod.
fn failed_alone<'a>(survey: &Survey<'a>, object: &Object, pod: &Pod) -> Option<Fault<'a>> {
    let exit = failed_container(pod);
    let since = exit.map_or(pod.ready_changed, |(_, exit)| exit.at);
    if object.owner.is_some() || survey.moment.age(since) > HISTORY {
        return None;
    }
    Some(match exit {
        _ if &*pod.reason == "Evicted" => Fault::new(IncidentKind::Evicted, since, &*pod.message),
        Some((container, exit)) if &*exit.reason == "OOMKilled" => Fault::new(
            IncidentKind::OomKilled,
            since,
            format!("container {} ran out of memory", container.name),
        ),
        Some((container, exit)) if pod.reason.is_empty() => Fault::new(
            IncidentKind::JobFailed,
            since,
            format!(
                "container {} exited with code {}",
                container.name, exit.code
            ),
        ),
        _ => Fault::new(
            IncidentKind::JobFailed,
            since,
            format!("the pod failed: {} {}", pod.reason, pod.message),
        ),
    })
}
