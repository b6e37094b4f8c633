//! The journal: everything that was proposed, decided and done, newest first.

use super::panel::Panel;
use super::words;
use crate::console::sheet::{Row, width};
use crate::console::state::{Pane, State};
use crate::console::theme::Role;
use crate::incident::ActionState;

pub fn panel(state: &State) -> Panel<'_> {
    let oldest = state
        .journal
        .last()
        .map(|entry| words::time(state, entry.at));
    let widest = width(&oldest.unwrap_or_default());
    let mut rows = Vec::new();
    for (item, entry) in state.entries() {
        let badge = words::action_badge(entry.state);
        let first = (Row::new(
            Role::Muted,
            format!(" {:>widest$} ", words::time(state, entry.at)),
        ))
        .then(badge.role, format!("{:14}", badge.text()))
        .hang();
        let indent = " ".repeat(first.width());
        rows.push(first.text(&entry.title).item(item.clone()));
        if !entry.note.is_empty() && entry.state != ActionState::Proposed {
            rows.push(Row::lead(Role::Text, indent).muted(&entry.note).item(item));
        }
    }
    if state.journal.is_empty() {
        let next = "Every proposal, decision, write and check is recorded here, and each write before it is made.";
        rows = words::message(Role::Muted, "Nothing has been proposed or done yet.", next);
    } else if rows.is_empty() {
        rows = words::no_match();
    }
    Panel::of_rows(state, Pane::Journal, "Journal", rows).listed()
}
