//! Silences the incident's alerts in Alertmanager. It fixes nothing.

use super::prelude::*;
use crate::wording;

pub const SPEC: ActionSpec = ActionSpec {
    does: "silence the incident's alerts",
    kinds: &[],
    undo: Some("expire the silence"),
    tier: Tier::Medium,
    class: Class::Control,
};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SilenceAlert {
    #[schemars(extend("format" = "span"))]
    pub duration: String,
}

impl Act for SilenceAlert {
    fn suggest(_: &TargetState) -> Option<Form> {
        Some(Form::new(json!({"duration": "2h"}), String::new()))
    }

    /// An alert may be about nothing in the cluster.
    fn reads(&self, _: &Target) -> Reads {
        Reads {
            may_be_absent: true,
            ..Reads::default()
        }
    }

    fn write(&self, state: &TargetState) -> Result<Write, String> {
        let alerts = state.alerts.clone()?;
        if alerts.is_empty() {
            return Err(
                "no alert fires for this incident; aim it at an incident that has one".into(),
            );
        }
        let duration = wording::parse_span(&self.duration).map_err(|error| error.to_string())?;
        Ok(Write::Silence { alerts, duration })
    }

    fn changes_what_is_declared(&self) -> bool {
        false
    }

    fn expected(&self, _: &Target, _: &str) -> String {
        format!(
            "The incident's alerts are silenced for {}. Nothing is fixed.",
            self.duration
        )
    }

    fn check(&self, sight: &Sight) -> Look {
        let Write::Silence { alerts, duration } = sight.write else {
            return Look::Blind("its record lists no alerts".into());
        };
        let until = sight
            .written_at
            .saturating_add(*duration)
            .unwrap_or(sight.now)
            .strftime("%F %R UTC");
        if sight.age() >= *duration {
            Look::Healthy(format!("the silence ended at {until}"))
        } else if sight.silences >= alerts.len() {
            Look::Healthy(format!("silenced until {until}"))
        } else {
            Look::Failed(format!(
                "{} of {} in force",
                sight.silences,
                wording::count(alerts.len(), "silence")
            ))
        }
    }
}
