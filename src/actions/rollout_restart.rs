//! Replaces every pod, as `kubectl rollout restart` does.

use super::prelude::*;

pub const SPEC: ActionSpec = ActionSpec {
    does: "replace every pod, a few at a time",
    kinds: WORKLOADS,
    undo: None,
    tier: Tier::Medium,
    class: Class::Restart,
};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RolloutRestart {}

impl Act for RolloutRestart {}
