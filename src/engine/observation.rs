//! What the sources show at one moment, and how much of that can be trusted.

use std::cmp::Reverse;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use jiff::Timestamp;

use super::lifecycle;
use crate::cluster::Scope;
use crate::incident::{Alert, IncidentKind, Observed, Signal, Symptom, Target};
use crate::telemetry::AlertState;

pub struct Observation {
    /// One for each object, whichever sources show it.
    pub signals: BTreeMap<Target, Signal>,
    pub reading: Reading,
}

/// What was read. Only that can show that a symptom is gone.
pub struct Reading {
    pub scope: Scope,
    /// The open incidents' symptoms, by subject and kind, for which all that they rest on is current.
    pub current: HashSet<(Target, IncidentKind)>,
    /// Their subjects that show nothing only because their new pods are still starting.
    pub starting: HashSet<Target>,
    /// Every alert that is listed, muted ones too. `None` when Alertmanager could not be asked.
    pub alerts: Option<HashMap<String, Alert>>,
    /// What became of the open incidents' alerts that are no longer listed, by fingerprint.
    pub unlisted: HashMap<String, AlertState>,
    /// Some kind is still being listed for the first time.
    pub loading: bool,
    /// Nothing that should have been read failed.
    pub complete: bool,
    pub warnings: Vec<String>,
}

/// Why an open incident has no signal.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Absence {
    Gone,
    /// Its alerts are now put down to another object.
    Moved,
    Silenced(Option<Timestamp>),
    /// Its alerts are inhibited or pending again, or its pods are not Ready yet.
    Lingering,
    Unknown,
}

/// The signals of each namespace in which they matter, the most specific first.
pub struct Neighbours(HashMap<String, Arc<[Signal]>>);

impl Neighbours {
    /// An alert or an error may be only the echo of another failure.
    pub fn matter_to(signal: &Signal) -> bool {
        matches!(signal.kind, IncidentKind::Alert | IncidentKind::LogErrors)
    }

    pub fn of(signals: &BTreeMap<Target, Signal>) -> Self {
        let alerting = signals.values().filter(|signal| Self::matter_to(signal));
        let mut by_namespace: HashMap<_, _> = alerting
            .map(|signal| (signal.target.namespace.clone(), Vec::new()))
            .collect();
        for signal in signals.values() {
            by_namespace
                .get_mut(&signal.target.namespace)
                .into_iter()
                .for_each(|all| all.push(signal.clone()));
        }
        let in_order = |(namespace, mut all): (String, Vec<Signal>)| {
            all.sort_by_key(|signal| (Reverse(signal.kind.specificity()), signal.since));
            (namespace, all.into())
        };
        Self(by_namespace.into_iter().map(in_order).collect())
    }

    pub fn around(&self, target: &Target) -> Arc<[Signal]> {
        self.0.get(&target.namespace).cloned().unwrap_or_default()
    }
}

pub fn by_target(signals: impl IntoIterator<Item = Signal>) -> BTreeMap<Target, Signal> {
    let mut merged = BTreeMap::new();
    for mut signal in signals {
        match merged.entry(signal.target.clone()) {
            Entry::Vacant(place) => drop(place.insert(signal)),
            Entry::Occupied(mut known) => {
                // The most specific source says what it is called.
                let known = known.get_mut();
                if signal.kind.specificity() > known.kind.specificity() {
                    std::mem::swap(known, &mut signal);
                }
                add_symptoms(known, &signal);
                known.dependents.append(&mut signal.dependents);
                if known.pods.is_empty() {
                    known.pods = signal.pods;
                }
            }
        }
    }
    merged
}

pub fn add_symptoms(signal: &mut Signal, other: &Signal) {
    signal.since = signal.since.min(other.since);
    signal.effect = signal.effect.max(other.effect);
    signal.symptoms.extend_from_slice(&other.symptoms);
    signal.alerts.extend_from_slice(&other.alerts);
}

