//! Marks a node unschedulable.

use super::prelude::*;

pub const SPEC: ActionSpec = ActionSpec {
    does: "keep new pods off a node",
    kinds: &["Node"],
    undo: Some("uncordon the node"),
    tier: Tier::Medium,
    class: Class::Control,
};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CordonNode {}

impl Act for CordonNode {
    fn write(&self, state: &TargetState) -> Result<Write, String> {
        state.set([("/spec/unschedulable", Some(true.into()))])
    }

    fn command(&self, kubectl: &Kubectl) -> String {
        kubectl.run(&["cordon", &kubectl.state.target.name])
    }

    fn expected(&self, _: &Target, _: &str) -> String {
        "The node takes no new pod.".into()
    }

    fn check(&self, _: &Sight) -> Look {
        Look::Healthy("the node is unschedulable".into())
    }
}
