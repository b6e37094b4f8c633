//! The queue of incidents.

use super::panel::Panel;
use super::words;
use crate::console::sheet::Row;
use crate::console::state::{Group, Item, Pane, State};
use crate::console::theme::Role;
use crate::engine::Work;
use crate::incident::{Incident, IncidentState};

/// From this many columns on, an incident's second line has room for its symptom.
const ROOMY: usize = 38;
/// From this many, as when zoomed, for its cause too.
const TABLE: usize = 70;

pub fn panel(state: &State, columns: usize) -> Panel<'_> {
    let query = &state.cursor(Pane::Queue).query;
    let order = state.queue.order(state.now(), query);
    let mut rows = Vec::new();
    for group in order.chunk_by(|a, b| a.group == b.group) {
        let name = match group[0].group {
            Group::New => "New",
            Group::Chronic => "Chronic",
            Group::Snoozed => "Snoozed",
            Group::Over => "Over",
        };
        if group.len() < order.len() || group[0].group != Group::New {
            let heading = format!(" {name} {} ", group.len());
            let rule = "╌".repeat(columns.saturating_sub(heading.len() + 1));
            rows.push(
                Row::new(Role::Muted, heading)
                    .then(Role::Border, rule)
                    .cut(),
            );
        }
        for placed in group {
            let lines = incident_rows(state, placed.incident, placed.is_dependent, columns);
            rows.extend(
                lines
                    .into_iter()
                    .map(|row| row.item(Item::Incident(placed.incident.id))),
            );
        }
    }
    if rows.is_empty() && !state.queue.incidents.is_empty() {
        rows = words::no_match();
    }
    let title = match state.queue.open() {
        _ if !query.is_empty() => format!("{} of {}", order.len(), state.queue.incidents.len()),
        open => format!("Incidents {open}"),
    };
    Panel::of_rows(state, Pane::Queue, title, rows).listed()
}

fn incident_rows(
    state: &State,
    incident: &Incident,
    is_dependent: bool,
    columns: usize,
) -> Vec<Row> {
    let signal = &incident.signal;
    let badge = words::incident_badge(incident.state);
    let lead = if is_dependent { " ↳ " } else { " " };
    let name = words::short_name(&signal.target);
    let is_quiet = incident.acknowledged
        || incident.state.is_over()
        || incident.state == IncidentState::Snoozed;
    let first = Row::new(Role::Muted, lead)
        .bold(badge.role, badge.glyph)
        .text(" ");
    let first = if is_quiet {
        first.text(name)
    } else {
        first.bold(Role::Text, name)
    };
    let age = format!("{} ", words::age(state, signal.since));

    let mut second = Row::new(
        badge.role,
        format!("{:1$}{2}", "", lead.chars().count() + 2, badge.word),
    );
    let work = state.queue.live.get(&incident.id).map(|live| live.work);
    let snoozed_until = incident
        .snoozed_until
        .filter(|_| incident.state == IncidentState::Snoozed);
    let notes = [
        snoozed_until.map(|until| words::time(state, until)),
        incident.acknowledged.then(|| "ack".into()),
        matches!(work, Some(Work::Model | Work::Queued)).then(|| "model".into()),
        (!signal.dependents.is_empty()).then(|| format!("+{}", signal.dependents.len())),
        (incident.reopened > 0).then(|| "again".into()),
        (columns >= ROOMY).then(|| signal.kind.to_string()),
        (columns >= TABLE).then(|| words::cause(incident).into()),
    ];
    for note in notes.into_iter().flatten() {
        second = second.muted(format!(" · {note}"));
    }
    vec![first.right(Role::Muted, age), second.cut()]
}