impl Reading {
    /// What it means that nothing shows this signal any more.
    pub fn absence(&self, signal: &Signal) -> Absence {
        let is_read = match (signal.symptoms.as_slice(), signal.kind) {
            ([], IncidentKind::Requested) => true,
            ([], _) => {
                self.current.contains(&(signal.target.clone(), signal.kind))
                    && self.covers(&signal.target)
            }
            (symptoms, _) => symptoms.iter().all(|symptom| self.has_read(symptom)),
        };
        let is_starting = |symptom: &Symptom| self.starting.contains(&symptom.subject);
        match self.absence_of_alerts(&signal.alerts) {
            _ if !is_read => Absence::Unknown,
            Absence::Gone if signal.symptoms.iter().any(is_starting) => Absence::Lingering,
            absence => absence,
        }
    }

    /// Puts back into `signal` what was `known`, is missing from it, and has not been shown to be gone.
    pub fn keep_unread(&self, known: &Signal, signal: &mut Signal) {
        let unread: Vec<_> = (known.symptoms.iter())
            .filter(|symptom| !self.has_read(symptom))
            .filter(|old| {
                !signal
                    .symptoms
                    .iter()
                    .any(|new| lifecycle::is_alike(old, new))
            })
            .cloned()
            .collect();
        if !unread.is_empty() {
            signal.effect = signal.effect.max(known.effect);
        }
        signal.symptoms.extend(unread);
        let unheard: Vec<_> = (known.alerts.iter())
            .filter(|old| {
                signal
                    .alerts
                    .iter()
                    .all(|new| new.fingerprint != old.fingerprint)
            })
            .filter(|old| {
                matches!(
                    self.absence_of_alerts(std::slice::from_ref(old)),
                    Absence::Unknown | Absence::Silenced(_)
                )
            })
            .cloned()
            .collect();
        signal.alerts.extend(unheard);
    }

    fn absence_of_alerts(&self, own: &[Alert]) -> Absence {
        let Some(listed) = &self.alerts else {
            return if own.is_empty() {
                Absence::Gone
            } else {
                Absence::Unknown
            };
        };
        let listed: Vec<_> = own
            .iter()
            .filter_map(|alert| listed.get(&alert.fingerprint))
            .cloned()
            .collect();
        let doubted = own
            .iter()
            .find_map(|alert| self.unlisted.get(&alert.fingerprint));
        match (AlertState::among(own, &listed), doubted) {
            (AlertState::Silenced { until }, _)
            | (AlertState::Gone, Some(&AlertState::Silenced { until })) => Absence::Silenced(until),
            (AlertState::Firing(_), _) if listed.iter().all(|alert| alert.muted.is_none()) => {
                Absence::Moved
            }
            (AlertState::Firing(_), _) | (AlertState::Gone, Some(AlertState::Firing(_))) => {
                Absence::Lingering
            }
            (AlertState::Gone, None | Some(AlertState::Gone)) => Absence::Gone,
            (AlertState::Unknown(_), _) | (_, Some(AlertState::Unknown(_))) => Absence::Unknown,
        }
    }

    fn has_read(&self, symptom: &Symptom) -> bool {
        self.covers(&symptom.subject)
            && match symptom.observed {
                Observed::Status { .. } | Observed::Log { .. } => self
                    .current
                    .contains(&(symptom.subject.clone(), symptom.kind)),
                Observed::Alert { .. } => self.alerts.is_some() && !self.loading,
            }
    }

    /// Whether all that shows this signal is in scope.
    pub fn covers_all(&self, signal: &Signal) -> bool {
        match signal.symptoms.as_slice() {
            [] => self.covers(&signal.target),
            symptoms => symptoms.iter().all(|symptom| self.covers(&symptom.subject)),
        }
    }

    /// A view of some namespaces says nothing about what a wider one saw outside every namespace.
    fn covers(&self, target: &Target) -> bool {
        self.scope == Scope::All
            || (!target.namespace.is_empty() && self.scope.contains(&target.namespace))
    }
}
