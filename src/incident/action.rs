//! One action's whole life, from proposal to verdict to undo.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::Display;

use super::{ActionType, IncidentId, Intent, Proposal, Target, Tier, Trace};
use crate::actions::{Purpose, StepRecord, StepState};

pub type ActionId = i64;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Action {
    /// 0 until the store has it.
    pub id: ActionId,
    /// Counts the store's updates, so that of two racing writers only one wins.
    pub version: i64,
    pub incident: IncidentId,
    pub proposal: Proposal,
    pub origin: Origin,
    pub state: ActionState,
    /// Policy's latest word.
    pub ruling: Ruling,
    pub proposed_at: Timestamp,
    /// The top controller that cooldowns and verification look at, and its UID.
    pub workload: Target,
    pub workload_uid: String,
    /// Who approved or refused it.
    pub decision: Option<Decision>,
    pub executed_at: Option<Timestamp>,
    /// It holds the exact prior state, so it is never shown unredacted.
    pub record: Trace,
    pub checks: Vec<Check>,
    /// Who undid it.
    pub undone: Option<Decision>,
    /// What last happened to it, in a sentence.
    pub outcome: String,
}

impl Action {
    /// A proposal that policy has not seen, and that is therefore denied.
    pub fn new(incident: IncidentId, proposal: Proposal, origin: Origin, at: Timestamp) -> Self {
        let step = StepRecord::new(
            proposal.change.clone(),
            proposal.target.clone(),
            Purpose::Fix,
        );
        Self {
            id: 0,
            version: 0,
            incident,
            workload: proposal.target.clone(),
            workload_uid: proposal.target.qualified(),
            proposal,
            origin,
            state: ActionState::Denied,
            ruling: Ruling::default(),
            proposed_at: at,
            decision: None,
            executed_at: None,
            record: Trace {
                steps: vec![step],
                ..Trace::default()
            },
            checks: Vec::new(),
            undone: None,
            outcome: String::new(),
        }
    }

    pub fn kind(&self) -> ActionType {
        self.proposal.change.kind()
    }

    /// Whether it is still to be decided. A denial can be lifted, and a dry run changed nothing.
    pub fn is_open(&self) -> bool {
        use ActionState::{Denied, DryRun, Proposed};
        matches!(self.state, Proposed | Denied | DryRun)
    }

    /// Whether an approval would write it, or the rest of it.
    pub fn can_approve(&self) -> bool {
        let is_undoing = self
            .steps()
            .iter()
            .any(|step| step.state == StepState::Undone);
        self.is_open() || (self.state == ActionState::Interrupted && !is_undoing)
    }

    /// The whole plan: the proposal, with the steps that come before and after it.
    pub fn steps(&self) -> &[StepRecord] {
        &self.record.steps
    }

    /// Whether an investigator has already made this very proposal, and it is still open.
    pub fn repeats(&self, other: &Self) -> bool {
        let same_step = |(one, other): (&StepRecord, &StepRecord)| one.baseline == other.baseline;
        other.is_open()
            && !matches!(self.origin, Origin::Operator { .. })
            && (&self.origin, &self.proposal, &self.ruling)
                == (&other.origin, &other.proposal, &other.ruling)
            && self.record.grounds.findings == other.record.grounds.findings
            && self.steps().len() == other.steps().len()
            && self.steps().iter().zip(other.steps()).all(same_step)
    }

    /// Whether it is verified as having ended the incident. A silence or a cordon never is.
    pub fn is_fix(&self) -> bool {
        self.state == ActionState::Verified
            && (self.record.cured || self.proposal.change.class().is_cure())
    }

    /// A failed automatic action is undone automatically, unless that would bring back a revision known to be bad.
    pub fn undoes_itself(&self) -> bool {
        self.state == ActionState::Failed
            && self.can_undo()
            && !self.kind().is_rollback()
            && self
                .decision
                .as_ref()
                .is_some_and(|decision| decision.automatic)
    }

    pub fn awaits_automatic_undo(&self) -> bool {
        self.undoes_itself() && !self.record.tried_unattended.contains(&Intent::Undo)
    }

