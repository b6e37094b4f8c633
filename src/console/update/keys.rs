//! From a key, a paste or a click to what it does.

use std::path::PathBuf;

use super::{Effect, Effects, Input, incident, moving, object, pages, prompt, review, send};
use crate::console::backend::{Command, DiffInput};
use crate::console::keymap::{Key, Scope, Verb};
use crate::console::sheet::Query;
use crate::console::state::{Content, Item, Pane, Prompt, Purpose, State, Tab, Write};
use crate::console::view;

/// Terminals drop a longer OSC 52 without a word.
const MAX_COPY_BYTES: usize = 70_000;

pub(super) fn input(state: &mut State, input: Input) -> Effects {
    state.notice = None;
    state.queue.claimed |= !state.queue.incidents.is_empty();
    let is_enter = input == Input::Key(Key::Enter);
    let effects = match input {
        Input::Key(Key::Ctrl('c')) => vec![Effect::Quit],
        Input::Key(key) if state.is_too_small() => match verb(state, key) {
            Some((_, verb @ (Verb::Stop | Verb::Suspend))) => run(state, verb),
            Some((_, Verb::Quit)) => quit(state),
            _ => Vec::new(),
        },
        _ if state.is_too_small() => Vec::new(),
        Input::Key(key) if state.prompt.is_some() => prompt::key(state, key),
        Input::Key(key) => press(state, key),
        Input::Paste(text) => paste(state, text),
        Input::OversizedPaste { limit } => {
            let limit = crate::k8s::bytes_quantity(limit as f64);
            state.complain(format!(
                "A paste can be {limit} at most. Save it, and use :diff FILE."
            ));
            Vec::new()
        }
        Input::Mouse(..) if state.prompt.is_some() => Vec::new(),
        Input::Mouse(gesture, at) => moving::mouse(state, gesture, at),
    };
    state.guard.last_enter = is_enter.then_some(state.clock.wall);
    effects
}

fn verb(state: &State, key: Key) -> Option<(Scope, Verb)> {
    let entry = state.keymap.entry(key, |scope| state.in_force(scope))?;
    Some((entry.scope, entry.verb))
}

fn press(state: &mut State, key: Key) -> Effects {
    if review::type_name(state, key) {
        return Vec::new();
    }
    let Some((scope, verb)) = verb(state, key) else {
        match object::own_command(state, key).filter(|_| state.in_force(Scope::Object)) {
            Some(Ok(effect)) => return vec![effect],
            Some(Err(why)) => state.complain(why),
            None => {}
        }
        // Where pastes are not bracketed, letters that mean nothing give one away before its Enter.
        state.guard.drawn = false;
        return Vec::new();
    };
    match state.hindrance(scope, verb) {
        Some(why) => {
            state.complain(why);
            Vec::new()
        }
        None if scope == Scope::Incident => incident::run(state, verb),
        None if matches!(scope, Scope::Object | Scope::Browsing | Scope::Changes) => {
            object::run(state, verb)
        }
        None => run(state, verb),
    }
}

fn paste(state: &mut State, text: String) -> Effects {
    if state.prompt.is_some() {
        prompt::paste(state, &text);
    } else if state.pages.is_empty() && state.tab() == Tab::Diff {
        return load_diff(state, DiffInput::Pasted(text));
    } else if state.name_to_type().is_some() {
        state.complain("The name must be typed, not pasted.");
    } else {
        let key = state.keymap.key(Verb::DiffTab);
        state.complain(format!(
            "The paste was ignored. To rate a diff, paste it in Diff risk ({key})."
        ));
    }
    Vec::new()
}

pub(super) fn load_diff(state: &mut State, input: DiffInput) -> Effects {
    state.diff.begin(&input);
    send(Command::LoadDiff(input))
}

pub(super) fn switch(state: &mut State, tab: Tab) -> Effects {
    (state.pane, state.zoomed) = (tab.first_pane(), false);
    if tab == Tab::Changes {
        state.changes.due = Some(true);
    }
    pages::close_all(state)
}

