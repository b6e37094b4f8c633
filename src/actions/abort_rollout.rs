//! Aborts an Argo Rollout's update. Its spec is untouched, so GitOps has nothing to revert.

use super::prelude::*;

pub const SPEC: ActionSpec = ActionSpec {
    does: "abort an Argo Rollout's update, and return to the stable pods",
    kinds: &["Rollout"],
    undo: Some("retry the update"),
    tier: Tier::Medium,
    class: Class::Stop,
};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AbortRollout {}

impl Act for AbortRollout {}
