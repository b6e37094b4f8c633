//! Where one cluster's symptoms come from. Reading is slow and asynchronous; [`Sources::observe`] only looks at what was read.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use futures::future::join_all;
use parking_lot::Mutex;

use super::observation::{self, Observation, Reading};
use super::session::Session;
use crate::cluster::{Observer, Reader, Watch};
use crate::incident::{Alert, Symptom, Target};
use crate::symptoms::logs::{self, Sampler};
use crate::symptoms::{alerts, status};
use crate::telemetry::AlertState;

pub struct Sources {
    pub watch: Watch,
    pub logs: Sampler,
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
    /// `recorder` hears of every change.
    pub fn start(session: &Session, recorder: Option<Arc<dyn Observer>>) -> Self {
        Self {
            watch: match recorder {
                Some(recorder) => Watch::start_observed(&session.cluster, recorder),
                None => Watch::look(&session.cluster),
            },
            logs: Sampler::new(&session.config.detection),
            polled: Mutex::new(Polled {
                is_current: !session.telemetry.has_alertmanager(),
                ..Polled::default()
            }),
        }
    }

    /// Reads the logs that are due, first those of what already shows a symptom, and says whether that changed any signal.
    /// Given one workload, it reads only that one's and its open incident's.
    pub async fn sample_logs(
        &self,
        session: &Session,
        reader: &Reader,
        only: Option<&Target>,
    ) -> bool {
        let mut focus = logs::Focus {
            targets: only.into_iter().cloned().collect(),
            only: only.is_some(),
            ..logs::Focus::default()
        };
        for incident in session
            .incidents
            .all()
            .iter()
            .filter(|incident| incident.recovered_at.is_none())
        {
            let group =
                || std::iter::once(&incident.signal.target).chain(&incident.signal.dependents);
            if only.is_none_or(|asked| group().any(|target| target == asked)) {
                focus.targets.extend(group().cloned());
                let pods = incident
                    .signal
                    .symptoms
                    .iter()
                    .filter_map(Symptom::logging_pod);
                focus.pods.extend(pods.map(str::to_owned));
            }
        }
        if only.is_none() {
            let listed = self.alerts(session).alerts;
            focus.targets.extend(
                alerts::from_alerts(&self.watch.cache(), &listed)
                    .into_iter()
                    .map(|signal| signal.target),
            );
        }
        let plan = self
            .logs
            .plan(&self.watch.cache(), session.cluster.now(), &focus);
        self.logs.read(plan, reader, &session.telemetry).await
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
        let (open, cache) = (session.incidents.all(), self.watch.cache());
        let signals = [
            status::signals(&cache, now, session.config.detection.hold),
            self.logs.signals(),
            alerts::from_alerts(&cache, &listed),
        ];
        let in_scope = signals
            .into_iter()
            .flatten()
            .filter(|signal| scope.contains(&signal.target.namespace));
        let signals = observation::by_target(in_scope);
        let moment = session.cluster.reader().moment();
        let (mut current, mut starting) = (HashSet::new(), HashSet::new());
        for incident in open
            .iter()
            .filter(|incident| incident.recovered_at.is_none() && health.stale_for.is_none())
        {
            let signal = &incident.signal;
            let is_read = |symptom: &&Symptom| match symptom.logging_pod() {
                Some(_) => self.logs.has_read(symptom, &cache),
                None => status::was_read(&cache, &symptom.subject, symptom.kind),
            };
            let subjects = signal.symptoms.iter().map(|symptom| &symptom.subject);
            let silent = subjects.filter(|subject| !signals.contains_key(subject));
            starting.extend(
                silent
                    .filter(|it| status::is_starting(&cache, it, moment))
                    .cloned(),
            );
            current.extend(
                signal
                    .symptoms
                    .iter()
                    .filter(is_read)
                    .map(|symptom| (symptom.subject.clone(), symptom.kind)),
            );
            // Format 1 stored no symptoms.
            if signal.symptoms.is_empty() && status::was_read(&cache, &signal.target, signal.kind) {
                current.insert((signal.target.clone(), signal.kind));
            }
        }
        Observation {
            signals,
            reading: Reading {
                scope: scope.clone(),
                current,
                starting,
                alerts: knows_alerts.then(|| {
                    listed
                        .into_iter()
                        .map(|alert| (alert.fingerprint.clone(), alert))
                        .collect()
                }),
                unlisted,
                loading: health.loading,
                complete: health.complete && !health.loading && knows_alerts,
                warnings: health.warnings(),
            },
        }
    }

    /// Those that were polled, with those that were posted to us.
    fn alerts(&self, session: &Session) -> Polled {
        let mut polled = self.polled.lock().clone();
        let posted = session
            .store
            .alerts_received_since(session.cluster.now() - Alert::POSTED_LIFE);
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
