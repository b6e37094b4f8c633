//! The review: the only way from a key to a write.

use jiff::SignedDuration;

use super::{Effects, pages, send};
use crate::console::backend::Command;
use crate::console::keymap::Key;
use crate::console::state::{Content, ReviewPage, State, Write};
use crate::incident::{ActionId, Intent, Target};

/// Longer than a keyboard's delay before it repeats, so that holding Enter down commits nothing.
const KEY_REPEAT: SignedDuration = SignedDuration::from_millis(700);
const LONGEST_NAME: usize = 253;

pub(super) fn open(state: &mut State, action: ActionId, intent: Intent) -> Effects {
    wait(state, Some(action), None, intent);
    send(Command::Review(action, intent))
}

/// For a command that makes a new action, and is answered by its review.
pub(super) fn open_new(state: &mut State, target: Target, command: Command) -> Effects {
    wait(state, None, Some(target), Intent::Apply);
    send(command)
}

fn wait(state: &mut State, action: Option<ActionId>, target: Option<Target>, intent: Intent) {
    let page = ReviewPage {
        action,
        target,
        intent,
        answer: None,
        typed: String::new(),
    };
    pages::open(state, None, Content::Review(page));
}

/// Takes the key if the review wants its target's name. Arrows and page keys still scroll.
pub(super) fn type_name(state: &mut State, key: Key) -> bool {
    let is_wanted = state.name_to_type().is_some();
    let is_drawn = state.guard.drawn;
    let Some(Content::Review(page)) = state.content_mut().filter(|_| is_wanted) else {
        return false;
    };
    match key {
        // No name holds these, so they keep their meaning.
        Key::Char('?' | '/' | '!') => return false,
        Key::Char(':') if page.typed.is_empty() => return false,
        Key::Char(letter) if is_drawn && page.typed.len() < LONGEST_NAME => page.typed.push(letter),
        Key::Char(_) => {}
        Key::Backspace => drop(page.typed.pop()),
        Key::Ctrl('u' | 'w') => page.typed.clear(),
        _ => return false,
    }
    true
}

/// Enter on a review, or on the preview of a fix.
pub(super) fn commit(state: &mut State) -> Effects {
    match commitment(state) {
        Ok(command) => {
            state.write = Write::UnderWay;
            state.say("Committing…");
            let mut effects = send(command);
            effects.extend(pages::close(state));
            effects
        }
        Err(why) => {
            state.complain(why);
            Vec::new()
        }
    }
}

fn commitment(state: &State) -> Result<Command, String> {
    const UNSEEN: &str =
        "Nothing was done: that Enter came too early. Read this, then press it again.";
    let command = match state.content() {
        Some(Content::Fix(path, Some(Ok(_)))) => Command::ApplyFix(path.clone()),
        Some(Content::Review(
            page @ ReviewPage {
                answer: Some(Ok(review)),
                ..
            },
        )) => {
            if let Some(obstacle) = state.obstacle(review) {
                return Err(format!("Nothing was done. {obstacle}"));
            }
            if let Some(name) = state.name_to_type().filter(|name| *name != page.typed) {
                return Err(format!("This is a high risk. Type {name} first."));
            }
            Command::Commit(review.action.id, review.intent)
        }
        Some(Content::Fix(_, None) | Content::Review(ReviewPage { answer: None, .. })) => {
            return Err(UNSEEN.into());
        }
        _ => return Err("There is nothing to commit. Esc goes back.".into()),
    };
    let since = |at| state.clock.wall.duration_since(at);
    let is_repeat = state
        .guard
        .last_enter
        .is_some_and(|at| since(at) < KEY_REPEAT);
    if !state.guard.drawn || is_repeat {
        return Err(UNSEEN.into());
    }
    Ok(command)
}
