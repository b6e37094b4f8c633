//! What happened to an incident and when, and how its restarts and memory have gone.

use super::{chart, past, words};
use crate::console::sheet::{Row, width};
use crate::console::state::State;
use crate::console::theme::Role;
use crate::incident::{Incident, MomentKind};

const CHART_COLUMNS: usize = 100;

/// Where the answer is shown too, a finding takes one line.
pub fn moments(state: &State, incident: &Incident, is_beside_answer: bool) -> Vec<Row> {
    let moments = incident.timeline();
    let times: Vec<String> = moments
        .iter()
        .map(|moment| words::time(state, moment.at))
        .collect();
    let widest = times.iter().map(|time| width(time)).max().unwrap_or(0);
    let rows = moments.into_iter().zip(times).map(|(moment, time)| {
        let (glyph, role) = match moment.kind {
            MomentKind::Change => ("◆", Role::Info),
            MomentKind::Failure => ("✗", Role::Danger),
            MomentKind::Alert => ("▲", Role::Danger),
            MomentKind::Finding => ("★", Role::Accent),
            MomentKind::Proposal => ("!", Role::Warning),
            MomentKind::Decision => ("→", Role::Accent),
            MomentKind::Check => ("○", Role::Info),
            MomentKind::Note => ("·", Role::Info),
            MomentKind::Recovery => ("✓", Role::Good),
        };
        (Row::new(Role::Muted, format!("{time:>widest$} ")))
            .then(role, format!("{glyph} {:9}", moment.kind.to_string()))
            .hang()
            .text(moment.text)
            .cut_if(is_beside_answer && moment.kind == MomentKind::Finding)
    });
    rows.collect()
}

pub fn page(state: &State, incident: &Incident, columns: usize) -> Vec<Row> {
    let mut rows = moments(state, incident, false);
    words::section(
        &mut rows,
        "Trends",
        chart::all(
            state,
            incident,
            columns.min(CHART_COLUMNS),
            usize::from(state.size.height / 2),
        ),
    );
    let earlier = state.queue.earlier(incident.id).iter();
    words::section(
        &mut rows,
        "Earlier on this workload",
        earlier.flat_map(|one| past::entry(state, one)),
    );
    rows
}
