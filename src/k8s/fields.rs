//! The fields in which two versions of an object differ: finding them, applying them, and putting them back.
//!
//! A path is a JSON pointer, except that an item of a list of named things is `[name]`, so that it
//! still means the same container after another has been put before it. An item with no
//! name is `[index]`.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

/// One field. `None` is an absent field.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FieldChange {
    pub path: String,
    pub before: Option<Value>,
    pub after: Option<Value>,
}

/// Maps that the API server drops when they are empty. Their keys are fields of their own, so
/// that undoing our memory limit leaves a colleague's CPU limit alone.
const OPEN_MAPS: [&str; 7] = [
    "annotations",
    "labels",
    "limits",
    "requests",
    "data",
    "binaryData",
    "nodeSelector",
];

/// Every field outside the metadata and the status in which two versions of an object differ. A list whose
/// items or their order differ is one field, so that applying the changes gives exactly the other version.
pub fn between(before: &Value, after: &Value) -> Vec<FieldChange> {
    let keys: BTreeSet<&String> = [before, after]
        .into_iter()
        .filter_map(Value::as_object)
        .flat_map(Map::keys)
        .filter(|key| !matches!(key.as_str(), "apiVersion" | "kind" | "metadata" | "status"))
        .collect();
    keys.into_iter()
        .flat_map(|key| within(&child("", key), before.get(key), after.get(key)))
        .collect()
}

/// The differences between two values that stand at `path`, such as two templates or two maps of labels.
pub fn within(path: &str, before: Option<&Value>, after: Option<&Value>) -> Vec<FieldChange> {
    let mut changes = Vec::new();
    compare(path, before, after, &mut changes);
    changes
}

/// The same changes for people to read: of a list, only the items that were added, removed or changed.
pub fn itemised(changes: &[FieldChange]) -> Vec<FieldChange> {
    let finer = |change: &FieldChange| {
        let sides = [&change.before, &change.after];
        let lists = sides.map(|side| side.clone().unwrap_or_else(|| json!([])));
        let pairs = paired_items(&lists[0], &lists[1]).into_iter();
        let items: Vec<FieldChange> = pairs
            .flat_map(|(key, old, new)| itemised(&within(&child(&change.path, &key), old, new)))
            .collect();
        if items.is_empty() {
            vec![change.clone()]
        } else {
            items
        }
    };
    changes.iter().flat_map(finer).collect()
}

