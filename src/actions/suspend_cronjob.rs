//! Stops a CronJob's schedule.

use super::prelude::*;

pub const SPEC: ActionSpec = ActionSpec {
    does: "stop scheduling new runs",
    kinds: &["CronJob"],
    undo: Some("resume the CronJob"),
    tier: Tier::Low,
    class: Class::Stop,
};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SuspendCronjob {}

impl Act for SuspendCronjob {}
