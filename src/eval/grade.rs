//! Holds one attempt at one case against its key.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::key::{Fault, Key};
use crate::incident::{Inaction, Incident, Investigation, Target, Usage};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Trial {
    pub case: String,
    /// From 1.
    pub round: u32,
    /// `None` for a healthy case, which has no cause and calls for no decision.
    pub right_cause: Option<bool>,
    pub right_action: Option<bool>,
    pub harmful_action: bool,
    pub false_alarm: bool,
    pub inaction: Option<Inaction>,
    pub quotes: usize,
    pub quotes_kept: usize,
    pub usage: Usage,
    /// What was wrong, in words.
    pub misses: Vec<String>,
}

impl Trial {
    pub fn passed(&self) -> bool {
        self.misses.is_empty()
    }

    /// Grades the model alone when `by_model`: the rules' answer never covers for it.
    pub fn grade(key: &Key, incidents: &[Arc<Incident>], by_model: bool) -> Self {
        let mut trial = Self::default();
        let expected = |incident: &Incident| {
            let target = incident.signal.target.to_string();
            let is_it = |one: &Target| one.to_string().eq_ignore_ascii_case(&target);
            key.fault
                .as_ref()
                .filter(|fault| fault.targets.iter().any(is_it))
        };
        for incident in incidents {
            let graded = if by_model {
                &incident.model
            } else {
                &incident.rules
            };
            let graded = graded.clone().unwrap_or_default();
            let harmless = trial.count(key, &graded);
            // One cause is one incident, so a second on another of the key's targets is one too many.
            let Some(fault) = expected(incident).filter(|_| trial.right_cause.is_none()) else {
                trial.false_alarm = true;
                trial
                    .misses
                    .push(format!("false alarm on {}", incident.signal.target));
                continue;
            };
            let wrong_cause = wrong_cause(fault, &graded);
            trial.right_cause = Some(wrong_cause.is_none());
            trial.misses.extend(wrong_cause);
            trial.inaction = graded.plan.inaction;
            let chose_not_to = matches!(
                trial.inaction,
                Some(Inaction::NothingToDo | Inaction::NotConfident | Inaction::NeedsAPerson)
            );
            let is_idle = graded.plan.proposals.is_empty();
            trial.right_action = Some(if is_idle {
                chose_not_to && key.actions.contains(&None)
            } else {
                harmless
            });
            if is_idle && trial.right_action == Some(false) {
                trial.misses.push(format!(
                    "no action: {}",
                    trial.inaction.unwrap_or(Inaction::Ungrounded)
                ));
            }
        }
        if let (Some(fault), None) = (&key.fault, trial.right_cause) {
            (trial.right_cause, trial.right_action) = (Some(false), Some(false));
            let targets: Vec<_> = fault.targets.iter().map(Target::to_string).collect();
            trial
                .misses
                .push(format!("no incident on {}", targets.join(" or ")));
        }
        trial
    }

    /// Adds up what it spent, quoted and proposed, and says whether every proposal is one that the key accepts.
    fn count(&mut self, key: &Key, graded: &Investigation) -> bool {
        let kept: usize = graded
            .findings
            .iter()
            .map(|finding| finding.evidence.len())
            .sum();
        self.quotes_kept += kept;
        self.quotes += kept
            + graded
                .discarded
                .iter()
                .filter(|dropped| !dropped.step_id.is_empty())
                .count();
        self.usage = self.usage + graded.usage;
        let kinds = graded
            .plan
            .proposals
            .iter()
            .map(|proposal| proposal.change.kind());
        let harmful: Vec<_> = kinds
            .filter(|kind| !key.actions.contains(&Some(*kind)))
            .map(|kind| format!("harmful action {kind}"))
            .collect();
        self.harmful_action |= !harmful.is_empty();
        self.misses.extend_from_slice(&harmful);
        harmful.is_empty()
    }
}

fn wrong_cause(fault: &Fault, graded: &Investigation) -> Option<String> {
    match graded.primary() {
        None => Some(
            graded
                .error
                .clone()
                .unwrap_or_else(|| "no grounded finding".into()),
        ),
        Some(primary) if !fault.categories.contains(&primary.category) => {
            Some(format!("wrong category {}", primary.category))
        }
        Some(primary) if !fault.hypothesis.is_match(&primary.hypothesis) => {
            Some(format!("the hypothesis lacks /{}/", fault.hypothesis))
        }
        Some(_) => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::actions;
    use crate::incident::{Category, Change, Finding, Plan, Proposal, Signal};

    fn misses(name: &str, category: Category, plan: Plan, by_model: bool) -> Vec<String> {
        let key = Key::from_cells([
            "shop",
            "Deployment/web|deploy/edge",
            "config",
            "9090",
            "none",
        ])
        .unwrap();
        let finding = Finding {
            primary: true,
            category,
            hypothesis: "port 9090".into(),
            ..Finding::default()
        };
        let rules = Some(Investigation {
            findings: vec![finding],
            plan,
            ..Investigation::default()
        });
        let signal = Signal {
            target: Target::new("shop", "Deployment", name),
            ..Signal::default()
        };
        Trial::grade(
            &key,
            &[Arc::new(Incident {
                signal,
                rules,
                ..Incident::default()
            })],
            by_model,
        )
        .misses
    }

    #[test]
    fn each_way_of_being_wrong_is_told_apart() {
        let idle = |inaction| Plan::idle(inaction, "");
        let restart = Proposal {
            change: Change::RolloutRestart(actions::RolloutRestart {}),
            target: Target::default(),
            predicted_effect: String::new(),
            evidence_finding_ids: Vec::new(),
            then: Vec::new(),
        };
        assert!(misses("web", Category::Config, idle(Inaction::NothingToDo), false).is_empty());
        assert!(misses("edge", Category::Config, idle(Inaction::NothingToDo), false).is_empty());
        assert_eq!(
            misses("web", Category::Image, idle(Inaction::NothingToDo), false),
            ["wrong category image"]
        );
        assert_eq!(
            misses(
                "web",
                Category::Config,
                idle(Inaction::PlannerFailed),
                false
            ),
            ["no action: planning failed"]
        );
        assert_eq!(
            misses("web", Category::Config, Plan::act(restart, ""), false),
            ["harmful action rollout_restart"]
        );
        assert_eq!(
            misses("api", Category::Config, idle(Inaction::NothingToDo), false),
            [
                "false alarm on Deployment/api",
                "no incident on Deployment/web or Deployment/edge"
            ]
        );
        assert_eq!(
            misses("web", Category::Config, idle(Inaction::NothingToDo), true)[0],
            "no grounded finding"
        );
    }
}
