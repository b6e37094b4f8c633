//! The incidents in play: kept in memory, written through to the store, and announced on each change.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;

use super::{Event, Listener, lifecycle};
use crate::cluster::Cluster;
use crate::incident::{Incident, IncidentId, Signal};
use crate::store::{self, Store};

/// How long an incident stays in the queue after it has recovered.
const LINGER: SignedDuration = SignedDuration::from_hours(2);

pub struct Ledger {
    store: Store,
    cluster: Cluster,
    listener: Listener,
    pages: Mutex<Pages>,
}

#[derive(Default)]
struct Pages {
    incidents: BTreeMap<IncidentId, Arc<Incident>>,
    /// The last change in the store that has been read.
    revision: i64,
    /// Why the last save failed.
    fault: Option<String>,
}

impl Ledger {
    /// Starts with the stored incidents in scope that are open or lately over.
    pub fn load(store: Store, cluster: Cluster, listener: Listener) -> Result<Self, store::Error> {
        let revision = store.revision()?;
        let stored = store.incidents_since(cluster.now() - LINGER)?;
        let ledger = Self {
            store,
            cluster,
            listener,
            pages: Mutex::new(Pages {
                revision,
                ..Pages::default()
            }),
        };
        for incident in stored
            .into_iter()
            .filter(|incident| ledger.is_in_scope(incident))
        {
            ledger.keep(&mut ledger.pages.lock(), incident);
        }
        Ok(ledger)
    }

    fn is_in_scope(&self, incident: &Incident) -> bool {
        self.cluster
            .scope()
            .contains(&incident.signal.target.namespace)
    }

    pub fn get(&self, id: IncidentId) -> Option<Arc<Incident>> {
        self.pages.lock().incidents.get(&id).cloned()
    }

    pub fn all(&self) -> Vec<Arc<Incident>> {
        self.pages.lock().incidents.values().cloned().collect()
    }

    pub fn fault(&self) -> Option<String> {
        self.pages.lock().fault.clone()
    }

    /// The incident that this signal belongs to, which is opened if there is none.
    pub fn incident_for(&self, signal: &Signal, now: Timestamp) -> Arc<Incident> {
        let mut pages = self.pages.lock();
        let continues = |incident: &Incident| lifecycle::continues(incident, signal, now);
        if let Some(known) = pages
            .incidents
            .values()
            .rev()
            .find(|known| continues(known))
        {
            return known.clone();
        }
        let fresh = lifecycle::open(signal, self.cluster.context(), now);
        let incident = self
            .store
            .find_or_add_incident(fresh.clone(), continues)
            .unwrap_or_else(|error| {
                pages.fault = Some(error.to_string());
                // The store's ids are positive, so these never meet one.
                let id = pages
                    .incidents
                    .keys()
                    .next()
                    .map_or(0, |lowest| *lowest.min(&0))
                    - 1;
                Incident { id, ..fresh }
            });
        self.keep(&mut pages, incident)
    }

    /// Changes the stored incident. If the store fails, it changes the one in memory, so that investigation goes on.
    pub fn change(&self, id: IncidentId, change: impl Fn(&mut Incident)) -> Option<Arc<Incident>> {
        let mut pages = self.pages.lock();
        let held = pages.incidents.get(&id).cloned();
        let saved = self.store.change_incident(id, |stored| {
            if let Some(held) = &held {
                carry_live_parts(held, stored);
            }
            change(stored);
        });
        let incident = match saved {
            Ok(saved) => {
                pages.fault = None;
                saved
            }
            Err(error) => {
                let mut unsaved = Arc::unwrap_or_clone(held?);
                if id > 0 {
                    pages.fault = Some(error.to_string());
                }
                change(&mut unsaved);
                unsaved
            }
        };
        Some(self.keep(&mut pages, incident))
    }

    /// Changes only what moves too often to be worth a write of its own: the counts and the trends.
    pub fn touch(&self, id: IncidentId, change: impl FnOnce(&mut Incident)) {
        let mut pages = self.pages.lock();
        if let Some(mut incident) = pages.incidents.get(&id).map(|held| Incident::clone(held)) {
            change(&mut incident);
            self.keep(&mut pages, incident);
        }
    }

    /// Picks up what actions and other processes have written, and gives the store's revision.
    pub fn refresh(&self) -> i64 {
        let mut pages = self.pages.lock();
        let changes = self.store.changes_after(pages.revision).unwrap_or_default();
        for (revision, id) in &changes {
            pages.revision = *revision;
            let Some(mut stored) = self
                .store
                .incident(*id)
                .ok()
                .filter(|stored| self.is_in_scope(stored))
            else {
                continue;
            };
            if let Some(held) = pages.incidents.get(id) {
                carry_live_parts(held, &mut stored);
            }
            self.keep(&mut pages, stored);
        }
        pages.revision
    }

    /// Wakes snoozed incidents, and lets go of those that are long over.
    pub fn age(&self, now: Timestamp) {
        for incident in self.all() {
            if incident.state.is_over()
                && incident
                    .recovered_at
                    .is_some_and(|at| now.duration_since(at) > LINGER)
            {
                self.pages.lock().incidents.remove(&incident.id);
                (self.listener)(Event::Forget(incident.id));
            } else if incident.state != incident.derived_state(now) {
                self.touch(incident.id, |_| {});
            }
        }
    }

    fn keep(&self, pages: &mut Pages, mut incident: Incident) -> Arc<Incident> {
        incident.state = incident.derived_state(self.cluster.now());
        if let Some(same) = pages
            .incidents
            .get(&incident.id)
            .filter(|held| ***held == incident)
        {
            return same.clone();
        }
        let incident = Arc::new(incident);
        pages.incidents.insert(incident.id, incident.clone());
        (self.listener)(Event::Incident(incident.clone()));
        incident
    }
}

fn carry_live_parts(held: &Incident, stored: &mut Incident) {
    stored.signal.impact = held.signal.impact;
    stored.signal.message.clone_from(&held.signal.message);
    stored.signal.pods.clone_from(&held.signal.pods);
    stored.trends.clone_from(&held.trends);
}
