//! What an investigator concluded, and its progress on the way.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Discarded, Finding, ObjectChange, Plan, Step, Target};

/// The name under which the rules investigator reports.
pub const RULES: &str = "rules";

/// The steps that it cites are the incident's, since both investigators share them.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Investigation {
    /// [`RULES`], or the model's name.
    pub investigator: String,
    pub summary: String,
    /// The id of the cause that won. Empty for a model's answer, and when there is none.
    pub cause: String,
    /// The cause in a few words, for a row of the queue.
    pub brief: String,
    /// The object to fix, when the signal's target is only a victim.
    pub root: Option<Target>,
    /// The change that best explains the failure, redacted.
    pub change: Option<ObjectChange>,
    /// Nothing wrong was found in what was `checked`. The JSON's `fault_found` is its opposite.
    pub found_nothing: bool,
    pub checked: Vec<String>,
    pub not_checked: Vec<String>,
    /// The reads that failed, a sentence each.
    pub partial: Vec<String>,
    /// Only what survived grounding.
    pub findings: Vec<Finding>,
    pub discarded: Vec<Discarded>,
    /// Rival explanations that were eliminated, each with why.
    pub ruled_out: Vec<String>,
    pub plan: Plan,
    /// The dependencies that the rules followed, ending at the one that is really down.
    pub traced: Vec<Target>,
    /// The latest change to the target, if one is on record.
    pub last_change: Option<Rollout>,
    pub usage: Usage,
    pub prompts_hash: Option<String>,
    /// Why a model's investigation has no conclusion, or no plan.
    pub error: Option<String>,
    /// What the operator should know about how a model's investigation ran, a sentence each.
    pub notices: Vec<String>,
}

impl Investigation {
    pub fn primary(&self) -> Option<&Finding> {
        self.findings.iter().find(|finding| finding.primary)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rollout {
    pub at: Timestamp,
    pub revision: i64,
    /// What differs from the revision before, in one line.
    pub summary: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    pub steps: u32,
    pub tokens: u64,
    /// In the currency of the configured prices.
    pub cost: f64,
    pub millis: u64,
}

impl std::ops::Add for Usage {
    type Output = Self;

    fn add(self, more: Self) -> Self {
        Self {
            steps: self.steps.saturating_add(more.steps),
            tokens: self.tokens.saturating_add(more.tokens),
            cost: self.cost + more.cost,
            millis: self.millis.saturating_add(more.millis),
        }
    }
}

/// The operator's question, and the grounded answer.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FollowUp {
    pub at: Timestamp,
    pub question: String,
    pub answer: Investigation,
}

/// Streamed while an investigation runs. All text in it is already clean.
#[derive(Debug, Clone, PartialEq)]
pub enum Progress {
    StepStarted {
        id: String,
        tool: String,
        arguments: Value,
    },
    StepFinished(Step),
    /// All of the model's text in the current turn, so far. It replaces the last one, so that redaction sees whole secrets.
    ModelText(String),
    Spent {
        used: Usage,
        budget: Usage,
    },
}
