//! Readiness that comes and goes.

use super::probe::{Kind, Probe};
use crate::diagnose::prelude::*;
use crate::k8s::core::{Event, Pod};

cause! {
    id: "readiness-flaps",
    on: Workload,
    about: "A pod keeps failing its readiness probe and recovering by itself.",
}

/// In seconds. A pod that has been unready for longer is no longer flapping.
const LONGEST_SPELL: i64 = 60;

async fn check(cx: &WorkloadContext<'_>) -> Option<Diagnosis> {
    require(cx.inquiry.is_reported(&[IncidentKind::NotReady]))?;
    let others_fail = cx.failing_pod().is_some_and(|pod| !pod.holds("Ready"));
    let (pod, container, event) = cx.pods.iter().find_map(|pod| {
        let event = cx
            .events_of(pod)
            .into_iter()
            .rfind(|event| Kind::Readiness.is_failure(event))?;
        let container = Container::all_of(pod).find(|one| one.spec.readiness_probe.is_some())?;
        let flaps = match pod.holds("Ready") {
            true => !others_fail,
            false => is_between_spells(cx, pod, &container, event)?,
        };
        flaps.then_some((pod, container, event))
    })?;
    let probe = Probe {
        kind: Kind::Readiness,
        spec: container.spec.readiness_probe.as_ref()?,
        event: Some(event),
    };
    let hypothesis = format!(
        "Pod {} of {} flaps in and out of readiness: its {} has failed {} times with {}, at timeoutSeconds {} and failureThreshold {}.",
        pod.name(),
        cx.target,
        probe.describe(),
        event.count.unwrap_or(1),
        quoted(probe.cause()),
        probe.timeout(),
        probe.spec.failure_threshold.unwrap_or(3),
    );
    let category = if probe.is_timed_out() {
        Category::Config
    } else {
        Category::Application
    };
    Some(
        Diagnosis::new(category, Proof::Likely, hypothesis)
            .brief("flaps in and out of readiness")
            .citing([cx.cite_event(event)])
            .advising("Find out what stalls the program at times, or make the probe more patient. It recovers by itself, so a new pod adds nothing.")
            .suspecting([Suspect::Field("readinessProbe"), Suspect::Lowered("limits.cpu")]),
    )
}

/// Caught while it is not Ready: it has failed more probes than this one spell accounts for.
fn is_between_spells(
    cx: &WorkloadContext<'_>,
    pod: &Pod,
    container: &Container<'_>,
    event: &Event,
) -> Option<bool> {
    let changed = pod.condition("Ready")?.since;
    let began = event.first_timestamp.as_ref()?.0.as_second();
    let started = container.running_since()?;
    Some(
        cx.inquiry.moment().age(changed) < LONGEST_SPELL
            && changed - began > LONGEST_SPELL / 2
            && container.was_ready_after(Some(started)),
    )
}
