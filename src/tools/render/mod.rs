//! The wording that several tools share.

pub(super) mod fields;
pub(super) mod pod_spec;
pub(super) mod pod_status;

use serde_json::Value;

use super::Sources;
use super::page::Page;
use crate::text::Json;

pub(super) fn name(object: &Value) -> &str {
    object.text("/metadata/name")
}

/// `Kind/name`.
pub(super) fn title(object: &Value) -> String {
    format!("{}/{}", object.text("/kind"), name(object))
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

pub(super) fn entries(map: &Value) -> impl Iterator<Item = (&String, &Value)> {
    map.as_object().into_iter().flatten()
}

/// A map as `a=1, b=2`.
pub(super) fn pairs(map: &Value) -> String {
    joined(
        entries(map).map(|(key, value)| format!("{key}={}", plain(value))),
        ", ",
    )
}

/// An object's first lines: what and where it is, who owns it, and whether it is being deleted.
pub(super) fn identity(page: &mut Page, sources: &Sources, object: &Value) {
    let title = title(object);
    let place = labelled(" in namespace", object.text("/metadata/namespace"));
    page.line(format!(
        "{title}{place}, created {}",
        sources.ago(object.time("/metadata/creationTimestamp"))
    ));
    if let Some(owner) = crate::cluster::controller_of(object) {
        page.line(format!(
            "{title} is controlled by {}/{}",
            owner.text("/kind"),
            owner.text("/name")
        ));
    }
    let finalizers = joined(object.list("/metadata/finalizers").iter().map(plain), ", ");
    if let Some(due) = object.time("/metadata/deletionTimestamp") {
        let holders = labelled(", held by finalizers", finalizers);
        page.line(format!(
            "{title} is being deleted, due {}{holders}",
            sources.ago(Some(due))
        ));
    }
}

/// A line for each status condition.
pub(super) fn conditions(page: &mut Page, sources: &Sources, object: &Value) {
    for condition in object.list("/status/conditions") {
        let since = condition
            .time("/lastTransitionTime")
            .map(|time| format!(" (changed {})", sources.ago(Some(time))));
        let state = format!(
            "{} condition {}={}{}",
            title(object),
            condition.text("/type"),
            condition.text("/status"),
            since.unwrap_or_default()
        );
        page.line(joined(
            [
                state.as_str(),
                condition.text("/reason"),
                condition.text("/message"),
            ],
            ": ",
        ));
    }
}
