//! Starts a suspended CronJob's schedule again.

use super::prelude::*;

pub const SPEC: ActionSpec = ActionSpec {
    does: "schedule runs again",
    kinds: &["CronJob"],
    undo: Some("suspend the CronJob"),
    tier: Tier::Medium,
    class: Class::Control,
};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ResumeCronjob {}

impl Act for ResumeCronjob {}
