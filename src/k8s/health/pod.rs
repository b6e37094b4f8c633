//! Pods that cannot be placed, started or kept running.

use super::{ContainerHealth, Failure, Fault, Health, MINUTE, Moment, crashes, readiness};
use crate::k8s::slim::{
    Container, Exit, INFEASIBLE, Kind, Object, Phase, Pod, Seconds, State, Warning,
};

const MOUNT_FAILURES: [&str; 3] = ["FailedMount", "FailedAttachVolume", "FailedMapVolume"];
/// A mount that fails with these words will not come right by waiting.
const ABSENT_SOURCE: [&str; 3] = ["\" not found", "non-existent", "type check failed"];

/// A container with one of these in its name serves another, and has no work of its own to finish.
const HELPERS: [&str; 8] = [
    "proxy",
    "sidecar",
    "envoy",
    "agent",
    "fluent",
    "collector",
    "daprd",
    "tunnel",
];
/// A sidecar may flush and stop by itself.
const SIDECAR_GRACE: Seconds = 2 * MINUTE;

/// `warnings` gives the events about this pod. It is not called for a pod that has long been Ready.
pub fn judge_pod<'a>(
    object: &Object,
    pod: &Pod,
    warnings: &dyn Fn() -> Vec<&'a Warning>,
    moment: Moment,
) -> Health {
    let fault = match pod.phase {
        _ if object.deleted.is_some() => return Health::Terminating,
        Phase::Succeeded => return Health::Succeeded,
        Phase::Failed => return Health::Failed(ending(pod)),
        Phase::Pending | Phase::Running => living(object, pod, warnings, moment),
    };
    // Nothing waits for a Job's pod to be Ready.
    let working = pod.ready || (pod.phase == Phase::Running && object.is_owned_by(Kind::Job));
    match fault {
        Some(fault) => Health::Failing(fault),
        None if working => Health::Healthy,
        None => Health::Starting,
    }
}

/// How it stands at this instant. Whether that has lasted long enough to be a fault is the pod's verdict.
pub fn judge_container(
    object: &Object,
    pod: &Pod,
    container: &Container,
    moment: Moment,
) -> ContainerHealth {
    let well = if container.restarts == 0 {
        ContainerHealth::Healthy
    } else {
        ContainerHealth::Recovered
    };
    match &container.state {
        // A sidecar is stopped when its pod ends.
        _ if pod.is_finished() && container.long_running && container.init => well,
        _ if definite(object, pod, container, moment).is_some() => ContainerHealth::Failing,
        State::Running { .. } if container.ready && (container.long_running || !container.init) => {
            well
        }
        State::Running { .. } => ContainerHealth::Unready,
        State::Exited(exit) if exit.code == 0 && !container.long_running => {
            ContainerHealth::Healthy
        }
        State::Waiting { reason, .. }
            if &**reason == "PodInitializing"
                || (container.last_exit.is_none()
                    && matches!(&**reason, "" | "ContainerCreating")) =>
        {
            ContainerHealth::Waiting
        }
        State::Exited(_) | State::Waiting { .. } => ContainerHealth::Failing,
    }
}

fn definite(object: &Object, pod: &Pod, container: &Container, moment: Moment) -> Option<Fault> {
    let fault = cannot_start(object, pod, container)
        .or_else(|| crashes::check(moment, object, pod, container))?;
    Some(fault.in_container(&container.name))
}

fn living<'a>(
    object: &Object,
    pod: &Pod,
    warnings: &dyn Fn() -> Vec<&'a Warning>,
    moment: Moment,
) -> Option<Fault> {
    let containers = pod.containers.iter().rev();
    let worst = containers
        .filter_map(|container| definite(object, pod, container, moment))
        .max_by_key(|fault| fault.failure);
    worst.or_else(|| match (pod.phase, pod.scheduled) {
        (Phase::Pending, None) => unscheduled(object, pod, moment),
        (Phase::Pending, Some(scheduled)) => not_started(pod, scheduled, &warnings(), moment),
        _ if object.is_owned_by(Kind::Job) => {
            outlived_by_sidecar(pod, moment).or_else(|| held_open(pod, moment))
        }
        _ => readiness::check(pod, warnings, moment).or_else(|| {
            let message = || format!("the pod cannot be resized: {}", pod.message);
            (&*pod.reason == INFEASIBLE)
                .then(|| Fault::new(Failure::Resize, pod.ready_changed, message()))
        }),
    })
}

fn cannot_start(object: &Object, pod: &Pod, container: &Container) -> Option<Fault> {
    let State::Waiting { reason, message } = &container.state else {
        return None;
    };
    let name = &container.name;
    let (failure, message) = match &**reason {
        // The kubelet's own words alternate between these two, and only the image's name is in both.
        "ErrImagePull" | "ImagePullBackOff" => {
            let image = message
                .split('"')
                .nth(1)
                .map_or("its image", |image| image.trim_end_matches('\\'));
            (
                Failure::ImagePull,
                format!("container {name} cannot pull {image}"),
            )
        }
        "InvalidImageName"
        | "ErrImageNeverPull"
        | "ImageInspectError"
        | "RegistryUnavailable"
        | "SignatureValidationFailed" => (
            Failure::ImagePull,
            format!("container {name} has no image: {message}"),
        ),
        "CreateContainerConfigError" | "CreateContainerError" => (
            Failure::ContainerCreation,
            format!("container {name} cannot be created: {message}"),
        ),
        _ => return None,
    };
    Some(Fault::new(
        failure,
        pod.ready_changed.max(object.created),
        message,
    ))
}

