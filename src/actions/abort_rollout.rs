//! Aborts an Argo Rollout's update. Its spec is untouched, so GitOps has nothing to revert.

use super::prelude::*;
use crate::wording;

pub const SPEC: ActionSpec = ActionSpec {
    does: "abort an Argo Rollout's update, and return to the stable pods",
    kinds: &["Rollout"],
    undo: Some("retry the update"),
    tier: Tier::Medium,
    class: Class::Stop,
};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AbortRollout {}

impl Act for AbortRollout {
    fn write(&self, state: &TargetState) -> Result<Write, String> {
        let (status, target) = (state.object.at("/status"), &state.target);
        if !state.object.text("/apiVersion").starts_with("argoproj.io/") {
            return Err(format!("{target} is not Argo's"));
        }
        match status.text("/stableRS") {
            "" => Err(format!("{target} has no stable revision to return to")),
            stable if stable == status.text("/currentPodHash") => {
                Err(format!("{target} has no update under way to abort"))
            }
            _ => state.set([("/status/abort", Some(true.into()))]),
        }
    }

    fn risks(&self, state: &TargetState) -> Vec<PreviewRisk> {
        let updated = state
            .object
            .int("/status/updatedReplicas")
            .unwrap_or_default();
        let pods = wording::count(updated.try_into().unwrap_or_default(), "pod");
        let description = format!(
            "Lost with the update's {pods}: their logs, their memory and their emptyDir volumes."
        );
        vec![PreviewRisk::new(
            Tier::Low,
            description,
            "The Rollout stays Degraded until its spec is changed or retried.",
        )]
    }

    fn changes_what_is_declared(&self) -> bool {
        false
    }

    fn expected(&self, _: &Target, _: &str) -> String {
        "The update stops, and the stable revision has all the pods.".into()
    }

    fn check(&self, sight: &Sight) -> Look {
        let wanted = sight.object.int("/spec/replicas").unwrap_or(1);
        let available = sight
            .object
            .int("/status/availableReplicas")
            .unwrap_or_default();
        let tally = format!("{available} of {wanted} pods are available");
        match sight.object.time("/status/abortedAt") {
            None => Look::Waiting("its controller has not yet aborted the update".into()),
            Some(_) if available < wanted => Look::Waiting(tally),
            Some(_) => Look::Healthy(format!("the update is aborted, and {tally}")),
        }
    }
}
