//! Puts back the values from before one entry of the change history.

use super::common::diff::drift_in_words;
use super::common::write::manifest;
use super::prelude::*;
use crate::k8s::{FieldChange, fields};

pub const SPEC: ActionSpec = ActionSpec {
    does: "put back what a recorded change replaced or deleted",
    kinds: &[
        "Deployment",
        "StatefulSet",
        "DaemonSet",
        "CronJob",
        "Rollout",
        "Service",
        "ConfigMap",
        "Ingress",
        "HTTPRoute",
        "GRPCRoute",
        "NetworkPolicy",
        "ResourceQuota",
        "LimitRange",
        "HorizontalPodAutoscaler",
        "PodDisruptionBudget",
        "Role",
        "RoleBinding",
        "Node",
    ],
    undo: Some("restore the recorded values"),
    tier: Tier::Medium,
    class: Class::Edit,
};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RevertChange {
    /// The change's id in the history.
    pub change: i64,
}

/// Kinds that hold no data and run nothing, and so may be deleted if they were created.
const DELETABLE: &[&str] = &[
    "NetworkPolicy",
    "ResourceQuota",
    "LimitRange",
    "HorizontalPodAutoscaler",
    "PodDisruptionBudget",
];
/// With those, the kinds that are whole again once their manifest is back.
const RESTORABLE: &[&str] = &[
    "Service",
    "ConfigMap",
    "Ingress",
    "HTTPRoute",
    "GRPCRoute",
    "Role",
    "RoleBinding",
];

fn revert_existence(state: &TargetState, whole: &FieldChange) -> Result<Write, String> {
    let (target, kind) = (&state.target, state.target.kind.as_str());
    match (&whole.before, state.object.is_null()) {
        (Some(deleted), true) if RESTORABLE.contains(&kind) || DELETABLE.contains(&kind) => {
            Ok(Write::Create(manifest(deleted)))
        }
        (Some(_), true) => Err(format!(
            "a deleted {kind} is not brought back; deploy it again from its source"
        )),
        (None, false) if DELETABLE.contains(&kind) => {
            Ok(Write::Delete(Some(manifest(&state.object))))
        }
        (None, false) => Err(format!(
            "only a new {} is deleted; stop {target} in another way",
            DELETABLE.join(", ")
        )),
        (Some(_), false) | (None, true) => Err(state.nothing_to_do()),
    }
}

fn revert_fields(state: &TargetState, changed: &[FieldChange]) -> Result<Write, String> {
    let object = &state.object;
    let is_later = |it: &FieldChange| {
        ![&it.before, &it.after]
            .map(Option::as_ref)
            .contains(&fields::get(object, &it.path))
    };
    let later: Vec<FieldChange> = changed.iter().filter(|it| is_later(it)).cloned().collect();
    if !later.is_empty() {
        let how = drift_in_words(object, &fields::drifted(object, &later));
        return Err(format!(
            "someone has since changed {how}; revert that change first"
        ));
    }
    state.patch_to(&fields::apply(object, &fields::reversed(changed)).0)
}

impl Act for RevertChange {
    fn suggest(state: &TargetState) -> Option<Form> {
        let latest = state.recorded.as_ref().ok()?;
        Some(Form::new(
            json!({"change": latest.id}),
            format!("its latest change, at {}", latest.at.strftime("%F %R UTC")),
        ))
    }

    fn reads(&self, target: &Target) -> Reads {
        Reads {
            may_be_absent: true,
            change: Some(self.change),
            ..Reads::of(target)
        }
    }

    fn write(&self, state: &TargetState) -> Result<Write, String> {
        let (recorded, target) = (
            state.recorded.as_ref().map_err(String::clone)?,
            &state.target,
        );
        let mut earlier = recorded
            .fields
            .iter()
            .filter_map(|field| field.before.as_ref());
        if earlier.any(|value| value.to_string().contains(text::MASK)) {
            return Err("its earlier value is known only masked, and a masked value is never written; use edit_fields with the real one".into());
        }
        match recorded.fields.as_slice() {
            [whole] if whole.path.is_empty() => revert_existence(state, whole),
            _ if state.object.is_null() => Err(format!("{target} has since been deleted")),
            changed => revert_fields(state, changed),
        }
    }

    fn goes_back(&self) -> bool {
        true
    }

    fn risks(&self, state: &TargetState) -> Vec<PreviewRisk> {
        let grants = matches!(state.target.kind.as_str(), "Role" | "RoleBinding");
        let risk = PreviewRisk::new(
            Tier::High,
            "It changes who may do what.",
            "Ask whoever made the change: it may have been meant.",
        );
        grants.then_some(risk).into_iter().collect()
    }

    fn expected(&self, target: &Target, steady: &str) -> String {
        expected_of_change(target, steady)
    }

    fn check(&self, sight: &Sight) -> Look {
        match sight.write {
            Write::Delete(_) if !sight.object.is_null() => {
                Look::Waiting(format!("{} is still there", sight.step.target))
            }
            Write::Delete(_) => Look::Healthy(format!("{} is gone", sight.step.target)),
            Write::Create(_) => Look::Healthy(format!("{} is back", sight.step.target)),
            _ => sight.changed_object(),
        }
    }
}
