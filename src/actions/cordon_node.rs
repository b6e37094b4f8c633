//! Marks a node unschedulable.

use super::prelude::*;

pub const SPEC: ActionSpec = ActionSpec {
    does: "keep new pods off a node",
    kinds: &["Node"],
    undo: Some("uncordon the node"),
    tier: Tier::Medium,
    class: Class::Control,
};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CordonNode {}

impl Act for CordonNode {}