    pub fn awaits_checks(&self) -> bool {
        use ActionState::{Unverified, Verified, Verifying};
        matches!(self.state, Verifying | Verified | Unverified) && !self.record.checks_over
    }

    /// Whether an Event is still to be posted, or a field's owner to be put back.
    pub fn has_loose_ends(&self) -> bool {
        let is_loose =
            |step: &StepRecord| !step.unannounced.is_empty() || step.field_owners.is_some();
        self.record.attempt.is_none() && self.steps().iter().any(is_loose)
    }

    /// Whether any work on it is left for a running process to do.
    pub fn is_in_progress(&self) -> bool {
        self.record.attempt.is_some()
            || self.has_loose_ends()
            || self.awaits_checks()
            || self.awaits_automatic_undo()
            || self.steps().iter().any(|step| step.holds_pause)
    }

    /// Whether it was written, has an undo, and has not been undone.
    pub fn can_undo(&self) -> bool {
        use ActionState::{Failed, Interrupted, Unverified, Verified, Verifying};
        (self.kind().spec().undo.is_some()
            || self.steps().iter().any(|step| step.is_due(Intent::Undo)))
            && self.executed_at.is_some()
            && matches!(
                self.state,
                Interrupted | Verifying | Verified | Unverified | Failed
            )
    }

    /// `scale_workload Deployment/web replicas=3`
    pub fn title(&self) -> String {
        let title = self.proposal.change.title(&self.proposal.target);
        match self.steps().len() {
            0 | 1 => title,
            steps => format!("{title}, in {steps} steps"),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Rules,
    Model {
        name: String,
    },
    /// A client of `watchstand mcp`. Like a model, it always needs a person.
    Mcp {
        client: String,
        reason: String,
    },
    /// The operator's stated reason stands in for findings.
    Operator {
        reason: String,
    },
}

impl Origin {
    /// Whether it is a model's or a client's, which text from the cluster may have steered.
    pub fn is_untrusted(&self) -> bool {
        matches!(self, Self::Model { .. } | Self::Mcp { .. })
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Rules => super::RULES,
            Self::Model { name } => name,
            Self::Mcp { client, .. } => client,
            Self::Operator { .. } => "operator",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ActionState {
    Proposed,
    Denied,
    Refused,
    Expired,
    DryRun,
    Executing,
    Unknown,
    /// Some of its steps were written. It can be approved again for the rest, or undone.
    Interrupted,
    Verifying,
    Verified,
    /// It was written, and the checks could not tell whether it worked.
    Unverified,
    Failed,
    RolledBack,
}

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Verdict {
    Allow,
    NeedsApproval,
    #[default]
    Deny,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ruling {
    /// The strictest verdict of any gate.
    pub verdict: Verdict,
    pub tier: Tier,
    /// Every gate, the passing ones too.
    pub gates: Vec<Gate>,
}

impl Ruling {
    /// The gates that did not simply pass.
    pub fn reasons(&self) -> impl Iterator<Item = &Gate> {
        self.gates
            .iter()
            .filter(|gate| gate.verdict != Verdict::Allow)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Gate {
    /// Such as `cooldown` or `irreversible`.
    pub code: String,
    pub verdict: Verdict,
    /// What it saw and, for a denial, what would lift it.
    pub message: String,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Decision {
    pub at: Timestamp,
    pub by: String,
    /// Policy decided, with no person.
    pub automatic: bool,
    pub reason: String,
}

/// One look at whether the predicted effect came about.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Check {
    pub at: Timestamp,
    pub passed: bool,
    pub seen: String,
}

/// A line of the journal, which is only ever added to.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct JournalEntry {
    pub at: Timestamp,
    pub incident: IncidentId,
    pub action: ActionId,
    pub state: ActionState,
    /// [`Action::title`], with the namespace.
    pub title: String,
    pub note: String,
}

/// A workload on which nothing may act for a while, because like actions did not last.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Quarantine {
    pub workload: Target,
    pub until: Timestamp,
    pub reason: String,
}

/// An Argo CD or Flux sync that an action paused, and that nothing has resumed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PausedSync {
    pub sync: Target,
    pub since: Timestamp,
    pub by: String,
    pub action: ActionId,
}
