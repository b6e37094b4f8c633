//! The action table, as the planner is told it: a list in words, and a schema.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use strum::IntoEnumIterator;

use crate::actions::{ActionType, Argument, editable};

const MOST_ACTIONS: usize = 3;

pub(super) fn list() -> String {
    let line = |kind: ActionType| {
        let spec = kind.spec();
        let name = |argument: &Argument| {
            format!(
                "{}{}",
                argument.name,
                if argument.required { "" } else { "?" }
            )
        };
        let arguments: Vec<_> = kind.arguments().iter().map(name).collect();
        let targets = if spec.kinds.is_empty() {
            "any target".to_owned()
        } else {
            spec.kinds.join(", ")
        };
        let undo = if spec.undo.is_some() {
            ""
        } else {
            "; cannot be undone"
        };
        format!(
            "- {kind}({}) on {targets}: {}{undo}",
            arguments.join(", "),
            spec.does
        )
    };
    ActionType::iter().map(line).collect::<Vec<_>>().join("\n")
}

/// The paths that `edit_fields` takes on these kinds. Kinds with the same paths share a line.
pub fn editable_fields(kinds: &[&str]) -> String {
    let mut by_paths: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for kind in kinds.iter().filter(|kind| editable::KINDS.contains(kind)) {
        by_paths
            .entry(editable::listed(kind))
            .or_default()
            .push(kind);
    }
    let line = |(paths, kinds): (String, Vec<&str>)| {
        format!("edit_fields on {}: {paths}", kinds.join(", "))
    };
    by_paths
        .into_iter()
        .map(line)
        .collect::<Vec<_>>()
        .join("\n")
}

/// What a server holds the reply to: each of `actions` with its own arguments and no others.
pub fn plan_schema(actions: &[ActionType]) -> Value {
    let one = |kind: &ActionType| {
        action_schema(
            json!({"type": "string", "enum": [kind]}),
            kind.schema().clone(),
        )
    };
    plan_of(json!({"anyOf": actions.iter().map(one).collect::<Value>()}))
}

/// The same in few words, for the prompt, where the list names the arguments.
pub(super) fn outline() -> Value {
    plan_of(action_schema(
        json!({"type": "string"}),
        json!({"type": "object"}),
    ))
}

fn action_schema(kind: Value, arguments: Value) -> Value {
    let text = json!({"type": "string"});
    json!({
        "type": "object",
        "properties": {
            "type": kind,
            "namespace": text,
            "target": text,
            "arguments": arguments,
            "predicted_effect": text,
            "evidence_finding_ids": {"type": "array", "items": text},
        },
        "required": ["type", "namespace", "target", "arguments", "predicted_effect", "evidence_finding_ids"],
    })
}

fn plan_of(action: Value) -> Value {
    json!({
        "type": "object",
        "properties": {
            "reason": {"type": "string"},
            "no_action_required": {"type": "boolean"},
            "clears_by_itself": {"type": "boolean"},
            "actions": {"type": "array", "items": action, "maxItems": MOST_ACTIONS},
        },
        "required": ["reason", "no_action_required", "actions"],
    })
}
