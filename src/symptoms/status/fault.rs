//! Single symptoms, and how those of one target become one signal.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::Timestamp;

use super::owners::Top;
use super::survey::Survey;
use crate::cluster::cache::{Object, Seconds};
use crate::incident::{Effect, Impact, IncidentKind, Observed, Signal, Symptom, Target};
use crate::k8s::health::{self, Failure};
pub use crate::k8s::health::{HOUR, MINUTE, Moment};
use crate::text::{self, Clean};
use crate::wording;

/// Failed Jobs and pods stay in the API for months. After this long they are history.
pub const HISTORY: Seconds = 7 * 24 * HOUR;
const MESSAGE_CHARS: usize = 240;
pub const NAMED_PODS: usize = 5;

pub struct Fault<'a> {
    pub kind: IncidentKind,
    pub since: Seconds,
    /// Not yet cleaned. It should not change while the failure stays the same.
    pub message: String,
    pub pod: Option<&'a Object>,
    /// Set where the count of ready replicas does not tell it.
    pub effect: Option<Effect>,
}

impl From<health::Fault> for Fault<'_> {
    fn from(fault: health::Fault) -> Self {
        let kind = match fault.failure {
            Failure::Resize => IncidentKind::Unschedulable,
            Failure::RolloutStalled => IncidentKind::RolloutStalled,
            Failure::NotReady => IncidentKind::NotReady,
            Failure::Unschedulable => IncidentKind::Unschedulable,
            Failure::Exited => IncidentKind::JobFailed,
            Failure::CrashLoop => IncidentKind::CrashLoopBackOff,
            Failure::PodCreation => IncidentKind::FailedCreate,
            Failure::Evicted => IncidentKind::Evicted,
            Failure::Mount => IncidentKind::FailedMount,
            Failure::ContainerCreation => IncidentKind::CreateContainerError,
            Failure::ImagePull => IncidentKind::ImagePullBackOff,
            Failure::OutOfMemory => IncidentKind::OomKilled,
        };
        Self {
            effect: (fault.failure == Failure::Resize).then_some(Effect::None),
            ..Self::new(kind, fault.since, fault.message)
        }
    }
}

impl<'a> Fault<'a> {
    pub fn new(kind: IncidentKind, since: Seconds, message: impl Into<String>) -> Self {
        Self {
            kind,
            since,
            message: message.into(),
            pod: None,
            effect: None,
        }
    }

    pub fn of_pod(self, pod: &'a Object) -> Self {
        Self {
            pod: Some(pod),
            ..self
        }
    }

    pub fn with_effect(self, effect: Effect) -> Self {
        Self {
            effect: Some(effect),
            ..self
        }
    }

    fn symptom(&self, subject: Target) -> Symptom {
        let message = text::clean(&self.message);
        let line = message.split_whitespace().collect::<Vec<_>>().join(" ");
        Symptom {
            subject,
            kind: self.kind,
            onset: Timestamp::from_second(self.since).unwrap_or_default(),
            message: Clean::new(&wording::clip(&line, MESSAGE_CHARS)),
            observed: Observed::Status {
                pod: self.pod.map(|pod| text::sanitize(&pod.name).into_owned()),
            },
        }
    }

    pub fn into_signal(self, namespace: &str, top: Top<'_>) -> Signal {
        let symptom = self.symptom(top.target(namespace));
        Signal {
            target: symptom.subject.clone(),
            uid: top.uid.to_owned(),
            kind: self.kind,
            since: symptom.onset,
            message: symptom.message.clone(),
            effect: self.effect.unwrap_or(usual_effect(self.kind)),
            symptoms: vec![symptom],
            generation: top.generation,
            ..Signal::default()
        }
    }
}

/// For a target that keeps no replicas.
fn usual_effect(kind: IncidentKind) -> Effect {
    match kind {
        IncidentKind::NoEndpoints | IncidentKind::IngressBroken | IncidentKind::NodeNotReady => {
            Effect::Down
        }
        IncidentKind::StuckTerminating | IncidentKind::ClaimPending => Effect::None,
        _ => Effect::Degraded,
    }
}

