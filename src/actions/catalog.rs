//! The closed list. A new action is one file and one line here.

use std::sync::LazyLock;

use schemars::generate::SchemaSettings;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::{Display, EnumIter, EnumString};

use super::*;

macro_rules! actions {
    ($($name:ident($arguments:ty) = $spec:expr,)*) => {
        /// An action with its arguments.
        #[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(tag = "type", content = "arguments", rename_all = "snake_case", deny_unknown_fields)]
        pub enum Change {
            $($name($arguments),)*
        }

        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[derive(Serialize, Deserialize, Display, EnumString, EnumIter)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case", ascii_case_insensitive)]
        pub enum ActionType {
            $($name,)*
        }

        impl Change {
            pub fn kind(&self) -> ActionType {
                match self {
                    $(Self::$name(_) => ActionType::$name,)*
                }
            }

            pub fn act(&self) -> &dyn Act {
                match self {
                    $(Self::$name(arguments) => arguments,)*
                }
            }
        }

        impl ActionType {
            pub fn spec(self) -> ActionSpec {
                match self {
                    $(Self::$name => $spec,)*
                }
            }

            /// The JSON schema of its arguments.
            pub fn schema(self) -> &'static Value {
                match self {
                    $(Self::$name => {
                        static SCHEMA: LazyLock<Value> = LazyLock::new(schema_of::<$arguments>);
                        &SCHEMA
                    })*
                }
            }

            /// The operator's form for it, filled in from the target.
            pub fn form(self, state: &TargetState) -> Option<Form> {
                match self {
                    $(Self::$name => <$arguments>::suggest(state),)*
                }
            }

            pub(super) fn gathered(self, given: Arguments) -> Result<Arguments, String> {
                match self {
                    $(Self::$name => <$arguments>::gather(given),)*
                }
            }
        }
    };
}

actions! {
    RestartPod(RestartPod) = restart_pod::SPEC,
    RolloutRestart(RolloutRestart) = rollout_restart::SPEC,
    RollbackDeployment(Rollback) = rollback::spec(&["Deployment"]),
    RollbackStatefulset(Rollback) = rollback::spec(&["StatefulSet"]),
    RollbackDaemonset(Rollback) = rollback::spec(&["DaemonSet"]),
    RevertChange(RevertChange) = revert_change::SPEC,
    EditFields(EditFields) = edit_fields::SPEC,
    ScaleWorkload(ScaleWorkload) = scale_workload::SPEC,
    SetResources(SetResources) = set_resources::SPEC,
    SetImage(SetImage) = set_image::SPEC,
    SuspendCronjob(SuspendCronjob) = suspend_cronjob::SPEC,
    ResumeCronjob(ResumeCronjob) = resume_cronjob::SPEC,
    RunCronjob(RunCronjob) = run_cronjob::SPEC,
    DeleteJob(DeleteJob) = delete_job::SPEC,
    CordonNode(CordonNode) = cordon_node::SPEC,
    UncordonNode(UncordonNode) = uncordon_node::SPEC,
    DrainNode(DrainNode) = drain_node::SPEC,
    PauseSync(PauseSync) = pause_sync::SPEC,
    ResumeSync(ResumeSync) = resume_sync::SPEC,
    AbortRollout(AbortRollout) = abort_rollout::SPEC,
    SilenceAlert(SilenceAlert) = silence_alert::SPEC,
}

fn schema_of<T: schemars::JsonSchema>() -> Value {
    let settings = SchemaSettings::default().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.remove("title");
    schema.to_value()
}
