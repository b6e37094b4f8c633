//! Puts back the values from before one entry of the change history.

use super::prelude::*;

pub const SPEC: ActionSpec = ActionSpec {
    does: "put back what a recorded change replaced or deleted",
    kinds: &[],
    undo: Some("restore the recorded values"),
    tier: Tier::Medium,
    class: Class::Edit,
};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RevertChange {
    /// The change's id in the history.
    pub change: i64,
}

impl Act for RevertChange {}
