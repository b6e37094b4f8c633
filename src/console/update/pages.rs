//! Opening and closing pages.

use std::mem::discriminant;
use std::sync::Arc;

use super::{Effects, incident, keys, moving, review, send};
use crate::console::backend::Command;
use crate::console::state::{Content, Item, Log, Page, Pane, State};
use crate::console::view;
use crate::engine::{Document, TailRequest};
use crate::incident::{Incident, Target};

pub(super) fn open(state: &mut State, incident: Option<Arc<Incident>>, content: Content) {
    // One page of a kind keeps the stack short, and leaves no doubt about whom an answer is for.
    let kind = discriminant(&content);
    if let Some(depth) = state
        .pages
        .iter()
        .position(|page| discriminant(&page.content) == kind)
    {
        state.pages.remove(depth);
        for above in depth..state.pages.len() {
            let cursor = state.cursors.remove(&Pane::Page(above + 1));
            state
                .cursors
                .insert(Pane::Page(above), cursor.unwrap_or_default());
        }
    }
    state.cursors.remove(&Pane::Page(state.pages.len()));
    state.pages.push(Page {
        incident,
        content,
        wrap: true,
    });
    state.guard.drawn = false;
}

/// Opens a page on the incident in front. It replaces one that only browses, so one Esc leaves `d`, `y` and `l`.
pub(super) fn browse(state: &mut State, content: Content) -> Effects {
    let incident = state.subject().cloned();
    let is_browsing = matches!(
        state.content(),
        Some(Content::Document(..) | Content::Log(_) | Content::Timeline)
    );
    let effects = if is_browsing {
        close(state)
    } else {
        Vec::new()
    };
    open(state, incident, content);
    effects
}

pub(super) fn toggle(state: &mut State, content: Content) -> Effects {
    if state.content().map(discriminant) == Some(discriminant(&content)) {
        return close(state);
    }
    open(state, None, content);
    Vec::new()
}

pub(super) fn close(state: &mut State) -> Effects {
    state.guard.drawn = false;
    match state.pages.pop().map(|page| page.content) {
        Some(Content::Log(_)) => send(Command::StopTail),
        _ => Vec::new(),
    }
}

pub(super) fn close_all(state: &mut State) -> Effects {
    (0..state.pages.len()).flat_map(|_| close(state)).collect()
}

pub(super) fn fetch(state: &mut State, document: Document) -> Effects {
    let mut effects = browse(state, Content::Document(document.clone(), None));
    effects.extend(send(Command::Fetch(document)));
    effects
}

pub(super) fn tail(state: &mut State, request: TailRequest) -> Effects {
    let mut effects = browse(state, Content::Log(Log::new(request.clone())));
    effects.extend(send(Command::Tail(request)));
    effects
}

pub(super) fn history(state: &mut State, text: &str) -> Effects {
    open(state, None, Content::History(text.into(), None));
    send(Command::Search(text.into()))
}

/// The object that the open page shows, so that `d`, `y` and `l` stay with it.
pub(super) fn shown_object(state: &State) -> Option<&Target> {
    match state.content()? {
        Content::Document(Document::Describe(t) | Document::Yaml(t) | Document::Events(t), _) => {
            Some(t)
        }
        Content::Log(log) => Some(&log.request.target),
        _ => None,
    }
}

pub(super) fn next_object(state: &mut State) -> Effects {
    fn after<T: PartialEq + Clone>(all: &[T], current: &T) -> Option<T> {
        let next = all.iter().skip_while(|one| *one != current).nth(1);
        next.or(all.first()).cloned()
    }
    let next = shown_object(state).and_then(|shown| after(&state.objects(), shown));
    match (state.content(), next) {
        (Some(Content::Log(log)), _) => {
            let container = log
                .source
                .as_ref()
                .and_then(|(_, shown)| after(&log.containers, shown));
            tail(
                state,
                TailRequest {
                    container,
                    ..log.request.clone()
                },
            )
        }
        (Some(Content::Document(Document::Describe(_), _)), Some(next)) => {
            fetch(state, Document::Describe(next))
        }
        (Some(Content::Document(Document::Yaml(_), _)), Some(next)) => {
            fetch(state, Document::Yaml(next))
        }
        (Some(Content::Document(Document::Events(_), _)), Some(next)) => {
            fetch(state, Document::Events(next))
        }
        _ => Vec::new(),
    }
}

/// Enter.
pub(super) fn open_selected(state: &mut State) -> Effects {
    if matches!(state.content(), Some(Content::Review(_) | Content::Fix(..))) {
        return review::commit(state);
    }
    if let Some(detail) = keys::detail_of(state.focus()) {
        moving::focus(state, detail);
        return Vec::new();
    }
    let selected = view::panel(state, state.focus()).and_then(|panel| panel.selected);
    let subject = state.subject().cloned();
    let content = match (selected, &subject) {
        (Some(Item::Choice(kind, target)), _) => {
            incident::start_action(state, kind, target, None);
            return close(state);
        }
        (Some(Item::Incident(id)), _) => {
            open(state, state.known_incident(id).cloned(), Content::Record);
            return Vec::new();
        }
        (Some(Item::Action(id) | Item::Entry(id, ..)), Some(_)) => Ok(Content::Action(id)),
        (Some(Item::Entry(..)), None) => Err("Its incident has left the queue; :history finds it."),
        (Some(Item::Evidence { evidence, .. }), Some(incident)) => {
            let step = incident.step(&evidence.step_id).cloned().map(Box::new);
            step.map(|step| Content::Step(step, Some(evidence)))
                .ok_or("No step has that number.")
        }
        (Some(Item::Step(id)), Some(incident)) => (state.queue.steps(incident).into_iter())
            .find(|(step, finished)| step.id == id && *finished)
            .map(|(step, _)| Content::Step(Box::new(step.clone()), None))
            .ok_or("That step is still running."),
        _ => return Vec::new(),
    };
    match content {
        Ok(content) => open(state, subject, content),
        Err(why) => state.complain(why),
    }
    Vec::new()
}
