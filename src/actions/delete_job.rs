//! Deletes a Job with its pods.

use super::common::state::uid;
use super::prelude::*;

pub const SPEC: ActionSpec = ActionSpec {
    does: "delete a Job and its pods",
    kinds: &["Job"],
    undo: None,
    tier: Tier::High,
    class: Class::Stop,
};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DeleteJob {}

impl Act for DeleteJob {
    fn write(&self, _: &TargetState) -> Result<Write, String> {
        Ok(Write::Delete(None))
    }

    fn expected(&self, _: &Target, _: &str) -> String {
        "The Job is gone.".into()
    }

    fn check(&self, sight: &Sight) -> Look {
        match uid(sight.object) {
            "" => Look::Healthy("the Job is gone".into()),
            same if same == sight.step.baseline.uid => {
                Look::Waiting("the Job is still there, held by a finalizer".into())
            }
            _ => Look::Healthy("the Job is gone, and a new one has its name".into()),
        }
    }
}
