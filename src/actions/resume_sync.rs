//! Lets Argo CD or Flux apply Git again.

use super::gitops::sync;
use super::prelude::*;

pub const SPEC: ActionSpec = ActionSpec {
    does: "let Argo CD or Flux apply Git again",
    kinds: SYNCED,
    undo: Some("pause the sync"),
    tier: Tier::Medium,
    class: Class::Control,
};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ResumeSync {}

fn note(object: &Value) -> Value {
    let note = serde_json::from_str(object.text(sync::PAUSE_NOTE)).ok();
    note.filter(Value::is_object).unwrap_or_default()
}

impl Act for ResumeSync {
    fn related(&self, object: &Value) -> Option<Target> {
        sync::source_of(object)
    }

    fn write(&self, state: &TargetState) -> Result<Write, String> {
        let (object, target) = (&state.object, &state.target);
        if !sync::is_paused(object) {
            return Err(format!("{target} is not paused"));
        }
        let resumed = match note(object)["automated"].take() {
            _ if !sync::is_argo(object) => (sync::SUSPEND, None),
            _ if object.at(sync::AUTOMATED).is_object() => {
                ("/spec/syncPolicy/automated/enabled", Some(true.into()))
            }
            recorded @ Value::Object(_) => (sync::AUTOMATED, Some(recorded)),
            _ => {
                return Err(format!(
                    "{target} has no note of its earlier sync policy; undo the action that paused it, or set the policy in Argo CD"
                ));
            }
        };
        state.set([resumed, (sync::PAUSE_NOTE, None)])
    }

    fn risks(&self, state: &TargetState) -> Vec<PreviewRisk> {
        let note = note(&state.object);
        let latest = match &state.related {
            Some(source) => source.text("/status/artifact/revision"),
            None if sync::is_argo(&state.object) => sync::revision(&state.object),
            None => "",
        };
        let (level, description) = match note.text("/revision") {
            paused if paused.is_empty() || latest.is_empty() => (
                Tier::Medium,
                "It is not known whether Git has changed since the pause.".to_owned(),
            ),
            paused if paused == latest => (
                Tier::High,
                format!("Git is unchanged since the pause: it is still at {paused}."),
            ),
            _ => return Vec::new(),
        };
        vec![PreviewRisk::new(
            level,
            description,
            "Resuming applies Git again, and so brings back any fault that was fixed only in the cluster.",
        )]
    }

    fn changes_what_is_declared(&self) -> bool {
        false
    }

    fn expected(&self, _: &Target, _: &str) -> String {
        "It applies Git again.".into()
    }

    fn check(&self, _: &Sight) -> Look {
        Look::Healthy("it is no longer paused".into())
    }
}
