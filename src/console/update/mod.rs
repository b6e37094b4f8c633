//! The console's whole behaviour, as a pure function: a message changes the state and yields effects.

mod commands;
mod events;
mod incident;
mod keys;
mod moving;
mod object;
mod pages;
mod prompt;
mod review;

use std::path::PathBuf;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use ratatui::layout::{Position, Size};

use super::keymap::Key;
use super::state::{Item, Pane, Purpose, State, Tab, is_grave};
use super::view;
use crate::console::backend::{Answer, Command};
use crate::engine::{Event, Notice};

const NOTICE_LIFE: SignedDuration = SignedDuration::from_secs(10);
/// Until the first key, and while logs and alerts may still be coming in, the selection keeps to the top.
/// After that it keeps to its incident.
const FILLING: SignedDuration = SignedDuration::from_secs(45);

#[derive(Debug)]
pub enum Msg {
    Input(Input),
    Engine(Box<Event>),
    Answer(Box<Answer>),
    Resize(Size),
    Clock(Timestamp),
    /// The state is now on the screen, and everything typed before it was has been delivered.
    Drawn,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Input {
    Key(Key),
    Paste(String),
    OversizedPaste { limit: usize },
    Mouse(Mouse, Position),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mouse {
    Click,
    WheelUp,
    WheelDown,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Effect {
    Send(Command),
    Copy(String),
    Bell,
    Title(String),
    Edit { path: PathBuf, line: usize },
    Run(Program),
    LoadTheme(String),
    Redraw,
    Suspend,
    Quit,
}

/// A command of the user's own, filled in.
#[derive(Debug, Clone, PartialEq)]
pub struct Program {
    pub words: Vec<String>,
    pub wait: bool,
}

type Effects = Vec<Effect>;

fn send(command: Command) -> Effects {
    vec![Effect::Send(command)]
}

pub fn update(state: &mut State, msg: Msg) -> Effects {
    let effects = match msg {
        Msg::Input(input) => {
            let context = state.context().to_owned();
            let effects = keys::input(state, input);
            within(state, &context, effects)
        }
        Msg::Engine(event) => events::event(state, *event),
        Msg::Answer(answer) => {
            events::answer(state, *answer);
            Vec::new()
        }
        Msg::Resize(size) => {
            state.size = size;
            Vec::new()
        }
        Msg::Clock(wall) => {
            state.clock.wall = wall;
            state.notice.take_if(|(notice, since)| {
                matches!(notice, Notice::Done(_)) && wall.duration_since(*since) >= NOTICE_LIFE
            });
            return Vec::new();
        }
        Msg::Drawn => {
            state.guard.drawn = state.shows_commitment();
            return announce(state);
        }
    };
    settle_selection(state);
    settle_workload(state);
    if !view::panes(state).contains(&state.pane) {
        state.pane = state.tab().first_pane();
    }
    state.guard.drawn &= state.shows_commitment();
    effects
}

/// Whatever a key opens or sends belongs to the cluster that was in front when it was pressed.
fn within(state: &mut State, context: &str, effects: Effects) -> Effects {
    let opened = state.pages.last_mut().map(|page| &mut page.context);
    for own in opened
        .into_iter()
        .chain(state.prompt.as_mut().map(|prompt| &mut prompt.context))
    {
        own.get_or_insert_with(|| context.into());
    }
    let placed = |effect| match effect {
        Effect::Send(command) if state.has_several_clusters() && command.needs_context() => {
            Effect::Send(Command::In(context.into(), command.into()))
        }
        other => other,
    };
    effects.into_iter().map(placed).collect()
}

/// How long the screen stays right if nothing happens.
pub fn next_change(state: &State) -> Duration {
    if view::is_animated(state) {
        view::FRAME
    } else if view::counts_seconds(state) {
        Duration::from_secs(1)
    } else if matches!(state.notice, Some((Notice::Done(_), _))) {
        NOTICE_LIFE.unsigned_abs()
    } else {
        Duration::from_secs(30)
    }
}

fn settle_selection(state: &mut State) {
    let queue = &state.queue;
    let since_filled = |at| state.clock.wall.duration_since(at);
    let is_filling = !queue.claimed && queue.filled_at.is_some_and(|at| since_filled(at) < FILLING);
    if is_filling || state.selected_incident().is_none() {
        select_top(state);
    }
    if let Some(selected) = state.selected_incident() {
        let cause = state.queue.root(selected).id;
        state.select(Pane::Queue, Some(Item::Incident(cause)));
    }
    let selected = state.selected_incident().map(|incident| incident.id);
    if let Some(left) = state.queue.leaving.take_if(|id| Some(*id) != selected) {
        state.queue.incidents.remove(&left);
    }
}

fn settle_workload(state: &mut State) {
    if state.tab() == Tab::Workloads {
        let (listed, selected) = (state.workloads(), state.workload());
        let kept = selected.filter(|row| listed.iter().any(|other| std::ptr::eq(*other, *row)));
        let item = kept
            .or(listed.first().copied())
            .map(|row| Item::Workload(row.place.clone()));
        state.select(Pane::Workloads, item);
    }
}

fn select_top(state: &mut State) {
    let order = state
        .queue
        .order(state.now(), &state.cursor(Pane::Queue).query);
    let top = order
        .first()
        .map(|placed| Item::Incident(placed.incident.id));
    state.select(Pane::Queue, top);
}

/// Once a frame, however many keys and events went into it.
fn announce(state: &mut State) -> Effects {
    let mut effects = Vec::new();
    let title = title(state);
    if state.announced.title != title {
        state.announced.title.clone_from(&title);
        effects.push(Effect::Title(title));
    }
    let selection = state.selected_incident().map(|incident| incident.id);
    if std::mem::replace(&mut state.announced.selection, selection) != selection {
        effects.extend(selection.map(|id| Effect::Send(Command::Select(id))));
    }
    // The command line completes the workloads' names.
    let is_typing = state
        .prompt
        .as_ref()
        .is_some_and(|it| it.purpose == Purpose::Command);
    let survey = state.tab() == Tab::Workloads || is_typing;
    if std::mem::replace(&mut state.announced.survey, survey) != survey {
        effects.push(Effect::Send(Command::Survey(survey)));
    }
    let inspected = state.inspected();
    if state.announced.inspected != inspected {
        state.announced.inspected.clone_from(&inspected);
        effects.push(Effect::Send(Command::Inspect(inspected)));
    }
    let is_shown = state.tab() == Tab::Changes;
    if let Some(infer) = state.changes.due.take_if(|_| is_shown) {
        state.changes.is_inferring |= infer;
        effects.push(Effect::Send(Command::Changes {
            within: state.changes.within,
            infer,
        }));
    }
    effects
}

fn title(state: &State) -> String {
    let counts = [
        (state.queue.count(is_grave), "down"),
        (state.queue.awaiting(), "awaiting approval"),
    ];
    let counts: Vec<_> = counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!("{count} {what}"))
        .collect();
    let contexts: Vec<_> = state
        .clusters
        .iter()
        .map(|status| status.context.as_str())
        .collect();
    match counts.is_empty() {
        true => format!("watchstand {}", contexts.join(", ")),
        false => format!("({}) watchstand {}", counts.join(", "), contexts.join(", ")),
    }
}
