//! What the engine says.

use std::collections::HashSet;
use std::sync::Arc;

use jiff::SignedDuration;

use super::{Effect, Effects, object, pages, prompt};
use crate::console::backend::Answer;
use crate::console::sheet::{Query, Spot};
use crate::console::state::{
    ChangeList, Content, Item, Lines, Live, Pane, Purpose, Queue, State, Tab, Workloads, Write,
    change_item, is_grave,
};
use crate::engine::{Event, Link, Notice, Status, Tail, TailRequest, Work};
use crate::incident::{Incident, IncidentId, IncidentState, Review};
use crate::lint::FileReport;

/// A storm rings once.
const BETWEEN_BELLS: SignedDuration = SignedDuration::from_secs(5);

pub(super) fn event(state: &mut State, event: Event) -> Effects {
    match event {
        Event::Status(status) => {
            // A cluster that has only now answered is not in the list of changes yet.
            if matches!(
                state.status_of(&status.context).link,
                Link::Connecting | Link::Failed(_)
            ) {
                state.changes.due = Some(true);
            }
            state.take_status(status);
        }
        Event::Reset => reset(state),
        Event::Incident(incident) => return arrive(state, incident),
        Event::Forget(id) => forget(state, id),
        Event::Progress(id, progress) => {
            if let Some(live) = state.queue.live.get_mut(&id) {
                live.advance(progress);
            }
        }
        Event::Working(id, work) => working(state, id, work),
        Event::Journal(entries) => {
            if state.tab() == Tab::Journal {
                state.select(Pane::Journal, state.entry().map(|(item, _)| item));
            }
            state.journal = entries;
        }
        Event::History(_) => state.changes.due = state.changes.due.or(Some(false)),
        Event::Calibration(calibration) => state.calibration = calibration,
        Event::Notice(notice) => {
            // A failure is left on the screen to be read.
            if std::mem::replace(&mut state.write, Write::None) == Write::ThenQuit
                && matches!(notice, Notice::Done(_))
            {
                return vec![Effect::Quit];
            }
            state.notice = Some((notice, state.clock.wall));
        }
    }
    Vec::new()
}

pub(super) fn answer(state: &mut State, answer: Answer) {
    match answer {
        Answer::Focus(id) => {
            state.queue.awaited = Some(id);
            focus_awaited(state);
        }
        Answer::Review(answer) => review(state, answer),
        Answer::Found(incidents) => {
            for content in contents(state) {
                if let Content::History(_, found) = content {
                    *found = Some(incidents.clone());
                }
            }
        }
        Answer::Earlier(id, incidents) => state.queue.earlier = Some((id, incidents)),
        Answer::Document(document, answer) => {
            for content in contents(state) {
                if let Content::Document(asked, body) = content
                    && *asked == document
                {
                    *body = Some(answer.clone().map(|text| (text.clone(), Lines::of(&text))));
                }
            }
        }
        Answer::Log(request, tail) => log(state, &request, tail),
        Answer::Asked(id, question) => {
            let asked = &mut state.queue.asked;
            if let Some(at) = asked.iter().position(|it| (it.0, &it.1) == (id, &question)) {
                asked.remove(at);
            }
        }
        Answer::Form(kind, target, form) => {
            let purpose = Purpose::Arguments(kind, target);
            if let Some(open) = state.prompt.as_mut().filter(|it| it.purpose == purpose) {
                // What the operator has begun to type stays.
                if open.text() == object::blank_form(kind) && !form.line.is_empty() {
                    open.set_text(&form.line);
                }
                open.today = form.today;
            }
        }
        Answer::Chart(id, chart) => state.queue.chart = Some((id, chart)),
        Answer::Workloads(rows) => {
            state.workloads.rows = Some(rows);
            prompt::refresh_completions(state);
        }
        Answer::ErrorRatios(context, namespace, ratios) => {
            state
                .workloads
                .error_ratios
                .insert((context, namespace), ratios);
        }
        Answer::Pods(place, pods, change) => state.workloads.pods = Some((place, pods, change)),
        Answer::Map(place, map) => state.workloads.map = Some((place, map)),
        Answer::Changes {
            context,
            mut changes,
            inferred,
        } => {
            // A change that arrives must not slip under a key that was meant for another.
            if !state.changes.is_inferring {
                state.select(
                    Pane::Changes,
                    state.selected_change().map(|(_, it)| change_item(it)),
                );
            }
            let known = state.changes.by_context.entry(context).or_default();
            if !inferred {
                changes.unread = std::mem::take(&mut known.unread);
            }
            *known = changes;
            state.changes.is_inferring &= !inferred;
        }
        Answer::Diff { source, report } => {
            if state.diff.source != source {
                state
                    .cursors
                    .retain(|pane, _| !matches!(pane, Pane::Risks | Pane::Diff));
            }
            state.diff.finish(source, report);
        }
        Answer::Lint(files) => lint(state, files),
        Answer::FixPreview(path, answer) => {
            if let Some(Content::Fix(asked, preview @ None)) = state.content_mut()
                && *asked == path
            {
                *preview = Some(answer);
            }
        }
    }
}

