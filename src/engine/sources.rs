//! Where one cluster's symptoms come from. Reading is slow and asynchronous; [`Sources::observe`] only looks at what was read.

use std::collections::{HashMap, HashSet};

use futures::future::join_all;
use jiff::SignedDuration;
use parking_lot::Mutex;

use super::observation::{self, Observation, Reading};
use super::session::Session;
use crate::cluster::Watch;
use crate::incident::Alert;
use crate::symptoms::{alerts, status};
use crate::telemetry::AlertState;

/// Alertmanager repeats a firing alert every four hours by default, so one unheard of for longer has ended.
const POSTED_ALERT_LIFE: SignedDuration = SignedDuration::from_hours(5);

pub struct Sources {
    pub watch: Watch,
    polled: Mutex<Polled>,
}

/// The last answer from Alertmanager.
#[derive(Clone, Default)]
struct Polled {
    alerts: Vec<Alert>,
    unlisted: HashMap<String, AlertState>,
    is_current: bool,
}

impl Sources {
    pub fn start(session: &Session) -> Self {
        Self {
            watch: Watch::start(&session.cluster),
            polled: Mutex::new(Polled {
                is_current: !session.telemetry.has_alertmanager(),
                ..Polled::default()
            }),
        }
    }

    /// Reads every source once.
    pub async fn read(&self, session: &Session) {
        tokio::join!(self.watch.synced(), self.poll_alerts(session));
    }

    pub async fn poll_alerts(&self, session: &Session) {
        if !session.telemetry.has_alertmanager() {
            return;
        }
        let Ok(alerts) = session.telemetry.alerts().await else {
            self.polled.lock().is_current = false;
            return;
        };
        // An Alertmanager that has restarted lists nothing for a while, so an alert's absence is checked.
        let listed: HashSet<_> = alerts.iter().map(|alert| &alert.fingerprint).collect();
        let mut open = session.incidents.all();
        open.retain(|incident| {
            let own = &incident.signal.alerts;
            incident.recovered_at.is_none()
                && !own.is_empty()
                && own
                    .iter()
                    .all(|alert| !alert.posted && !listed.contains(&alert.fingerprint))
        });
        let states = join_all(
            open.iter()
                .map(|incident| session.telemetry.alert_state(&incident.signal.alerts, &[])),
        )
        .await;
        let unlisted = (open.iter().zip(states))
            .flat_map(|(incident, state)| {
                incident
                    .signal
                    .alerts
                    .iter()
                    .map(move |alert| (alert.fingerprint.clone(), state.clone()))
            })
            .collect();
        *self.polled.lock() = Polled {
            alerts,
            unlisted,
            is_current: true,
        };
    }

    pub fn observe(&self, session: &Session) -> Observation {
        let (now, scope) = (session.cluster.now(), session.cluster.scope());
        // Read before the cache, so that a list that ends in between is not taken to have been seen.
        let health = self.watch.health();
        let Polled {
            alerts: listed,
            unlisted,
            is_current: knows_alerts,
        } = self.alerts(session);
        let cache = self.watch.cache();
        let signals = [
            status::signals(&cache, now, session.config.detection.hold),
            alerts::from_alerts(&cache, &listed),
        ];
        let in_scope = signals
            .into_iter()
            .flatten()
            .filter(|signal| scope.contains(&signal.target.namespace));
        let has_status = health.complete && !health.loading && health.problem.is_none();
        Observation {
            signals: observation::by_target(in_scope),
            reading: Reading {
                scope: scope.clone(),
                has_status,
                alerts: knows_alerts.then(|| {
                    listed
                        .into_iter()
                        .map(|alert| (alert.fingerprint.clone(), alert))
                        .collect()
                }),
                unlisted,
                loading: health.loading,
                complete: has_status && knows_alerts,
                warnings: health.warnings(),
            },
        }
    }

    /// Those that were polled, with those that were posted to us.
    fn alerts(&self, session: &Session) -> Polled {
        let mut polled = self.polled.lock().clone();
        let posted = session
            .store
            .alerts_received_since(session.cluster.now() - POSTED_ALERT_LIFE);
        polled.is_current &= posted.is_ok();
        let known: HashSet<_> = polled
            .alerts
            .iter()
            .map(|alert| alert.fingerprint.clone())
            .collect();
        polled.alerts.extend(
            posted
                .into_iter()
                .flatten()
                .filter(|alert| !known.contains(&alert.fingerprint)),
        );
        polled
    }
}
