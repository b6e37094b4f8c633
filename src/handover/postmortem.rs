//! One incident's report.

use jiff::Timestamp;

use super::{bullets, live_change, section, state_words, summary, table, time, words};
use crate::incident::{
    Action, ActionState, Category, Decision, Effect, Finding, Inaction, Incident, Investigation,
    Origin,
};
use crate::text;
use crate::wording;

pub fn postmortem(incident: &Incident, now: Timestamp) -> String {
    let signal = &incident.signal;
    let title = format!(
        "Incident {}: {}, {}",
        incident.id,
        words(signal.target.qualified()),
        words(summary::brief(incident).trim_end_matches('.'))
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
    let report = [
        format!("# {title}\n\n"),
        section(2, "Impact", [bullets(facts(incident, now))]),
        section(2, "Cause", cause(incident)),
        section(
            2,
            "Timeline",
            [table(["Time (UTC)", "What", "Detail"], timeline)],
        ),
        section(
            2,
            "Actions",
            incident
                .actions
                .iter()
                .filter(|it| it.state != ActionState::Expired)
                .flat_map(action),
        ),
        section(2, "Ruled out", [bullets(ruled_out)]),
        section(
            2,
            "Still live, and not in Git",
            [bullets(incident.live_actions(now).map(live_change))],
        ),
        section(
            2,
            "Follow-ups",
            [bullets(
                follow_ups(incident, now).map(|task| format!("[ ] {task}")),
            )],
        ),
    ];
    format!("{}\n", report.concat().trim_end())
}

/// What the record shows to be left. The authors add the rest.
fn follow_ups(incident: &Incident, now: Timestamp) -> impl Iterator<Item = String> {
    let (signal, standing) = (&incident.signal, incident.standing());
    let advice = standing
        .map(|it| &it.plan)
        .filter(|plan| plan.inaction == Some(Inaction::NeedsAPerson) && incident.state.is_over());
    let is_unexplained =
        summary::cause(incident).is_none() && !standing.is_some_and(|it| it.found_nothing);
    let has_pause = incident
        .actions
        .iter()
        .flat_map(Action::steps)
        .any(|step| step.holds_pause);
    let tasks = [
        summary::next_step(incident).map(words),
        advice.map(|plan| format!("Check that this was done: {}", words(&plan.reason))),
        is_unexplained.then(|| "Find the cause, which is not known.".into()),
        (incident.dismissed && incident.recovered_at.is_none()).then(|| {
            "Check that it has recovered: it was closed by hand while it still failed.".into()
        }),
        incident.live_actions(now).next().map(|_| {
            "Put what is still live into Git, or the next deployment will revert it.".into()
        }),
        has_pause.then(|| "Resume the paused sync, once Git has the fix.".into()),
        summary::change(incident).map(|change| {
            format!(
                "Add a check that would have stopped the change to {}.",
                words(&change.target)
            )
        }),
        (incident.reopened > 0).then(|| "Find why it came back.".into()),
        (signal.alerts.is_empty() && signal.effect == Effect::Down)
            .then(|| "Watchstand saw no alert for this. Check that one would fire.".into()),
    ];
    tasks.into_iter().flatten()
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
    let lasted = wording::span(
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
        format!(
            "**Impact:** {}{}",
            summary::impact(incident).to_lowercase(),
            summary::harm(incident)
                .map(|harm| format!(", {harm}"))
                .unwrap_or_default()
        ),
    ];
    facts.push(match summary::gravest_alert(incident) {
        Some(alert) => {
            let severity = alert
                .severity()
                .map(|it| format!(" ({it})"))
                .unwrap_or_default();
            let said = Some(summary::headline(alert))
                .filter(|it| *it != alert.name)
                .map(|it| format!(": {}", words(it)));
            format!(
                "**Alert:** {}{severity}{}",
                words(&alert.name),
                said.unwrap_or_default()
            )
        }
        None => format!("**Symptom:** {}", words(&signal.message)),
    });
    facts.extend(
        summary::outcome(incident).map(|outcome| format!("**Outcome:** {}", words(outcome))),
    );
    if incident.reopened > 0 {
        facts.push(format!(
            "**Came back:** {}",
            wording::count(incident.reopened as usize, "time")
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
    let standing = incident.standing();
    let mut paragraphs = Vec::from_iter(match standing {
        None => Some("It has not been investigated.".to_owned()),
        Some(found) if found.found_nothing => {
            Some("Nothing wrong was found in what was checked.".into())
        }
        Some(_) => summary::cause(incident)
            .is_none()
            .then(|| "The cause is not known.".into()),
    });
    paragraphs.extend(summary::change(incident).map(|change| {
        let author = Some(change.author())
            .filter(|it| !it.is_empty())
            .map(|it| format!(" by {}", words(it)));
        let when = if change.is_undated { "after" } else { "at" };
        format!(
            "**Change** ({}) {when} {} UTC{}, to {}: {}",
            change.source,
            time(change.at),
            author.unwrap_or_default(),
            words(&change.target),
            words(&change.summary)
        )
    }));
    let path: Vec<_> = summary::path(incident, []).into_iter().map(words).collect();
    paragraphs.extend((!path.is_empty()).then(|| format!("**Path:** {}", path.join(" → "))));
    let other = incident
        .rules
        .as_ref()
        .filter(|rules| Some(*rules) != standing);
    for side in standing.into_iter().chain(other) {
        let mut findings: Vec<_> = side.findings.iter().collect();
        findings.sort_by_key(|finding| !finding.primary);
        for found in findings {
            let label = match (found.primary, Some(side) == standing) {
                (true, _) if found.category == Category::Unknown || side.found_nothing => {
                    "Observed"
                }
                (true, true) => "Cause",
                (true, false) => "Second opinion",
                (false, _) => "Also noted",
            };
            paragraphs.extend(finding(label, found, side, incident));
        }
    }
    paragraphs.extend(
        incident
            .failed_reads()
            .iter()
            .map(|why| format!("Not read: {}", words(why))),
    );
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
