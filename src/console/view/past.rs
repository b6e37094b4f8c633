//! An incident told briefly or whole: in a list of past ones, as a record, and as a status update.

use std::sync::Arc;

use super::{answer, queue, timeline, words};
use crate::console::sheet::Row;
use crate::console::state::{Item, State};
use crate::console::theme::Role;
use crate::handover;
use crate::incident::Incident;

/// When, what, why, and what fixed it.
pub fn entry(state: &State, incident: &Incident) -> Vec<Row> {
    let badge = words::incident_badge(incident.state);
    let signal = &incident.signal;
    let first = (Row::new(badge.role, format!("{} ", badge.glyph)))
        .bold(Role::Text, signal.target.qualified())
        .muted(format!(" · {} · ", signal.kind))
        .then(badge.role, incident.state_words())
        .right(
            Role::Muted,
            format!("{} ago", words::age(state, incident.opened_at)),
        );
    let cause = incident.standing().and_then(|found| found.root.as_ref());
    let cause = cause.filter(|root| **root != signal.target);
    let whose = cause.map(|root| format!("due to {}: ", root.name));
    let mut rows = vec![
        first,
        Row::new(
            Role::Text,
            format!(
                "  {}{}",
                whose.unwrap_or_default(),
                handover::brief(incident)
            ),
        )
        .cut(),
    ];
    let role = if handover::fixed_by(incident).is_some() {
        Role::Good
    } else {
        Role::Muted
    };
    rows.extend(handover::outcome(incident).map(|text| Row::lead(role, "  ").then(role, text)));
    rows.into_iter()
        .map(|row| row.item(Item::Incident(incident.id)))
        .collect()
}

pub fn list(state: &State, found: Option<&[Arc<Incident>]>) -> Vec<Row> {
    let Some(found) = found else {
        return words::message(Role::Accent, "Searching…", "");
    };
    if found.is_empty() {
        return words::message(
            Role::Muted,
            "No stored incident matches.",
            ":history TEXT searches them all; with no text it lists the newest.",
        );
    }
    let query = &state.cursor(state.focus()).query;
    let entries = found.iter().map(|incident| entry(state, incident));
    let rows: Vec<Row> = entries
        .filter(|rows| rows.iter().any(|row| query.matches(&row.plain())))
        .flatten()
        .collect();
    if rows.is_empty() {
        words::no_match()
    } else {
        rows
    }
}

pub fn record(state: &State, incident: &Incident, columns: usize) -> Vec<Row> {
    let room = answer::Room {
        columns,
        lines: None,
        has_chart: true,
    };
    let mut rows = answer::rows(state, incident, room);
    words::section(
        &mut rows,
        "Timeline",
        timeline::moments(state, incident, true),
    );
    rows
}

/// A few lines to paste into a chat.
pub fn status_update(state: &State, incident: &Incident) -> String {
    let signal = &incident.signal;
    let (name, impact) = (signal.target.qualified(), queue::impact(incident).1);
    let mut lines = vec![format!(
        "{impact}: {name} in {}, since {}; {}",
        incident.context,
        words::time(state, signal.since),
        incident.state_words()
    )];
    lines.extend(
        handover::gravest_alert(incident)
            .map(|alert| format!("Alert: {}", handover::headline(alert))),
    );
    lines.extend(handover::harm(incident).map(|harm| format!("Impact: {harm}")));
    lines.push(match handover::cause(incident) {
        Some(finding) => format!(
            "Cause ({:.0}% confident): {}",
            finding.confidence * 100.0,
            finding.hypothesis
        ),
        None => format!("Symptom: {}", signal.message),
    });
    lines.extend(handover::outcome(incident));
    lines.extend(handover::next_step(incident).map(|step| format!("Next: {step}")));
    lines.join("\n")
}