/// By the pods that serve: those that are Ready, and not only between two crashes.
fn effect_on_replicas<'a>(
    survey: &Survey<'a>,
    top: Top<'a>,
    faults: &[Fault<'a>],
    desired: u32,
) -> Effect {
    let is_faulty = |object: &Object| {
        faults
            .iter()
            .any(|fault| fault.pod.is_some_and(|pod| std::ptr::eq(pod, object)))
    };
    let pods = survey.pods_under(top).iter();
    let serving =
        pods.filter(|(object, pod)| pod.ready && object.deleted.is_none() && !is_faulty(object));
    let wanted = usize::try_from(desired).unwrap_or(usize::MAX);
    // A rolling update takes up to a quarter of the old pods away before the first new one is Ready.
    let is_rolling = survey.is_rolling_out(top);
    match serving.count() {
        count if count >= wanted || (is_rolling && count >= wanted - wanted / 4) => Effect::None,
        0 => Effect::Down,
        _ => Effect::Degraded,
    }
}

/// The faults of one namespace, by the object that answers for them.
#[derive(Default)]
pub struct Faults<'a> {
    pub by_top: BTreeMap<Top<'a>, Vec<Fault<'a>>>,
}

impl<'a> Faults<'a> {
    pub fn add(&mut self, top: Top<'a>, fault: Fault<'a>) {
        self.by_top.entry(top).or_default().push(fault);
    }

    /// Files the fault under the object's top controller, once that is known.
    pub fn add_under_top(&mut self, survey: &Survey<'a>, object: &'a Object, fault: Fault<'a>) {
        if let Some(top) = survey.top(object) {
            self.add(top, fault);
        }
    }

    pub fn has(&self, top: Top<'a>) -> bool {
        self.by_top.contains_key(&top)
    }

    pub fn into_signals(self, survey: &Survey<'a>) -> Vec<Signal> {
        if self.by_top.is_empty() {
            return Vec::new();
        }
        let sizes = survey.sizes();
        let signals = self
            .by_top
            .into_iter()
            .filter_map(|(top, faults)| merge(survey, top, faults, sizes.get(&top).copied()));
        signals.collect()
    }
}

/// The most specific fault speaks for all. `size` is the replicas wanted, and how many of those are not ready.
fn merge<'a>(
    survey: &Survey<'a>,
    top: Top<'a>,
    mut faults: Vec<Fault<'a>>,
    size: Option<(u32, u32)>,
) -> Option<Signal> {
    let restarts = |fault: &Fault<'_>| {
        fault
            .pod
            .and_then(Object::pod)
            .map_or(0, |pod| pod.restarts())
    };
    faults.sort_by_key(|fault| {
        (
            Reverse(fault.kind.specificity()),
            Reverse(restarts(fault) > 0),
            Reverse(fault.pod.map(|pod| pod.created)),
        )
    });
    let since = faults.iter().map(|fault| fault.since).min()?;
    let pods: Vec<&Object> = faults.iter().filter_map(|fault| fault.pod).collect();
    let living = pods
        .iter()
        .filter(|object| object.pod().is_some_and(|pod| !pod.is_finished()))
        .count();
    let (desired, short) = size.unwrap_or_default();
    let failing = u32::try_from(living).unwrap_or(u32::MAX).max(short).max(1);
    let impact = Impact {
        failing,
        desired: desired.max(failing),
        restarts: faults.iter().map(restarts).fold(0, u32::saturating_add),
    };
    let pods = pods
        .iter()
        .take(NAMED_PODS)
        .map(|pod| text::sanitize(&pod.name).into_owned())
        .collect();
    let of_replicas = size.map(|(desired, _)| effect_on_replicas(survey, top, &faults, desired));
    let effects = faults.iter().map(|fault| {
        fault
            .effect
            .or(of_replicas)
            .unwrap_or(usual_effect(fault.kind))
    });
    let effect = effects.max();
    let mut symptoms: Vec<Symptom> = Vec::new();
    for fault in &faults {
        let onset = Timestamp::from_second(fault.since).unwrap_or_default();
        match symptoms.iter_mut().find(|known| known.kind == fault.kind) {
            Some(known) => known.onset = known.onset.min(onset),
            None => symptoms.push(fault.symptom(top.target(survey.namespace))),
        }
    }
    let leading = Fault {
        since,
        effect,
        ..faults.into_iter().next()?
    };
    Some(Signal {
        impact,
        pods,
        symptoms,
        ..leading.into_signal(survey.namespace, top)
    })
}