fn unscheduled(object: &Object, pod: &Pod, moment: Moment) -> Option<Fault> {
    // Batch queues gate their pods until it is their turn.
    let queued = &*pod.reason == "SchedulingGated" && object.is_owned_by(Kind::Job);
    let message = match pod.message.split(". ").next() {
        None | Some("") => "no scheduler has looked at the pod",
        Some(first_sentence) => first_sentence,
    };
    (!queued && moment.has_held(object.created))
        .then(|| Fault::new(Failure::Unschedulable, object.created, message))
}

fn not_started(
    pod: &Pod,
    scheduled: Seconds,
    warnings: &[&Warning],
    moment: Moment,
) -> Option<Fault> {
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
        && let Some(mount) = Warning::latest(warnings, &MOUNT_FAILURES)
    {
        let hopeless = ABSENT_SOURCE
            .iter()
            .any(|words| mount.message.contains(words));
        let due = if hopeless {
            moment.has_settled(mount.first)
        } else {
            moment.has_held(scheduled)
        };
        return due.then(|| Fault::new(Failure::Mount, scheduled, &*mount.message));
    }
    let allowance = running.map_or(0, |container| container.startup_allowance.into());
    if moment.age(progress.unwrap_or(scheduled)) < moment.hold.max(allowance) {
        return None;
    }
    Some(
        match (
            running,
            Warning::latest(warnings, &["FailedCreatePodSandBox"]),
        ) {
            (Some(container), _) => Fault::new(
                Failure::NotReady,
                scheduled,
                format!("the pod's start waits for container {}", container.name),
            )
            .in_container(&container.name),
            (None, Some(sandbox)) => {
                Fault::new(Failure::ContainerCreation, scheduled, &*sandbox.message)
            }
            (None, None) => Fault::new(
                Failure::NotReady,
                scheduled,
                "the pod has a node, but its containers have not started",
            ),
        },
    )
}

/// A Job cannot even fail while another container of its pod runs on.
fn outlived_by_sidecar(pod: &Pod, moment: Moment) -> Option<Fault> {
    let (container, exit) = failed_container(pod).filter(|(_, exit)| moment.has_held(exit.at))?;
    let message = format!(
        "container {} exited with code {}, and the pod runs on without it",
        container.name, exit.code
    );
    Some(Fault::new(Failure::Exited, exit.at, message).in_container(&container.name))
}

/// The work is done, and only helpers that never exit still run, so the Job never completes.
fn held_open(pod: &Pod, moment: Moment) -> Option<Fault> {
    let main = || pod.containers.iter().filter(|container| !container.init);
    let exits = main().filter_map(|container| match &container.state {
        State::Exited(exit) => Some(exit.at),
        _ => None,
    });
    let done = exits
        .max()
        .filter(|done| moment.age(*done) >= moment.hold.max(SIDECAR_GRACE))?;
    let is_helper = |container: &Container| {
        container.readiness_interval > 0 || HELPERS.iter().any(|word| container.name.contains(word))
    };
    let mut running = main().filter(|container| matches!(container.state, State::Running { .. }));
    let sidecar = running
        .next()
        .filter(|first| is_helper(first) && running.all(is_helper))?;
    let message = format!(
        "its work has ended, but the sidecar {} runs on",
        sidecar.name
    );
    Some(Fault::new(Failure::Exited, done, message).in_container(&sidecar.name))
}

fn failed_container(pod: &Pod) -> Option<(&Container, &Exit)> {
    pod.containers
        .iter()
        .find_map(|container| match &container.state {
            State::Exited(exit) if exit.code != 0 => Some((container, &**exit)),
            _ => None,
        })
}

/// How a failed pod ended.
fn ending(pod: &Pod) -> Fault {
    let exit = failed_container(pod);
    let since = exit.map_or(pod.ready_changed, |(_, exit)| exit.at);
    match exit {
        _ if &*pod.reason == "Evicted" => Fault::new(Failure::Evicted, since, &*pod.message),
        Some((container, exit)) if &*exit.reason == "OOMKilled" => Fault::new(
            Failure::OutOfMemory,
            since,
            format!("container {} ran out of memory", container.name),
        )
        .in_container(&container.name),
        Some((container, exit)) if pod.reason.is_empty() => Fault::new(
            Failure::Exited,
            since,
            format!(
                "container {} exited with code {}",
                container.name, exit.code
            ),
        )
        .in_container(&container.name),
        _ => Fault::new(
            Failure::Exited,
            since,
            format!("the pod failed: {} {}", pod.reason, pod.message),
        ),
    }
}
