//! Turns a diagnosis into the grounded investigation that the engine keeps.

use std::time::Duration;

use super::diagnosis::{Diagnosis, STRONG};
use super::history::{Culprit, History};
use super::inquiry::Inquiry;
use super::planning;
use crate::diagnose::{Case, grounding};
use crate::incident::{
    Category, Finding, Inaction, IncidentKind, Investigation, Plan, RULES, Rollout, Usage,
};
use crate::text;

pub fn write(
    inquiry: Inquiry<'_>,
    mut diagnosis: Diagnosis,
    history: History,
    took: Duration,
) -> Investigation {
    let (case, steps) = (inquiry.case, inquiry.notebook.steps());
    let remarks = inquiry.into_remarks();
    let mut summary = first_sentence(&diagnosis.hypothesis).to_owned();
    if let Some(culprit) = &history.culprit {
        diagnosis = blaming(diagnosis, culprit);
    }
    if let Some(change) = &history.last_change {
        let bearing = match &history.culprit {
            None if diagnosis.is_explained() => " That does not explain the failure.".to_owned(),
            Some(culprit) if culprit.summary != change.summary => format!(
                " The change that explains the failure is {}.",
                culprit.summary
            ),
            _ => String::new(),
        };
        summary = format!("{summary} {}{bearing}", timing(case, change));
    }
    let plan = planning::plan(case, &diagnosis, history.culprit.as_ref());
    let traced = std::mem::take(&mut diagnosis.traced);

    let claimed = [diagnosis]
        .into_iter()
        .chain(remarks.asides)
        .enumerate()
        .map(|(index, diagnosis)| Finding {
            id: String::new(),
            primary: index == 0,
            category: diagnosis.category,
            hypothesis: text::clean(&diagnosis.hypothesis),
            confidence: diagnosis.confidence,
            evidence: diagnosis.evidence,
        });
    let grounded = grounding::ground(claimed.collect(), &steps);
    let plan = if grounded.findings.is_empty() {
        Plan::idle(Inaction::Ungrounded, plan.reason)
    } else {
        grounding::ground_plan(plan, &grounded.findings)
    };
    Investigation {
        investigator: RULES.to_owned(),
        summary: text::clean(&summary),
        findings: grounded.findings,
        discarded: grounded.discarded,
        ruled_out: remarks.ruled_out,
        plan,
        traced,
        last_change: history.last_change,
        usage: Usage {
            steps: u32::try_from(steps.len()).unwrap_or(u32::MAX),
            millis: u64::try_from(took.as_millis()).unwrap_or(u64::MAX),
            ..Usage::default()
        },
        ..Investigation::default()
    }
}

/// A change that explains a failure is a second witness, and tells a bad setting from a bug.
fn blaming(mut diagnosis: Diagnosis, culprit: &Culprit) -> Diagnosis {
    if culprit.is_settings_only
        && matches!(
            diagnosis.category,
            Category::Application | Category::Unknown
        )
    {
        diagnosis.category = Category::Config;
    } else if diagnosis.category == Category::Unknown {
        diagnosis.category = Category::Application;
    }
    diagnosis.confidence = (diagnosis.confidence + 0.2)
        .min(STRONG)
        .max(diagnosis.confidence);
    let began = format!(
        "It began with the rollout after revision {}, which changed {}.",
        culprit.good_revision, culprit.summary
    );
    diagnosis
        .adding(Some(began))
        .citing(culprit.evidence.iter().cloned().map(Some))
}

fn timing(case: &Case, change: &Rollout) -> String {
    let (moment, when) = match case.signal.kind {
        IncidentKind::Requested => (case.now, "ago"),
        _ if change.at > case.signal.since => (case.signal.since, "after the first failure"),
        _ => (case.signal.since, "before the first failure"),
    };
    let gap = match moment.duration_since(change.at).unsigned_abs() {
        gap if gap.as_secs() == 0 => "moments".to_owned(),
        gap => text::span(gap),
    };
    format!(
        "Revision {}, {gap} {when}, changed {}.",
        change.revision, change.summary
    )
}

/// A full stop inside a quotation does not end the sentence.
fn first_sentence(text: &str) -> &str {
    let is_outside_quote =
        |before: &&str| before.matches('“').count() == before.matches('”').count();
    text.match_indices(". ")
        .filter_map(|(at, _)| text.get(..=at))
        .find(is_outside_quote)
        .unwrap_or(text)
}
