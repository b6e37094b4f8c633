//! Stops Argo CD or Flux from applying Git.

use super::prelude::*;

pub const SPEC: ActionSpec = ActionSpec {
    does: "stop Argo CD or Flux from applying Git",
    kinds: SYNCED,
    undo: Some("resume the sync"),
    tier: Tier::Medium,
    class: Class::Control,
};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PauseSync {}

impl Act for PauseSync {}
