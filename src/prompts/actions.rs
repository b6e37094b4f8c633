//! The action table, as the planner is told it: a list in words, and a schema.

use serde_json::{Value, json};
use strum::IntoEnumIterator;

use crate::actions::{ActionType, Argument, Shape};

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

/// Flat, with no unions, since small models and many servers handle nothing more.
pub fn plan_schema() -> Value {
    let text = json!({"type": "string"});
    let types: Vec<_> = ActionType::iter().collect();
    let arguments: Value = types
        .iter()
        .flat_map(|kind| kind.arguments())
        .map(|argument| match argument.shape {
            Shape::Integer => (argument.name, json!({"type": "integer"})),
            Shape::Name | Shape::Quantity | Shape::Duration | Shape::Edits => {
                (argument.name, text.clone())
            }
        })
        .collect();
    let action = json!({
        "type": "object",
        "properties": {
            "type": {"type": "string", "enum": types},
            "namespace": text,
            "target": text,
            "arguments": {"type": "object", "properties": arguments},
            "predicted_effect": text,
            "evidence_finding_ids": {"type": "array", "items": text},
            "rollback": text,
        },
        "required": ["type", "namespace", "target", "arguments", "predicted_effect", "evidence_finding_ids"],
    });
    json!({
        "type": "object",
        "properties": {
            "no_action_required": {"type": "boolean"},
            "reason": text,
            "actions": {"type": "array", "items": action},
        },
        "required": ["reason", "no_action_required", "actions"],
    })
}
