//! Sets the replica count.

use super::prelude::*;

pub const SPEC: ActionSpec = ActionSpec {
    does: "set the replica count",
    kinds: &["Deployment", "StatefulSet"],
    undo: Some("restore the recorded count"),
    tier: Tier::Low,
    class: Class::Resize,
};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ScaleWorkload {
    pub replicas: u32,
}

impl Act for ScaleWorkload {}
