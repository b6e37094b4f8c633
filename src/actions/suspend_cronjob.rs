//! Stops a CronJob's schedule.

use super::prelude::*;

pub const SPEC: ActionSpec = ActionSpec {
    does: "stop scheduling new runs",
    kinds: &["CronJob"],
    undo: Some("resume the CronJob"),
    tier: Tier::Low,
    class: Class::Stop,
};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SuspendCronjob {}

impl Act for SuspendCronjob {
    fn write(&self, state: &TargetState) -> Result<Write, String> {
        state.set([("/spec/suspend", Some(true.into()))])
    }

    fn expected(&self, _: &Target, _: &str) -> String {
        "No new run is scheduled.".into()
    }

    fn check(&self, sight: &Sight) -> Look {
        match sight.object.time("/status/lastScheduleTime") {
            Some(run) if run > sight.written_at => {
                Look::Failed(format!("a run was scheduled at {run} all the same"))
            }
            _ => Look::Healthy("it is suspended, and has scheduled no run since".into()),
        }
    }
}
