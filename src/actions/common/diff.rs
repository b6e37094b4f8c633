//! A write as the operator reads it, with its secrets masked.

use serde_json::Value;
use similar::TextDiff;

use super::state::TargetState;
use super::write::Write;
use crate::k8s::{self, FieldChange, Target, fields};
use crate::wording;

/// Lines that begin with `+`, `-` or a space.
pub fn lines(state: &TargetState, write: &Write) -> Vec<String> {
    let target = &state.target;
    let signed = |sign: char, manifest: &Value| -> Vec<String> {
        let name = Target::of(manifest).to_string();
        let lines = field_lines(&name, &cleaned(manifest)).into_iter();
        lines.map(|line| format!("{sign} {line}")).collect()
    };
    match write {
        Write::Evict => vec![
            format!("- {target}"),
            format!("+ a new pod from {}", Target::of(state.workload())),
        ],
        Write::Drain(pods) => pods
            .iter()
            .map(|it| format!("- {}", it.pod.qualified()))
            .collect(),
        Write::Create(manifest) => signed('+', manifest),
        Write::Delete(Some(manifest)) => signed('-', manifest),
        Write::Delete(None) => vec![format!("- {target}, with its pods and their logs")],
        Write::Silence { alerts, duration } => {
            let line = |labels| format!("+ silence {labels:?} for {}", wording::span(*duration));
            alerts.iter().map(line).collect()
        }
        Write::ExpireSilences => {
            let alerts = state.alerts.iter().flatten();
            alerts
                .map(|labels| format!("- silence {labels:?}"))
                .collect()
        }
        Write::Patch(changes) => {
            let shown = fields::itemised(&redacted(&state.object, changes));
            let heading = std::iter::once(format!("  {target}"));
            heading.chain(shown.iter().flat_map(change_lines)).collect()
        }
    }
}

fn change_lines(change: &FieldChange) -> Vec<String> {
    let label = fields::label(&change.path);
    if let (Some(Value::String(old)), Some(Value::String(new))) = (&change.before, &change.after)
        && old != new
        && old.contains('\n')
    {
        // Of a whole file in a ConfigMap, only the lines around those that change.
        let diff = TextDiff::from_lines(old, new);
        let groups = diff.grouped_ops(2);
        let lines = (groups.iter().flatten().flat_map(|op| diff.iter_changes(op)))
            .map(|line| format!("{}   {}", line.tag(), line.value().trim_end_matches('\n')));
        return std::iter::once(format!("  {label}:"))
            .chain(lines)
            .collect();
    }
    let side = |(sign, value): (char, &Option<Value>)| -> Vec<String> {
        let lines = value.iter().flat_map(|value| field_lines(&label, value));
        lines.map(|line| format!("{sign} {line}")).collect()
    };
    [('-', &change.before), ('+', &change.after)]
        .into_iter()
        .flat_map(side)
        .collect()
}

fn field_lines(label: &str, value: &Value) -> Vec<String> {
    let block = match value {
        Value::String(text) if text.contains('\n') => text.clone(),
        Value::Array(_) | Value::Object(_) => yaml(value),
        Value::String(text) if !text.is_empty() => return vec![format!("{label}: {text}")],
        scalar => return vec![format!("{label}: {scalar}")],
    };
    std::iter::once(format!("{label}:"))
        .chain(block.lines().map(|line| format!("  {line}")))
        .collect()
}

pub fn yaml(value: &Value) -> String {
    serde_saphyr::to_string(value).unwrap_or_else(|_| value.to_string())
}

pub fn cleaned(object: &Value) -> Value {
    let mut object = object.clone();
    k8s::clean_object(&mut object);
    object
}

/// The changes with their secrets masked. Each value is cleaned in its place in the object, since
/// only its surroundings may show that it is one.
pub fn redacted(object: &Value, changes: &[FieldChange]) -> Vec<FieldChange> {
    let sides = [fields::reversed(changes), changes.to_vec()];
    let [before, after] = sides.map(|side| cleaned(&fields::apply(object, &side).0));
    let shown = |change: &FieldChange| FieldChange {
        path: change.path.clone(),
        before: fields::get(&before, &change.path).cloned(),
        after: fields::get(&after, &change.path).cloned(),
    };
    changes.iter().map(shown).collect()
}

/// `spec.replicas from 3 to 5`, for each field that no longer holds what it did.
pub fn drift_in_words(object: &Value, drifted: &[FieldChange]) -> String {
    let word = |value: Option<Value>| {
        value.map_or_else(
            || "absent".to_owned(),
            |it| wording::clip(&it.to_string(), 80),
        )
    };
    let phrase = |it: FieldChange| {
        format!(
            "{} from {} to {}",
            fields::label(&it.path),
            word(it.before),
            word(it.after)
        )
    };
    let shown = fields::itemised(&redacted(object, drifted)).into_iter();
    shown.map(phrase).collect::<Vec<_>>().join(", ")
}
