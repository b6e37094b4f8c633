//! Every key and typed command, from the table that drives them.

use super::words;
use crate::console::keymap::TYPED;
use crate::console::sheet::Row;
use crate::console::state::State;
use crate::console::theme::Role;

/// From this many columns on there is room for the names that `[console.keys]` uses.
const ROOMY: usize = 100;

pub fn rows(state: &State, columns: usize) -> Vec<Row> {
    let mut rows = vec![Row::new(
        Role::Muted,
        "No single key changes the cluster: only Enter, in a review, does.",
    )];
    let entries: Vec<_> = state.keymap.entries().collect();
    for group in entries.chunk_by(|a, b| a.0.scope == b.0.scope) {
        let lines = group.iter().map(|(entry, keys)| {
            let keys: Vec<String> = keys.iter().map(ToString::to_string).collect();
            let row = Row::blank()
                .bold(Role::Text, format!("  {:17} ", keys.join(" ")))
                .hang();
            match columns >= ROOMY {
                true => row.text(format!("{:60}", entry.help)).muted(entry.name()),
                false => row.text(entry.help),
            }
        });
        words::section(&mut rows, group[0].0.scope.title(), lines);
    }
    let own = state.keymap.own.iter().map(|own| {
        Row::blank()
            .bold(Role::Text, format!("  {:17} ", own.key.to_string()))
            .hang()
            .text(&own.name)
    });
    words::section(&mut rows, "Your own commands", own);
    let typed = TYPED.iter().map(|(name, arguments, help)| {
        let usage = Row::blank()
            .bold(Role::Text, format!("  :{name} "))
            .muted(*arguments);
        let gap = 31usize.saturating_sub(usage.width()).max(2);
        usage.text(" ".repeat(gap)).indent(31).text(*help)
    });
    words::section(&mut rows, "Commands; Tab completes, and Up recalls", typed);
    rows
}
