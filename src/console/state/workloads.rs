//! The Workloads tab: what is listed, in which order, and what is known of the selected one.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::{Content, Item, Pane, State, Tab};
use crate::engine::{Map, Place, PodRow, WorkloadRow};
use crate::incident::{Incident, IncidentKind, ObjectChange, Observed, Target};

#[derive(Default)]
pub struct Workloads {
    /// `None` until the first list has come.
    pub rows: Option<Arc<[WorkloadRow]>>,
    /// By context and namespace.
    pub error_ratios: HashMap<(String, String), BTreeMap<Target, f64>>,
    pub pods: Option<(Arc<Place>, Vec<PodRow>, Option<ObjectChange>)>,
    pub map: Option<(Arc<Place>, Map)>,
}

/// The open incident that each object is the cause or a victim of.
pub struct Involved<'a>(HashMap<(&'a str, &'a Target), &'a Incident>);

impl<'a> Involved<'a> {
    pub fn get(&self, context: &str, target: &Target) -> Option<&'a Incident> {
        let known: &HashMap<(&str, &Target), &'a Incident> = &self.0;
        known.get(&(context, target)).copied()
    }
}

impl State {
    pub fn involved(&self) -> Involved<'_> {
        let mut involved = HashMap::new();
        let is_failing = |incident: &&Arc<Incident>| {
            let is_only_asked = incident.signal.kind == IncidentKind::Requested
                && crate::handover::cause(incident).is_none();
            // One that was closed by hand is still broken.
            incident.recovered_at.is_none()
                && (incident.dismissed || !incident.state.is_over())
                && !is_only_asked
        };
        for incident in self.queue.incidents.values().filter(is_failing) {
            let (root, context) = (self.queue.root(incident), incident.context.as_str());
            for target in incident
                .signal
                .dependents
                .iter()
                .chain([&incident.signal.target])
            {
                involved.insert((context, target), root);
            }
        }
        Involved(involved)
    }

    /// Those that match, with the ones in an incident first, in the queue's order.
    pub fn workloads(&self) -> Vec<&WorkloadRow> {
        let (query, involved) = (&self.cursor(Pane::Workloads).query, self.involved());
        let all = self.workloads.rows.iter().flat_map(|rows| rows.iter());
        let matching = all.filter(|row| {
            let Place { target, context } = &*row.place;
            let context = if self.has_several_clusters() {
                context
            } else {
                ""
            };
            query.is_empty()
                || query.matches(&format!(
                    "{}/{} {} {} {context}",
                    target.namespace,
                    target.name,
                    target.qualified(),
                    row.condition
                ))
        });
        let (mut first, rest): (Vec<_>, Vec<_>) = matching.partition(|row| {
            involved
                .get(&row.place.context, &row.place.target)
                .is_some()
        });
        first.sort_by_cached_key(|row| {
            let Place { target, context } = &*row.place;
            let incident = involved.get(context, target);
            incident.map(|it| (it.rank(self.clock.wall), it.signal.target != *target))
        });
        first.extend(rest);
        first
    }

    /// `update` keeps the selection on a row that is listed.
    pub fn workload(&self) -> Option<&WorkloadRow> {
        let Some(Item::Workload(place)) = &self.cursor(Pane::Workloads).selected else {
            return None;
        };
        self.workloads
            .rows
            .as_ref()?
            .iter()
            .find(|row| row.place == *place)
    }

    /// The object whose pods and map are on the screen.
    pub fn inspected(&self) -> Option<Arc<Place>> {
        let mapped = self
            .pages
            .iter()
            .rev()
            .find_map(|page| match &page.content {
                Content::Map(place) => Some(place.clone()),
                _ => None,
            });
        mapped.or_else(|| {
            Some(
                self.workload()
                    .filter(|_| self.tab() == Tab::Workloads)?
                    .place
                    .clone(),
            )
        })
    }

    pub fn pods_of(&self, place: &Place) -> Option<(&[PodRow], Option<&ObjectChange>)> {
        let (_, pods, change) = self
            .workloads
            .pods
            .as_ref()
            .filter(|(of, ..)| **of == *place)?;
        Some((pods, change.as_ref()))
    }

    pub fn map_of(&self, place: &Place) -> Option<&Map> {
        Some(
            &self
                .workloads
                .map
                .as_ref()
                .filter(|(of, _)| **of == *place)?
                .1,
        )
    }

    /// By its metrics, or else by its log.
    pub fn error_ratio(&self, place: &Place, incident: Option<&Incident>) -> Option<f64> {
        let namespace = (place.context.clone(), place.target.namespace.clone());
        let measured = self
            .workloads
            .error_ratios
            .get(&namespace)
            .and_then(|all| all.get(&place.target));
        let own = incident
            .into_iter()
            .flat_map(|it| &it.signal.symptoms)
            .filter(|it| it.subject == place.target);
        let logged = own.filter_map(|symptom| match symptom.observed {
            Observed::Log { share, .. } => share,
            _ => None,
        });
        measured.copied().or(logged.reduce(f64::max))
    }
}