/// By name, or by position in two equally long lists of objects. None if neither pairs them.
fn paired_items<'a>(
    old: &'a Value,
    new: &'a Value,
) -> Vec<(String, Option<&'a Value>, Option<&'a Value>)> {
    if let (Some(old), Some(new)) = (named_items(Some(old)), named_items(Some(new))) {
        let find = |items: &[(&str, &'a Value)], name: &str| {
            Some(items.iter().find(|item| item.0 == name)?.1)
        };
        let added = new.iter().filter(|(name, _)| find(&old, name).is_none());
        return old
            .iter()
            .chain(added)
            .map(|(name, _)| (format!("[{name}]"), find(&old, name), find(&new, name)))
            .collect();
    }
    match (old.as_array(), new.as_array()) {
        (Some(old), Some(new)) if old.len() == new.len() && old.iter().all(Value::is_object) => {
            let pairs = old.iter().zip(new).enumerate();
            pairs
                .map(|(index, (old, new))| (format!("[{index}]"), Some(old), Some(new)))
                .collect()
        }
        _ => Vec::new(),
    }
}

pub fn same_template(one: &Value, other: &Value) -> bool {
    within("", Some(one), Some(other)).is_empty()
}

/// Whether the changes make a controller replace its pods.
pub fn touch_template(changes: &[FieldChange]) -> bool {
    changes
        .iter()
        .any(|change| change.path.starts_with("/spec/template/"))
}

fn compare(path: &str, before: Option<&Value>, after: Option<&Value>, out: &mut Vec<FieldChange>) {
    let before = before.filter(|value| !value.is_null());
    let after = after.filter(|value| !value.is_null());
    if before == after {
        return;
    }
    let empty = Map::new();
    let open = path.rsplit('/').next().is_some_and(is_open_map);
    let [old, new] = [before, after].map(|side| match side {
        None if open => Some(&empty),
        side => side.and_then(Value::as_object),
    });
    if let (Some(old), Some(new)) = (old, new) {
        let added = new.keys().filter(|key| !old.contains_key(*key));
        for key in old.keys().chain(added) {
            compare(&child(path, key), old.get(key), new.get(key), out);
        }
    } else if let (Some(old), Some(new)) = (named_items(before), named_items(after))
        && old
            .iter()
            .map(|item| item.0)
            .eq(new.iter().map(|item| item.0))
    {
        for ((name, old), (_, new)) in old.into_iter().zip(new) {
            compare(
                &child(path, &format!("[{name}]")),
                Some(old),
                Some(new),
                out,
            );
        }
    } else {
        out.push(FieldChange {
            path: path.to_owned(),
            before: before.cloned(),
            after: after.cloned(),
        });
    }
}

/// A list's items, if each has a name of its own. One volume may be mounted twice, for example.
fn named_items(list: Option<&Value>) -> Option<Vec<(&str, &Value)>> {
    let mut items: Vec<(&str, &Value)> = Vec::new();
    for item in list?.as_array()? {
        let name = item.get("name")?.as_str()?;
        if items.iter().any(|(seen, _)| *seen == name) {
            return None;
        }
        items.push((name, item));
    }
    Some(items)
}

fn is_open_map(key: &str) -> bool {
    OPEN_MAPS.contains(&key)
}

/// The path of `key` inside `path`.
pub fn child(path: &str, key: &str) -> String {
    format!("{path}/{}", key.replace('~', "~0").replace('/', "~1"))
}

pub fn keys(path: &str) -> impl Iterator<Item = String> {
    path.split('/')
        .skip(1)
        .map(|key| key.replace("~1", "/").replace("~0", "~"))
}

/// The path as people write it: `spec.template.spec.containers[app].image`.
pub fn label(path: &str) -> String {
    keys(path).collect::<Vec<_>>().join(".").replace(".[", "[")
}

/// The name or index inside `[…]`.
fn item_label(key: &str) -> Option<&str> {
    key.strip_prefix('[')?.strip_suffix(']')
}

fn position(items: &[Value], key: &str) -> Option<usize> {
    let label = item_label(key)?;
    let named = items.iter().position(|item| item["name"] == label);
    named.or_else(|| label.parse().ok().filter(|index| *index < items.len()))
}

/// Follows a path as far as it exists: the plain pointer to there, and the keys that are left.
fn locate(object: &Value, path: &str) -> (String, Vec<String>) {
    let mut pointer = String::new();
    let mut here = object;
    let mut rest = keys(path).peekable();
    while let Some(key) = rest.peek() {
        let step = match here {
            Value::Array(items) => {
                position(items, key).map(|index| (index.to_string(), &items[index]))
            }
            _ => here.get(key).map(|value| (key.clone(), value)),
        };
        let Some((key, value)) = step.filter(|(_, value)| !value.is_null()) else {
            break;
        };
        pointer = child(&pointer, &key);
        here = value;
        rest.next();
    }
    (pointer, rest.collect())
}

pub fn get<'a>(object: &'a Value, path: &str) -> Option<&'a Value> {
    let (pointer, missing) = locate(object, path);
    object.pointer(&pointer).filter(|_| missing.is_empty())
}

/// Sets or removes a field, and gives the JSON Patch operation that does the same on the server.
/// There is none when nothing changes, or when the list item that held the field is gone.
pub fn set(object: &mut Value, path: &str, value: Option<&Value>) -> Option<Value> {
    let (pointer, missing) = locate(object, path);
    match (value, missing.split_first()) {
        (Some(value), None) => {
            *object.pointer_mut(&pointer)? = value.clone();
            Some(json!({"op": "replace", "path": pointer, "value": value}))
        }
        (Some(item), Some((key, [])))
            if item_label(key).is_some_and(|name| item["name"] == name) =>
        {
            object
                .pointer_mut(&pointer)?
                .as_array_mut()?
                .push(item.clone());
            Some(json!({"op": "add", "path": child(&pointer, "-"), "value": item}))
        }
        (Some(value), Some((key, deeper))) => {
            if deeper.iter().any(|key| key.starts_with('[')) {
                return None;
            }
            let nest = |inner, key: &String| json!({ key: inner });
            let value = deeper.iter().rev().fold(value.clone(), nest);
            let parent = object.pointer_mut(&pointer)?.as_object_mut()?;
            parent.insert(key.clone(), value.clone());
            Some(json!({"op": "add", "path": child(&pointer, key), "value": value}))
        }
        (None, None) => {
            let (parent_pointer, last) = pointer.rsplit_once('/')?;
            if let Value::Array(items) = object.pointer_mut(parent_pointer)? {
                items.remove(last.parse().ok()?);
                return Some(json!({"op": "remove", "path": pointer}));
            }
            let parent = object.pointer_mut(parent_pointer)?.as_object_mut()?;
            let (parent_path, _) = path.rsplit_once('/')?;
            if parent.len() == 1
                && keys(parent_path)
                    .last()
                    .is_some_and(|key| is_open_map(&key))
            {
                return set(object, parent_path, None);
            }
            parent.remove(&keys(path).last()?);
            Some(json!({"op": "remove", "path": pointer}))
        }
        (None, Some(_)) => None,
    }
}

