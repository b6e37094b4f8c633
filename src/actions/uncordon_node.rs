//! Marks a node schedulable.

use super::prelude::*;
use crate::k8s::Conditions;

pub const SPEC: ActionSpec = ActionSpec {
    does: "let a node take pods again",
    kinds: &["Node"],
    undo: Some("cordon the node"),
    tier: Tier::Medium,
    class: Class::Restore,
};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UncordonNode {}

const BEING_REMOVED: [&str; 2] = ["ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted"];

impl Act for UncordonNode {
    fn write(&self, state: &TargetState) -> Result<Write, String> {
        state.set([("/spec/unschedulable", None)])
    }

    fn risks(&self, state: &TargetState) -> Vec<PreviewRisk> {
        let mut taints = state
            .object
            .list("/spec/taints")
            .iter()
            .map(|taint| taint.text("/key"));
        let removal = taints.find(|key| BEING_REMOVED.contains(key));
        let removal = removal
            .map(|key| format!("An autoscaler is removing this node: it has the taint {key}."));
        let unready = (!state.object.holds("Ready")).then(|| "The node is not Ready.".to_owned());
        let risk = |why| PreviewRisk::new(Tier::High, why, "Find out why it was cordoned first.");
        removal.into_iter().chain(unready).map(risk).collect()
    }

    fn command(&self, kubectl: &Kubectl) -> String {
        kubectl.run(&["uncordon", &kubectl.state.target.name])
    }

    fn expected(&self, _: &Target, _: &str) -> String {
        "The node takes pods again.".into()
    }

    fn check(&self, _: &Sight) -> Look {
        Look::Healthy("the node is schedulable".into())
    }
}
