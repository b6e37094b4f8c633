//! Sets a container's requests and limits.

use super::prelude::*;

pub const SPEC: ActionSpec = ActionSpec {
    does: "set a container's requests or limits",
    kinds: TEMPLATED,
    undo: Some("restore the recorded values"),
    tier: Tier::Low,
    class: Class::Resize,
};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SetResources {
    pub container: String,
    #[schemars(extend("format" = "quantity"))]
    pub cpu_request: Option<String>,
    #[schemars(extend("format" = "quantity"))]
    pub cpu_limit: Option<String>,
    #[schemars(extend("format" = "quantity"))]
    pub memory_request: Option<String>,
    #[schemars(extend("format" = "quantity"))]
    pub memory_limit: Option<String>,
}

impl Act for SetResources {
    fn validate(&self) -> Result<(), String> {
        let amounts = [
            &self.cpu_request,
            &self.cpu_limit,
            &self.memory_request,
            &self.memory_limit,
        ];
        let any = amounts.iter().any(|amount| amount.is_some());
        any.then_some(())
            .ok_or("at least one request or limit".into())
    }
}