/// The object after the changes, and the JSON Patch that gets it there.
pub fn apply(object: &Value, changes: &[FieldChange]) -> (Value, Vec<Value>) {
    let mut changed = object.clone();
    let operations = changes
        .iter()
        .filter_map(|change| set(&mut changed, &change.path, change.after.as_ref()))
        .collect();
    (changed, operations)
}

pub fn reversed(changes: &[FieldChange]) -> Vec<FieldChange> {
    changes
        .iter()
        .map(|change| FieldChange {
            path: change.path.clone(),
            before: change.after.clone(),
            after: change.before.clone(),
        })
        .collect()
}

/// The fields that no longer hold what `changes` wrote: from that value to the one there now.
pub fn drifted(object: &Value, changes: &[FieldChange]) -> Vec<FieldChange> {
    changes
        .iter()
        .filter_map(|change| {
            let now = get(object, &change.path);
            (now != change.after.as_ref() || lost_its_item(object, &change.path)).then(|| {
                FieldChange {
                    path: change.path.clone(),
                    before: change.after.clone(),
                    after: now.cloned(),
                }
            })
        })
        .collect()
}

fn lost_its_item(object: &Value, path: &str) -> bool {
    let (_, missing) = locate(object, path);
    missing.iter().rev().skip(1).any(|key| key.starts_with('['))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_containers(containers: Value) -> Value {
        json!({"spec": {"containers": containers}})
    }

    #[test]
    fn reversing_restores_absent_fields_and_list_items() {
        let before = with_containers(json!([
            {"name": "app", "resources": {}, "args": ["-v"], "env": [{"name": "A", "value": "1"}],
             "mounts": [{"name": "v", "at": "/a"}, {"name": "v", "at": "/b"}]},
        ]));
        let after = with_containers(json!([
            {"name": "app", "resources": {"limits": {"example.com/gpu": "1", "memory": "1Gi"}},
             "env": [{"name": "A", "value": "2"}, {"name": "B"}], "probe": {"port": 80},
             "mounts": [{"name": "v", "at": "/a"}, {"name": "v", "at": "/c"}]},
        ]));
        let changes = between(&before, &after);
        assert_eq!(apply(&before, &changes).0, after);
        assert_eq!(apply(&after, &reversed(&changes)).0, before);
    }

    #[test]
    fn an_undo_finds_its_container_by_name_and_keeps_what_others_added() {
        let changes = between(
            &with_containers(json!([{"name": "app", "resources": {}}])),
            &with_containers(json!([{"name": "app", "resources": {"limits": {"memory": "1Gi"}}}])),
        );
        let later = with_containers(json!([
            {"name": "proxy"},
            {"name": "app", "resources": {"limits": {"cpu": "1", "memory": "1Gi"}}},
        ]));
        assert_eq!(drifted(&later, &changes), []);
        assert_eq!(
            apply(&later, &reversed(&changes)).1,
            [json!({"op": "remove", "path": "/spec/containers/1/resources/limits/memory"})]
        );
    }

    #[test]
    fn people_read_only_the_items_that_changed() {
        let object = |env: Value, port: u16| json!({"data": {"a.conf": port}, "spec": {"env": env, "ports": [{"port": port}]}, "status": {"n": port}});
        let before = object(json!([{"name": "A"}, {"name": "B", "value": "1"}]), 80);
        let after = object(json!([{"name": "B", "value": "2"}, {"name": "C"}]), 81);
        let changes = itemised(&between(&before, &after));
        let labels: Vec<_> = changes.iter().map(|field| label(&field.path)).collect();
        assert_eq!(
            labels,
            [
                "data.a.conf",
                "spec.env[A]",
                "spec.env[B].value",
                "spec.env[C]",
                "spec.ports[0].port"
            ]
        );
        assert_eq!(between(&apply(&before, &changes).0, &after), []);
    }

    #[test]
    fn a_changed_field_and_a_removed_container_are_drift() {
        let changes = between(
            &with_containers(json!([{"name": "app", "args": ["-v"]}])),
            &with_containers(json!([{"name": "app"}])),
        );
        for later in [
            json!([{"name": "app", "args": ["-q"]}]),
            json!([{"name": "other"}]),
        ] {
            let drift = drifted(&with_containers(later), &changes);
            let labels: Vec<_> = drift.iter().map(|field| label(&field.path)).collect();
            assert_eq!(labels, ["spec.containers[app].args"]);
        }
    }
}
