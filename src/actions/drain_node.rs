//! Cordons a node and evicts its pods, within their disruption budgets.

use super::prelude::*;

pub const SPEC: ActionSpec = ActionSpec {
    does: "cordon a node and evict its pods, within disruption budgets",
    kinds: &["Node"],
    undo: Some("uncordon the node; evictions stand"),
    tier: Tier::High,
    class: Class::Stop,
};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DrainNode {}

impl Act for DrainNode {}
