//! Replaces every pod, as `kubectl rollout restart` does.

use super::prelude::*;

pub const SPEC: ActionSpec = ActionSpec {
    does: "replace every pod, a few at a time",
    kinds: WORKLOADS,
    undo: None,
    tier: Tier::Medium,
    class: Class::Restart,
};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RolloutRestart {}

const RESTARTED_AT: &str = "/spec/template/metadata/annotations/kubectl.kubernetes.io~1restartedAt";

impl Act for RolloutRestart {
    fn write(&self, state: &TargetState) -> Result<Write, String> {
        state.set([(RESTARTED_AT, Some(format!("{:.3}", state.stamp).into()))])
    }

    fn changes_what_is_declared(&self) -> bool {
        false
    }

    fn command(&self, kubectl: &Kubectl) -> String {
        kubectl.run(&["rollout", "restart", &kubectl.object()])
    }

    fn expected(&self, _: &Target, steady: &str) -> String {
        format!("Every pod is replaced, and stays {steady}.")
    }

    fn check(&self, sight: &Sight) -> Look {
        sight.controller()
    }
}
