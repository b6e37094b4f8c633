//! The report of a whole shift: what is open and what was changed come first.

use std::sync::Arc;

use jiff::Timestamp;

use super::{postmortem, section, still_live, table, time, words};
use crate::incident::Incident;
use crate::text;

const CAUSE_CHARS: usize = 160;

pub fn shift(all: &[Arc<Incident>], since: Timestamp, now: Timestamp) -> String {
    let mut causes: Vec<_> = all
        .iter()
        .filter(|incident| incident.parent.is_none())
        .collect();
    causes.sort_by_cached_key(|incident| incident.rank(now));
    let open = causes
        .iter()
        .filter(|incident| !incident.state.is_over())
        .count();
    let lead = format!(
        "From {} to {} UTC: {}, {open} still open.",
        time(since),
        time(now),
        text::count(causes.len(), "incident")
    );
    let rows = causes.iter().map(|incident| {
        let cause = incident
            .standing()
            .and_then(|standing| standing.primary())
            .map_or("not known", |primary| &primary.hypothesis);
        [
            incident.id.to_string(),
            words(incident.signal.target.qualified()),
            words(incident.state_words()),
            words(text::clip(cause, CAUSE_CHARS)),
        ]
    });
    let overview =
        (!causes.is_empty()).then(|| table(["Incident", "Target", "State", "Cause"], rows));

    let mut report = section(1, "Shift handover", [lead].into_iter().chain(overview));
    report += &still_live(
        2,
        all.iter().flat_map(|incident| incident.live_actions(now)),
    );
    report.extend(
        causes
            .iter()
            .map(|incident| postmortem::body(2, incident, now)),
    );
    format!("{}\n", report.trim_end())
}
