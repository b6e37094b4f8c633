//! Any object as `path: value` pairs.

use std::collections::HashSet;

use serde::Serialize;
use serde_json::Value;

use super::{joined, json};

/// Every leaf with its path. List items go by name or type where they have one, as in
/// `containers[app].env[PORT].value`, so that a path means the same in two versions of an object.
pub(in crate::tools) fn flatten(value: &Value) -> Vec<(String, String)> {
    let mut fields = Vec::new();
    collect(value, "", "", &mut fields);
    fields
}

/// `a.b=1, c=2`.
pub(in crate::tools) fn inline(value: &impl Serialize) -> String {
    let pairs = |value: &Value| {
        let pair = |(path, value): (String, String)| joined([path, value], "=");
        joined(flatten(value).into_iter().map(pair), ", ")
    };
    match json(value) {
        Value::Object(map) if map.is_empty() => String::new(),
        Value::Array(items) => joined(items.iter().map(pairs), "; "),
        other => pairs(&other),
    }
}

/// What an object has at a path, or below it.
pub(in crate::tools) fn under(object: &Value, path: &str) -> Option<String> {
    let below = |(own, value): (String, String)| {
        let rest = own.strip_prefix(path)?;
        (rest.is_empty() || rest.starts_with(['.', '[']))
            .then(|| joined([rest.trim_start_matches('.'), &value], "="))
    };
    Some(joined(flatten(object).into_iter().filter_map(below), ", ")).filter(|all| !all.is_empty())
}

/// `keyed_by` is the field that the path already shows.
fn collect(value: &Value, path: &str, keyed_by: &str, fields: &mut Vec<(String, String)>) {
    match value {
        Value::Null => {}
        Value::String(text) if !text.is_empty() => fields.push((path.to_owned(), text.clone())),
        Value::Object(map) if !map.is_empty() => {
            for (key, inner) in map
                .iter()
                .filter(|(key, _)| *key != keyed_by || map.len() == 1)
            {
                collect(inner, &joined([path, key], "."), "", fields);
            }
        }
        Value::Array(items) if items.iter().any(Value::is_object) => {
            let key = ["name", "mountPath", "type"]
                .into_iter()
                .find(|key| identifies(items, key));
            for (index, item) in items.iter().enumerate() {
                let label = key.map_or_else(|| index.to_string(), |key| super::plain(&item[key]));
                collect(
                    item,
                    &format!("{path}[{label}]"),
                    key.unwrap_or_default(),
                    fields,
                );
            }
        }
        other => fields.push((path.to_owned(), other.to_string())),
    }
}

fn identifies(items: &[Value], key: &str) -> bool {
    let mut seen = HashSet::new();
    items
        .iter()
        .all(|item| item[key].as_str().is_some_and(|label| seen.insert(label)))
}
