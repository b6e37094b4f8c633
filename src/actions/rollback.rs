//! Returns a workload to the pod template of an earlier revision.

use super::Change;
use super::prelude::*;
use crate::k8s::{Revision, fields};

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

const CHANGE_CAUSE: &str = "/metadata/annotations/kubernetes.io~1change-cause";

impl Rollback {
    /// The revision asked for or, by default, the latest that differs from what runs now.
    fn revision<'a>(&self, state: &'a TargetState) -> Result<&'a Revision, String> {
        let revisions = (state.revisions.as_ref())
            .map_err(|why| format!("its revisions could not be read: {why}"))?;
        let current = state.object.at("/spec/template");
        // Kubernetes takes revision 0 to mean the previous one.
        let Some(number) = self.revision.filter(|number| *number != 0) else {
            let previous = revisions
                .iter()
                .rfind(|it| !fields::same_template(&it.template, current));
            return previous.ok_or_else(|| {
                "it has no earlier revision; use set_image or set_resources".into()
            });
        };
        revisions
            .iter()
            .find(|it| it.number == number)
            .ok_or_else(|| {
                let kept: Vec<String> = revisions.iter().map(|it| it.number.to_string()).collect();
                format!(
                    "it has no revision {number}; choose one of {}",
                    kept.join(", ")
                )
            })
    }
}

impl Act for Rollback {
    fn suggest(state: &TargetState) -> Option<Form> {
        let previous = Self::default().revision(state).ok()?;
        let today = state.revision_with(state.object.at("/spec/template"))?;
        Some(Form::new(
            json!({"revision": previous.number}),
            format!("revision={}", today.number),
        ))
    }

    fn write(&self, state: &TargetState) -> Result<Write, String> {
        let revision = self.revision(state)?;
        if fields::same_template(&revision.template, state.object.at("/spec/template")) {
            return Err(state.nothing_to_do());
        }
        let cause = Some(revision.change_cause.as_str()).filter(|cause| !cause.is_empty());
        state.set([
            ("/spec/template", Some(revision.template.clone())),
            (CHANGE_CAUSE, cause.map(Value::from)),
        ])
    }

    fn goes_back(&self) -> bool {
        true
    }

    fn command(&self, kubectl: &Kubectl) -> String {
        let number = self.revision(kubectl.state).map_or(0, |it| it.number);
        kubectl.run(&[
            "rollout",
            "undo",
            &kubectl.object(),
            &format!("--to-revision={number}"),
        ])
    }

    fn expected(&self, target: &Target, steady: &str) -> String {
        expected_of_change(target, steady)
    }

    fn check(&self, sight: &Sight) -> Look {
        sight.changed_object()
    }
}
