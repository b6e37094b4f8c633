//! Deletes a Job with its pods.

use super::prelude::*;

pub const SPEC: ActionSpec = ActionSpec {
    does: "delete a Job and its pods",
    kinds: &["Job"],
    undo: None,
    tier: Tier::High,
    class: Class::Stop,
};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DeleteJob {}

impl Act for DeleteJob {}
