//! What the investigators concluded, the quotes that prove it, and what was dropped.

use super::answer::Brevity;
use super::words::{field, labelled};
use crate::console::sheet::Row;
use crate::console::state::{Item, State};
use crate::console::theme::Role;
use crate::handover;
use crate::incident::{
    ACTING_CONFIDENCE, Category, Discarded, Finding, Incident, Investigation, ObjectChange, RULES,
};
use crate::logs::{Entry, pattern};
use crate::text;

pub fn failure(investigation: &Investigation) -> Option<Row> {
    let (name, error) = (&investigation.investigator, investigation.error.as_ref()?);
    Some(field("Model").then(Role::Warning, format!("▲ {name}: {error}")))
}

fn stated(finding: &Finding, by: &str) -> Row {
    let role = if finding.confidence < ACTING_CONFIDENCE {
        Role::Warning
    } else {
        Role::Muted
    };
    let by = if by == RULES {
        String::new()
    } else {
        format!(" {by}")
    };
    Row::new(Role::Text, &finding.hypothesis).then(role, format!(" {:.2}{by}", finding.confidence))
}

/// The primary finding, with a warning if its like has often been wrong.
pub fn claim(
    state: &State,
    label: &str,
    found: &Investigation,
    change: Option<&ObjectChange>,
) -> Vec<Row> {
    let Some(finding) = found.primary() else {
        return Vec::new();
    };
    let warning = state
        .calibration
        .warning(&found.investigator, finding.category);
    let warning =
        warning.map(|warning| Row::lead(Role::Warning, "▲ ").then(Role::Warning, warning));
    labelled(
        label,
        [stated(
            &Finding {
                hypothesis: without_repeats(finding, change),
                ..finding.clone()
            },
            &found.investigator,
        )]
        .into_iter()
        .chain(warning),
    )
}

/// A hypothesis stands by itself in a notification. Here the change and the first quote have lines of their own.
fn without_repeats(finding: &Finding, change: Option<&ObjectChange>) -> String {
    let proof = finding
        .evidence
        .first()
        .map(|it| format!("{} {}", it.excerpt, Entry::parse(&it.excerpt).message));
    let quoted = pattern!(r"(?::|\. It logs) “([^”]*)”");
    let shortened = quoted.replace_all(&finding.hypothesis, |found: &regex::Captures| {
        let is_shown = proof
            .as_ref()
            .is_some_and(|proof| proof.contains(found[1].trim_end_matches('…')));
        if is_shown {
            String::new()
        } else {
            found[0].to_owned()
        }
    });
    let summary = change
        .map(|change| change.summary.as_str())
        .filter(|it| !it.is_empty());
    match shortened.rsplit_once(". ").zip(summary) {
        Some(((before, last), summary)) if last.trim_end_matches('.').ends_with(summary) => {
            format!("{before}.")
        }
        _ => shortened.into_owned(),
    }
}

/// The rules' answer, where the model's differs. Not knowing is no disagreement.
pub fn dispute(incident: &Incident) -> Option<Row> {
    let rules = incident
        .rules
        .as_ref()?
        .primary()
        .filter(|it| it.category != Category::Unknown);
    let finding = rules.filter(|_| incident.is_disputed())?;
    Some(
        field("")
            .then(Role::Warning, "≠ the rules disagree: ")
            .join(stated(finding, RULES)),
    )
}

/// The primary finding's quotes. `owner` keeps them apart from another investigation's.
pub fn proof(
    incident: &Incident,
    found: &Investigation,
    owner: &str,
    brevity: Brevity,
) -> Vec<Row> {
    let Some(finding) = found.primary() else {
        return Vec::new();
    };
    let most = match brevity {
        Brevity::Whole | Brevity::Cut => usize::MAX,
        Brevity::Short => 2,
        Brevity::Least => 1,
    };
    // The change has a line of its own, which opens into its fields.
    let is_of_change = |row: &Row| match &row.item {
        Some(Item::Evidence { evidence, .. }) => incident
            .step(&evidence.step_id)
            .is_some_and(|step| step.tool == "get_changes"),
        _ => false,
    };
    let mut rows: Vec<_> = quotes(incident, finding, owner, brevity).collect();
    if brevity > Brevity::Whole
        && handover::change(incident).is_some()
        && !rows.iter().all(is_of_change)
    {
        rows.retain(|row| !is_of_change(row));
    }
    rows.truncate(most);
    let own = found
        .discarded
        .iter()
        .filter(|it| it.finding_id == finding.id);
    rows.extend(own.take(most).map(dropped));
    labelled(
        "Proof",
        rows.into_iter()
            .map(|row| row.cut_if(brevity > Brevity::Whole)),
    )
}

