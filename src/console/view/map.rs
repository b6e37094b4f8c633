//! What an object calls and what calls it, with the failing path marked.

use super::words;
use crate::console::sheet::Row;
use crate::console::state::{Item, State};
use crate::console::theme::Role;
use crate::engine::{MapEntry, Place};
use crate::handover;
use crate::incident::Target;

pub fn rows(state: &State, place: &Place) -> Vec<Row> {
    let Some(map) = state.map_of(place) else {
        return vec![Row::new(Role::Muted, "Reading…")];
    };
    let (involved, home) = (state.involved(), &place.target.namespace);
    let own = involved.get(&place.context, &place.target);
    let path = own
        .map(|incident| state.queue.path(incident))
        .unwrap_or_default();
    let node = |row: Row, target: &Target| {
        let name = words::neighbour(target, home);
        match involved.get(&place.context, target) {
            Some(incident) if incident.signal.target == *target => row
                .bold(Role::Danger, format!("✗ {name}"))
                .then(Role::Danger, format!(": {}", handover::brief(incident))),
            Some(_) => row.then(Role::Warning, format!("▲ {name} affected")),
            None if path.contains(&target) => {
                row.then(Role::Warning, format!("▲ {name} on the failing path"))
            }
            None => row.text(name),
        }
    };
    let line = |(mention, (arrow, entry)): (usize, (&str, &MapEntry))| {
        let row = Row::new(
            Role::Muted,
            format!("{}{arrow} ", "  ".repeat(entry.depth + 1)),
        );
        let Some(target) = &entry.target else {
            return row.text(&entry.via).muted(" · outside").cut();
        };
        let row = node(row, target).then(
            Role::Danger,
            entry
                .fault
                .map(|fault| format!(" {fault}"))
                .unwrap_or_default(),
        );
        let via = if entry.via.is_empty() {
            String::new()
        } else {
            format!(" · {}", entry.via)
        };
        row.muted(via)
            .cut()
            .item(Item::Object(target.clone(), mention + 1))
    };
    let entries = map
        .callers
        .iter()
        .map(|it| ("←", it))
        .chain(map.callees.iter().map(|it| ("→", it)));
    let mut rows: Vec<_> = entries.enumerate().map(line).collect();
    match rows.is_empty() {
        true => rows.push(Row::new(
            Role::Muted,
            "No spec in this namespace shows a call to it or from it.",
        )),
        false => rows.insert(0, node(Row::blank(), &place.target).cut()),
    }
    rows.extend(
        map.gaps
            .iter()
            .map(|gap| Row::lead(Role::Warning, "▲ ").then(Role::Warning, gap)),
    );
    rows
}
