//! The one request that carries out an action or its undo, as data. Nothing here sends it.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::Value;

use super::scene::Scene;
use super::{desired, fields};
use crate::actions;
use crate::incident::{Action, ActionType, Change, FieldChange, Intent};
use crate::text;

#[derive(Debug, Clone, PartialEq)]
pub enum Write {
    Patch(Vec<FieldChange>),
    Evict,
    Delete,
    Silence {
        alerts: Vec<BTreeMap<String, String>>,
        duration: Duration,
    },
    ExpireSilences,
}

impl Write {
    /// An undo comes from the action's record alone. The error says why the change cannot be made.
    pub fn plan(
        action: &Action,
        intent: Intent,
        scene: &Scene,
        can_silence: bool,
    ) -> Result<Self, String> {
        match (&action.proposal.change, intent) {
            (Change::SilenceAlert(actions::SilenceAlert { .. }), _) if !can_silence => Err("a silence needs Alertmanager's own address; set telemetry.alertmanager.url in the config".into()),
            (Change::SilenceAlert(actions::SilenceAlert { .. }), Intent::Undo) => Ok(Self::ExpireSilences),
            (_, Intent::Undo) => Ok(Self::Patch(fields::reversed(&action.record.fields))),
            (Change::RestartPod(_), _) => Ok(Self::Evict),
            (Change::DeleteJob(_), _) => Ok(Self::Delete),
            (Change::SilenceAlert(actions::SilenceAlert { .. }), _) if action.record.grounds.alerts.is_empty() => {
                Err("no alert fires for this incident; aim it at an incident that has one".into())
            }
            (Change::SilenceAlert(actions::SilenceAlert { duration }), _) => Ok(Self::Silence {
                alerts: action.record.grounds.alerts.clone(),
                duration: text::parse_span(duration).map_err(|error| error.to_string())?,
            }),
            (change, _) => desired::changed_fields(change, scene, action.proposed_at).map(Self::Patch),
        }
    }

    pub fn fields(&self) -> &[FieldChange] {
        match self {
            Self::Patch(changes) => changes,
            _ => &[],
        }
    }

    /// The target as this write would leave it. A deleted one is `Null`.
    pub fn result(&self, object: &Value) -> Value {
        match self {
            Self::Delete => Value::Null,
            _ => fields::apply(object, self.fields()).0,
        }
    }
}

/// The RBAC verb and subresource that an action needs on its target. A silence needs none.
pub fn right(kind: ActionType) -> Option<(&'static str, &'static str)> {
    match kind {
        ActionType::SilenceAlert => None,
        ActionType::RestartPod => Some(("create", "eviction")),
        ActionType::DeleteJob => Some(("delete", "")),
        _ => Some(("patch", "")),
    }
}

/// The comment on an action's silences, by which they are found again, after a crash too.
pub fn silence_comment(action: &Action) -> String {
    format!(
        "Watchstand action {}, proposed at {}",
        action.id, action.proposed_at
    )
}
