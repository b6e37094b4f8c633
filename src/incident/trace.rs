//! What an action keeps, so that any later process can approve, recover, verify or undo it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{ActionState, Alert, Decision, Symptom, Target};
pub use crate::actions::{Intent, PROTECTED_LABEL};
use crate::actions::{StepRecord, Write};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Trace {
    pub grounds: Grounds,
    /// In the order in which they are written.
    pub steps: Vec<StepRecord>,
    /// The journalled write whose outcome is not yet certain.
    pub attempt: Option<Attempt>,
    /// A person has asked the write that is under way to stop.
    pub halted: bool,
    /// When its own targets were first seen to be well, and only the symptoms were left to end.
    pub settled_at: Option<Timestamp>,
    /// A check saw the incident's symptoms gone.
    pub cured: bool,
    /// It was written, and no further check is due.
    pub checks_over: bool,
    /// It failed a check. This outlasts an undo.
    pub failed: bool,
    /// A person lifted the quarantine that it counted towards.
    pub pardoned: bool,
    /// Policy has had its one try at applying it, and at undoing it.
    pub tried_unattended: Vec<Intent>,
}

/// What the incident showed when the action was proposed. A later investigation may differ.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Grounds {
    /// The ids of the proposer's findings that survived grounding.
    pub findings: Vec<String>,
    /// What the proposer may aim at.
    pub reach: Vec<Target>,
    /// What must be gone for it to count as a fix.
    pub symptoms: Vec<Symptom>,
    /// Those that were firing.
    pub alerts: Vec<Alert>,
    /// An investigator that was asked found a fault for which no source reports a symptom, so its end cannot be seen.
    pub is_undetected: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attempt {
    pub intent: Intent,
    pub decision: Decision,
    /// The state to go back to if the write did not land.
    pub fallback: ActionState,
    /// The step's number.
    pub step: usize,
    pub write: Write,
    /// The last sign of life from a write that takes long, and so has given up the turn to act.
    pub alive_at: Option<Timestamp>,
}