fn quotes<'a>(
    incident: &'a Incident,
    finding: &'a Finding,
    owner: &'a str,
    brevity: Brevity,
) -> impl Iterator<Item = Row> {
    finding
        .evidence
        .iter()
        .enumerate()
        .map(move |(index, evidence)| {
            let quote = evidence
                .excerpt
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" ");
            // Cut at its start, a line of JSON would show only its bookkeeping. Its message is no quote, so it gets no marks.
            let shown = match brevity > Brevity::Whole && quote.starts_with('{') {
                true => format!(" {}", text::clean(&Entry::parse(&quote).message)),
                false => format!(" \"{quote}\""),
            };
            let tool = incident
                .step(&evidence.step_id)
                .map_or(&evidence.step_id, |step| &step.tool);
            let owner = format!("{owner} {} {index}", finding.id);
            Row::lead(Role::Good, "✓ ")
                .muted(tool.trim_start_matches("get_").replace('_', " "))
                .text(shown)
                .item(Item::Evidence {
                    owner,
                    evidence: evidence.clone(),
                })
        })
}

/// The word says it too, since not every terminal can strike text out.
fn dropped(discarded: &Discarded) -> Row {
    Row::lead(Role::Danger, "✗ ")
        .then(Role::Danger, "dropped ")
        .struck(format!("\"{}\"", discarded.excerpt))
        .then(Role::Danger, format!(" {}", discarded.reason))
}

/// One question, with its answer and the proof.
pub fn follow_up(state: &State, incident: &Incident, index: usize, brevity: Brevity) -> Vec<Row> {
    let Some(asked) = incident.follow_ups.get(index) else {
        return Vec::new();
    };
    let (answer, owner) = (&asked.answer, format!("answer {index}"));
    let mut rows = vec![field("Asked").bold(Role::Text, &asked.question)];
    rows.extend(failure(answer));
    rows.extend(claim(state, "Answer", answer, None));
    rows.extend(proof(incident, answer, &owner, brevity));
    rows.extend(remainder(incident, answer, &owner, true));
    rows.push(Row::blank());
    rows
}

/// All of an investigation but its primary finding.
fn remainder(incident: &Incident, found: &Investigation, owner: &str, is_whole: bool) -> Vec<Row> {
    let secondary = found
        .findings
        .iter()
        .filter(|finding| !finding.primary && is_whole);
    let secondary = secondary.flat_map(|it| {
        [stated(it, &found.investigator)].into_iter().chain(quotes(
            incident,
            it,
            owner,
            Brevity::Whole,
        ))
    });
    let mut rows = labelled("Also", secondary);
    let is_shown = |it: &&Discarded| {
        found
            .primary()
            .is_some_and(|primary| primary.id == it.finding_id)
    };
    rows.extend(labelled(
        "Dropped",
        found
            .discarded
            .iter()
            .filter(|it| !is_shown(it))
            .map(dropped),
    ));
    let summary = found.summary.trim();
    if found.primary().is_none() && !found.found_nothing && !summary.is_empty() {
        rows.push(
            field("")
                .then(Role::Warning, "Not backed by evidence: ")
                .muted(summary),
        );
    }
    rows.extend(labelled(
        "Model",
        found
            .notices
            .iter()
            .map(|notice| Row::new(Role::Muted, notice)),
    ));
    rows
}

/// What does not lead: further findings, the other investigator's proof, older answers, and the operator's verdict.
pub fn others(state: &State, incident: &Incident, is_whole: bool) -> Vec<Row> {
    let mut rows = Vec::new();
    for (side, owner) in [(&incident.model, "model"), (&incident.rules, RULES)] {
        rows.extend(
            side.iter()
                .flat_map(|found| remainder(incident, found, owner, is_whole)),
        );
    }
    let overruled = incident.rules.as_ref().filter(|_| {
        incident
            .model
            .as_ref()
            .is_some_and(|it| it.primary().is_some())
    });
    if let Some(finding) = overruled
        .and_then(Investigation::primary)
        .filter(|it| it.category != Category::Unknown)
    {
        let agreement = (!incident.is_disputed())
            .then(|| Row::new(Role::Muted, "The same category: ").join(stated(finding, RULES)));
        rows.extend(labelled(
            "Rules",
            agreement
                .into_iter()
                .chain(quotes(incident, finding, "overruled", Brevity::Whole)),
        ));
    }
    let older = (0..incident.follow_ups.len()).rev().skip(1);
    rows.extend(older.flat_map(|index| follow_up(state, incident, index, Brevity::Whole)));
    rows.extend(incident.feedback.iter().map(|feedback| {
        let (role, word) = if feedback.right {
            (Role::Good, "✓ right")
        } else {
            (Role::Danger, "✗ wrong")
        };
        field("Judged")
            .then(role, word)
            .muted(format!(" {}", feedback.note))
    }));
    rows
}
