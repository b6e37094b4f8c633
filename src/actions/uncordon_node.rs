//! Marks a node schedulable.

use super::prelude::*;

pub const SPEC: ActionSpec = ActionSpec {
    does: "let a node take pods again",
    kinds: &["Node"],
    undo: Some("cordon the node"),
    tier: Tier::Medium,
    class: Class::Restore,
};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UncordonNode {}

impl Act for UncordonNode {}
