//! The Kubernetes Event that records each write. It is how operators who share no store see each other.

use serde_json::{Value, json};

use super::unread;
use crate::actions::StepRecord;
use crate::actions::common::state::fingerprint;
use crate::cluster::{Reader, Selector};
use crate::incident::{Action, Intent, Origin, Target};
use crate::k8s::Meta;
use crate::k8s::core::Event;
use crate::policy::Sighting;
use crate::text;
use crate::wording;

const ACTION_REASON: &str = "WatchstandAction";
const UNDO_REASON: &str = "WatchstandUndo";
const MAX_MESSAGE_CHARS: usize = 500;

/// Events about a node live in the default namespace.
pub fn namespace(target: &Target) -> &str {
    if target.namespace.is_empty() {
        "default"
    } else {
        &target.namespace
    }
}

/// Its name follows from the write, so that posting it again after a crash makes no second one.
pub fn event(
    action: &Action,
    step: &StepRecord,
    intent: Intent,
    api_version: &str,
) -> Option<Value> {
    let (decision, reason, verb) = match intent {
        Intent::Apply => (action.decision.as_ref()?, ACTION_REASON, "approved"),
        Intent::Undo => (action.undone.as_ref()?, UNDO_REASON, "undone"),
    };
    let target = &step.target;
    let why = match (&action.origin, intent) {
        (Origin::Operator { reason }, Intent::Apply) => format!(": {reason}"),
        _ => String::new(),
    };
    let message = format!(
        "{}, {verb} by {} (Watchstand action {}){why}",
        step.title(),
        decision.by,
        action.id
    );
    let at = format!("{:.0}", decision.at);
    Some(json!({
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {
            "name": format!("watchstand.{:.24}", fingerprint(&json!([step.baseline.uid, action.id, action.proposed_at, step.number, reason]))),
            "namespace": namespace(target),
            "annotations": {
                "watchstand.dev/type": step.kind(),
                "watchstand.dev/workload-uid": step.workload_uid,
                "watchstand.dev/by": decision.by,
            },
        },
        "involvedObject": {
            "apiVersion": api_version,
            "kind": target.kind,
            "namespace": target.namespace,
            "name": target.name,
            "uid": step.baseline.uid,
        },
        "type": "Normal",
        "reason": reason,
        "message": wording::clip(&text::clean(&message), MAX_MESSAGE_CHARS),
        "source": {"component": "watchstand"},
        "firstTimestamp": at,
        "lastTimestamp": at,
        "count": 1,
    }))
}

/// The actions on this step's workload that Events record.
pub async fn sightings(reader: &Reader, step: &StepRecord) -> Result<Vec<Sighting>, String> {
    let ours = Selector::fields(format!("reason={ACTION_REASON}"));
    let events = reader
        .list_as::<Event>(Some(namespace(&step.workload)), &ours)
        .await
        .map_err(unread)?;
    let sighting = |event: &Event| {
        let note = |name: &str| event.annotation(&format!("watchstand.dev/{name}"));
        if event.reason.as_deref() != Some(ACTION_REASON)
            || note("workload-uid")? != step.workload_uid
        {
            return None;
        }
        // The server's own stamp bounds what the poster's clock may claim.
        let stamps = [
            event.last_timestamp.as_ref().map(|at| at.0),
            event.created(),
        ];
        Some(Sighting {
            kind: note("type")?.parse().ok()?,
            at: stamps.into_iter().flatten().min()?,
            by: wording::clip(note("by").unwrap_or_default(), 100),
        })
    };
    Ok(events.iter().filter_map(sighting).collect())
}