fn contents(state: &mut State) -> impl Iterator<Item = &mut Content> {
    state.pages.iter_mut().map(|page| &mut page.content)
}

fn reset(state: &mut State) {
    // The engine has ended its own tail, so there is nothing to tell it.
    pages::close_all(state);
    state.queue = Queue::default();
    state.journal.clear();
    state.clusters = vec![Status::default()];
    state.workloads = Workloads::default();
    state.changes = ChangeList {
        within: state.changes.within,
        ..ChangeList::default()
    };
    let announced = &mut state.announced;
    (announced.selection, announced.survey, announced.inspected) = (None, false, None);
    state.select(Pane::Queue, None);
    state.cursors.remove(&Pane::Queue);
    state.prompt.take_if(|prompt| !prompt.is_one_line());
}

fn arrive(state: &mut State, incident: Arc<Incident>) -> Effects {
    let (id, wall) = (incident.id, state.clock.wall);
    let calls = |incident: &Incident| {
        [
            incident.state == IncidentState::AwaitingApproval,
            is_grave(incident),
        ]
    };
    let now = calls(&incident);
    let before = state.queue.incidents.insert(id, incident);
    state.queue.filled_at.get_or_insert(wall);
    state.queue.leaving.take_if(|leaving| *leaving == id);
    focus_awaited(state);

    let has_just_rung =
        (state.announced.bell).is_some_and(|at| wall.duration_since(at) < BETWEEN_BELLS);
    let before = before.as_deref().map(calls).unwrap_or_default();
    if now
        .into_iter()
        .zip(before)
        .any(|(now, before)| now && !before)
        && !has_just_rung
    {
        state.announced.bell = Some(wall);
        return vec![Effect::Bell];
    }
    Vec::new()
}

fn forget(state: &mut State, id: IncidentId) {
    state.queue.live.remove(&id);
    if state.queue.claimed
        && state
            .selected_incident()
            .is_some_and(|selected| selected.id == id)
    {
        state.queue.leaving = Some(id);
    } else {
        state.queue.incidents.remove(&id);
    }
}

fn working(state: &mut State, id: IncidentId, work: Option<Work>) {
    let (live, wall) = (&mut state.queue.live, state.clock.wall);
    match work {
        Some(work) => {
            let known = live.entry(id).or_insert_with(|| Live::new(work, wall));
            if known.work != work {
                (known.work, known.began) = (work, wall);
            }
        }
        None => drop(live.remove(&id)),
    }
}

/// An operator who has gone on to read or type something else is not pulled away from it.
fn focus_awaited(state: &mut State) {
    let Queue {
        awaited, incidents, ..
    } = &mut state.queue;
    let Some(id) = awaited.take_if(|id| incidents.contains_key(id)) else {
        return;
    };
    if state.pages.is_empty() && state.prompt.is_none() {
        state.queue.claimed = true;
        state.cursor_mut(Pane::Queue).query = Query::default();
        state.select(Pane::Queue, Some(Item::Incident(id)));
    }
}

/// A project that was just added opens at its worst file. A file that merely appears on disk moves nothing.
fn lint(state: &mut State, files: Arc<Vec<FileReport>>) {
    let known = state.lint.replace(files.clone()).unwrap_or_default();
    let known: HashSet<_> = known.iter().map(|file| &file.path).collect();
    let added = files.iter().filter(|file| !known.contains(&file.path));
    if let Some(worst) = added.rev().max_by_key(|file| file.verdict)
        && (known.is_empty() || state.lint_requested || state.tab() != Tab::Lint)
    {
        state.lint_requested &= known.is_empty();
        state.select(Pane::Files, Some(Item::File(worst.path.clone())));
    }
}

fn review(state: &mut State, answer: Result<Box<Review>, String>) {
    let waiting = contents(state).find_map(|content| match content {
        Content::Review(page) if page.answer.is_none() => Some(page),
        _ => None,
    });
    match (waiting, answer) {
        (Some(page), Ok(review)) if !page.expects(&review) => {}
        (Some(page), answer) => page.answer = Some(answer),
        (None, Err(error)) => state.complain(error),
        (None, Ok(_)) => {}
    }
}

fn log(state: &mut State, request: &TailRequest, tail: Tail) {
    let open = state
        .pages
        .iter_mut()
        .enumerate()
        .find_map(|(depth, page)| match &mut page.content {
            Content::Log(log) if log.request == *request => Some((depth, log)),
            _ => None,
        });
    let Some((depth, log)) = open else { return };
    let dropped = log.take(tail);
    // Keep the lines that the operator is reading in place.
    let cursor = state.cursors.entry(Pane::Page(depth)).or_default();
    let gone = dropped
        .iter()
        .filter(|line| !log.only_errors && log.shows(line, &cursor.query))
        .count();
    cursor.top = (cursor.top).map(|top| Spot {
        row: top.row.saturating_sub(gone),
        ..top
    });
    cursor.hit = cursor.hit.and_then(|hit| hit.checked_sub(gone));
}
