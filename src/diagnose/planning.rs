//! When to act. An action needs evidence for it: take back a change that explains the failure, else apply the
//! cause's own cure, else leave it to a person.

use super::Case;
use super::diagnosis::Cure;
use super::rank::Verdict;
use crate::incident::{ACTING_CONFIDENCE, ActionState, Inaction, Plan, PlanStep, Proposal};

pub fn plan(case: &Case, verdict: &Verdict) -> Plan {
    let (diagnosis, culprit) = (&verdict.winner, verdict.history.culprit.as_ref());
    let caution = culprit.and_then(|culprit| culprit.caution.as_deref());
    let idle = |inaction, first: Option<&str>| {
        let sentences: Vec<_> = first.into_iter().chain([&*diagnosis.advice]).collect();
        Plan::idle(inaction, sentences.join(" ").trim())
    };
    if verdict.confidence < ACTING_CONFIDENCE {
        return idle(Inaction::NotConfident, caution);
    }
    if diagnosis.is_clearing {
        return idle(Inaction::NothingToDo, None);
    }
    let taking_back = culprit
        .filter(|_| !diagnosis.is_stale)
        .and_then(|culprit| Some((culprit.cure.as_ref()?, &culprit.then[..])));
    let own = diagnosis.cure.as_ref().map(|cure| (cure, &[][..]));
    let mut tried = None;
    for (cure, then) in taking_back.into_iter().chain(own) {
        match failed_before(case, cure) {
            Some(objection) => tried = Some(objection),
            None => return propose(cure.clone(), then),
        }
    }
    idle(Inaction::NeedsAPerson, tried.as_deref().or(caution))
}

fn propose(cure: Cure, then: &[PlanStep]) -> Plan {
    let proposal = Proposal {
        predicted_effect: cure.predicted_effect,
        evidence_finding_ids: vec!["f1".to_owned()],
        then: then.to_vec(),
        ..Proposal::new(cure.change, cure.target)
    };
    Plan::act(proposal, cure.reason)
}

/// A cure that was applied and failed its checks is not offered again.
fn failed_before(case: &Case, cure: &Cure) -> Option<String> {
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

#[cfg(test)]
mod tests {
    use super::super::diagnosis::Diagnosis;
    use super::super::history::{Culprit, History};
    use super::*;
    use crate::actions::{RevertChange, RolloutRestart};
    use crate::incident::{ActionType, Change, Target};

    #[test]
    fn a_change_that_has_not_reached_the_pod_is_not_taken_back() {
        let cure = |change| {
            Some(Cure {
                change,
                target: Target::default(),
                reason: String::new(),
                predicted_effect: String::new(),
            })
        };
        let planned = |is_stale| {
            let culprit = Culprit {
                cure: cure(Change::RevertChange(RevertChange { change: 1 })),
                ..Culprit::default()
            };
            let verdict = Verdict {
                winner: Diagnosis {
                    cure: cure(Change::RolloutRestart(RolloutRestart {})),
                    is_stale,
                    ..Diagnosis::default()
                },
                history: History {
                    culprit: Some(culprit),
                    ..History::default()
                },
                confidence: 0.9,
                others: Vec::new(),
            };
            plan(&Case::default(), &verdict).proposals[0].change.kind()
        };
        assert_eq!(
            [planned(false), planned(true)],
            [ActionType::RevertChange, ActionType::RolloutRestart]
        );
    }
}
