//! Facts about Kubernetes objects that several causes need.

use serde_json::Value;

use crate::incident::Target;
use crate::text::Json;

pub fn name(object: &Value) -> &str {
    object.text("/metadata/name")
}

pub fn target_of(kind: &str, object: &Value) -> Target {
    Target::new(object.text("/metadata/namespace"), kind, name(object))
}

/// Null when the object has no such condition.
pub fn condition<'a>(object: &'a Value, kind: &str) -> &'a Value {
    let conditions = object.list("/status/conditions");
    conditions
        .iter()
        .find(|condition| condition.text("/type") == kind)
        .unwrap_or(&Value::Null)
}

pub fn holds(object: &Value, kind: &str) -> bool {
    condition(object, kind).text("/status") == "True"
}

pub fn is_deleted(object: &Value) -> bool {
    object.time("/metadata/deletionTimestamp").is_some()
}

pub fn is_ready(pod: &Value) -> bool {
    holds(pod, "Ready") && !is_deleted(pod)
}

pub fn has_ended(pod: &Value) -> bool {
    matches!(pod.text("/status/phase"), "Succeeded" | "Failed")
}

/// The ending that the name of the pod's ReplicaSet or ControllerRevision has.
pub fn revision_hash(pod: &Value) -> &str {
    let labels = pod.at("/metadata/labels");
    let keys = [
        "pod-template-hash",
        "controller-revision-hash",
        "rollouts-pod-template-hash",
    ];
    keys.iter()
        .find_map(|key| labels.get(key)?.as_str())
        .unwrap_or_default()
}

/// The latest of the events with one of these reasons.
pub fn latest<'a>(events: &'a [Value], reasons: &[&str]) -> Option<&'a str> {
    events
        .iter()
        .rfind(|event| reasons.contains(&event.text("/reason")))
        .map(|event| event.text("/message"))
}

/// A port, which may be a number or a name, as text.
pub fn scalar(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

pub fn entries(map: &Value) -> impl Iterator<Item = (&str, &str)> {
    map.as_object()
        .into_iter()
        .flatten()
        .map(|(key, value)| (key.as_str(), value.text("")))
}

/// `app=web,tier=front`
pub fn labels_text(labels: &Value) -> String {
    entries(labels)
        .map(|(key, value)| format!("{key}={value}"))
        .collect::<Vec<_>>()
        .join(",")
}

pub fn has_labels(wanted: &Value, labels: &Value) -> bool {
    entries(wanted).all(|(key, value)| labels.get(key).is_some_and(|actual| actual == value))
}

/// Whether a label selector, with its expressions, matches. An empty one matches everything.
pub fn selects(selector: &Value, labels: &Value) -> bool {
    has_labels(selector.at("/matchLabels"), labels)
        && selector
            .list("/matchExpressions")
            .iter()
            .all(|expression| satisfies(expression, labels))
}

pub fn satisfies(expression: &Value, labels: &Value) -> bool {
    let actual = labels.get(expression.text("/key"));
    let is_listed = actual.is_some_and(|actual| expression.list("/values").contains(actual));
    match expression.text("/operator") {
        "In" => is_listed,
        "NotIn" => !is_listed,
        "DoesNotExist" => actual.is_none(),
        _ => actual.is_some(),
    }
}

pub use super::diagnosis::listed;
