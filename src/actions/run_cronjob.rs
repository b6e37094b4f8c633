//! Starts one Job from a CronJob's template.

use super::prelude::*;

pub const SPEC: ActionSpec = ActionSpec {
    does: "start one run now",
    kinds: &["CronJob"],
    undo: None,
    tier: Tier::Medium,
    class: Class::Control,
};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RunCronjob {}

impl Act for RunCronjob {}
