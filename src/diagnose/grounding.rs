//! Evidence is verbatim: what cannot be found in a step is dropped, in the open.

use serde_json::Value;

use crate::incident::{
    ACTING_CONFIDENCE, Discarded, Evidence, Finding, Inaction, Plan, Proposal, Rejected, Step,
};
use crate::text;
use crate::wording;

/// Fewer visible characters than this would match almost any result.
const MIN_EXCERPT: usize = 4;
const MAX_SHOWN: usize = 400;

#[derive(Debug, Default, PartialEq)]
pub struct Grounded {
    /// Either empty, or with exactly one primary.
    pub findings: Vec<Finding>,
    pub discarded: Vec<Discarded>,
}

/// Numbers the findings in the order given, and keeps what `steps` prove. Pass each step as the investigator was shown it.
///
/// A secondary finding never stands in for a dropped primary one, since it was not offered as the cause.
pub fn ground(claimed: Vec<Finding>, steps: &[Step]) -> Grounded {
    let primary = claimed
        .iter()
        .position(|finding| finding.primary)
        .unwrap_or(0);
    let mut grounded = Grounded::default();
    for (index, mut finding) in claimed.into_iter().enumerate() {
        finding.id = format!("f{}", index + 1);
        finding.primary = index == primary;
        finding.confidence = if finding.confidence.is_finite() {
            finding.confidence.clamp(0.0, 1.0)
        } else {
            0.0
        };
        for evidence in std::mem::take(&mut finding.evidence) {
            match verbatim(&evidence, steps) {
                Ok(proof) if finding.evidence.contains(&proof) => {}
                Ok(proof) => finding.evidence.push(proof),
                Err(reason) => {
                    grounded.discard(&finding, &evidence.step_id, &evidence.excerpt, reason)
                }
            }
        }
        if finding.evidence.is_empty() {
            grounded.discard(
                &finding,
                "",
                &finding.hypothesis,
                "the finding has no evidence left",
            );
        } else {
            grounded.findings.push(finding);
        }
    }
    if !grounded.findings.iter().any(|finding| finding.primary) {
        for finding in std::mem::take(&mut grounded.findings) {
            grounded.discard(
                &finding,
                "",
                &finding.hypothesis,
                "the primary finding was dropped",
            );
        }
    }
    grounded
}

impl Grounded {
    fn discard(&mut self, finding: &Finding, step_id: &str, excerpt: &str, reason: &str) {
        let shown = |claimed| wording::clip(&text::clean(claimed), MAX_SHOWN);
        self.discarded.push(Discarded {
            finding_id: finding.id.clone(),
            step_id: shown(step_id),
            excerpt: shown(excerpt),
            reason: reason.to_owned(),
        });
    }
}

/// The evidence with the step's own spelling of the excerpt, or why it is none.
fn verbatim(evidence: &Evidence, steps: &[Step]) -> Result<Evidence, &'static str> {
    let step = steps
        .iter()
        .find(|step| step.id == evidence.step_id.trim())
        .ok_or("there is no such step")?;
    if step.failed {
        return Err("a tool's error is not evidence");
    }
    if evidence
        .excerpt
        .chars()
        .filter(|c| !c.is_whitespace())
        .count()
        < MIN_EXCERPT
    {
        return Err("the quote is too short to prove anything");
    }
    let found = evidence
        .locate(&step.result)
        .and_then(|range| step.result.get(range));
    let excerpt = found.ok_or("the quote is not in that step's result")?;
    Ok(Evidence {
        step_id: step.id.clone(),
        excerpt: excerpt.to_owned(),
    })
}

