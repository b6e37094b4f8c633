//! What a key is about: the incident, action or object in front of the operator.

use std::sync::Arc;

use super::{Content, Item, Pane, State, Tab};
use crate::engine::Document;
use crate::incident::{Action, ActionState, Incident, IncidentId, JournalEntry, Target};

const MOST_VICTIMS: usize = 10;

impl State {
    pub fn selected_incident(&self) -> Option<&Arc<Incident>> {
        match self.cursor(Pane::Queue).selected {
            Some(Item::Incident(id)) => self.queue.incidents.get(&id),
            _ => None,
        }
    }

    pub fn subject(&self) -> Option<&Arc<Incident>> {
        match (self.pages.last(), self.tab()) {
            (Some(page), _) => {
                let opened = page.incident.as_ref()?;
                Some(self.queue.incidents.get(&opened.id).unwrap_or(opened))
            }
            (None, Tab::Incidents) => self.selected_incident(),
            (None, Tab::Journal) => self.queue.incidents.get(&self.entry()?.1.incident),
            (None, _) => None,
        }
    }

    /// Any incident that is on the screen, from the queue or from the store.
    pub fn known_incident(&self, id: IncidentId) -> Option<&Arc<Incident>> {
        let earlier = self.queue.earlier.iter().flat_map(|(_, earlier)| earlier);
        let found = match self.content() {
            Some(Content::History(_, Some(found))) => &found[..],
            _ => &[],
        };
        (self.queue.incidents.get(&id)).or_else(|| earlier.chain(found).find(|i| i.id == id))
    }

    /// The action that the operator points at, if they point at one.
    fn pointed_action(&self) -> Option<&Action> {
        let id = match (self.content(), &self.cursor(self.focus()).selected) {
            (Some(Content::Action(id)), _) | (_, Some(Item::Action(id))) => *id,
            (None, _) if self.tab() == Tab::Journal => self.entry()?.1.action,
            _ => return None,
        };
        self.subject()?
            .actions
            .iter()
            .find(|action| action.id == id)
    }

    /// The action that is waiting, or else a denied one, whose review says what would lift the denial.
    pub fn proposal(&self) -> Option<&Action> {
        let undecided = [
            ActionState::Proposed,
            ActionState::Interrupted,
            ActionState::Denied,
        ];
        if let Some(pointed) = self.pointed_action() {
            return (undecided.contains(&pointed.state) && pointed.can_approve())
                .then_some(pointed);
        }
        let incident = self.subject()?;
        let newest = |state| {
            incident
                .current_actions()
                .rfind(|a| a.state == state && a.can_approve())
        };
        undecided.into_iter().find_map(newest)
    }

    /// A write that is under way, such as a drain, which can be stopped. Otherwise the proposal that waits.
    pub fn refusable(&self) -> Option<&Action> {
        let running = self
            .subject()?
            .current_actions()
            .rfind(|a| a.state == ActionState::Executing);
        running.or(self.proposal().filter(|a| a.state == ActionState::Proposed))
    }

    /// The object that the open page shows, so that `d`, `y` and `l` stay with it.
    pub fn shown_object(&self) -> Option<&Target> {
        match self.content()? {
            Content::Document(
                Document::Describe(t) | Document::Yaml(t) | Document::Events(t),
                _,
            ) => Some(t),
            Content::Log(log) => Some(&log.request.target),
            Content::Choices(objects) => objects.first(),
            Content::Map(place) => Some(&place.target),
            _ => None,
        }
    }

    /// The pod, container or object on the map that the operator points at.
    pub fn pointed_object(&self) -> Option<(&Target, Option<&str>)> {
        match self.cursor(self.focus()).selected.as_ref()? {
            Item::Object(target, _) => Some((target, None)),
            Item::Container(pod, name) => Some((pod, Some(name))),
            _ => None,
        }
    }

    /// The object in front.
    pub fn object(&self) -> Option<&Target> {
        let of_tab = || match (self.content(), self.tab()) {
            (None, Tab::Workloads) => Some(&self.workload()?.place.target),
            _ => Some(&self.subject()?.signal.target),
        };
        (self.pointed_object().map(|(target, _)| target))
            .or_else(|| self.shown_object())
            .or_else(|| Some(&self.change()?.target))
            .or_else(of_tab)
    }

    pub fn undoable(&self) -> Option<&Action> {
        if let Some(pointed) = self.pointed_action() {
            return pointed.can_undo().then_some(pointed);
        }
        let actions = self.subject()?.actions.iter();
        actions
            .filter(|action| action.can_undo())
            .max_by_key(|action| action.executed_at)
    }

    /// The incident's target, its failing pods, its path and its victims. Without an incident, the object and its pods.
    pub fn objects(&self) -> Vec<Target> {
        let Some(incident) = self.subject() else {
            let workload = self.workload().filter(|_| self.tab() == Tab::Workloads);
            let pods = workload
                .and_then(|row| self.pods_of(&row.place))
                .map_or(&[][..], |(pods, _)| pods);
            let mut objects: Vec<_> = workload
                .map(|row| &row.place.target)
                .into_iter()
                .chain(pods.iter().map(|pod| &pod.target))
                .cloned()
                .collect();
            objects.dedup();
            return objects;
        };
        let target = &incident.signal.target;
        let pods = (incident.signal.pods.iter()).map(|pod| match pod.split_once('/') {
            Some((namespace, name)) => Target::new(namespace, "Pod", name),
            None => Target::new(&target.namespace, "Pod", pod),
        });
        let traced = incident.rules.iter().flat_map(|rules| rules.traced.clone());
        let mut objects = vec![target.clone()];
        for object in pods
            .filter(|pod| !pod.namespace.is_empty())
            .chain(traced)
            .chain(
                incident
                    .signal
                    .dependents
                    .iter()
                    .take(MOST_VICTIMS)
                    .cloned(),
            )
        {
            if !objects.contains(&object) {
                objects.push(object);
            }
        }
        objects
    }

    /// The journal's lines that match, newest first.
    pub fn entries(&self) -> impl Iterator<Item = (Item, &JournalEntry)> {
        let query = &self.cursor(Pane::Journal).query;
        let item = |e: &JournalEntry, twins| Item::Entry(e.action, e.at, e.state, twins);
        let all = self.journal.iter().enumerate().map(move |(index, entry)| {
            let older = self.journal[index + 1..].iter();
            (
                item(
                    entry,
                    older.take_while(|older| older.at == entry.at).count(),
                ),
                entry,
            )
        });
        all.filter(|(_, entry)| {
            let state = entry.state.to_string().replace('_', " ");
            query.matches(&format!("{state} {} {}", entry.title, entry.note))
        })
    }

    pub fn entry(&self) -> Option<(Item, &JournalEntry)> {
        self.chosen(Pane::Journal, self.entries(), |(item, _)| item.clone())
    }
}
