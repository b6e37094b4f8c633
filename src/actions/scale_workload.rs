//! Sets the replica count.

use super::prelude::*;
use crate::wording;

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

const AUTOSCALER: &str = "HorizontalPodAutoscaler";

impl Act for ScaleWorkload {
    fn suggest(state: &TargetState) -> Option<Form> {
        let today = state.object.int("/spec/replicas")?;
        Some(Form::new(
            json!({"replicas": today + 1}),
            format!("replicas={today}"),
        ))
    }

    fn reads(&self, target: &Target) -> Reads {
        Reads {
            lists: &[AUTOSCALER],
            ..Reads::of(target)
        }
    }

    fn write(&self, state: &TargetState) -> Result<Write, String> {
        state.set([("/spec/replicas", Some(self.replicas.into()))])
    }

    fn stops(&self) -> bool {
        self.replicas == 0
    }

    fn rivals(&self, state: &TargetState) -> Result<Vec<Target>, String> {
        let scales_it = |autoscaler: &&Value| {
            let scaled = autoscaler.at("/spec/scaleTargetRef");
            scaled["kind"] == *state.target.kind && scaled["name"] == *state.target.name
        };
        Ok(state
            .list(AUTOSCALER)?
            .iter()
            .filter(scales_it)
            .map(Target::of)
            .collect())
    }

    fn command(&self, kubectl: &Kubectl) -> String {
        kubectl.run(&[
            "scale",
            &kubectl.object(),
            &format!("--replicas={}", self.replicas),
        ])
    }

    fn expected(&self, _: &Target, steady: &str) -> String {
        match self.replicas {
            0 => "No pod is left.".into(),
            count => format!(
                "It runs {}, each {steady}.",
                wording::count(count as usize, "pod")
            ),
        }
    }

    fn check(&self, sight: &Sight) -> Look {
        sight.controller()
    }
}
