//! The closed list of things that Watchstand can do, one a file. No I/O: `remedy` reads and writes for them.

mod abort_rollout;
mod arguments;
mod catalog;
pub mod common;
mod cordon_node;
mod delete_job;
mod drain_node;
mod edit_fields;
pub mod editable;
pub mod gitops;
mod pause_sync;
mod restart_pod;
mod resume_cronjob;
mod resume_sync;
mod revert_change;
mod rollback;
mod rollout_restart;
mod run_cronjob;
mod scale_workload;
mod set_image;
mod set_resources;
mod silence_alert;
mod spec;
mod suspend_cronjob;
mod uncordon_node;

pub use abort_rollout::AbortRollout;
pub use arguments::*;
pub use catalog::{ActionType, Change};
pub use common::check::{Look, Sight};
pub use common::kubectl::Kubectl;
pub use common::pod::Pod;
pub use common::state::{Reads, Recorded, TargetState};
pub use common::step::{Baseline, Intent, PlanStep, Purpose, StepRecord, StepState};
pub use common::write::{Evictee, Right, Write};
pub use cordon_node::CordonNode;
pub use delete_job::DeleteJob;
pub use drain_node::DrainNode;
pub use edit_fields::EditFields;
pub use pause_sync::PauseSync;
pub use restart_pod::RestartPod;
pub use resume_cronjob::ResumeCronjob;
pub use resume_sync::ResumeSync;
pub use revert_change::RevertChange;
pub use rollback::Rollback;
pub use rollout_restart::RolloutRestart;
pub use run_cronjob::RunCronjob;
pub use scale_workload::ScaleWorkload;
pub use set_image::SetImage;
pub use set_resources::SetResources;
pub use silence_alert::SilenceAlert;
pub use spec::{ActionSpec, Class, PreviewRisk, Tier};
pub use suspend_cronjob::SuspendCronjob;
pub use uncordon_node::UncordonNode;

use serde_json::Value;

use crate::k8s::Target;

/// Nothing is changed on, under or inside an object with this label, whatever its value.
pub const PROTECTED_LABEL: &str = "watchstand.dev/protected";

/// What every action's file needs.
mod prelude {
    pub use schemars::JsonSchema;
    pub use serde::{Deserialize, Serialize};

    pub use serde_json::{Value, json};

    pub use super::common::check::expected_of_change;
    pub(super) use super::spec::*;
    pub use super::{Act, Arguments, Form, Kubectl, Look, Reads, Sight, TargetState, Write};
    pub(crate) use crate::json::Json;
    pub use crate::k8s::Target;
    pub(crate) use crate::text;
}

/// One action. Its rights, the pods that it disturbs and its undo all follow from its [`Write`].
pub trait Act: Sync {
    /// The error says why it cannot be made, and what can.
    fn write(&self, state: &TargetState) -> Result<Write, String>;

    /// What [`Act::check`] will look for, as a sentence. `steady` says how long pods must be well.
    fn expected(&self, target: &Target, steady: &str) -> String;

    /// Whether it has had its effect. That its fields still hold has been checked already.
    fn check(&self, sight: &Sight) -> Look;

    fn reads(&self, target: &Target) -> Reads {
        Reads::of(target)
    }

    /// One more object to read, which the target names.
    fn related(&self, _object: &Value) -> Option<Target> {
        None
    }

    /// What must be done to the same target first.
    fn preparation(&self, _state: &TargetState) -> Option<Change> {
        None
    }

    fn command(&self, kubectl: &Kubectl) -> String {
        kubectl.literal()
    }

    /// Those that the diff of its write does not show.
    fn risks(&self, _state: &TargetState) -> Vec<PreviewRisk> {
        Vec::new()
    }

    /// Controllers that write the same field.
    fn rivals(&self, _state: &TargetState) -> Result<Vec<Target>, String> {
        Ok(Vec::new())
    }

    /// An image that it would run, and that the workload never has.
    fn unknown_image(&self, _state: &TargetState) -> Option<String> {
        None
    }

    /// Text of the proposer's own that it would write, which may hold an address.
    fn new_text(&self) -> Vec<String> {
        Vec::new()
    }

    /// Whether a deploy tool would put back what it changes.
    fn changes_what_is_declared(&self) -> bool {
        true
    }

    /// Whether it restores an earlier state, as a `helm rollback` or a reverted commit would.
    fn goes_back(&self) -> bool {
        false
    }

    fn stops(&self) -> bool {
        false
    }

    fn suggest(_state: &TargetState) -> Option<Form>
    where
        Self: Sized,
    {
        None
    }

    /// Brings the ways in which arguments may be typed to the schema's own.
    fn gather(given: Arguments) -> Result<Arguments, String>
    where
        Self: Sized,
    {
        Ok(given)
    }

    /// What the arguments lack, beyond what the schema can say.
    fn validate(&self) -> Result<(), String> {
        Ok(())
    }

    /// The arguments as they may be shown, if they can hold a secret.
    fn masked(&self) -> Option<Arguments> {
        None
    }
}

/// How the form for an operator's own action opens.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Form {
    /// Sensible arguments, as the operator would type them.
    pub line: String,
    /// What the target has now.
    pub today: String,
}

impl Form {
    fn new(arguments: Value, today: String) -> Self {
        let line = arguments
            .as_object()
            .map(arguments_text)
            .unwrap_or_default();
        Self {
            line: crate::text::clean(&line),
            today: crate::text::clean(&today),
        }
    }
}

#[cfg(test)]
impl Change {
    /// One with every argument given.
    pub fn sample(kind: ActionType) -> Self {
        let sample = |shape| match shape {
            Shape::Integer | Shape::Quantity => "2",
            Shape::Name => "app:1",
            Shape::Duration => "2h",
            Shape::Edits => "spec.template.spec.containers[app].env[MODE].value=it's on",
        };
        let arguments = kind
            .arguments()
            .into_iter()
            .map(|it| (it.name, sample(it.shape)));
        Self::parse(&kind.to_string(), &arguments.collect()).unwrap()
    }
}
