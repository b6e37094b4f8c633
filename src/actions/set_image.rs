//! Sets a container's image.

use super::prelude::*;

pub const SPEC: ActionSpec = ActionSpec {
    does: "set a container's image",
    kinds: TEMPLATED,
    undo: Some("restore the recorded image"),
    tier: Tier::Medium,
    class: Class::Edit,
};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SetImage {
    pub container: String,
    pub image: String,
}

impl Act for SetImage {}