/// Rejects each proposal that no surviving, confident finding supports.
pub fn ground_plan(mut plan: Plan, findings: &[Finding]) -> Plan {
    let mut inaction = Inaction::Ungrounded;
    for mut proposal in std::mem::take(&mut plan.proposals) {
        let cited: Vec<_> = findings
            .iter()
            .filter(|finding| proposal.evidence_finding_ids.contains(&finding.id))
            .collect();
        if cited.is_empty() {
            plan.rejected.push(reject(
                proposal,
                "ungrounded",
                "none of the findings that it cites survived grounding",
            ));
        } else if cited
            .iter()
            .all(|finding| finding.confidence < ACTING_CONFIDENCE)
        {
            inaction = Inaction::NotConfident;
            plan.rejected.push(reject(
                proposal,
                "not_confident",
                "the findings that it cites are too unsure to act on",
            ));
        } else {
            proposal.evidence_finding_ids =
                cited.iter().map(|finding| finding.id.clone()).collect();
            plan.proposals.push(proposal);
        }
    }
    plan.inaction = plan
        .proposals
        .is_empty()
        .then(|| plan.inaction.unwrap_or(inaction));
    plan
}

pub fn reject(proposal: Proposal, code: &str, reason: &str) -> Rejected {
    Rejected {
        kind: proposal.change.kind().to_string(),
        target: proposal.target.to_string(),
        namespace: proposal.target.namespace,
        arguments: Value::Object(proposal.change.arguments()),
        predicted_effect: proposal.predicted_effect,
        evidence_finding_ids: proposal.evidence_finding_ids,
        code: code.to_owned(),
        reason: reason.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::actions;
    use crate::incident::{Change, Target};
    use crate::text::Clean;

    fn steps() -> Vec<Step> {
        let step = |id: &str, result, failed| Step {
            id: id.into(),
            result: Clean::new(result),
            failed,
            ..Step::default()
        };
        vec![
            step("s1", "FATAL:  lock \"a\" is held", false),
            step("s2", "pods is forbidden", true),
        ]
    }

    fn claim(step_id: &str, excerpt: &str) -> Finding {
        let evidence = vec![Evidence {
            step_id: step_id.into(),
            excerpt: excerpt.into(),
        }];
        Finding {
            confidence: 0.9,
            evidence,
            ..Finding::default()
        }
    }

    #[test]
    fn a_kept_quote_is_a_substring_of_its_step() {
        let grounded = ground(vec![claim("s1", "FATAL: lock \"a\"")], &steps());
        assert_eq!(
            grounded.findings[0].evidence[0].excerpt,
            "FATAL:  lock \"a\""
        );
        assert!(grounded.findings[0].primary && grounded.discarded.is_empty());
    }

    #[test]
    fn anything_else_is_dropped_with_its_reason() {
        for (step, excerpt, reason) in [
            ("s1", "fatal: lock", "not in that step"),
            ("s1", "lock \\\"a\\\"", "not in that step"),
            ("s1", "step_id: s1", "not in that step"),
            ("s1", "F", "too short"),
            ("s2", "pods is forbidden", "tool's error"),
            ("s3", "FATAL:", "no such step"),
        ] {
            let grounded = ground(vec![claim(step, excerpt)], &steps());
            assert!(grounded.findings.is_empty(), "{excerpt}");
            assert!(grounded.discarded[0].reason.contains(reason), "{excerpt}");
        }
    }

    #[test]
    fn a_secondary_finding_does_not_become_the_cause() {
        assert!(
            ground(
                vec![claim("s1", "invented"), claim("s1", "is held")],
                &steps()
            )
            .findings
            .is_empty()
        );
    }

    #[test]
    fn an_action_needs_a_surviving_finding() {
        let findings = ground(
            vec![claim("s1", "is held"), claim("s1", "invented")],
            &steps(),
        )
        .findings;
        let plan = |id: &str| {
            let proposal = Proposal {
                change: Change::RestartPod(actions::RestartPod {}),
                target: Target::new("a", "Pod", "p"),
                predicted_effect: String::new(),
                evidence_finding_ids: vec![id.into()],
                then: Vec::new(),
            };
            ground_plan(Plan::act(proposal, ""), &findings)
        };
        assert_eq!((plan("f1").proposals.len(), plan("f1").inaction), (1, None));
        assert_eq!(
            (plan("f2").rejected.len(), plan("f2").inaction),
            (1, Some(Inaction::Ungrounded))
        );
    }
}
