//! Silences the incident's alerts in Alertmanager. It fixes nothing.

use super::prelude::*;

pub const SPEC: ActionSpec = ActionSpec {
    does: "silence the incident's alerts",
    kinds: &[],
    undo: Some("expire the silence"),
    tier: Tier::Medium,
    class: Class::Control,
};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SilenceAlert {
    #[schemars(extend("format" = "span"))]
    pub duration: String,
}

impl Act for SilenceAlert {}
