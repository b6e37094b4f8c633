//! What an action keeps, so that any later process can approve, recover, verify or undo it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{ActionState, Decision, Intent, Target};
pub use crate::k8s::FieldChange;

/// Nothing is changed on, under or inside an object with this label, whatever its value.
pub const PROTECTED_LABEL: &str = "watchstand.dev/protected";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Trace {
    pub grounds: Grounds,
    /// The exact prior and written values, for undo. Never shown unredacted.
    pub fields: Vec<FieldChange>,
    /// A hash of the workload's pod template after the write.
    pub template: String,
    /// The restart count of each pod that was there before the write, by UID.
    pub restarts: BTreeMap<String, i64>,
    /// The journalled write whose outcome is not yet certain.
    pub attempt: Option<Attempt>,
    /// Writes that were made, and whose Kubernetes Event is still to be posted.
    pub unannounced: Vec<Intent>,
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
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Grounds {
    /// The ids of the proposer's findings that survived grounding.
    pub findings: Vec<String>,
    /// The incident's target, and the dependencies that the rules traced.
    pub reach: Vec<Target>,
    /// The labels of each firing alert, for a silence.
    pub alerts: Vec<BTreeMap<String, String>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attempt {
    pub intent: Intent,
    pub decision: Decision,
    /// The state to go back to if the write did not land.
    pub fallback: ActionState,
}
