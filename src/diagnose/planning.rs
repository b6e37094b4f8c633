//! When to act: roll back a change that explains the failure, else apply the cause's own cure, else leave it to a person.

use super::diagnosis::{Cure, Diagnosis};
use super::history::Culprit;
use crate::diagnose::Case;
use crate::incident::{ACTING_CONFIDENCE, ActionState, Change, Inaction, Plan, Proposal, Target};

pub fn plan(case: &Case, diagnosis: &Diagnosis, culprit: Option<&Culprit>) -> Plan {
    if diagnosis.confidence < ACTING_CONFIDENCE {
        return Plan::idle(Inaction::NotConfident, &diagnosis.advice);
    }
    let rollback = culprit.and_then(|culprit| rollback(&case.signal.target, culprit));
    let Some(cure) = rollback.or_else(|| diagnosis.cure.clone()) else {
        return Plan::idle(Inaction::NothingToDo, &diagnosis.advice);
    };
    if let Some(reason) = objection(case, &cure) {
        return Plan::idle(
            Inaction::NothingToDo,
            format!("{reason} {}", diagnosis.advice),
        );
    }
    let proposal = Proposal {
        change: cure.change,
        target: cure.target,
        predicted_effect: cure.predicted_effect,
        evidence_finding_ids: vec!["f1".to_owned()],
        then: Vec::new(),
    };
    Plan::act(proposal, cure.reason)
}

fn rollback(target: &Target, culprit: &Culprit) -> Option<Cure> {
    let good = culprit.good_revision;
    let change = Change::rollback(&target.kind, Some(good))?;
    Some(Cure {
        change,
        target: target.clone(),
        reason: format!(
            "The failure began with a change to {}, which revision {good} does not have.",
            culprit.summary
        ),
        predicted_effect: format!(
            "Every pod of {target} runs the template of revision {good}, is Ready and stays so."
        ),
    })
}

/// A cure that was applied and failed its checks is not offered again.
fn objection(case: &Case, cure: &Cure) -> Option<String> {
    let failed = case.tried.iter().find(|action| {
        (action.state == ActionState::Failed || action.record.failed)
            && action.executed_at.is_some()
            && action.proposal.change == cure.change
    })?;
    Some(format!(
        "{} was tried, and the failure came back.",
        failed.title()
    ))
}
