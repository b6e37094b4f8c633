//! Changed fields in words.

use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use crate::json::Json;
use crate::k8s::{FieldChange, fields};
use crate::wording;

const FIELDS_IN_SUMMARY: usize = 3;
const LONGEST_IN_SUMMARY: usize = 100;
const LONGEST_IN_LINE: usize = 500;

/// `args from a to b, env[PORT] (added: 80) and 2 more`.
pub fn summary<'a>(changes: impl IntoIterator<Item = &'a FieldChange>) -> String {
    listed(changes.into_iter().map(brief).collect())
}

/// For fields whose earlier values are not known.
pub fn names<'a>(changes: impl IntoIterator<Item = &'a FieldChange>) -> String {
    listed(
        changes
            .into_iter()
            .map(|change| short_name(&change.path))
            .collect(),
    )
}

fn listed(told: Vec<String>) -> String {
    match told.split_at_checked(FIELDS_IN_SUMMARY) {
        Some((shown, rest)) if !rest.is_empty() => {
            format!("{} and {} more", shown.join(", "), rest.len())
        }
        _ if told.is_empty() => "nothing".to_owned(),
        _ => told.join(", "),
    }
}

fn brief(change: &FieldChange) -> String {
    let (name, (old, new)) = (short_name(&change.path), sides(change));
    match (&change.before, &change.after) {
        (None, _) if change.path.is_empty() => "created".to_owned(),
        _ if change.path.is_empty() => "deleted".to_owned(),
        _ if change.path.ends_with("~1restartedAt") => "restartedAt".to_owned(),
        _ if old == new || old.len().max(new.len()) > LONGEST_IN_SUMMARY || is_checksum(change) => {
            name
        }
        _ if old.is_empty() && new != "\"\"" => format!("{name} (added: {new})"),
        _ if new.is_empty() => format!("{name} (removed: {old})"),
        _ => format!("{name} from {old} to {new}"),
    }
}

/// A whole sentence, less its subject.
pub fn line(change: &FieldChange, is_before_known: bool) -> String {
    let (old, new) = sides(change);
    let [old_shown, new_shown] = [&old, &new].map(|side| wording::clip(side, LONGEST_IN_LINE));
    let what = match (old.as_str(), new.as_str()) {
        _ if change.path.is_empty() => return format!("was {}", brief(change)),
        _ if !is_before_known => format!("is now {new_shown}"),
        _ if old == new => "changed in a part that is redacted".to_owned(),
        ("", _) if change.before.is_some() => format!("gained {new_shown}"),
        (_, "") if change.after.is_some() => format!("lost {old_shown}"),
        ("", _) => format!("was added as {new_shown}"),
        (_, "") => format!("was removed, and had been {old_shown}"),
        _ => format!("changed from {old_shown} to {new_shown}"),
    };
    format!("{} {what}", name(&change.path))
}

/// The path, from the pod's spec on if it is in a template.
pub fn name(path: &str) -> String {
    let label = fields::label(path);
    let inner = label
        .split_once("template.")
        .filter(|_| label.starts_with("spec."))
        .map(|(_, inner)| inner);
    inner
        .map_or(label.as_str(), |inner| inner.trim_start_matches("spec."))
        .to_owned()
}

fn short_name(path: &str) -> String {
    let name = name(path);
    let in_container = name
        .split_once("ontainers[")
        .and_then(|(_, rest)| rest.split_once("]."));
    let field = in_container.map_or(name.as_str(), |(_, field)| field);
    let field = field
        .trim_start_matches("spec.")
        .trim_start_matches("metadata.");
    field.trim_end_matches(".value").to_owned()
}

/// A template's annotation or label that holds a digest of its configuration, so that a new one replaces the pods.
pub fn is_checksum(change: &FieldChange) -> bool {
    let is_digest = |value: &Value| {
        let digest = value.text("").rsplit(':').next().unwrap_or_default();
        digest.len() >= 16 && digest.bytes().all(|byte| byte.is_ascii_hexdigit())
    };
    let key = fields::keys(&change.path)
        .last()
        .unwrap_or_default()
        .to_lowercase();
    change.path.contains("/template/metadata/")
        && (key.contains("checksum")
            || key.contains("hash")
            || change.after.iter().any(is_digest)
                && !key.contains("commit")
                && !key.contains("sha"))
}

/// The two values as text on one line, which is empty for an absent one. Of a file, only the lines that differ.
pub fn sides(change: &FieldChange) -> (String, String) {
    if let (Some(Value::String(old)), Some(Value::String(new))) = (&change.before, &change.after)
        && (old.trim_end().contains('\n') || new.trim_end().contains('\n'))
    {
        let deadline = std::time::Duration::from_millis(200);
        let diff = TextDiff::configure()
            .timeout(deadline)
            .diff_lines(old.as_str(), new.as_str());
        let lines = |tag| {
            let changed = diff.iter_all_changes().filter(|line| line.tag() == tag);
            changed
                .map(|line| line.value().trim())
                .collect::<Vec<_>>()
                .join("\\n")
        };
        return (lines(ChangeTag::Delete), lines(ChangeTag::Insert));
    }
    let [old, new] =
        [&change.before, &change.after].map(|side| side.as_ref().map(plain).unwrap_or_default());
    (old, new)
}

fn plain(value: &Value) -> String {
    match value {
        Value::String(text) if text.is_empty() => "\"\"".to_owned(),
        Value::String(text) => text.trim_end().replace('\n', "\\n"),
        Value::Array(items) if !items.is_empty() => {
            let separator = if items.iter().any(Value::is_object) {
                "; "
            } else {
                " "
            };
            items.iter().map(plain).collect::<Vec<_>>().join(separator)
        }
        // A variable's name is in its path.
        Value::Object(variable)
            if variable.len() == 2
                && variable.contains_key("name")
                && variable.contains_key("value") =>
        {
            plain(&variable["value"])
        }
        Value::Object(fields) if !fields.is_empty() => {
            let pair = |(key, inner): (&String, &Value)| match inner.is_object() {
                true => format!("{key}=({})", plain(inner)),
                false => format!("{key}={}", plain(inner)),
            };
            fields.iter().map(pair).collect::<Vec<_>>().join(", ")
        }
        other => other.to_string(),
    }
}
