//! Incidents and actions as text for a person.

use std::sync::Arc;

use super::Detail;
use crate::incident::{Action, ActionState, Incident, Intent, Investigation, Review, Verdict};
use crate::wording;

const QUOTE_CHARS: usize = 200;

/// Keeps cluster text from posing as a line of ours.
fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn words(state: impl ToString) -> String {
    state.to_string().replace('_', " ")
}

fn indented(lines: Vec<String>) -> impl Iterator<Item = String> {
    lines.into_iter().map(|line| format!("  {line}"))
}

pub fn table(incidents: &[Arc<Incident>]) -> String {
    let row = |incident: &Arc<Incident>| {
        let actions: Vec<_> = incident
            .actions
            .iter()
            .filter(|action| action.state != ActionState::Expired)
            .map(|action| format!("{} {} ({})", action.id, action.kind(), words(action.state)))
            .collect();
        let signal = &incident.signal;
        [
            incident.id.to_string(),
            incident.context.clone(),
            signal.target.qualified(),
            signal.kind.to_string(),
            one_line(&incident.state_words()),
            signal.since.strftime("%F %RZ").to_string(),
            actions.join(", "),
        ]
    };
    let mut rows = vec![
        [
            "ID", "CONTEXT", "TARGET", "KIND", "STATE", "SINCE", "ACTIONS",
        ]
        .map(String::from),
    ];
    rows.extend(incidents.iter().map(row));
    wording::table(&rows)
}

/// Those of several clusters each name their own.
pub fn incidents(all: &[Arc<Incident>], detail: Detail) -> String {
    let is_mixed = all.iter().any(|other| other.context != all[0].context);
    let each: Vec<_> = all
        .iter()
        .map(|one| incident(one, is_mixed, detail))
        .collect();
    each.join("\n")
}

fn incident(incident: &Incident, with_context: bool, detail: Detail) -> String {
    let signal = &incident.signal;
    let mut lines = vec![one_line(&signal.message)];
    let dependents = incident.dependents();
    if !dependents.is_empty() {
        lines.push(format!(
            "Also failing because of it: {}",
            dependents.join(", ")
        ));
    }
    lines.extend(
        incident
            .parent
            .map(|parent| format!("It fails because of incident {parent}.")),
    );
    if detail == Detail::Steps {
        lines.extend(incident.steps.iter().map(|step| {
            format!(
                "{} {} {}: {}",
                if step.failed { "✗" } else { "✓" },
                step.id,
                step.tool,
                one_line(&step.headline)
            )
        }));
    }
    for side in incident.rules.iter().chain(&incident.model) {
        lines.extend(opinion(side, detail));
    }
    lines.extend(
        incident
            .failed_reads()
            .iter()
            .map(|read| format!("Partial: {}", one_line(read))),
    );
    lines.extend(
        incident
            .entries
            .iter()
            .chain(&incident.heard)
            .map(|entry| one_line(&entry.moment().text)),
    );
    if incident.is_disputed() {
        lines.push("The rules and the model disagree.".into());
    }
    lines.extend(
        incident
            .actions
            .iter()
            .filter(|it| detail == Detail::Steps || it.state != ActionState::Expired)
            .flat_map(action),
    );

    let title = format!(
        "Incident {}  {}{}  {}  {}  impact: {}{}",
        incident.id,
        if with_context {
            format!("{}  ", incident.context)
        } else {
            String::new()
        },
        signal.target.qualified(),
        signal.kind,
        one_line(&incident.state_words()),
        signal.effect,
        signal
            .severity()
            .map(|severity| format!(", {severity}"))
            .unwrap_or_default(),
    );
    std::iter::once(title)
        .chain(indented(lines))
        .map(|line| line + "\n")
        .collect()
}