pub(super) fn run(state: &mut State, verb: Verb) -> Effects {
    match verb {
        Verb::Open => return pages::open_selected(state),
        Verb::Back => return back(state),
        Verb::Quit if state.pages.is_empty() => return quit(state),
        Verb::Quit => return pages::close(state),
        Verb::Suspend => return vec![Effect::Suspend],
        Verb::Redraw => return vec![Effect::Redraw],
        Verb::Copy => return copy_selected(state),
        Verb::IncidentsTab => return switch(state, Tab::Incidents),
        Verb::DiffTab => return switch(state, Tab::Diff),
        Verb::LintTab => return switch(state, Tab::Lint),
        Verb::JournalTab => return switch(state, Tab::Journal),
        Verb::WorkloadsTab => return switch(state, Tab::Workloads),
        Verb::ChangesTab => return switch(state, Tab::Changes),
        Verb::CopyLastingFix => {
            let fix = state
                .review_page()
                .and_then(|page| page.review()?.lasting_fix.clone());
            return fix
                .map(|fix| copy(state, "the lasting fix", fix))
                .unwrap_or_default();
        }
        Verb::History => return pages::history(state, ""),
        Verb::Help => return pages::toggle(state, Content::Help),
        Verb::Reliability => return pages::toggle(state, Content::Reliability),
        Verb::Warnings => return pages::toggle(state, Content::Warnings),
        Verb::NextObject => return pages::next_object(state),
        Verb::Reload => {
            return state
                .diff
                .input
                .clone()
                .map(|input| load_diff(state, input))
                .unwrap_or_default();
        }
        Verb::Fix | Verb::OpenEditor => return fix_or_edit(state, verb).unwrap_or_default(),
        Verb::Stop if state.clusters.iter().all(|status| status.stopped) => {
            state.say("Acting is already stopped. Type :arm to enable it again.")
        }
        Verb::Stop => return send(Command::SetStopped(true)),
        Verb::Command => prompt::open_command_line(state),
        Verb::Search => state.prompt = Some(Prompt::new(Purpose::Search(state.focus()), "/", "")),
        Verb::Zoom => state.zoomed ^= state.pages.is_empty(),
        Verb::Wrap => {
            state.cursor_mut(state.focus()).shift = 0;
            state
                .pages
                .last_mut()
                .into_iter()
                .for_each(|page| page.wrap ^= true);
        }
        Verb::OnlyMatches | Verb::OnlyErrors | Verb::RawLines => {
            let cursor = state.cursor_mut(state.focus());
            (cursor.top, cursor.hit) = (None, None);
            if let Some(Content::Log(log)) = state.content_mut() {
                *match verb {
                    Verb::OnlyMatches => &mut log.only_matches,
                    Verb::OnlyErrors => &mut log.only_errors,
                    _ => &mut log.raw,
                } ^= true;
            }
        }
        _ => moving::run(state, verb),
    }
    Vec::new()
}

pub(super) fn quit(state: &mut State) -> Effects {
    if state.write != Write::UnderWay {
        return vec![Effect::Quit];
    }
    state.write = Write::ThenQuit;
    state.say("Quitting as soon as the commit is through. Ctrl-c quits now.");
    Vec::new()
}

fn back(state: &mut State) -> Effects {
    let (focus, first) = (state.focus(), state.tab().first_pane());
    if !state.cursor(focus).query.is_empty() && state.review_page().is_none() {
        moving::search(state, focus, Query::default());
    } else if !state.pages.is_empty() {
        return pages::close(state);
    } else if state.zoomed {
        state.zoomed = false;
    } else {
        state.pane = first;
    }
    Vec::new()
}

fn fix_or_edit(state: &mut State, verb: Verb) -> Option<Effects> {
    let file = state.file()?;
    let path = file
        .location
        .clone()
        .unwrap_or_else(|| PathBuf::from(&file.path));
    if verb == Verb::OpenEditor {
        let line = state.issue().map_or(1, |(_, issue)| issue.line);
        return Some(vec![Effect::Edit { path, line }]);
    }
    pages::open(state, None, Content::Fix(path.clone(), None));
    Some(send(Command::PreviewFix(path)))
}

fn copy_selected(state: &mut State) -> Effects {
    let Some(panel) = view::panel(state, state.focus()) else {
        return Vec::new();
    };
    let selected = match (state.content(), &panel.selected) {
        (Some(Content::Review(page)), _) => {
            page.review().map(|r| ("the command", r.command.clone()))
        }
        (Some(Content::Step(_, Some(evidence))), _)
        | (_, Some(Item::Evidence { evidence, .. })) => {
            Some(("the quote", evidence.excerpt.clone()))
        }
        (_, Some(Item::Risk(_))) => state
            .risk()
            .map(|(_, risk)| ("the suggestion", risk.suggestion.clone())),
        (_, Some(Item::File(path))) => Some(("the path", path.clone())),
        (_, Some(Item::Link(address))) => Some(("the link", address.clone())),
        (_, Some(Item::Workload(place))) => Some(("the name", place.target.qualified())),
        (_, Some(Item::Object(target, _) | Item::Container(target, _))) => {
            Some(("the name", target.name.clone()))
        }
        (_, Some(Item::Incident(id))) => (state.known_incident(*id))
            .map(|incident| ("the name", incident.signal.target.qualified())),
        _ => None,
    };
    let (what, text) = selected.unwrap_or_else(|| panel.text_to_copy(MAX_COPY_BYTES));
    drop(panel);
    copy(state, what, text)
}

pub(super) fn copy(state: &mut State, what: &str, text: String) -> Effects {
    state.say(format!("Copied {what}."));
    vec![Effect::Copy(text)]
}

/// The pane that Enter leads to from a list.
pub(super) fn detail_of(pane: Pane) -> Option<Pane> {
    match pane {
        Pane::Queue => Some(Pane::Answer),
        Pane::Workloads => Some(Pane::Pods),
        Pane::Changes => Some(Pane::Change),
        Pane::Risks => Some(Pane::Diff),
        Pane::Files => Some(Pane::Issues),
        Pane::Issues => Some(Pane::Source),
        _ => None,
    }
}
