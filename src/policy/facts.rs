//! What policy is told. A fact that could not be read is an `Err` that says why, never a default.

use jiff::Timestamp;

use crate::actions::common::impact::{Budget, Disruption, Impact};
use crate::incident::{ActionType, Quarantine, Target, Tier};

#[derive(Debug, Clone)]
pub struct Facts {
    pub now: Timestamp,
    /// The stop key is down.
    pub stopped: bool,
    /// Those that began on teammates' machines.
    pub team_quarantines: Vec<Quarantine>,
    pub permission: Permission,
    pub subject: Result<Subject, String>,
    pub nodes: Result<Nodes, String>,
    /// Writes to the same workload that Kubernetes Events record, whoever made them.
    pub sightings: Result<Vec<Sighting>, String>,
}

/// What the user's own RBAC says about the write.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Permission {
    /// Asking is a POST, which a scan must not send. Nothing is approved on this.
    NotAsked,
    Granted,
    /// The right that is lacking, such as `patch deployments`.
    Lacking(String),
    Unknown(String),
}

/// The action's own target, as it is now.
#[derive(Debug, Clone)]
pub struct Subject {
    /// The target, then each of its controllers.
    pub lineage: Vec<Target>,
    /// The object around the target that is labelled as protected, if one is.
    pub protected: Result<Option<Target>, String>,
    /// How the target differs from what was previewed or, for an undo, from what was written.
    pub drift: Option<String>,
    /// Why the change cannot be made at all, such as a container that does not exist.
    pub obstacle: Option<String>,
    /// An image that it would run, and that is not in the workload's revision history.
    pub unknown_image: Option<String>,
    /// An address that it would write, and that is neither a Service nor in the target's history.
    pub unknown_address: Option<String>,
    pub disruption: Disruption,
    pub impact: Result<Impact, String>,
    pub budgets: Result<Vec<Budget>, String>,
    /// How far a rollout has come, if one is making progress.
    pub rollout: Option<String>,
    /// What else manages the changed fields, and what it will do: a sentence each.
    pub other_owners: Result<Vec<String>, String>,
    /// The highest risk in the preview's diff report.
    pub diff_risk: Tier,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Nodes {
    pub total: u32,
    pub not_ready: u32,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sighting {
    pub kind: ActionType,
    pub at: Timestamp,
    pub by: String,
}
