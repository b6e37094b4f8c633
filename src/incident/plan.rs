//! What an investigator wants done, before policy has seen it.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::Display;

use super::{Change, PlanStep, Target};

/// Below this confidence, no investigator plans anything.
pub const ACTING_CONFIDENCE: f64 = 0.5;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Plan {
    pub proposals: Vec<Proposal>,
    pub rejected: Vec<Rejected>,
    /// Why there is no proposal. `None` when there is one.
    pub inaction: Option<Inaction>,
    /// Why this plan, or what a person should change.
    pub reason: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Proposal {
    pub change: Change,
    pub target: Target,
    /// What a check will be able to see afterwards.
    pub predicted_effect: String,
    pub evidence_finding_ids: Vec<String>,
    /// Further steps under the same review. Pausing GitOps, and restarting the readers of a ConfigMap, need not be listed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub then: Vec<PlanStep>,
}

impl Proposal {
    /// One step, with no findings, and the action's own prediction.
    pub fn new(change: Change, target: Target) -> Self {
        Self {
            change,
            target,
            predicted_effect: String::new(),
            evidence_finding_ids: Vec::new(),
            then: Vec::new(),
        }
    }

    /// Whether `made` is this proposal. A rollback that names no revision is met by one that names any.
    pub fn asks_for(&self, made: &Self) -> bool {
        let is_open_ended = self.change.kind().is_rollback()
            && self.change.kind() == made.change.kind()
            && self.change.arguments().is_empty();
        (&self.target, &self.then) == (&made.target, &made.then)
            && (self.change == made.change || is_open_ended)
    }
}

/// A proposal that never reached policy: an invented type, bad arguments, or no surviving finding.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rejected {
    pub kind: String,
    pub namespace: String,
    pub target: String,
    pub arguments: Value,
    pub predicted_effect: String,
    pub evidence_finding_ids: Vec<String>,
    pub code: String,
    pub reason: String,
}

/// The ways of not acting, which mean different things to the operator.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Display)]
#[serde(rename_all = "snake_case")]
pub enum Inaction {
    #[strum(to_string = "no action would help")]
    NothingToDo,
    /// The cause is known, and no action of ours fixes it.
    #[strum(to_string = "needs a person")]
    NeedsAPerson,
    #[strum(to_string = "not confident enough to act")]
    NotConfident,
    #[strum(to_string = "no grounded finding to act on")]
    Ungrounded,
    #[strum(to_string = "out of budget")]
    OutOfBudget,
    #[strum(to_string = "planning failed")]
    PlannerFailed,
    /// The provider failed, which says nothing of the model's skill.
    #[strum(to_string = "no answer from the model")]
    NoAnswer,
}

impl Plan {
    pub fn act(proposal: Proposal, reason: impl Into<String>) -> Self {
        Self {
            proposals: vec![proposal],
            reason: reason.into(),
            ..Self::default()
        }
    }

    pub fn idle(inaction: Inaction, reason: impl Into<String>) -> Self {
        Self {
            inaction: Some(inaction),
            reason: reason.into(),
            ..Self::default()
        }
    }
}
