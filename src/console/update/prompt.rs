//! Typing in the prompt, and what Enter does with the text.

use std::time::Duration;

use tui_textarea::{Input as Edit, Key as EditKey};

use super::{Effects, commands, moving, object, review, send};
use crate::console::backend::Command;
use crate::console::keymap::{Key, Verb};
use crate::console::sheet::Query;
use crate::console::state::{Pane, Prompt, Purpose, State};
use crate::text;
use crate::wording;

const MAX_CHARS: usize = 4000;
const MAX_HISTORY: usize = 100;
const DEFAULT_SNOOZE: Duration = Duration::from_secs(3600);

pub(super) fn open_command_line(state: &mut State) {
    state.prompt = Some(Prompt::new(Purpose::Command, ":", ""));
    edited(state);
}

pub(super) fn key(state: &mut State, key: Key) -> Effects {
    let Some(prompt) = &mut state.prompt else {
        return Vec::new();
    };
    match (key, &prompt.purpose) {
        (Key::Enter, _) => return submit(state),
        (Key::Esc, _) => cancel(state),
        (Key::Backspace, _) if prompt.is_one_line() && prompt.area.is_empty() => cancel(state),
        (Key::Tab | Key::BackTab, _) => complete(state, key == Key::Tab),
        (Key::Up | Key::Down, Purpose::Command) => recall(state, key == Key::Up),
        (Key::Up | Key::Down, Purpose::Search(_)) => {
            moving::run(
                state,
                if key == Key::Up {
                    Verb::PreviousMatch
                } else {
                    Verb::NextMatch
                },
            );
        }
        (Key::Char(letter), _) => paste(state, letter.encode_utf8(&mut [0; 4])),
        (Key::Ctrl('u'), _) => {
            prompt.set_text("");
            edited(state);
        }
        _ => {
            if prompt.area.input(edit(key)) {
                edited(state);
            }
        }
    }
    Vec::new()
}

fn edit(key: Key) -> Edit {
    let ctrl = matches!(key, Key::Ctrl(_));
    let key = match key {
        Key::Ctrl(letter @ ('a' | 'b' | 'd' | 'e' | 'f' | 'k' | 'w')) => EditKey::Char(letter),
        Key::Backspace => EditKey::Backspace,
        Key::Delete => EditKey::Delete,
        Key::Left => EditKey::Left,
        Key::Right => EditKey::Right,
        Key::Up => EditKey::Up,
        Key::Down => EditKey::Down,
        Key::Home => EditKey::Home,
        Key::End => EditKey::End,
        _ => EditKey::Null,
    };
    Edit {
        key,
        ctrl,
        ..Edit::default()
    }
}

pub(super) fn paste(state: &mut State, text: &str) {
    let Some(prompt) = &mut state.prompt else {
        return;
    };
    if prompt
        .text()
        .chars()
        .chain(text.chars())
        .nth(MAX_CHARS)
        .is_some()
    {
        prompt.problem = Some(format!(
            "That was left out: {MAX_CHARS} characters fit here."
        ));
        return;
    }
    let text = text::sanitize(text).replace('\t', " ");
    let is_one_line = prompt.is_one_line();
    prompt.area.insert_str(if is_one_line {
        text.trim_matches('\n').replace('\n', " ")
    } else {
        text
    });
    edited(state);
}

fn edited(state: &mut State) {
    let Some(mut prompt) = state.prompt.take() else {
        return;
    };
    (prompt.problem, prompt.completed) = (None, None);
    let (purpose, text) = (prompt.purpose.clone(), prompt.text());
    if purpose == Purpose::Command {
        prompt.completions = commands::completions(state, &text);
    }
    state.prompt = Some(prompt);
    if let Purpose::Search(pane) = purpose {
        moving::search(state, pane, Query::new(&text));
    }
}

/// Names that have just come complete the line too, unless Tab is going through the earlier ones.
pub(super) fn refresh_completions(state: &mut State) {
    let open = state
        .prompt
        .as_ref()
        .filter(|it| it.purpose == Purpose::Command && it.completed.is_none());
    if let Some((completions, prompt)) = open
        .map(|it| commands::completions(state, &it.text()))
        .zip(state.prompt.as_mut())
    {
        prompt.completions = completions;
    }
}

fn cancel(state: &mut State) {
    if let Some(Purpose::Search(pane)) = state.prompt.take().map(|prompt| prompt.purpose) {
        moving::search(state, pane, Query::default());
    }
}

