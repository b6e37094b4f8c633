//! What detection says is wrong right now.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Alert, Effect, IncidentKind, Symptom, Target};
use crate::text::Clean;

/// One failing top controller, or one object that is wrong by itself.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Signal {
    pub target: Target,
    /// Empty when the target is no object, as for an alert about nothing in the cluster.
    pub uid: String,
    pub kind: IncidentKind,
    /// When the failure began, by the objects' own timestamps.
    pub since: Timestamp,
    /// The symptom, in one line.
    pub message: Clean,
    pub impact: Impact,
    pub effect: Effect,
    pub symptoms: Vec<Symptom>,
    /// The target's `metadata.generation`, or 0. A new one calls for a new investigation.
    pub generation: i64,
    /// A few failing pods, the most telling first.
    pub pods: Vec<String>,
    /// Workloads that fail because of this, such as those on a dead node.
    pub dependents: Vec<Target>,
    pub alerts: Vec<Alert>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Impact {
    pub failing: u32,
    pub desired: u32,
    pub restarts: u32,
}
