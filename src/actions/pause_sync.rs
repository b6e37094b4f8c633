//! Stops Argo CD or Flux from applying Git.

use super::gitops::sync;
use super::prelude::*;
use crate::wording;

pub const SPEC: ActionSpec = ActionSpec {
    does: "stop Argo CD or Flux from applying Git",
    kinds: SYNCED,
    undo: Some("resume the sync"),
    tier: Tier::Medium,
    class: Class::Control,
};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PauseSync {}

impl Act for PauseSync {
    fn write(&self, state: &TargetState) -> Result<Write, String> {
        let (object, target) = (&state.object, &state.target);
        if !sync::is_argo(object) && !sync::is_flux(object) {
            return Err(format!("{target} is neither Argo CD's nor Flux's"));
        }
        if sync::is_paused(object) {
            return Err(format!(
                "{target} does not sync by itself, so there is nothing to pause"
            ));
        }
        // An older Argo CD drops `automated.enabled`, so the whole policy is taken out.
        let paused = (!sync::is_argo(object)).then_some(true.into());
        let note =
            json!({"automated": object.at(sync::AUTOMATED), "revision": sync::revision(object)});
        state.set([
            (sync::pause_field(object), paused),
            (sync::PAUSE_NOTE, Some(note.to_string().into())),
        ])
    }

    fn risks(&self, state: &TargetState) -> Vec<PreviewRisk> {
        let (objects, syncs) = sync::reach(&state.object);
        let all = if objects > 0 {
            format!(" to any of its {}", wording::count(objects, "object"))
        } else {
            String::new()
        };
        let below = if syncs > 0 {
            format!(", {} among them", wording::count(syncs, "other sync"))
        } else {
            String::new()
        };
        let description = format!(
            "Until {} is resumed, no commit is applied{all}{below}.",
            state.target
        );
        vec![PreviewRisk::new(
            Tier::Low,
            description,
            "A pause never expires. Fix Git, then use resume_sync.",
        )]
    }

    fn expected(&self, _: &Target, _: &str) -> String {
        "It stays paused, and applies nothing until it is resumed.".into()
    }

    fn check(&self, sight: &Sight) -> Look {
        if sight.age() < sync::PAUSE_PROOF.min(sight.stable_for) {
            return Look::Steadying("it has only just been paused".into());
        }
        Look::Healthy("it is paused, and nothing has resumed it".into())
    }
}
