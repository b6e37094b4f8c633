//! One step of a plan, with what any later process needs to approve, recover, verify or undo it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::state::{TargetState, content, fingerprint, template_of, uid};
use super::write::Write;
use crate::actions::gitops::Manager;
use crate::actions::{ActionType, Change};
use crate::k8s::{Meta, Target};
use crate::wording;

const MAX_TITLE_CHARS: usize = 200;

/// One action on one object, as a proposer asks for it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlanStep {
    pub change: Change,
    pub target: Target,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Intent {
    Apply,
    Undo,
}

/// Why a step is in its plan. Only a `Fix` is the proposer's: the others follow from it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    /// Keeps GitOps from reverting the fix. It is left out if the user may not do it.
    Pause,
    Prepare,
    Fix,
    /// Restarts pods that hold an old value. An undo restarts them again.
    Refresh,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepState {
    #[default]
    Pending,
    Written,
    Undone,
    /// It was left out, or something else took it back.
    Dropped,
}

/// The target as it was when proposed. Drift from it voids an approval.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Baseline {
    pub uid: String,
    /// Empty if the target could not be read.
    pub spec_hash: String,
}

impl Baseline {
    /// Covers the planned fields too, since "the previous revision" can change while the spec does not.
    pub fn of(state: &TargetState, write: Option<&Write>) -> Self {
        let declared = match write {
            // The plan's own cordon changes the node first.
            Some(Write::Drain(_)) => Value::Null,
            _ => content(&state.object),
        };
        Self {
            uid: uid(&state.object).to_owned(),
            spec_hash: fingerprint(&json!([
                declared,
                write.map(Write::fields).unwrap_or_default()
            ])),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StepRecord {
    /// Its place in the plan, from 0.
    pub number: usize,
    pub change: Change,
    pub target: Target,
    pub purpose: Purpose,
    pub state: StepState,
    pub baseline: Baseline,
    /// The target's controllers, so that they can be read again side by side.
    pub owners: Vec<Target>,
    /// The top controller that cooldowns and checks look at, and its UID.
    pub workload: Target,
    pub workload_uid: String,
    /// Helm, Argo CD and the like.
    pub managers: Vec<Manager>,
    /// What the planner could not find out.
    pub warnings: Vec<String>,
    /// As proposed, and then as written. It holds the exact prior values, so it is never shown unredacted.
    pub write: Option<Write>,
    /// A hash of the workload's pod template after the write.
    pub template: String,
    /// The restart count of each pod that was there before the write, by UID.
    pub restarts: BTreeMap<String, i64>,
    /// Writes that were made, and whose Kubernetes Event is still to be posted.
    pub unannounced: Vec<Intent>,
    /// The `managedFields` from before a write, until they have been put back.
    pub field_owners: Option<Vec<Value>>,
    /// It paused a sync, and nothing has been seen to resume that.
    pub holds_pause: bool,
}

impl StepRecord {
    pub fn new(change: Change, target: Target, purpose: Purpose) -> Self {
        Self {
            number: 0,
            workload: target.clone(),
            workload_uid: target.qualified(),
            change,
            target,
            purpose,
            state: StepState::Pending,
            baseline: Baseline::default(),
            owners: Vec::new(),
            managers: Vec::new(),
            warnings: Vec::new(),
            write: None,
            template: String::new(),
            restarts: BTreeMap::new(),
            unannounced: Vec::new(),
            field_owners: None,
            holds_pause: false,
        }
    }

    pub fn kind(&self) -> ActionType {
        self.change.kind()
    }

    pub fn title(&self) -> String {
        self.change.title(&self.target)
    }

    /// How it is undone, if it can be.
    pub fn undo(&self) -> Option<&'static str> {
        match self.purpose {
            Purpose::Refresh => Some("restart the pods again"),
            Purpose::Pause | Purpose::Prepare | Purpose::Fix => self.kind().spec().undo,
        }
    }

    /// Whether there is a write of it still to make.
    pub fn is_due(&self, intent: Intent) -> bool {
        let reversible = self.write.as_ref().and_then(Write::reversed).is_some();
        match intent {
            Intent::Apply => self.state == StepState::Pending,
            Intent::Undo => self.state == StepState::Written && self.undo().is_some() && reversible,
        }
    }

    /// An undo comes from the record alone. The error says why the change cannot be made.
    pub fn plan(&self, intent: Intent, state: &TargetState) -> Result<Write, String> {
        if intent == Intent::Apply || self.purpose == Purpose::Refresh {
            return self.change.act().write(state);
        }
        let reversed = self.write.as_ref().and_then(Write::reversed);
        match reversed.ok_or("it has no recorded prior state")? {
            Write::ExpireSilences => state.alerts.clone().map(|_| Write::ExpireSilences),
            write => Ok(write),
        }
    }

    /// Notes the target as the proposal finds it.
    pub fn propose_on(&mut self, state: &TargetState) {
        self.write = self.plan(Intent::Apply, state).ok();
        self.baseline = Baseline::of(state, self.write.as_ref());
        self.owners = state.owners.iter().map(Target::of).collect();
        if !state.object.is_null() {
            self.target = Target::of(&state.object);
            self.workload = Target::of(state.workload());
            self.workload_uid = uid(state.workload()).to_owned();
        }
    }

    /// Notes what the checks will compare with. `stored` is the server's answer to the write or its dry run.
    pub fn prepare_checks(&mut self, state: &TargetState, write: &Write, stored: &Value) {
        let pods = state.pods.iter().flatten();
        self.restarts = pods
            .map(|pod| (pod.uid().to_owned(), pod.restarts()))
            .collect();
        let workload = if write.fields().is_empty() {
            state.workload()
        } else {
            stored
        };
        self.template = fingerprint(template_of(workload));
    }
}

impl Change {
    /// `scale_workload Deployment/web replicas=3`
    pub fn title(&self, target: &Target) -> String {
        let title = format!("{} {target} {}", self.kind(), self.arguments_text());
        wording::clip(&title.trim_end().replace('\n', r"\n"), MAX_TITLE_CHARS)
    }
}

/// The steps that are still to be written, in order. An undo puts configuration back before the
/// pods that read it are replaced, and resumes a sync last.
pub fn due(steps: &[StepRecord], intent: Intent) -> Vec<&StepRecord> {
    let mut due: Vec<&StepRecord> = steps.iter().filter(|step| step.is_due(intent)).collect();
    if intent == Intent::Undo {
        due.reverse();
        due.sort_by_key(|step| match step.purpose {
            Purpose::Fix => u8::from(step.target.kind != "ConfigMap"),
            Purpose::Refresh => 2,
            Purpose::Prepare | Purpose::Pause => 3,
        });
    }
    due
}
