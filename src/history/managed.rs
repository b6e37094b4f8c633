//! An object's `managedFields`: which tool last wrote, when, and which fields it owns now.

use jiff::Timestamp;
use serde_json::Value;

use super::controlled;
use crate::json::Json;
use crate::k8s::fields;

#[derive(Debug, Clone, Copy)]
pub struct Writer<'a> {
    pub manager: &'a str,
    /// A write through the `scale` subresource has none.
    pub at: Option<Timestamp>,
    entry: &'a Value,
    object: &'a Value,
}

/// Those that wrote more than the status, oldest first.
pub fn writers(object: &Value) -> Vec<Writer<'_>> {
    let entries = object.list("/metadata/managedFields").iter();
    let mut writers: Vec<Writer> = entries
        .filter(|entry| entry.text("/subresource") != "status")
        .map(|entry| Writer {
            manager: entry.text("/manager"),
            at: entry.time("/time"),
            entry,
            object,
        })
        .collect();
    writers.sort_by_key(|writer| writer.at);
    writers
}

impl Writer<'_> {
    /// The paths of the settings that it owns.
    pub fn settings(&self) -> Vec<String> {
        let mut paths = Vec::new();
        collect(&self.entry["fieldsV1"], self.object, "", &mut paths);
        paths.retain(|path| controlled::is_setting(self.object.text("/kind"), path));
        paths
    }

    pub fn owns_under(&self, path: &str) -> bool {
        self.settings().iter().any(|own| overlap(own, path))
    }

    /// The same for as long as it does not write again.
    pub fn stamp(&self) -> String {
        format!(
            "{}@{}",
            self.manager,
            self.at.map_or(0, Timestamp::as_second)
        )
    }
}

/// Whether one path is the other, or inside it.
pub fn overlap(one: &str, other: &str) -> bool {
    let is_inside = |inner: &str, outer| {
        inner
            .strip_prefix(outer)
            .is_some_and(|rest: &str| rest.is_empty() || rest.starts_with('/'))
    };
    is_inside(one, other) || is_inside(other, one)
}

/// `f:NAME` is a field, `k:{…}` the list item with those values, `v:…` an item of a set, and `.` the parent itself.
fn collect(owned: &Value, value: &Value, path: &str, paths: &mut Vec<String>) {
    let found = paths.len();
    for (key, inner) in owned.as_object().into_iter().flatten() {
        let step = match key.split_once(':') {
            Some(("f", name)) => value.get(name).map(|field| (name.to_owned(), field)),
            Some(("k", keys)) => item(value, keys),
            _ => None,
        };
        if let Some((label, field)) = step {
            collect(inner, field, &fields::child(path, &label), paths);
        }
    }
    if paths.len() == found && !path.is_empty() && !(value.is_object() && owned.get(".").is_some())
    {
        paths.push(path.to_owned());
    }
}

fn item<'a>(list: &'a Value, keys: &str) -> Option<(String, &'a Value)> {
    let (items, keys) = (list.as_array()?, serde_json::from_str::<Value>(keys).ok()?);
    let has_keys = |item: &Value| {
        keys.as_object()
            .into_iter()
            .flatten()
            .all(|(key, value)| item[key] == *value)
    };
    let index = items.iter().position(has_keys)?;
    let is_unique = |name: &&str| items.iter().filter(|item| item["name"] == *name).count() == 1;
    let name = items[index]["name"].as_str().filter(is_unique);
    Some((
        format!("[{}]", name.map_or(index.to_string(), String::from)),
        &items[index],
    ))
}