fn opinion(side: &Investigation, detail: Detail) -> Vec<String> {
    let quote = |excerpt| wording::clip(&one_line(excerpt), QUOTE_CHARS);
    let mut lines = Vec::new();
    for finding in &side.findings {
        let mark = if finding.primary { '★' } else { '·' };
        lines.push(format!(
            "{mark} {} {:.2}  {}",
            finding.category,
            finding.confidence,
            one_line(&finding.hypothesis)
        ));
        lines.extend(
            finding.evidence.iter().map(|evidence| {
                format!("    {} \"{}\"", evidence.step_id, quote(&evidence.excerpt))
            }),
        );
    }
    lines.extend(side.discarded.iter().map(|dropped| {
        format!(
            "✗ Dropped, as {}: \"{}\"",
            dropped.reason,
            quote(&dropped.excerpt)
        )
    }));
    lines.extend(side.last_change.iter().map(|change| {
        format!(
            "Last change, {}: {}",
            change.at.strftime("%F %RZ"),
            one_line(&change.summary)
        )
    }));
    if detail == Detail::Steps {
        lines.extend(
            side.ruled_out
                .iter()
                .map(|rival| format!("Ruled out: {}", one_line(rival))),
        );
    }
    for (label, parts) in [
        ("Checked", &side.checked),
        ("Not checked", &side.not_checked),
    ] {
        if side.found_nothing && !parts.is_empty() {
            lines.push(one_line(&format!("{label}: {}", parts.join("; "))));
        }
    }
    lines.extend(side.plan.rejected.iter().map(|rejected| {
        one_line(&format!(
            "✗ Rejected {} {}: {}",
            rejected.kind, rejected.target, rejected.reason
        ))
    }));
    lines.extend(
        side.plan
            .inaction
            .map(|inaction| format!("No proposal ({inaction}). {}", one_line(&side.plan.reason))),
    );
    lines.extend(
        side.error
            .iter()
            .map(|error| format!("✗ {}", one_line(error))),
    );
    let heading = if detail == Detail::Steps {
        format!("{}: {}", side.investigator, one_line(&side.summary))
    } else {
        format!("{}:", side.investigator)
    };
    std::iter::once(heading).chain(indented(lines)).collect()
}

pub fn action(action: &Action) -> Vec<String> {
    let mut lines = vec![format!(
        "Expect: {}",
        one_line(&action.proposal.predicted_effect)
    )];
    for gate in action
        .ruling
        .reasons()
        .filter(|gate| action.is_open() || gate.verdict == Verdict::Deny)
    {
        lines.push(format!(
            "{} ({}): {}",
            words(gate.verdict),
            gate.code,
            one_line(&gate.message)
        ));
    }
    lines.extend(action.checks.iter().map(|check| {
        format!(
            "{} Seen: {}",
            if check.passed { "✓" } else { "✗" },
            one_line(&check.seen)
        )
    }));
    if action.state == ActionState::Proposed {
        lines.push(format!(
            "Run `watchstand approve {0}` or `watchstand refuse {0}`.",
            action.id
        ));
    } else if action.state != ActionState::Denied {
        lines.push(one_line(&action.outcome));
    }
    if action.can_undo() {
        lines.push(format!("Undo it with `watchstand rollback {}`.", action.id));
    }
    let title = format!(
        "Action {}  {}  {}",
        action.id,
        action.title(),
        words(action.state)
    );
    std::iter::once(title).chain(indented(lines)).collect()
}

pub fn review(review: &Review) -> String {
    let action = &review.action;
    let mark = |verdict| match verdict {
        Verdict::Allow => '✓',
        Verdict::NeedsApproval => '!',
        Verdict::Deny => '✗',
    };
    let (Ok(dry_run) | Err(dry_run)) = &review.dry_run;
    let sections = [
        ("Change", review.diff.lines().map(str::to_owned).collect()),
        (
            "Risks",
            review
                .risks
                .iter()
                .map(|risk| format!("{}: {} {}", risk.level, risk.description, risk.suggestion))
                .collect(),
        ),
        (
            if review.dry_run.is_ok() {
                "Dry run"
            } else {
                "Dry run, refused"
            },
            vec![dry_run.clone()],
        ),
        ("Pods affected", review.pods.clone()),
        (
            "Policy",
            review
                .ruling
                .gates
                .iter()
                .map(|gate| format!("{} {}: {}", mark(gate.verdict), gate.code, gate.message))
                .collect(),
        ),
        ("Expect", vec![one_line(&action.proposal.predicted_effect)]),
        (
            "Undo",
            vec![
                action
                    .kind()
                    .spec()
                    .undo
                    .unwrap_or("It cannot be undone.")
                    .to_owned(),
            ],
        ),
        (
            "To make it last",
            review
                .lasting_fix
                .iter()
                .flat_map(|fix| fix.lines())
                .map(str::to_owned)
                .collect(),
        ),
        ("The same with kubectl", vec![review.command.clone()]),
    ];
    let undoing = if review.intent == Intent::Undo {
        "Undo of action"
    } else {
        "Action"
    };
    let mut lines = vec![format!(
        "{undoing} {}  {}  on {}: {}",
        action.id,
        action.title(),
        review.context,
        words(review.ruling.verdict)
    )];
    for (title, body) in sections
        .into_iter()
        .filter(|(_, body): &(_, Vec<String>)| !body.is_empty())
    {
        lines.push(format!("\n{title}"));
        lines.extend(indented(body));
    }
    lines.join("\n")
}
