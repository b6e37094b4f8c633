//! An incident told briefly or whole: in a list of past ones, as a record, and as a status update.

use std::sync::Arc;

use super::{actions, findings, incident, steps, timeline, words};
use crate::console::sheet::Row;
use crate::console::state::{Item, State};
use crate::console::theme::Role;
use crate::incident::{Action, ActionState, Incident, IncidentState};

/// When, what, why, and what fixed it.
pub fn entry(state: &State, incident: &Incident) -> Vec<Row> {
    let badge = words::incident_badge(incident.state);
    let signal = &incident.signal;
    let first = (Row::new(badge.role, format!("{} ", badge.glyph)))
        .bold(Role::Text, signal.target.qualified())
        .muted(format!(" · {} · ", signal.kind))
        .then(badge.role, badge.word)
        .right(
            Role::Muted,
            format!("{} ago", words::age(state, incident.opened_at)),
        );
    let mut rows = vec![
        first,
        Row::new(Role::Text, format!("  {}", words::cause(incident))).cut(),
    ];
    rows.extend(ending(incident).map(|(role, text)| Row::lead(role, "  ").then(role, text)));
    rows.into_iter()
        .map(|row| row.item(Item::Incident(incident.id)))
        .collect()
}

fn last_written(incident: &Incident) -> Option<&Action> {
    let written = incident
        .actions
        .iter()
        .filter(|action| action.executed_at.is_some());
    written.max_by_key(|action| action.executed_at)
}

fn ending(incident: &Incident) -> Option<(Role, String)> {
    Some(match last_written(incident) {
        Some(action)
            if incident.state == IncidentState::Resolved
                || action.state == ActionState::Verified =>
        {
            (Role::Good, format!("Fixed by {}", action.title()))
        }
        Some(action) => (
            Role::Muted,
            format!(
                "Tried {}: {}",
                action.title(),
                words::action_badge(action.state).word
            ),
        ),
        None if incident.recovered_at.is_some() => {
            (Role::Muted, "It recovered with no action from here".into())
        }
        None => return None,
    })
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
    let mut rows = findings::rows(state, incident);
    words::section(&mut rows, "Actions", actions::rows(state, incident));
    words::section(&mut rows, "Timeline", timeline::moments(state, incident));
    words::section(&mut rows, "Steps", steps::rows(state, incident, columns));
    rows
}

/// A few lines to paste into a chat.
pub fn status_update(state: &State, subject: &Incident) -> String {
    let signal = &subject.signal;
    let (name, word) = (
        signal.target.qualified(),
        words::incident_badge(subject.state).word,
    );
    let mut lines = vec![format!(
        "{name} in {}: {}, {word} ({})",
        subject.context,
        signal.kind,
        incident::impact(state, subject)
    )];
    lines.push(
        match subject.standing().and_then(|standing| standing.primary()) {
            Some(finding) => format!(
                "Cause ({:.0}% confident): {}",
                finding.confidence * 100.0,
                finding.hypothesis
            ),
            None => format!("Symptom: {}", signal.message),
        },
    );
    let waiting = subject
        .current_actions()
        .rfind(|action| action.state == ActionState::Proposed);
    let advice = subject
        .standing()
        .map(|standing| &standing.plan)
        .filter(|plan| plan.inaction.is_some());
    lines.extend(ending(subject).map(|(_, text)| text));
    lines.extend(waiting.map(|action| format!("Proposed: {}", action.title())));
    lines.extend(
        advice
            .filter(|_| !subject.state.is_over())
            .map(|plan| format!("Next: {}", plan.reason)),
    );
    lines.join("\n")
}
