//! Opening and closing pages.

use std::mem::discriminant;
use std::sync::Arc;

use super::{Effects, keys, moving, object, review, send};
use crate::console::backend::Command;
use crate::console::keymap::Verb;
use crate::console::sheet::Query;
use crate::console::state::{Content, Item, Log, Page, Pane, State, Tab};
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
        context: None,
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

pub(super) fn next_object(state: &mut State) -> Effects {
    fn after<T: PartialEq + Clone>(all: &[T], current: &T) -> Option<T> {
        let next = all.iter().skip_while(|one| *one != current).nth(1);
        next.or(all.first()).cloned()
    }
    let pane = state.focus();
    if let Some(Content::Log(log)) = state.content_mut() {
        let mut streams = log.streams.iter().flatten();
        log.only = match &log.only {
            Some(only) => streams.skip_while(|stream| *stream != only).nth(1).cloned(),
            None => streams.next().cloned(),
        };
        let cursor = state.cursor_mut(pane);
        (cursor.top, cursor.hit) = (None, None);
        return Vec::new();
    }
    let next = state
        .shown_object()
        .and_then(|shown| after(&state.objects(), shown));
    match (state.content(), next) {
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
            return [
                object::start_action(state, kind, target, None),
                close(state),
            ]
            .concat();
        }
        (Some(Item::Object(pod, _) | Item::Container(pod, _)), _) if pod.kind == "Pod" => {
            return object::logs(state, pod, false);
        }
        (Some(Item::Object(target, _)), _) => return go_to(state, target),
        (Some(Item::Link(address)), _) => return keys::copy(state, "the link", address),
        (Some(Item::Steps), Some(_)) => {
            open(state, subject, Content::Steps);
            moving::run(state, Verb::Top);
            return Vec::new();
        }
        (Some(Item::Change(..)), _) => {
            let of_workload = || state.pods_of(&state.workload()?.place)?.1;
            let change = subject
                .as_deref()
                .map_or_else(of_workload, crate::handover::change)
                .cloned();
            change
                .into_iter()
                .for_each(|change| open(state, None, Content::Change(change.into())));
            return Vec::new();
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

/// From the map: a workload is selected in its list, and anything else is described.
fn go_to(state: &mut State, target: Target) -> Effects {
    let context = state.context();
    let mut listed = state.workloads.rows.iter().flat_map(|rows| rows.iter());
    let row = listed.find(|row| row.place.target == target && row.place.context == context);
    let Some(place) = row
        .map(|row| row.place.clone())
        .filter(|_| state.tab() == Tab::Workloads)
    else {
        return fetch(state, Document::Describe(target));
    };
    state.cursor_mut(Pane::Workloads).query = Query::default();
    state.select(Pane::Workloads, Some(Item::Workload(place)));
    keys::switch(state, Tab::Workloads)
}
