//! One incident's report.

use jiff::Timestamp;

use super::{bullets, section, state_words, still_live, table, time, words};
use crate::incident::{Action, ActionState, Decision, Finding, Incident, Investigation, Origin};
use crate::text;

pub fn postmortem(incident: &Incident, now: Timestamp) -> String {
    let report = [
        body(1, incident, now),
        still_live(2, incident.live_actions(now)),
    ]
    .concat();
    format!("{}\n", report.trim_end())
}

pub(super) fn body(level: usize, incident: &Incident, now: Timestamp) -> String {
    let signal = &incident.signal;
    let title = format!(
        "Incident {}: {}, {}",
        incident.id,
        words(signal.target.qualified()),
        signal.kind
    );
    let summary = incident.standing().map_or_else(
        || "It has not been investigated.".to_owned(),
        |standing| words(&standing.summary),
    );
    let timeline = incident
        .timeline()
        .into_iter()
        .map(|moment| [time(moment.at), moment.kind.to_string(), words(moment.text)]);
    let ruled_out = incident
        .rules
        .iter()
        .chain(&incident.model)
        .flat_map(|side| &side.ruled_out)
        .map(words);
    [
        section(level, &title, [bullets(facts(incident, now))]),
        section(level + 1, "Summary", [summary]),
        section(
            level + 1,
            "Timeline",
            [table(["Time (UTC)", "What", "Detail"], timeline)],
        ),
        section(level + 1, "Cause and evidence", cause(incident)),
        section(level + 1, "Ruled out", [bullets(ruled_out)]),
        section(level + 1, "Actions", actions(incident)),
    ]
    .concat()
}

fn facts(incident: &Incident, now: Timestamp) -> Vec<String> {
    let signal = &incident.signal;
    let last_check = || {
        incident
            .actions
            .iter()
            .filter_map(|action| action.checks.iter().find(|check| check.passed))
            .map(|check| check.at)
            .max()
    };
    let ended = incident.recovered_at.or_else(last_check).filter(|_| {
        incident.state.is_over() && (incident.recovered_at.is_some() || !incident.dismissed)
    });
    let lasted = text::span(
        ended
            .unwrap_or(now)
            .duration_since(signal.since)
            .unsigned_abs(),
    );
    let mut facts = vec![
        format!(
            "**State:** {}, in context {}",
            words(incident.state_words()),
            words(&incident.context)
        ),
        match ended {
            Some(_) => format!("**Began:** {} UTC, and lasted {lasted}", time(signal.since)),
            None => format!(
                "**Began:** {} UTC, {lasted} before this report",
                time(signal.since)
            ),
        },
        format!("**Symptom:** {}", words(&signal.message)),
    ];
    if incident.reopened > 0 {
        facts.push(format!(
            "**Came back:** {}",
            text::count(incident.reopened as usize, "time")
        ));
    }
    let dependents = incident.dependents();
    if !dependents.is_empty() {
        facts.push(format!(
            "**Also affected:** {}",
            words(dependents.join(", "))
        ));
    }
    facts.extend(
        incident
            .parent
            .map(|parent| format!("**Caused by:** incident {parent}")),
    );
    facts
}

fn cause(incident: &Incident) -> Vec<String> {
    let mut paragraphs = Vec::new();
    let standing = incident.standing();
    let other = incident
        .rules
        .as_ref()
        .filter(|rules| Some(*rules) != standing);
    for side in standing.into_iter().chain(other) {
        let mut findings: Vec<_> = side.findings.iter().collect();
        findings.sort_by_key(|finding| !finding.primary);
        for found in findings {
            let label = match (found.primary, Some(side) == standing) {
                (true, true) => "Cause",
                (true, false) => "Second opinion",
                (false, _) => "Also noted",
            };
            paragraphs.extend(finding(label, found, side, incident));
        }
    }
    paragraphs.extend(incident.model.iter().filter_map(|model| {
        Some(format!(
            "The model failed: {}",
            words(model.error.as_ref()?)
        ))
    }));
    for asked in &incident.follow_ups {
        paragraphs.push(format!("**Asked:** {}", words(&asked.question)));
        for found in &asked.answer.findings {
            paragraphs.extend(finding("Answer", found, &asked.answer, incident));
        }
        paragraphs.extend(
            asked
                .answer
                .error
                .iter()
                .map(|error| format!("No answer: {}", words(error))),
        );
    }
    paragraphs.extend(incident.feedback.iter().map(|feedback| {
        let judgement = if feedback.right { "right" } else { "wrong" };
        format!(
            "The operator marked the diagnosis by {} **{judgement}**. {}",
            words(&feedback.investigator),
            words(&feedback.note)
        )
    }));
    paragraphs
}

fn finding(
    label: &str,
    finding: &Finding,
    side: &Investigation,
    incident: &Incident,
) -> Vec<String> {
    let Finding {
        category,
        confidence,
        hypothesis,
        ..
    } = finding;
    let claim = format!(
        "**{label}** ({category}, confidence {confidence:.2}, by {}): {}",
        words(&side.investigator),
        words(hypothesis)
    );
    let quotes: Vec<_> = finding
        .evidence
        .iter()
        .map(|evidence| {
            let tool = incident
                .step(&evidence.step_id)
                .map_or("", |step| &step.tool);
            text::clean(&format!(
                "{} {tool}: {}",
                evidence.step_id, evidence.excerpt
            ))
        })
        .collect();
    vec![claim, text::code_block(&quotes.join("\n"), "text")]
}

fn actions(incident: &Incident) -> Vec<String> {
    let mut paragraphs: Vec<_> = incident.actions.iter().flat_map(action).collect();
    if paragraphs.is_empty() {
        let reason = incident
            .standing()
            .map(|standing| words(&standing.plan.reason))
            .unwrap_or_default();
        paragraphs.push(format!("None was proposed. {reason}"));
    }
    paragraphs
}

fn action(action: &Action) -> [String; 2] {
    let by = |verb: &str, decision: &Decision| {
        format!(
            "{verb} by {} at {} UTC. {}",
            words(&decision.by),
            time(decision.at),
            words(&decision.reason)
        )
        .trim_end()
        .to_owned()
    };
    let mut lines = vec![match &action.origin {
        Origin::Operator { reason } => format!("Started by the operator: {}", words(reason)),
        origin => format!("Proposed by {}.", words(origin.name())),
    }];
    lines.push(format!(
        "Expected: {}",
        words(&action.proposal.predicted_effect)
    ));
    let verb = if action.state == ActionState::Refused {
        "Refused"
    } else {
        "Approved"
    };
    lines.extend(action.decision.iter().map(|decision| by(verb, decision)));
    lines.extend(action.checks.iter().map(|check| {
        format!(
            "Check {} at {} UTC: {}",
            if check.passed { "passed" } else { "failed" },
            time(check.at),
            words(&check.seen)
        )
    }));
    lines.extend(action.undone.iter().map(|decision| by("Undone", decision)));
    if action.checks.is_empty() && !action.outcome.is_empty() {
        lines.push(format!("Outcome: {}", words(&action.outcome)));
    }
    [
        format!(
            "**Action {}: {}** ({})",
            action.id,
            words(action.title()),
            state_words(action.state)
        ),
        bullets(lines),
    ]
}
