//! Returns a workload to the pod template of an earlier revision.

use super::Change;
use super::prelude::*;

pub const fn spec(kinds: &'static [&'static str]) -> ActionSpec {
    ActionSpec {
        does: "return to an earlier revision, by default the previous one",
        kinds,
        undo: Some("restore the recorded template"),
        tier: Tier::Low,
        class: Class::Rollback,
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rollback {
    pub revision: Option<i64>,
}

impl Change {
    /// The rollback for this kind of workload, if it keeps revisions.
    pub fn rollback(kind: &str, revision: Option<i64>) -> Option<Self> {
        let to = Rollback { revision };
        match kind {
            "Deployment" => Some(Self::RollbackDeployment(to)),
            "StatefulSet" => Some(Self::RollbackStatefulset(to)),
            "DaemonSet" => Some(Self::RollbackDaemonset(to)),
            _ => None,
        }
    }
}

impl Act for Rollback {}
