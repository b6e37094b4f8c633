//! Objects as lines. Several tools share each description, and a listed object's is made when it is cited.

pub(super) mod fields;
pub(super) mod node;
pub(super) mod object;
pub(super) mod pod;
pub(super) mod pod_spec;
pub(super) mod service;
pub(super) mod workload;

use std::collections::BTreeMap;
use std::fmt::Display;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use super::{Cited, Field, Object, Page, parse};
use crate::k8s::Quantity;
use crate::k8s::meta::{ObjectMeta, Time};
use crate::k8s::{Condition, Conditions, Workload};
pub(super) use crate::k8s::{items, text};

/// The line for a field of any object, as if the object had been described in full.
pub(super) fn supply(object: &impl Serialize, cited: &Cited) -> Option<String> {
    let object = json(object);
    let (metadata, kind): (ObjectMeta, _) =
        (parse(&object["metadata"]).ok()?, plain(&object["kind"]));
    if cited.object.is_some() && !cited.names(&metadata) {
        return None;
    }
    let mut page = Page::unshown(cited);
    match (kind.as_str(), cited.field) {
        (_, Field::Path(path)) => page.fact(cited.field, path, fields::under(&object, path)?),
        (_, Field::KeyLine(key, number)) => {
            let line = object["data"][key].as_str()?.lines().nth(number)?;
            page.fact(cited.field, format!("data.{key}"), line);
        }
        ("Pod", _) => pod::describe(&mut page, &parse(&object).ok()?),
        ("Node", _) => node::describe(&mut page, &parse(&object).ok()?),
        ("Service", _) if object["apiVersion"] == "v1" => {
            service::describe(&mut page, &parse(&object).ok()?)
        }
        _ => {
            let workload = Workload::new(object.clone());
            if workload.template.is_some() {
                workload::describe(&mut page, &workload);
            }
        }
    }
    if page.line_of(cited.field).is_none() {
        object::describe(&mut page, &object, &metadata);
    }
    let (line, title) = (page.line_of(cited.field)?, titled(&kind, &metadata));
    // Among others, a line must say whose it is.
    Some(match cited.object.is_none() || line.contains(&title) {
        true => line.to_owned(),
        false => format!("{title} {line}"),
    })
}

/// The same for one of a list, whose own line is its `summary`.
pub(super) fn supply_listed<K: Object>(
    objects: &[K],
    cited: &Cited,
    summary: impl Fn(&Page, &K) -> String,
) -> Option<String> {
    let object = match objects {
        [only] if cited.object.is_none() => only,
        _ => objects.iter().find(|one| cited.names(one.metadata()))?,
    };
    match cited.field {
        Field::Summary => Some(summary(&Page::unshown(cited), object)),
        _ => supply(object, cited),
    }
}

pub(super) fn json(value: &impl Serialize) -> Value {
    serde_json::to_value(value).unwrap_or_default()
}

pub(super) fn time(time: &Option<Time>) -> Option<Timestamp> {
    time.as_ref().map(|time| time.0)
}

/// `Kind/name`.
pub(super) fn title<K: Object>(object: &K) -> String {
    titled(K::KIND, object.metadata())
}

pub(super) fn titled(kind: &str, metadata: &ObjectMeta) -> String {
    format!("{kind}/{}", text(&metadata.name))
}

/// A string without its quotes, nothing for null, and anything else as JSON.
pub(super) fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// The parts that are not empty, joined.
pub(super) fn joined(parts: impl IntoIterator<Item = impl AsRef<str>>, separator: &str) -> String {
    let mut text = String::new();
    for part in parts.into_iter().filter(|part| !part.as_ref().is_empty()) {
        text.push_str(if text.is_empty() { "" } else { separator });
        text.push_str(part.as_ref());
    }
    text
}

/// `label value`, or nothing when there is no value.
pub(super) fn labelled(label: &str, value: impl AsRef<str>) -> String {
    match value.as_ref() {
        "" => String::new(),
        value => format!("{label} {value}"),
    }
}

pub(super) fn or_else(text: String, fallback: &str) -> String {
    if text.is_empty() {
        fallback.to_owned()
    } else {
        text
    }
}

/// `words` when the switch is on, and else nothing.
pub(super) fn when(switch: impl Into<Option<bool>>, words: &str) -> &str {
    if switch.into() == Some(true) {
        words
    } else {
        ""
    }
}

/// A map as `a=1, b=2`.
pub(super) fn pairs(map: &Option<BTreeMap<String, String>>) -> String {
    assignments(map.iter().flatten())
}

pub(super) fn amounts(map: &Option<BTreeMap<String, Quantity>>) -> String {
    assignments(map.iter().flatten().map(|(key, amount)| (key, &amount.0)))
}

fn assignments(entries: impl Iterator<Item = (impl Display, impl Display)>) -> String {
    joined(entries.map(|(key, value)| format!("{key}={value}")), ", ")
}

/// An object's first lines: what and where it is, who owns it, and whether it is being deleted.
pub(super) fn identity(page: &mut Page, title: &str, metadata: &ObjectMeta) {
    let place = labelled(" in namespace", text(&metadata.namespace));
    let created = page.ago(time(&metadata.creation_timestamp));
    page.line(format!("{title}{place}, created {created}"));
    let owners = items(&metadata.owner_references);
    if let Some(owner) = owners.iter().find(|owner| owner.controller == Some(true)) {
        let line = format!("{title} is controlled by {}/{}", owner.kind, owner.name);
        page.show(Field::Owner, line);
    }
    if let due @ Some(_) = time(&metadata.deletion_timestamp) {
        let holders = labelled(
            ", held by finalizers",
            items(&metadata.finalizers).join(", "),
        );
        let line = format!("{title} is being deleted, due {}{holders}", page.ago(due));
        page.show(Field::Deletion, line);
    }
}

/// A line for each status condition.
pub(super) fn conditions(page: &mut Page, title: &str, object: &impl Conditions) {
    conditions_where(page, title, object, |_| true);
}

pub(super) fn conditions_where(
    page: &mut Page,
    title: &str,
    object: &impl Conditions,
    is_shown: impl Fn(&Condition) -> bool,
) {
    for condition in object.conditions() {
        let changed = Timestamp::from_second(condition.since)
            .ok()
            .filter(|_| condition.since > 0);
        let since = changed.map(|_| format!(" (changed {})", page.ago(changed)));
        let status = match condition.holds {
            Some(true) => "True",
            Some(false) => "False",
            None => "Unknown",
        };
        let state = format!(
            "{title} condition {}={status}{}",
            condition.name,
            since.unwrap_or_default()
        );
        let line = joined([&*state, &condition.reason, &condition.message], ": ");
        match is_shown(&condition) {
            true => page.show(Field::Condition(&condition.name), line),
            false => page.hold(Field::Condition(&condition.name), line),
        }
    }
}
