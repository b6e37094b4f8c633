//! The requests that need only the store, and no cluster.

use std::collections::HashSet;
use std::sync::Arc;

use jiff::Timestamp;

use super::{Error, Setup};
use crate::incident::{Calibration, Feedback, Incident, IncidentId};
use crate::store::Store;

const MAX_FOUND: u32 = 1000;

/// Sees every cluster in the store. The setup's contexts and namespaces narrow its lists.
pub struct Archive {
    store: Store,
    contexts: Vec<String>,
    namespaces: Vec<String>,
}

impl Archive {
    pub fn open(setup: &Setup) -> Result<Self, Error> {
        Ok(Self {
            store: setup.open_store()?,
            contexts: setup
                .each()
                .into_iter()
                .filter_map(|setup| setup.options.context)
                .collect(),
            namespaces: setup.options.namespaces.clone(),
        })
    }

    pub(super) fn of(store: Store) -> Self {
        Self {
            store,
            contexts: Vec::new(),
            namespaces: Vec::new(),
        }
    }

    /// What is wrong with the store, as far as it has been read.
    pub fn warnings(&self) -> Vec<String> {
        self.store.warnings()
    }

    pub fn incident(&self, id: IncidentId) -> Result<Arc<Incident>, Error> {
        Ok(Arc::new(self.store.incident(id)?))
    }

    /// Those that were open at any time since then, victims too, oldest first.
    pub fn since(&self, since: Timestamp) -> Result<Vec<Arc<Incident>>, Error> {
        Ok(self.selected(self.store.incidents_since(since)?))
    }

    /// One for each cause.
    pub fn causes(&self) -> Result<Vec<Arc<Incident>>, Error> {
        let mut all = self.since(Timestamp::MIN)?;
        let listed: HashSet<_> = all.iter().map(|incident| incident.id).collect();
        all.retain(|incident| {
            incident
                .parent
                .is_none_or(|parent| !listed.contains(&parent))
        });
        Ok(all)
    }

    /// Newest first.
    pub fn search(&self, words: &str) -> Result<Vec<Arc<Incident>>, Error> {
        Ok(self.selected(self.store.search(words, MAX_FOUND)?))
    }

    /// Marks the standing diagnosis right or wrong.
    pub fn judge(&self, id: IncidentId, right: bool, note: &str) -> Result<Feedback, Error> {
        if self.store.fault().is_some() {
            return Err(Error::Refused("the feedback cannot be saved".into()));
        }
        let feedback = self
            .store
            .incident(id)?
            .judged(right, note, Timestamp::now());
        let feedback = feedback.ok_or_else(|| {
            Error::Refused(format!("incident {id} has no diagnosis to judge yet"))
        })?;
        self.store
            .change_incident(id, |incident| incident.feedback = Some(feedback.clone()))?;
        Ok(feedback)
    }

    pub fn calibration(&self) -> Result<Calibration, Error> {
        Ok(Calibration::of(&self.store.feedback()?))
    }

    fn selected(&self, incidents: Vec<Incident>) -> Vec<Arc<Incident>> {
        let allows = |names: &[String], name: &String| names.is_empty() || names.contains(name);
        let is_selected = |incident: &Incident| {
            let mut targets =
                std::iter::once(&incident.signal.target).chain(&incident.signal.dependents);
            allows(&self.contexts, &incident.context)
                && targets.any(|target| allows(&self.namespaces, &target.namespace))
        };
        incidents
            .into_iter()
            .filter(is_selected)
            .map(Arc::new)
            .collect()
    }
}
