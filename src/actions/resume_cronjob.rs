//! Starts a suspended CronJob's schedule again.

use super::prelude::*;

pub const SPEC: ActionSpec = ActionSpec {
    does: "schedule runs again",
    kinds: &["CronJob"],
    undo: Some("suspend the CronJob"),
    tier: Tier::Medium,
    class: Class::Control,
};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ResumeCronjob {}

impl Act for ResumeCronjob {
    fn write(&self, state: &TargetState) -> Result<Write, String> {
        if !state.object.flag("/spec/suspend") {
            return Err(state.nothing_to_do());
        }
        state.set([("/spec/suspend", Some(false.into()))])
    }

    fn risks(&self, state: &TargetState) -> Vec<PreviewRisk> {
        let catches_up = state.object.int("/spec/startingDeadlineSeconds").is_none();
        let risk = PreviewRisk::new(
            Tier::Low,
            "If it missed a run while it was suspended, that run starts at once.",
            "Set startingDeadlineSeconds to skip late runs.",
        );
        catches_up.then_some(risk).into_iter().collect()
    }

    fn expected(&self, _: &Target, _: &str) -> String {
        "Runs are scheduled again.".into()
    }

    fn check(&self, sight: &Sight) -> Look {
        sight
            .new_failure()
            .unwrap_or_else(|| Look::Healthy("it is no longer suspended".into()))
    }
}
