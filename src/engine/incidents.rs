//! The incidents in play: kept in memory, written through to the store, and announced on each change.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;

use super::{Event, Listener, lifecycle};
use crate::cluster::Cluster;
use crate::incident::{Incident, IncidentId, Signal, Target};
use crate::store::{self, Store};

/// How long an incident stays in the queue after it has recovered.
const LINGER: SignedDuration = SignedDuration::from_hours(2);

/// For incidents that the store cannot take. Its own ids are positive, so these never meet one.
static NEXT_UNSAVED: AtomicI64 = AtomicI64::new(-1);

pub struct IncidentCache {
    store: Store,
    cluster: Cluster,
    listener: Listener,
    held: Mutex<Held>,
}

#[derive(Default)]
struct Held {
    incidents: BTreeMap<IncidentId, Arc<Incident>>,
    by_target: HashMap<Target, BTreeSet<IncidentId>>,
    /// The last change in the store that has been read.
    revision: i64,
    /// Why the last save failed.
    fault: Option<String>,
}

impl Held {
    fn continued_by(&self, signal: &Signal, now: Timestamp) -> Option<Arc<Incident>> {
        let newest_first = self.by_target.get(&signal.target)?.iter().rev();
        let mut incidents = newest_first.filter_map(|id| self.incidents.get(id));
        incidents
            .find(|known| lifecycle::continues(known, signal, now))
            .cloned()
    }

    fn remove(&mut self, incident: &Incident) {
        self.incidents.remove(&incident.id);
        let target = &incident.signal.target;
        if self
            .by_target
            .get_mut(target)
            .is_some_and(|ids| ids.remove(&incident.id) && ids.is_empty())
        {
            self.by_target.remove(target);
        }
    }
}

impl IncidentCache {
    /// Starts with the stored incidents in scope that are open or lately over.
    pub fn load(store: Store, cluster: Cluster, listener: Listener) -> Result<Self, store::Error> {
        let revision = store.revision()?;
        let stored = store.incidents_since(cluster.now() - LINGER)?;
        let cache = Self {
            store,
            cluster,
            listener,
            held: Mutex::new(Held {
                revision,
                ..Held::default()
            }),
        };
        for incident in stored
            .into_iter()
            .filter(|incident| cache.is_in_scope(incident))
        {
            cache.keep(&mut cache.held.lock(), incident);
        }
        Ok(cache)
    }

    pub fn is_in_scope(&self, incident: &Incident) -> bool {
        let Signal {
            target, dependents, ..
        } = &incident.signal;
        let mut targets = std::iter::once(target).chain(dependents);
        targets.any(|target| self.cluster.scope().contains(&target.namespace))
    }

    pub fn get(&self, id: IncidentId) -> Option<Arc<Incident>> {
        self.held.lock().incidents.get(&id).cloned()
    }

    pub fn all(&self) -> Vec<Arc<Incident>> {
        self.held.lock().incidents.values().cloned().collect()
    }

    pub fn fault(&self) -> Option<String> {
        self.held.lock().fault.clone()
    }

    /// The incident that this signal belongs to, if it is in play.
    pub fn continued_by(&self, signal: &Signal, now: Timestamp) -> Option<Arc<Incident>> {
        self.held.lock().continued_by(signal, now)
    }

    /// The incident that this signal belongs to. If there is none, one is opened, and `prepare`d before anyone hears of it.
    pub fn incident_for(
        &self,
        signal: &Signal,
        now: Timestamp,
        prepare: impl FnOnce(&mut Incident),
    ) -> Arc<Incident> {
        let mut held = self.held.lock();
        if let Some(known) = held.continued_by(signal, now) {
            return known;
        }
        let mut fresh = lifecycle::open(signal, self.cluster.context(), now);
        prepare(&mut fresh);
        let continues = |incident: &Incident| lifecycle::continues(incident, signal, now);
        let incident = self
            .store
            .find_or_add_incident(fresh.clone(), continues)
            .unwrap_or_else(|error| {
                held.fault = Some(error.to_string());
                Incident {
                    id: NEXT_UNSAVED.fetch_sub(1, Ordering::Relaxed),
                    ..fresh
                }
            });
        self.keep(&mut held, incident)
    }

    /// Changes the stored incident. If the store fails, it changes the one in memory, so that investigation goes on.
    pub fn change(&self, id: IncidentId, change: impl Fn(&mut Incident)) -> Option<Arc<Incident>> {
        let mut held = self.held.lock();
        let known = held.incidents.get(&id).cloned();
        let saved = self.store.change_incident(id, |stored| {
            if let Some(known) = &known {
                carry_live_parts(known, stored);
            }
            change(stored);
        });
        let incident = match saved {
            Ok(saved) => {
                held.fault = None;
                saved
            }
            Err(error) => {
                let mut unsaved = Arc::unwrap_or_clone(known?);
                if id > 0 {
                    held.fault = Some(error.to_string());
                }
                change(&mut unsaved);
                unsaved
            }
        };
        Some(self.keep(&mut held, incident))
    }

    /// Changes only what moves too often to be worth a write of its own: the counts and the trends.
    pub fn touch(&self, id: IncidentId, change: impl FnOnce(&mut Incident)) {
        let mut held = self.held.lock();
        if let Some(mut incident) = held.incidents.get(&id).map(|held| Incident::clone(held)) {
            change(&mut incident);
            self.keep(&mut held, incident);
        }
    }

    /// Picks up what actions and other processes have written, and gives the store's revision.
    pub fn refresh(&self) -> i64 {
        let mut held = self.held.lock();
        let changes = self.store.changes_after(held.revision).unwrap_or_default();
        for (revision, id) in &changes {
            held.revision = *revision;
            let Some(mut stored) = self
                .store
                .incident(*id)
                .ok()
                .filter(|stored| self.is_in_scope(stored))
            else {
                continue;
            };
            if let Some(known) = held.incidents.get(id) {
                carry_live_parts(known, &mut stored);
            }
            self.keep(&mut held, stored);
        }
        held.revision
    }

    /// Wakes snoozed incidents, and lets go of those that are long over.
    pub fn age(&self, now: Timestamp) {
        for incident in self.all() {
            if incident.state.is_over()
                && incident
                    .recovered_at
                    .is_some_and(|at| now.duration_since(at) > LINGER)
            {
                self.held.lock().remove(&incident);
                (self.listener)(Event::Forget(incident.id));
            } else if incident.state != incident.derived_state(now) {
                self.touch(incident.id, |_| {});
            }
        }
    }

    fn keep(&self, held: &mut Held, mut incident: Incident) -> Arc<Incident> {
        incident.state = incident.derived_state(self.cluster.now());
        if let Some(same) = held
            .incidents
            .get(&incident.id)
            .filter(|held| ***held == incident)
        {
            return same.clone();
        }
        let incident = Arc::new(incident);
        held.incidents.insert(incident.id, incident.clone());
        held.by_target
            .entry(incident.signal.target.clone())
            .or_default()
            .insert(incident.id);
        (self.listener)(Event::Incident(incident.clone()));
        incident
    }
}

fn carry_live_parts(held: &Incident, stored: &mut Incident) {
    stored.signal.impact = held.signal.impact;
    stored.signal.message.clone_from(&held.signal.message);
    stored.signal.pods.clone_from(&held.signal.pods);
    if lifecycle::has_same_symptoms(&held.signal, &stored.signal) {
        stored.signal.symptoms.clone_from(&held.signal.symptoms);
    }
    stored.trends.clone_from(&held.trends);
}
