//! What the investigators concluded, the quotes that prove it, and what was dropped.

use super::answer::Brevity;
use super::words::{field, labelled};
use crate::console::sheet::Row;
use crate::console::state::{Item, State};
use crate::console::theme::Role;
use crate::incident::{
    ACTING_CONFIDENCE, Category, Discarded, Finding, Incident, Investigation, RULES,
};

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
pub fn claim(state: &State, label: &str, found: &Investigation) -> Vec<Row> {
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
        [stated(finding, &found.investigator)]
            .into_iter()
            .chain(warning),
    )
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
    let mut rows: Vec<_> = quotes(incident, finding, owner).take(most).collect();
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
            let tool = incident
                .step(&evidence.step_id)
                .map_or(&evidence.step_id, |step| &step.tool);
            let owner = format!("{owner} {} {index}", finding.id);
            Row::lead(Role::Good, "✓ ")
                .muted(tool.trim_start_matches("get_").replace('_', " "))
                .text(format!(" \"{quote}\""))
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
    rows.extend(claim(state, "Answer", answer));
    rows.extend(proof(incident, answer, &owner, brevity));
    rows.extend(remainder(incident, answer, &owner));
    rows.push(Row::blank());
    rows
}

/// All of an investigation but its primary finding.
fn remainder(incident: &Incident, found: &Investigation, owner: &str) -> Vec<Row> {
    let secondary = found.findings.iter().filter(|finding| !finding.primary);
    let secondary = secondary.flat_map(|it| {
        [stated(it, &found.investigator)]
            .into_iter()
            .chain(quotes(incident, it, owner))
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
pub fn others(state: &State, incident: &Incident) -> Vec<Row> {
    let mut rows = Vec::new();
    for (side, owner) in [(&incident.model, "model"), (&incident.rules, RULES)] {
        rows.extend(
            side.iter()
                .flat_map(|found| remainder(incident, found, owner)),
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
                .chain(quotes(incident, finding, "overruled")),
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
