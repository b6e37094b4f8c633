//! Redacts a recording once all of it has been read, so that a secret learnt from any object is masked everywhere.

use serde_json::Value;
use serde_json::value::to_raw_value;

use super::Recording;
use super::logs::redacted_tail;
use crate::json::Json;
use crate::k8s::LAST_APPLIED;
use crate::text;

/// Kinds that are many, and that no person writes.
const WITHOUT_HISTORY: [&str; 4] = ["Pod", "Event", "Endpoints", "EndpointSlice"];

pub(super) fn redact(recording: &mut Recording) -> serde_json::Result<()> {
    for raw in &mut recording.objects {
        *raw = to_raw_value(&cleaned(serde_json::from_str(raw.get())?))?;
    }
    for log in &mut recording.logs {
        if log.refused_with.is_none() {
            log.text = redacted_tail(&log.text);
        }
    }
    Ok(())
}

/// Cleaning drops the managed fields and the last applied configuration. Changes are inferred from them, so they are put back, cleaned.
fn cleaned(mut object: Value) -> Value {
    let has_history = !WITHOUT_HISTORY.contains(&object.text("/kind"));
    let managed = object.at("/metadata/managedFields").clone();
    let applied = object["metadata"]["annotations"][LAST_APPLIED].as_str();
    let applied = applied.and_then(|json| serde_json::from_str::<Value>(json).ok());
    crate::k8s::clean_object(&mut object);
    let metadata = object.get_mut("metadata").and_then(Value::as_object_mut);
    let Some(metadata) = metadata.filter(|_| has_history) else {
        return object;
    };
    if managed.is_array() {
        metadata.insert("managedFields".into(), names_cleaned(managed));
    }
    let annotations = metadata
        .get_mut("annotations")
        .and_then(Value::as_object_mut);
    if let Some((annotations, mut applied)) = annotations.zip(applied) {
        crate::k8s::clean_object(&mut applied);
        annotations.insert(LAST_APPLIED.into(), applied.to_string().into());
    }
    object
}

/// Managed fields are a tree of names, with no values.
fn names_cleaned(tree: Value) -> Value {
    match tree {
        Value::String(name) => text::clean(&name).into(),
        Value::Array(items) => items.into_iter().map(names_cleaned).collect(),
        Value::Object(fields) => {
            let clean = |(name, inner): (String, Value)| (text::clean(&name), names_cleaned(inner));
            fields.into_iter().map(clean).collect()
        }
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_changes_are_inferred_from_is_kept_without_its_secrets() {
        let data = |pool, password| json!({"POOL": pool, "DB_PASSWORD": password});
        let applied = json!({"kind": "ConfigMap", "data": data("20", "old-hunter2")});
        let managed = json!([{"manager": "kubectl-edit", "fieldsV1": {"f:data": {"f:POOL": {}, "f:DB_PASSWORD": {}}}}]);
        let metadata =
            json!({"managedFields": managed, "annotations": {LAST_APPLIED: applied.to_string()}});
        let kept = cleaned(
            json!({"kind": "ConfigMap", "metadata": metadata, "data": data("many", "new-hunter2")}),
        );
        assert!(!kept.to_string().contains("hunter2"), "{kept}");
        assert_eq!(kept["metadata"]["managedFields"], managed);
        assert!(
            kept["metadata"]["annotations"][LAST_APPLIED]
                .text("")
                .contains(r#""POOL":"20""#)
        );
        let pod = cleaned(json!({"kind": "Pod", "metadata": metadata}));
        assert_eq!(pod["metadata"], json!({"annotations": {}}));
    }
}
