//! Lets Argo CD or Flux apply Git again.

use super::prelude::*;

pub const SPEC: ActionSpec = ActionSpec {
    does: "let Argo CD or Flux apply Git again",
    kinds: SYNCED,
    undo: Some("pause the sync"),
    tier: Tier::Medium,
    class: Class::Control,
};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ResumeSync {}

impl Act for ResumeSync {}
