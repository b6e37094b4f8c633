//! Readiness that comes and goes, or that waits on a gate.

use serde_json::Value;

use super::probe::{Kind, Probe, cause};
use super::wedged;
use crate::diagnose::container::Container;
use crate::diagnose::diagnosis::{Diagnosis, LIKELY, STRONG, Suspect, quoted};
use crate::diagnose::inquiry::Inquiry;
use crate::diagnose::objects::{condition, holds, name};
use crate::diagnose::patient::{Patient, Workload};
use crate::incident::{Category, IncidentKind};
use crate::text::Json;

/// Pods that are Ready at this moment, and keep failing their readiness probe.
pub fn flapping(inquiry: &Inquiry<'_>, workload: &Workload) -> Option<Diagnosis> {
    let is_reported = inquiry.case.signal.kind == IncidentKind::NotReady
        && inquiry.case.signal.target == workload.target;
    let (event, pod) = workload.events.items().iter().rev().find_map(|event| {
        let pod = workload.pod_list.item(event.text("/involvedObject/name"))?;
        (is_reported
            && holds(pod, "Ready")
            && event.text("/message").starts_with("Readiness probe"))
        .then_some((event, pod))
    })?;
    let spec = Container::all_of(pod).find_map(|container| Kind::Readiness.of(&container))?;
    Some(flaps(workload, pod, spec, event))
}

/// The same, caught while the pod is not Ready: it has failed more probes than this one spell accounts for.
pub fn flapping_now(inquiry: &Inquiry<'_>, patient: &Patient<'_>) -> Option<Diagnosis> {
    const LONGEST_SPELL: i64 = 60;
    let changed = condition(patient.pod(), "Ready").time("/lastTransitionTime")?;
    let is_short = inquiry.case.now.duration_since(changed).as_secs() < LONGEST_SPELL;
    let event = patient
        .events
        .iter()
        .rfind(|event| event.text("/message").starts_with("Readiness probe"))?;
    let began_earlier = changed
        .duration_since(event.time("/firstTimestamp")?)
        .as_secs()
        > LONGEST_SPELL / 2;
    let spec = Kind::Readiness.of(&patient.container)?;
    (is_short && began_earlier && wedged::stopped_working(patient))
        .then(|| flaps(patient.workload, patient.pod(), spec, event))
}

fn flaps(workload: &Workload, pod: &Value, spec: &Value, event: &Value) -> Diagnosis {
    let probe = Probe {
        kind: Kind::Readiness,
        spec,
        failure: event.text("/message"),
    };
    let is_slow = probe.is_timed_out();
    let hypothesis = format!(
        "Pod {} of {} flaps in and out of readiness: its {} has failed {} times with {}, at timeoutSeconds {} and failureThreshold {}.",
        name(pod),
        workload.target,
        probe.describe(),
        event.int("/count").unwrap_or(1),
        quoted(cause(probe.failure)),
        spec.int("/timeoutSeconds").unwrap_or(1),
        spec.int("/failureThreshold").unwrap_or(3),
    );
    Diagnosis::new(if is_slow { Category::Config } else { Category::Application }, LIKELY, hypothesis)
        .citing([workload.events.quote_message(probe.failure)])
        .advising("Find out what stalls the program at times, or make the probe more patient. It recovers by itself, so a new pod adds nothing.")
        .suspecting([Suspect::Field("readinessProbe"), Suspect::Lowered("limits.cpu")])
}

/// Every container is ready, and a condition that some controller should set is not.
pub fn gate(patient: &Patient<'_>) -> Option<Diagnosis> {
    let mut gates = patient
        .pod()
        .list("/spec/readinessGates")
        .iter()
        .map(|gate| gate.text("/conditionType"));
    let gate = gates
        .find(|gate| holds(patient.pod(), "ContainersReady") && !holds(patient.pod(), gate))?;
    let hypothesis = format!(
        "The containers of {} are ready, and its readiness gate {gate} is not met.",
        patient.workload.target
    );
    let diagnosis =
        Diagnosis::new(Category::Config, STRONG, hypothesis).citing([patient.quote(&[gate])]);
    Some(
        diagnosis
            .advising("Check the controller that sets that condition, or remove the gate.")
            .suspecting([Suspect::Field("readinessGates")]),
    )
}
