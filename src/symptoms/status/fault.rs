//! Single symptoms, and how those of one target become one signal.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::Timestamp;

use super::owners::Top;
use super::survey::Survey;
use crate::cluster::cache::{Object, Seconds};
use crate::incident::{Impact, IncidentKind, Signal};
use crate::k8s::health::{self, Failure};
pub use crate::k8s::health::{HOUR, MINUTE, Moment};
use crate::text::{self, Clean};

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
}

impl From<health::Fault> for Fault<'_> {
    fn from(fault: health::Fault) -> Self {
        let kind = match fault.failure {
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
        Self::new(kind, fault.since, fault.message)
    }
}

impl<'a> Fault<'a> {
    pub fn new(kind: IncidentKind, since: Seconds, message: impl Into<String>) -> Self {
        Self {
            kind,
            since,
            message: message.into(),
            pod: None,
        }
    }

    pub fn of_pod(self, pod: &'a Object) -> Self {
        Self {
            pod: Some(pod),
            ..self
        }
    }

    pub fn into_signal(self, namespace: &str, top: Top<'_>) -> Signal {
        let line = text::clean(&self.message)
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        Signal {
            target: top.target(namespace),
            uid: top.uid.to_owned(),
            kind: self.kind,
            since: Timestamp::from_second(self.since).unwrap_or_default(),
            message: Clean::new(&text::clip(&line, MESSAGE_CHARS)),
            generation: top.generation,
            ..Signal::default()
        }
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
        let signals = self.by_top.into_iter().filter_map(|(top, faults)| {
            merge(survey.namespace, top, faults, sizes.get(&top).copied())
        });
        signals.collect()
    }
}

/// The most specific fault speaks for all. `size` is the replicas wanted, and how many of those are not ready.
fn merge(
    namespace: &str,
    top: Top<'_>,
    mut faults: Vec<Fault<'_>>,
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
    let leading = Fault {
        since,
        ..faults.into_iter().next()?
    };
    Some(Signal {
        impact,
        pods,
        ..leading.into_signal(namespace, top)
    })
}
