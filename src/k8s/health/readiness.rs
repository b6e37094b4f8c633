//! Running pods that do not become Ready, or do not stay so.

use super::{Failure, Fault, MINUTE, Moment};
use crate::k8s::slim::{Container, Pod, Seconds, State, Warning};

/// A pod whose readiness has not changed for this long has stopped flapping.
const CALM: Seconds = 2 * MINUTE;
const FLAP_DROPS: u32 = 3;
const FLAP_FAILURES: u32 = 4;

pub(super) fn check<'a>(
    pod: &Pod,
    warnings: &dyn Fn() -> Vec<&'a Warning>,
    moment: Moment,
) -> Option<Fault> {
    let calm = moment.age(pod.ready_changed) > CALM;
    if (pod.ready && calm)
        || !pod
            .containers
            .iter()
            .any(|container| container.long_running)
    {
        return None;
    }
    let mut probes = warnings();
    probes.retain(|warning| {
        &*warning.reason == "Unhealthy" && warning.message.starts_with("Readiness")
    });
    if !pod.ready && moment.has_held(pod.ready_changed) {
        return not_ready(moment, pod, &probes);
    }
    let watched = pod
        .readiness_drops
        .filter(|drops| drops.count >= FLAP_DROPS)
        .map(|drops| drops.first);
    let began = probes
        .iter()
        .filter_map(|probe| probed_flapping(pod, probe))
        .chain(watched)
        .min()?;
    moment.has_held(began).then(|| {
        Fault::new(
            Failure::NotReady,
            began,
            "the pod keeps losing and regaining readiness",
        )
    })
}

fn not_ready(moment: Moment, pod: &Pod, probes: &[&Warning]) -> Option<Fault> {
    let mut waiting = pod
        .containers
        .iter()
        .filter(|container| container.long_running && !container.ready)
        .peekable();
    if waiting.peek().is_none() {
        let message = "the pod is not Ready, though its containers are";
        return Some(Fault::new(Failure::NotReady, pod.ready_changed, message));
    }
    let container = waiting.find(|container| !is_starting(moment, pod, container, probes))?;
    let name = &container.name;
    let message = match container.state {
        State::Running { .. } if container.started || container.startup_allowance == 0 => {
            format!("container {name} is running but not ready")
        }
        State::Running { .. } => format!("container {name} does not pass its startup probe"),
        _ => format!("container {name} is not running"),
    };
    Some(Fault::new(Failure::NotReady, pod.ready_changed, message).in_container(name))
}

/// Whether the container is within the time that its own probes give it to start.
fn is_starting(moment: Moment, pod: &Pod, container: &Container, probes: &[&Warning]) -> bool {
    let State::Running {
        since: running_since,
    } = container.state
    else {
        return false;
    };
    let was_ready = pod.ready_changed > running_since + 1 && container.started;
    // The readiness probe runs only after the startup probe has passed, so its failures end that allowance.
    let past_startup = container.started && probes.iter().any(|probe| moment.has_held(probe.first));
    let startup = if past_startup {
        0
    } else {
        container.startup_allowance
    };
    let allowance = moment
        .hold
        .max(Seconds::from(startup) + Seconds::from(container.readiness_delay));
    // A restart does not buy more time, or a probe that kills every start would never be noticed.
    let start = if container.restarts == 0 {
        running_since
    } else {
        pod.ready_changed
    };
    !was_ready && moment.age(start) < allowance
}

/// From one look. A slow start or one outage fails every probe in a row, and a busy pod fails a rare one.
/// Flapping lies between: many failures with gaps, and a change of readiness well after the first.
fn probed_flapping(pod: &Pod, probe: &Warning) -> Option<Seconds> {
    let probed = || {
        pod.containers
            .iter()
            .filter(|container| container.readiness_interval > 0)
    };
    let same_run = probed().all(
        |container| matches!(container.state, State::Running { since } if since <= probe.first),
    );
    let interval = Seconds::from(
        probed()
            .map(|container| container.readiness_interval)
            .max()?,
    );
    let (span, failing) = (
        probe.last - probe.first,
        Seconds::from(probe.count).saturating_mul(interval),
    );
    let has_gaps = span - span / 4 > failing.saturating_add(interval);
    let frequent = probe.count >= FLAP_FAILURES && failing >= span / 8;
    (same_run && has_gaps && frequent && pod.ready_changed > probe.first + span / 2)
        .then_some(probe.first)
}
