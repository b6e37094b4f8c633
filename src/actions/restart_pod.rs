//! Evicts one pod, so that its controller makes another.

use super::prelude::*;

pub const SPEC: ActionSpec = ActionSpec {
    does: "replace one pod with a new one",
    kinds: &["Pod"],
    undo: None,
    tier: Tier::Low,
    class: Class::Restart,
};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RestartPod {}

impl Act for RestartPod {}
