//! What the investigators concluded, the quotes that prove it, and what was dropped.

use super::{past, words};
use crate::console::keymap::Verb;
use crate::console::sheet::Row;
use crate::console::state::{Item, State};
use crate::console::theme::Role;
use crate::incident::{ACTING_CONFIDENCE, Discarded, Finding, Incident, Investigation};

const EARLIER_SHOWN: usize = 3;

pub fn rows(state: &State, incident: &Incident) -> Vec<Row> {
    let mut rows = Vec::new();
    // The newest answer is what the operator is waiting for, so it comes first.
    for (index, follow_up) in incident.follow_ups.iter().enumerate().rev() {
        rows.push(Row::lead(Role::Accent, "? ").bold(Role::Text, &follow_up.question));
        rows.extend(failure(&follow_up.answer));
        rows.extend(conclusion(
            state,
            &follow_up.answer,
            &format!("answer {index}"),
        ));
        rows.push(Row::blank());
    }
    rows.extend(incident.model.iter().flat_map(failure));
    let Some(standing) = incident.standing() else {
        rows.push(Row::new(Role::Text, &*incident.signal.message));
        if !state.queue.live.contains_key(&incident.id) {
            let key = state.keymap.key(Verb::Rerun);
            rows.push(Row::new(
                Role::Muted,
                format!("There is no finding yet. {key} investigates again."),
            ));
        }
        return rows;
    };
    rows.extend(conclusion(state, standing, "standing"));
    match (&incident.model, &incident.rules) {
        (Some(model), _) if model.primary().is_none() => {
            let dropped = model.discarded.iter().flat_map(dropped);
            words::section(
                &mut rows,
                format!("Dropped from {}", model.investigator),
                dropped,
            );
        }
        (Some(_), Some(rules)) if !incident.is_disputed() => {
            let agreeing = rules.primary().map(|finding| claim(finding, "●"));
            words::section(&mut rows, "The rules agree on the category", agreeing);
        }
        _ => {}
    }
    rows.extend(incident.feedback.iter().map(|feedback| {
        let (role, word) = if feedback.right {
            (Role::Good, "✓ Judged right")
        } else {
            (Role::Danger, "✗ Judged wrong")
        };
        Row::new(role, word)
            .muted(format!(" {}", feedback.note))
            .indent(2)
    }));
    background(state, incident, &mut rows);
    rows
}

fn failure(investigation: &Investigation) -> Option<Row> {
    let (name, error) = (&investigation.investigator, investigation.error.as_ref()?);
    Some(Row::lead(Role::Warning, "▲ ").then(Role::Warning, format!("{name}: {error}")))
}

/// One investigator's findings, the primary first. `owner` keeps its quotes apart from another's.
pub fn conclusion(state: &State, investigation: &Investigation, owner: &str) -> Vec<Row> {
    let mut rows = Vec::new();
    let (primary, secondary): (Vec<_>, Vec<_>) =
        investigation.findings.iter().partition(|f| f.primary);
    for finding in primary.iter().chain(&secondary) {
        rows.push(claim(finding, if finding.primary { "★" } else { "•" }));
        let warning = state
            .calibration
            .warning(&investigation.investigator, finding.category);
        rows.extend(
            warning.map(|warning| Row::lead(Role::Warning, "  ▲ ").then(Role::Warning, warning)),
        );
        rows.extend(
            finding
                .evidence
                .iter()
                .enumerate()
                .map(|(index, evidence)| {
                    let quote = evidence
                        .excerpt
                        .split_whitespace()
                        .collect::<Vec<_>>()
                        .join(" ");
                    let owner = format!("{owner} {} {index}", finding.id);
                    (Row::lead(Role::Good, "  ✓ ").then(Role::Accent, &evidence.step_id))
                        .text(format!(" \"{quote}\""))
                        .item(Item::Evidence {
                            owner,
                            evidence: evidence.clone(),
                        })
                }),
        );
        let own = investigation
            .discarded
            .iter()
            .filter(|d| d.finding_id == finding.id);
        rows.extend(own.flat_map(dropped));
    }
    let has_finding = |d: &&Discarded| investigation.findings.iter().any(|f| f.id == d.finding_id);
    rows.extend(
        investigation
            .discarded
            .iter()
            .filter(|d| !has_finding(d))
            .flat_map(dropped),
    );

    rows.extend(
        investigation
            .notices
            .iter()
            .map(|notice| Row::lead(Role::Muted, "· ").muted(notice)),
    );

    let summary = investigation.summary.trim();
    let repeats = |finding: &&Finding| {
        summary.contains(finding.hypothesis.trim()) || finding.hypothesis.contains(summary)
    };
    if primary.is_empty() && !summary.is_empty() {
        rows.push(Row::new(Role::Warning, "Not backed by evidence: ").muted(summary));
    } else if !summary.is_empty() && !primary.iter().any(repeats) {
        words::section(&mut rows, "Summary", [Row::new(Role::Text, summary)]);
    }
    rows
}

fn claim(finding: &Finding, glyph: &str) -> Row {
    let role = if finding.confidence < ACTING_CONFIDENCE {
        Role::Warning
    } else {
        Role::Accent
    };
    let label = format!("{} {:.2}", finding.category, finding.confidence);
    Row::lead(role, format!("{glyph} "))
        .bold(role, label)
        .text(format!("  {}", finding.hypothesis))
}

/// The word says it too, since not every terminal can strike text out.
fn dropped(discarded: &Discarded) -> [Row; 2] {
    let what = if discarded.step_id.is_empty() {
        "finding"
    } else {
        &discarded.step_id
    };
    [
        Row::lead(Role::Danger, "  ✗ ")
            .muted(format!("{what} "))
            .struck(format!("\"{}\"", discarded.excerpt)),
        Row::lead(Role::Text, "    ").then(Role::Danger, format!("dropped: {}", discarded.reason)),
    ]
}

fn background(state: &State, incident: &Incident, rows: &mut Vec<Row>) {
    let bullet = |text: &str| Row::lead(Role::Muted, "· ").text(text);
    let cause = incident
        .parent
        .and_then(|id| state.queue.incidents.get(&id));
    words::section(
        rows,
        "Fails because of",
        cause
            .into_iter()
            .flat_map(|cause| past::entry(state, cause)),
    );
    let dependents = incident.dependents();
    words::section(
        rows,
        "Failing because of this",
        dependents.iter().map(|name| bullet(name)),
    );

    let earlier = state.queue.earlier(incident.id).iter().take(EARLIER_SHOWN);
    words::section(
        rows,
        "Earlier on this workload",
        earlier.flat_map(|one| past::entry(state, one)),
    );

    let change = incident
        .rules
        .iter()
        .filter_map(|rules| rules.last_change.as_ref())
        .map(|change| {
            let when = format!(
                "Revision {}, {} ago: ",
                change.revision,
                words::age(state, change.at)
            );
            Row::new(Role::Muted, when).text(&change.summary)
        });
    words::section(
        rows,
        "Last change",
        change.chain(incident.revision_risks.iter().flat_map(words::risk_rows)),
    );
    for side in incident.rules.iter().chain(&incident.model) {
        let title = match &incident.model {
            Some(_) => format!("Ruled out by {}", side.investigator),
            None => "Ruled out".into(),
        };
        words::section(
            rows,
            title,
            side.ruled_out
                .iter()
                .map(|reason| Row::lead(Role::Muted, "· ").muted(reason)),
        );
    }
}
