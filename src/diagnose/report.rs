//! Turns the verdict into the grounded investigation that the engine keeps.

use std::time::Duration;

use super::diagnosis::{Diagnosis, listed};
use super::history::Culprit;
use super::inquiry::Inquiry;
use super::rank::Verdict;
use super::{Case, grounding, planning, unexplained};
use crate::incident::{
    Category, Finding, Inaction, IncidentKind, Investigation, Plan, RULES, Rollout, Usage,
};
use crate::text;
use crate::wording;

const LONGEST_BRIEF: usize = 80;

pub fn write(inquiry: Inquiry<'_>, mut verdict: Verdict, took: Duration) -> Investigation {
    let (case, steps, partial) = (inquiry.case, inquiry.steps(), inquiry.failed_reads());
    let remarks = inquiry.into_remarks();
    let summary = summary(case, &verdict);
    if let Some(culprit) = &verdict.history.culprit {
        verdict.winner = blaming(verdict.winner, culprit);
    }
    let found_nothing = verdict.winner.cause == unexplained::NO_FAULT;
    let plan = if found_nothing && partial.is_empty() {
        Plan::idle(Inaction::NothingToDo, &verdict.winner.advice)
    } else {
        planning::plan(case, &verdict)
    };
    let Verdict {
        winner,
        history,
        confidence,
        others,
    } = verdict;

    let left = (!winner.unexplained.is_empty())
        .then(|| format!("This does not explain {}.", listed(&winner.unexplained)));
    let primary = Finding {
        primary: true,
        confidence,
        ..finding(winner.clone().adding(left))
    };
    let asides = remarks
        .asides
        .into_iter()
        .filter(|aside| !winner.hypothesis.starts_with(&aside.hypothesis));
    let secondary = others.into_iter().chain(asides).map(|other| {
        let found = finding(other);
        Finding {
            confidence: found.confidence.min(confidence),
            ..found
        }
    });
    let grounded = grounding::ground([primary].into_iter().chain(secondary).collect(), &steps);
    let plan = if grounded.findings.is_empty() {
        Plan::idle(Inaction::Ungrounded, plan.reason)
    } else {
        grounding::ground_plan(plan, &grounded.findings)
    };
    let cleaned = |lines: Vec<String>| lines.iter().map(|line| text::clean(line)).collect();
    Investigation {
        investigator: RULES.to_owned(),
        summary: text::clean(&summary),
        cause: if winner.is_explained() {
            winner.cause
        } else {
            ""
        }
        .to_owned(),
        brief: wording::clip(&text::clean(&winner.brief), LONGEST_BRIEF),
        root: winner.root.filter(|root| *root != case.signal.target),
        traced: winner.traced,
        change: history.culprit.and_then(|culprit| culprit.change),
        last_change: history.last_change,
        found_nothing,
        checked: cleaned(remarks.checked.into_iter().collect()),
        not_checked: cleaned(remarks.not_checked.into_iter().collect()),
        partial,
        findings: grounded.findings,
        discarded: grounded.discarded,
        ruled_out: cleaned(
            remarks
                .ruled_out
                .into_iter()
                .chain(history.ruled_out)
                .collect(),
        ),
        plan,
        usage: Usage {
            steps: u32::try_from(steps.len()).unwrap_or(u32::MAX),
            millis: u64::try_from(took.as_millis()).unwrap_or(u64::MAX),
            ..Usage::default()
        },
        ..Investigation::default()
    }
}

fn finding(diagnosis: Diagnosis) -> Finding {
    Finding {
        category: diagnosis.category,
        hypothesis: text::clean(&diagnosis.hypothesis),
        confidence: diagnosis.proof.confidence(),
        evidence: diagnosis.evidence,
        ..Finding::default()
    }
}

/// The cause's first sentence, with the edit that explains it, or else the latest rollout.
fn summary(case: &Case, verdict: &Verdict) -> String {
    let claim = first_sentence(&verdict.winner.hypothesis);
    let edit = verdict
        .history
        .culprit
        .as_ref()
        .filter(|culprit| culprit.is_edit());
    if let Some(edit) = edit {
        return [Some(claim), edit.news(claim)]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(" ");
    }
    let Some(change) = &verdict.history.last_change else {
        return claim.to_owned();
    };
    let bearing = match &verdict.history.culprit {
        None if verdict.winner.is_explained() => " That does not explain the failure.".to_owned(),
        Some(culprit) if culprit.summary != change.summary => format!(
            " The change that explains the failure is {}.",
            culprit.summary
        ),
        _ => String::new(),
    };
    format!("{claim} {}{bearing}", timing(case, change))
}

/// A change that explains a failure tells a bad setting from a bug.
fn blaming(mut diagnosis: Diagnosis, culprit: &Culprit) -> Diagnosis {
    diagnosis.category = match diagnosis.category {
        Category::Application | Category::Unknown if culprit.is_settings_only => Category::Config,
        Category::Unknown => Category::Application,
        known => known,
    };
    // Where the workload's own rollout ran into a quota or the like, it is the workload that is to be fixed.
    let undone = culprit.cure.as_ref().map(|cure| &cure.target);
    if undone.is_some() && undone == diagnosis.site.workload.as_ref() && diagnosis.root.is_some() {
        diagnosis.root = undone.cloned();
    }
    if let Some(root) = &culprit.root {
        diagnosis = diagnosis.rooted_at(root.clone());
    }
    let began = culprit.news(&diagnosis.hypothesis).map(String::from);
    diagnosis.adding(began).citing(culprit.evidence.clone())
}

fn timing(case: &Case, change: &Rollout) -> String {
    let (moment, when) = match case.signal.kind {
        IncidentKind::Requested => (case.now, "ago"),
        _ if change.at > case.signal.since => (case.signal.since, "after the first failure"),
        _ => (case.signal.since, "before the first failure"),
    };
    let gap = match moment.duration_since(change.at).unsigned_abs() {
        gap if gap.as_secs() == 0 => "moments".to_owned(),
        gap => wording::span(gap),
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
