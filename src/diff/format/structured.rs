//! helm-diff's `json` and `structured` outputs, rewritten as its default one.
//!
//! In JSON a value stands apart from its field's name, so it could be neither read at a glance nor
//! redacted.

use serde::Deserialize;

use super::{Detail, Verb, header, write_entry};
use crate::diff::{
    Error,
    tree::{INDEX, MAX_DEPTH, Node, Value},
};

/// Their keys hold dots, which a path does not escape.
const FREE_MAPS: [&str; 10] = [
    "labels",
    "annotations",
    "matchLabels",
    "data",
    "stringData",
    "binaryData",
    "nodeSelector",
    "parameters",
    "hard",
    "selector",
];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Object {
    #[serde(default, alias = "api")]
    api_version: String,
    #[serde(default)]
    kind: String,
    #[serde(default)]
    namespace: String,
    #[serde(default)]
    name: String,
    #[serde(alias = "change")]
    change_type: String,
    #[serde(default)]
    changes: Option<Vec<FieldChange>>,
    #[serde(default)]
    changes_suppressed: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FieldChange {
    #[serde(default)]
    path: String,
    #[serde(default)]
    field: String,
    #[serde(default)]
    old_value: Node,
    #[serde(default)]
    new_value: Node,
}

/// Replaces each JSON list of changes, as helmfile prints one for every release. `None` if there is none.
pub fn rewrite(text: &str) -> Result<Option<String>, Error> {
    let mut out = String::new();
    let mut copied = 0;
    let later = memchr::memmem::find_iter(text.as_bytes(), "\n[").map(|at| at + 1);
    for start in std::iter::once(0).chain(later) {
        let rest = &text[start..];
        let inside = rest.strip_prefix('[').map(str::trim_start);
        if start < copied || !inside.is_some_and(|inside| inside.starts_with(['{', ']'])) {
            continue;
        }
        let mut stream = serde_json::Deserializer::from_str(rest).into_iter::<Vec<Object>>();
        let objects = stream
            .next()
            .transpose()
            .map_err(|cause| Error::Json {
                cut: cause.is_eof(),
                line: cause.line(),
            })?
            .unwrap_or_default();
        out.push_str(&text[copied..start]);
        copied = start + stream.byte_offset();
        for object in &objects {
            write(object, &mut out)?;
        }
        let count = |change: &str| {
            objects
                .iter()
                .filter(|object| object.change_type == change)
                .count()
        };
        let (added, removed) = (count("ADD"), count("REMOVE"));
        let changed = objects.len() - added - removed;
        out.push_str(&format!(
            "Plan: {added} to add, {changed} to change, {removed} to destroy."
        ));
    }
    Ok((copied > 0).then(|| out + &text[copied..]))
}

fn write(object: &Object, out: &mut String) -> Result<(), Error> {
    let changes = object.changes.as_deref().unwrap_or_default();
    let (verb, detail) = match object.change_type.as_str() {
        "ADD" => (Verb::Added, Detail::Listed),
        "REMOVE" => (Verb::Removed, Detail::Listed),
        "OWNERSHIP" => (Verb::Adopted, Detail::Listed),
        _ if !changes.is_empty() => (Verb::Changed, Detail::Fields),
        other if object.changes_suppressed || other == "MODIFY_SUPPRESSED" => {
            (Verb::Changed, Detail::Suppressed)
        }
        _ => (Verb::Changed, Detail::Listed),
    };
    // Where helm-diff cannot read an object, it puts its whole key in `name`.
    let identity = match super::helm::object_key(&object.name) {
        Some([group, kind, namespace, name]) => [&format!("{group}/"), kind, namespace, name],
        None if object.kind.is_empty() => return Err(Error::Unidentified),
        None => [
            &object.api_version,
            &object.kind,
            &object.namespace,
            &object.name,
        ]
        .map(String::as_str),
    };
    out.push_str(&header(identity, verb, detail));
    if detail == Detail::Fields {
        let (mut old, mut new) = (Node::default(), Node::default());
        for change in changes {
            let steps = steps(change);
            if steps.len() > MAX_DEPTH {
                return Err(Error::TooDeep);
            }
            put(&mut old, &steps, &change.old_value);
            put(&mut new, &steps, &change.new_value);
        }
        write_entry(&old, &new, out);
    }
    Ok(())
}

enum Step {
    Key(String),
    Index(String),
}

fn steps(change: &FieldChange) -> Vec<Step> {
    let whole = format!("{}.{}", change.path, change.field);
    let mut rest = whole.trim_matches('.');
    let mut steps = Vec::new();
    while !rest.is_empty() {
        let (part, tail) = rest.split_once(['.', '[']).unwrap_or((rest, ""));
        let word = part.trim_end_matches(']');
        rest = tail;
        if word.bytes().all(|byte| byte.is_ascii_digit()) {
            steps.extend((!word.is_empty()).then(|| Step::Index(word.into())));
            continue;
        }
        steps.push(Step::Key(word.into()));
        let is_label_selector = word == "selector" && rest.starts_with("match");
        if FREE_MAPS.contains(&word)
            && !is_label_selector
            && !rest.is_empty()
            && !rest.contains(']')
        {
            steps.push(Step::Key(std::mem::take(&mut rest).into()));
        }
    }
    steps
}

/// Both sides get the parents, even the one that lacks the value.
fn put(node: &mut Node, steps: &[Step], value: &Node) {
    match steps {
        [] => *node = value.clone(),
        [Step::Key(_)] if !value.exists() && node.fields().is_empty() => {
            node.value = Value::Map(Vec::new())
        }
        [Step::Key(_)] if !value.exists() => {}
        [Step::Index(_)] => node.list().extend(value.exists().then(|| value.clone())),
        [Step::Key(key), rest @ ..] => put(node.entry(key), rest, value),
        [Step::Index(index), rest @ ..] => {
            let items = node.list();
            let known = items
                .iter()
                .rposition(|item| item.key(INDEX).text() == index);
            let position = known.unwrap_or_else(|| {
                items.push(Node::default());
                items.len() - 1
            });
            items[position].entry(INDEX).value = Value::Text(index.as_str().into());
            put(&mut items[position], rest, value);
        }
    }
}
