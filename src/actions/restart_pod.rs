//! Evicts one pod, so that its controller makes another.

use super::Pod;
use super::common::rollout;
use super::prelude::*;
use crate::k8s::Meta;

pub const SPEC: ActionSpec = ActionSpec {
    does: "replace one pod with a new one",
    kinds: &["Pod"],
    undo: None,
    tier: Tier::Low,
    class: Class::Restart,
};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RestartPod {}

/// For a controller that has no replica count that we know how to read, such as a Job.
fn replacement(sight: &Sight) -> Look {
    let running: Vec<&Pod> = sight.new_pods().filter(|pod| pod.is_live()).collect();
    match running.iter().find(|pod| !pod.is_serving()) {
        Some(pod) => Look::Waiting(format!("{} is {}", pod.name(), pod.standing())),
        None if !running.is_empty() => sight.stability(&running, "the new pod is Ready"),
        None if sight.new_pods().next().is_some() => {
            Look::Healthy("the new pod ran to completion".into())
        }
        None => Look::Waiting("no pod has replaced it".into()),
    }
}

impl Act for RestartPod {
    fn write(&self, state: &TargetState) -> Result<Write, String> {
        if state.lineage().len() < 2 {
            return Err(format!(
                "no controller owns {}, so nothing would replace it; recreate it from its manifest",
                state.target
            ));
        }
        Ok(Write::Evict)
    }

    fn changes_what_is_declared(&self) -> bool {
        false
    }

    fn expected(&self, _: &Target, steady: &str) -> String {
        format!("A new pod takes its place and stays {steady}.")
    }

    fn check(&self, sight: &Sight) -> Look {
        if sight
            .pods
            .iter()
            .any(|pod| pod.uid() == sight.step.baseline.uid)
        {
            let waiting = || Look::Waiting("the old pod is still shutting down".into());
            sight.new_failure().unwrap_or_else(waiting)
        } else if rollout::rolls_out(sight.object) {
            sight.controller()
        } else {
            sight.new_failure().unwrap_or_else(|| replacement(sight))
        }
    }
}
