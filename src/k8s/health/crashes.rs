//! Crash loops, at whichever point of the cycle they are seen: waiting, just exited, or briefly running.

use super::{Failure, Fault, HOUR, MINUTE, Moment};
use crate::k8s::slim::{Container, Exit, Kind, Object, Pod, Seconds, State};

/// After a run this long the kubelet forgets its back-off, and so do we.
const SHORT_RUN: Seconds = 10 * MINUTE;
const LONGEST_BACK_OFF: Seconds = 5 * MINUTE;
/// A container has recovered once it has outlived its last run by half, and by this much more.
const RECOVERY_MARGIN: Seconds = 20;
const FAILED_STARTS: [&str; 4] = [
    "CrashLoopBackOff",
    "RunContainerError",
    "PostStartHookError",
    "PreStartHookError",
];

pub(super) fn check(
    moment: Moment,
    object: &Object,
    pod: &Pod,
    container: &Container,
) -> Option<Fault> {
    let last = container.last_exit.as_deref();
    let (exit, failures) = match &container.state {
        State::Waiting { reason, .. } if FAILED_STARTS.contains(&&**reason) => {
            (last, container.restarts.saturating_add(1).max(2))
        }
        State::Waiting { .. } => (
            Some(last.filter(|exit| repeats(moment, object, exit, container.restarts))?),
            container.restarts,
        ),
        State::Exited(exit) => {
            let failures = container.restarts.saturating_add(1);
            let failed = exit.code != 0 || container.long_running;
            (
                Some((failed && repeats(moment, object, exit, failures)).then_some(&**exit)?),
                failures,
            )
        }
        State::Running { since } => {
            let unproven = |exit: &&Exit| {
                repeats(moment, object, exit, container.restarts)
                    && !has_recovered(moment.age(*since), container, exit)
            };
            (Some(last.filter(unproven)?), container.restarts)
        }
    };
    // A Job is allowed its retries, and the first few are routine.
    if object.is_owned_by(Kind::Job) && failures < 3 {
        return None;
    }
    let name = &container.name;
    let (failure, message) = match exit {
        Some(exit) if &*exit.reason == "OOMKilled" => (
            Failure::OutOfMemory,
            format!("container {name} keeps running out of memory"),
        ),
        Some(exit) if !matches!(&*exit.reason, "StartError" | "ContainerCannotRun") => (
            Failure::CrashLoop,
            format!("container {name} keeps exiting with code {}", exit.code),
        ),
        _ => (
            Failure::CrashLoop,
            format!("container {name} keeps failing to start"),
        ),
    };
    Some(Fault::new(
        failure,
        began(object, pod, exit, failures),
        message,
    ))
}

/// Whether this exit is one of a series. One crash is not, nor are a few over weeks, nor is a node's reboot.
fn repeats(moment: Moment, object: &Object, exit: &Exit, failures: u32) -> bool {
    let quick = failures >= 2 && exit.after < SHORT_RUN;
    let steady = failures >= 3
        && exit.after < HOUR
        && moment.age(object.created) / Seconds::from(failures) < 2 * HOUR;
    (quick || steady) && !matches!(&*exit.reason, "Unknown" | "ContainerStatusUnknown")
}

fn has_recovered(uptime: Seconds, container: &Container, last: &Exit) -> bool {
    let outlived = uptime > last.after + last.after / 2 + RECOVERY_MARGIN;
    // One that is still starting has proved nothing, until it has been up for so long that it is no crash loop.
    outlived
        && (container.ready
            || !container.long_running
            || uptime > MINUTE + Seconds::from(container.startup_allowance))
}

/// A pod that has not been Ready since says when. Otherwise it is counted back through the back-offs.
fn began(object: &Object, pod: &Pod, exit: Option<&Exit>, failures: u32) -> Seconds {
    let Some(exit) = exit.filter(|exit| pod.ready || pod.ready_changed >= exit.at - exit.after)
    else {
        return pod.ready_changed.max(object.created);
    };
    let earlier = Seconds::from(failures.saturating_sub(1));
    let growing: Seconds = (0..earlier.min(5)).map(|step| 10 << step).sum();
    let waited = growing + (earlier - 5).max(0) * LONGEST_BACK_OFF;
    exit.at
        .saturating_sub(waited)
        .saturating_sub(earlier.saturating_mul(exit.after))
        .max(object.created)
}