fn complete(state: &mut State, forward: bool) {
    let Some(prompt) = state
        .prompt
        .as_mut()
        .filter(|prompt| !prompt.completions.is_empty())
    else {
        return;
    };
    let count = prompt.completions.len();
    let index = match (prompt.completed, forward) {
        (None, true) => 0,
        (Some(index), true) => (index + 1) % count,
        (index, false) => (index.unwrap_or(0) + count - 1) % count,
    };
    prompt.completed = Some(index);
    prompt.set_text(&prompt.completions[index].clone());
    if count == 1 && !prompt.text().ends_with('=') {
        paste(state, " ");
    }
}

fn recall(state: &mut State, older: bool) {
    let Some(prompt) = &mut state.prompt else {
        return;
    };
    let history = &state.command_history;
    prompt.recalled = if older {
        history.len().min(prompt.recalled + 1)
    } else {
        prompt.recalled.saturating_sub(1)
    };
    prompt.set_text(
        history
            .get(history.len() - prompt.recalled)
            .map_or("", |line| line),
    );
    edited(state);
}

fn submit(state: &mut State) -> Effects {
    let Some(mut prompt) = state.prompt.take() else {
        return Vec::new();
    };
    accept(state, prompt.purpose.clone(), prompt.text().trim().into()).unwrap_or_else(|problem| {
        prompt.problem = Some(problem);
        state.prompt = Some(prompt);
        Vec::new()
    })
}

fn accept(state: &mut State, purpose: Purpose, text: String) -> Result<Effects, String> {
    Ok(match purpose {
        Purpose::Search(_) => Vec::new(),
        Purpose::Command | Purpose::Ask(_) | Purpose::Note(_) if text.is_empty() => Vec::new(),
        Purpose::Command => {
            let effects = commands::run(state, &text)?;
            let history = &mut state.command_history;
            history.retain(|line| *line != text);
            history.push(text);
            history.drain(..history.len().saturating_sub(MAX_HISTORY));
            effects
        }
        Purpose::Refuse(action) => send(Command::Refuse {
            action,
            reason: text,
        }),
        Purpose::Ask(incident) => {
            state.cursors.remove(&Pane::Answer);
            state.queue.asked.push((incident, text.clone()));
            send(Command::Ask {
                incident,
                question: text,
            })
        }
        Purpose::Note(incident) => send(Command::Note(incident, text)),
        Purpose::Close(_) if text.is_empty() => {
            return Err("It is still failing, so say why it can be closed.".into());
        }
        Purpose::Close(incident) => send(Command::Close(incident, text)),
        Purpose::Snooze(incident) => send(Command::Snooze(incident, snooze(state, &text)?)),
        Purpose::Feedback(incident, right) => send(Command::Feedback {
            incident,
            right,
            note: text,
        }),
        Purpose::Edit(action, kind, target) => {
            let arguments = object::checked_arguments(kind, &text)?;
            review::open_new(state, target, Command::Edit { action, arguments })
        }
        Purpose::Arguments(kind, target) => {
            let arguments = object::checked_arguments(kind, &text)?;
            object::start_action(state, kind, target, Some(arguments))
        }
        Purpose::Reason(..) if text.is_empty() => {
            return Err("Your own action needs a reason, which stands in for findings.".into());
        }
        Purpose::Reason(kind, target, arguments) => {
            let command = Command::Propose {
                kind: kind.to_string(),
                target: target.clone(),
                arguments,
                reason: text,
            };
            review::open_new(state, target, command)
        }
    })
}

/// A duration, or the next time that the clock shows `HH:MM`.
fn snooze(state: &State, text: &str) -> Result<Duration, String> {
    let until = || {
        let (hour, minute) = text.split_once(':')?;
        let time = jiff::civil::Time::new(hour.parse().ok()?, minute.parse().ok()?, 0, 0).ok()?;
        let now = state.now().to_zoned(state.clock.zone.clone());
        let today = now.with().time(time).build().ok()?;
        let then = if today > now {
            today
        } else {
            today.tomorrow().ok()?
        };
        Some(now.duration_until(&then).unsigned_abs())
    };
    (text.is_empty().then_some(DEFAULT_SNOOZE))
        .or_else(until)
        .or_else(|| {
            wording::parse_span(text)
                .ok()
                .filter(|span| !span.is_zero())
        })
        .ok_or_else(|| "Write a duration such as 30m or 2h, or a time such as 09:00.".into())
}
