//! What a key is about: the incident, action or object in front of the operator.

use std::sync::Arc;

use super::{Content, Item, Pane, State, Tab};
use crate::incident::{Action, ActionState, Incident, IncidentId, JournalEntry, Target};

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
        let undecided = [ActionState::Proposed, ActionState::Denied];
        if let Some(pointed) = self.pointed_action() {
            return undecided.contains(&pointed.state).then_some(pointed);
        }
        let incident = self.subject()?;
        let newest = |state| incident.current_actions().rfind(|a| a.state == state);
        undecided.into_iter().find_map(newest)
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

    /// The incident's target, its failing pods, and the dependencies that were traced.
    pub fn objects(&self) -> Vec<Target> {
        let Some(incident) = self.subject() else {
            return Vec::new();
        };
        let target = &incident.signal.target;
        let pods = (incident.signal.pods.iter()).map(|pod| match pod.split_once('/') {
            Some((namespace, name)) => Target::new(namespace, "Pod", name),
            None => Target::new(&target.namespace, "Pod", pod),
        });
        let traced = incident.rules.iter().flat_map(|rules| rules.traced.clone());
        let mut objects = vec![target.clone()];
        for object in pods.filter(|pod| !pod.namespace.is_empty()).chain(traced) {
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
