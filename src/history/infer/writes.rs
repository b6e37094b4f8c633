//! An object's creation and each tool's last write, from its managed fields. What `kubectl apply` last applied gives earlier values.

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::revisions::keeps_revisions;
use crate::history::controlled::{self, is_controller};
use crate::history::draft::Draft;
use crate::history::managed::{self, Writer};
use crate::json::Json;
use crate::k8s::LAST_APPLIED;
use crate::k8s::fields;

const APPLIER: &str = "kubectl-client-side-apply";
/// A write this near a rollout or a scaling is that one.
const SAME_WRITE: SignedDuration = SignedDuration::from_secs(5);

/// `known` are the changes that its revisions and events show.
pub fn drafts(object: &Value, known: &[Draft]) -> Vec<Draft> {
    let (writers, created) = (
        managed::writers(object),
        object.time("/metadata/creationTimestamp"),
    );
    let applied: Option<Value> = object["metadata"]["annotations"][LAST_APPLIED]
        .as_str()
        .and_then(|json| serde_json::from_str(json).ok());
    let applied_at = writers
        .iter()
        .find(|writer| writer.manager == APPLIER)
        .and_then(|writer| writer.at);
    let mut drafts = Vec::from_iter(creation(object, &writers));
    let mut removed = applied
        .as_ref()
        .map(|applied| removed_keys(object, applied))
        .unwrap_or_default();
    for writer in writers
        .iter()
        .rev()
        .filter(|writer| !is_controller(writer.manager))
    {
        // Times are in whole seconds, so an edit may bear the time of the apply.
        let is_edit = writer.manager != APPLIER && applied_at.is_some() && writer.at >= applied_at;
        let Some(at) = writer.at.filter(|at| Some(*at) > created || is_edit) else {
            continue;
        };
        let mut paths = writer.settings();
        if keeps_revisions(object.text("/kind")) {
            let is_known = known
                .iter()
                .any(|draft| draft.at.duration_since(at).abs() <= SAME_WRITE);
            paths.retain(|path| {
                !is_known
                    && !path.starts_with("/spec/template")
                    && !path.starts_with("/spec/selector")
            });
        }
        if paths.is_empty() {
            continue;
        }
        let draft = Draft {
            manager: Some(writer.manager.to_owned()),
            ..Draft::to(object, &writer.stamp(), at)
        };
        match &applied {
            Some(applied) if is_edit => {
                paths.append(&mut removed);
                drafts.extend(edit(draft, applied, &paths));
            }
            _ => drafts.push(Draft {
                written: Some(paths),
                basis: "its managed fields".into(),
                ..draft
            }),
        }
    }
    // A write that only removes leaves no time.
    if let (Some(applied), Some(at), false) = (&applied, applied_at, removed.is_empty()) {
        let draft = Draft::to(object, &format!("removed {}", removed.join(" ")), at);
        drafts.extend(edit(
            Draft {
                is_undated: true,
                ..draft
            },
            applied,
            &removed,
        ));
    }
    drafts
}

fn creation(object: &Value, writers: &[Writer]) -> Option<Draft> {
    let at: Timestamp = object.time("/metadata/creationTimestamp")?;
    let manager = writers
        .iter()
        .find(|writer| writer.at == Some(at))
        .map(|writer| writer.manager);
    let is_routine = manager.is_some_and(is_controller)
        || object["kind"] == "Node"
        || object.text("/metadata/name") == "kube-root-ca.crt";
    (!is_routine).then(|| Draft {
        manager: manager.map(String::from),
        basis: "its creation time".into(),
        ..Draft::to(object, "created", at)
    })
}

/// The keys of a ConfigMap that were applied, and are gone.
fn removed_keys(object: &Value, applied: &Value) -> Vec<String> {
    let keys = applied["data"]
        .as_object()
        .into_iter()
        .flat_map(|data| data.keys());
    keys.filter(|key| object["data"].get(key).is_none())
        .map(|key| fields::child("/data", key))
        .collect()
}

/// The change from what was applied at these paths to what is there now.
fn edit(mut draft: Draft, applied: &Value, paths: &[String]) -> Option<Draft> {
    draft.before = draft.after.clone();
    for path in paths {
        // An item that was not applied goes whole, and not a field at a time.
        let ends = path.match_indices("]/").map(|(at, _)| at + 1);
        let mut items = ends.filter_map(|end| path.get(..end));
        let path = items
            .find(|item| fields::get(applied, item).is_none())
            .unwrap_or(path);
        fields::set(&mut draft.before, path, fields::get(applied, path));
    }
    draft.basis = "its managed fields, and what kubectl last applied".into();
    (!controlled::difference(&draft.before, &draft.after).is_empty()).then_some(draft)
}
