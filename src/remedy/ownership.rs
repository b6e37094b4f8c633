//! Gives the fields that we wrote back to the tool that owned them.
//!
//! The API server makes every writer the owner of what it changes, and the next server-side apply,
//! such as Helm 4's, then fails with a conflict. No request can both change a field and disown it,
//! so a second one, which changes only `managedFields`, follows the write.

use serde_json::{Value, json};

use super::writer::{FIELD_MANAGER, Failure, FailureKind, Writer};
use super::{Remedy, reading};
use crate::actions::Write;
use crate::incident::Target;
use crate::json::Json;

const ENTRIES: &str = "/metadata/managedFields";
const TRIES: usize = 5;

/// The entries to put back after this write, if anything applies the object on the server's side or may.
pub fn to_keep(object: &Value, write: &Write) -> Option<Vec<Value>> {
    let mut owners = object.list(ENTRIES).to_vec();
    owners.retain(|entry| entry["manager"] != FIELD_MANAGER && entry["subresource"] != "status");
    match write {
        Write::Patch(_) if !write.is_to_status() => owners
            .iter()
            .any(|it| it["operation"] == "Apply")
            .then_some(owners),
        Write::Create(_) if object.is_null() => Some(Vec::new()),
        _ => None,
    }
}

pub async fn hand_back(
    remedy: &Remedy,
    writer: &Writer,
    target: &Target,
    owners: &[Value],
) -> Result<(), Failure> {
    let mut failure = None;
    for _ in 0..TRIES {
        let object = reading::get_if_there(&remedy.cluster.reader(), target).await?;
        let operations = restoring(object.list(ENTRIES), owners);
        if operations.is_empty() {
            return Ok(());
        }
        match writer.patch_owners(target, operations).await {
            // A failed test is how a status update, which reorders the entries, shows.
            Err(refused) if matches!(refused.kind, FailureKind::Raced | FailureKind::Rejected) => {
                failure = Some(refused)
            }
            sent => return sent,
        }
    }
    failure.map_or(Ok(()), Err)
}

/// The JSON Patch that takes our entry out, and restores those whose managers have not written since.
fn restoring(current: &[Value], earlier: &[Value]) -> Vec<Value> {
    let same = |one: &Value, other: &Value| {
        ["manager", "operation", "subresource"]
            .iter()
            .all(|key| one[key] == other[key])
    };
    let (mut operations, mut removals) = (Vec::new(), Vec::new());
    for (at, entry) in current.iter().enumerate() {
        let path = format!("{ENTRIES}/{at}");
        let test = json!({"op": "test", "path": path, "value": entry});
        if entry["manager"] == FIELD_MANAGER && entry["subresource"].is_null() {
            removals.splice(..0, [test, json!({"op": "remove", "path": path})]);
        } else if let Some(was) = earlier
            .iter()
            .find(|was| same(was, entry) && was["time"] == entry["time"] && *was != entry)
        {
            operations.extend([test, json!({"op": "replace", "path": path, "value": was})]);
        }
    }
    let mut missing: Vec<Value> = earlier
        .iter()
        .filter(|was| !current.iter().any(|entry| same(was, entry)))
        .cloned()
        .collect();
    if let ([ours], true, false) = (current, missing.is_empty(), removals.is_empty()) {
        // With no entry at all, the next apply would take every field for someone else's.
        let nothing = json!({"f:metadata": {"f:annotations": {"f:watchstand.dev/restored": {}}}});
        if ours["fieldsV1"] == nothing {
            return Vec::new();
        }
        missing.push(ours.clone());
        missing[0]["fieldsV1"] = nothing;
    }
    let additions = missing
        .into_iter()
        .map(|entry| json!({"op": "add", "path": format!("{ENTRIES}/-"), "value": entry}));
    operations
        .into_iter()
        .chain(removals)
        .chain(additions)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(manager: &str, time: &str, fields: &str) -> Value {
        json!({"manager": manager, "operation": "Apply", "time": time, "fieldsV1": fields})
    }

    fn restored(current: &[Value], earlier: &[Value]) -> Vec<Value> {
        let mut object = json!({"metadata": {"managedFields": current}});
        let patch: json_patch::Patch =
            serde_json::from_value(restoring(current, earlier).into()).unwrap();
        json_patch::patch(&mut object, &patch).unwrap();
        object.list(ENTRIES).to_vec()
    }

    #[test]
    fn owners_get_their_fields_back_unless_they_have_written_since() {
        let earlier = [
            entry("helm", "1", "a b"),
            entry("flux", "1", "c d"),
            entry("edit", "1", "e"),
        ];
        let current = [
            entry("helm", "1", "a"),
            entry(FIELD_MANAGER, "2", "b d e"),
            entry("flux", "3", "c"),
        ];
        let after = restored(&current, &earlier);
        assert_eq!(
            after,
            [earlier[0].clone(), current[2].clone(), earlier[2].clone()]
        );
        assert!(restoring(&after, &earlier).is_empty());
    }

    #[test]
    fn an_object_that_we_made_keeps_one_entry_that_owns_nothing() {
        let after = restored(&[entry(FIELD_MANAGER, "1", "everything")], &[]);
        assert!(after.len() == 1 && after[0]["fieldsV1"] != "everything");
        assert!(restoring(&after, &[]).is_empty());
    }
}
