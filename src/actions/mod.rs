//! The closed list of things that Watchstand can do, one a file. No I/O: `remedy` reads and writes for them.

mod abort_rollout;
mod arguments;
mod catalog;
mod cordon_node;
mod delete_job;
mod drain_node;
mod edit_fields;
pub mod editable;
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
pub use cordon_node::CordonNode;
pub use delete_job::DeleteJob;
pub use drain_node::DrainNode;
pub use edit_fields::{Edit, EditFields};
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
pub use spec::{ActionSpec, Class, Tier};
pub use suspend_cronjob::SuspendCronjob;
pub use uncordon_node::UncordonNode;

use serde::{Deserialize, Serialize};

use crate::k8s::Target;

/// What every action's file needs.
mod prelude {
    pub use schemars::JsonSchema;
    pub use serde::{Deserialize, Serialize};

    pub(super) use super::spec::*;
    pub use super::{Act, Arguments};
}

pub trait Act {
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

/// One action on one object, as a part of a plan.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlanStep {
    pub change: Change,
    pub target: Target,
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
