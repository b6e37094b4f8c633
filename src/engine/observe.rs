//! Brings the incidents into line with what detection sees.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};

use super::{Session, lifecycle};
use crate::cluster::Watch;
use crate::incident::{Alert, Incident, IncidentId, IncidentKind, Signal};
use crate::symptoms::{alerts::from_alerts, status};

/// How long an investigation of a healthy object stays open.
const REQUEST_LIFE: SignedDuration = SignedDuration::from_hours(1);

impl Session {
    /// One signal for each cause. An alert joins the signal of its workload, or is one itself.
    pub(super) fn signals(&self, watch: &Watch, alerts: &[Alert]) -> Vec<Signal> {
        let cache = watch.cache();
        let mut signals = status::signals(&cache, self.cluster.now(), self.config.detection.hold);
        for mut alerting in from_alerts(&cache, alerts) {
            let is_its_cause = |signal: &&mut Signal| {
                signal.target == alerting.target || signal.dependents.contains(&alerting.target)
            };
            match signals.iter_mut().find(is_its_cause) {
                Some(signal) => signal.alerts.append(&mut alerting.alerts),
                None => signals.push(alerting),
            }
        }
        signals.retain(|signal| self.cluster.scope().contains(&signal.target.namespace));
        signals
    }

    /// Opens or feeds the signal's incident.
    pub(super) fn absorb(&self, signal: &Signal) -> IncidentId {
        let now = self.cluster.now();
        let incident = self.ledger.incident_for(signal, now);
        if lifecycle::is_news(&incident, signal, now) {
            self.ledger.change(incident.id, |incident| {
                lifecycle::absorb(incident, signal, now)
            });
        } else if incident.signal != lifecycle::merged(&incident, signal) {
            self.ledger.touch(incident.id, |incident| {
                lifecycle::keep_count(incident, signal, now)
            });
        }
        incident.id
    }

    /// The open incidents whose symptom is gone, given those that were `seen`. Call it only when everything could be read.
    pub(super) fn gone_quiet(
        &self,
        seen: &BTreeSet<IncidentId>,
        knows_alerts: bool,
    ) -> Vec<Arc<Incident>> {
        let now = self.cluster.now();
        let all = self.ledger.all();
        let covered: BTreeSet<_> = all
            .iter()
            .filter(|incident| seen.contains(&incident.id))
            .flat_map(|incident| &incident.signal.dependents)
            .collect();
        let is_quiet = |incident: &&Arc<Incident>| {
            let signal = &incident.signal;
            incident.recovered_at.is_none()
                && !seen.contains(&incident.id)
                && !covered.contains(&signal.target)
                && (knows_alerts || signal.alerts.is_empty())
                && (signal.kind != IncidentKind::Requested || now.duration_since(incident.opened_at) > REQUEST_LIFE)
                // A view of some namespaces says nothing about what a wider one saw outside every namespace.
                && (!signal.target.namespace.is_empty() || self.scope().is_empty())
        };
        all.iter().filter(is_quiet).cloned().collect()
    }

    pub(super) fn recover(&self, id: IncidentId, at: Timestamp) {
        if let Some(incident) = self
            .ledger
            .change(id, |incident| lifecycle::recover(incident, at))
        {
            self.withdraw_proposals(
                &incident,
                &[],
                "The symptom went away before anyone decided.",
            );
        }
    }

    /// Hangs each incident under that of its cause, and frees those whose cause is over.
    pub(super) fn fold(&self) {
        let _alone = self.folding.lock();
        let mut all = self.ledger.all();
        for index in 0..all.len() {
            let incident = all[index].clone();
            let cause = if incident.recovered_at.is_some() {
                incident.parent
            } else {
                lifecycle::cause_of(&incident, &all)
            };
            if cause == incident.parent {
                continue;
            }
            let moved = self.ledger.change(incident.id, |incident| {
                incident.parent = cause;
                if cause.is_none() {
                    incident.investigated.clear();
                }
            });
            if let Some(moved) = moved {
                if let Some(cause) = cause {
                    self.withdraw_proposals(
                        &moved,
                        &[],
                        &format!("It fails because of incident {cause}."),
                    );
                }
                all[index] = moved;
            }
        }
    }
}
