//! The objects of a recording, and the history of changes that watches are served from.

mod index;

use std::collections::BTreeMap;

use parking_lot::Mutex;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::sync::watch;

use self::index::Index;
use super::{Query, Refusal, Route, selectors};
use crate::cluster::Resource;
use crate::json::Json;
use crate::k8s::qualified_kind;

/// The plural with its group, the namespace and the name.
pub(super) type Key = (String, String, String);

pub(in crate::cluster) struct Objects {
    resources: Vec<Resource>,
    stored: BTreeMap<Key, Box<str>>,
    index: Mutex<Index>,
    /// Each change's resource version, object and watch event.
    history: Vec<(u64, Key, String)>,
    version: u64,
    changes: watch::Sender<()>,
}

impl Objects {
    pub(super) fn new(recorded: Vec<Box<RawValue>>) -> Self {
        let mut objects = Self {
            resources: Resource::all_built_in().collect(),
            stored: BTreeMap::new(),
            index: Mutex::default(),
            history: Vec::new(),
            version: 1,
            changes: watch::Sender::new(()),
        };
        for raw in recorded {
            let object: Value = serde_json::from_str(raw.get()).unwrap_or_default();
            objects.version = objects.version.max(
                object
                    .text("/metadata/resourceVersion")
                    .parse()
                    .unwrap_or(0),
            );
            let key = objects.key_of(&object);
            objects.stored.insert(key, raw.into());
        }
        objects
    }

    /// Learns the object's kind if it is a new one. Its real plural does not matter, since discovery is ours too.
    pub(super) fn key_of(&mut self, object: &Value) -> Key {
        let (kind, api_version) = (object.text("/kind"), object.text("/apiVersion"));
        let (spelling, namespace) = (
            qualified_kind(kind, api_version),
            object.text("/metadata/namespace"),
        );
        let plural = match self
            .resources
            .iter()
            .find(|resource| resource.answers_to(&spelling))
        {
            Some(known) => known.plural_with_group(),
            None => {
                let custom = Resource::new(
                    kind,
                    api_version,
                    &format!("{}s", kind.to_lowercase()),
                    !namespace.is_empty(),
                );
                let plural = custom.plural_with_group();
                self.resources.push(custom);
                plural
            }
        };
        (
            plural,
            namespace.to_owned(),
            object.text("/metadata/name").to_owned(),
        )
    }

    pub(super) fn resource(&self, group: &str, plural: &str) -> Option<Resource> {
        self.resources
            .iter()
            .find(|resource| resource.group() == group && resource.plural == plural)
            .cloned()
    }

    pub(super) fn discovery(&self) -> Value {
        let groups = self.resources.iter().filter_map(|resource| {
            let (group, version) = resource.api_version.split_once('/')?;
            let scope = if resource.namespaced { "Namespaced" } else { "Cluster" };
            let entry = json!({"resource": resource.plural, "responseKind": {"kind": resource.kind}, "scope": scope, "subresources": [{"subresource": "status"}]});
            Some(json!({"metadata": {"name": group}, "versions": [{"version": version, "resources": [entry]}]}))
        });
        json!({"items": groups.collect::<Vec<_>>()})
    }

    pub(super) fn get(&self, route: &Route) -> Result<Value, Refusal> {
        let missing = || {
            (
                404,
                format!(
                    "{} \"{}\" not found",
                    route.resource.plural_with_group(),
                    route.name
                ),
            )
        };
        self.find(&route.key()).ok_or_else(missing)
    }

    pub(super) fn find(&self, key: &Key) -> Option<Value> {
        serde_json::from_str(self.stored.get(key)?).ok()
    }

    pub(super) fn keys_in(&self, namespace: &str) -> Vec<Key> {
        self.stored
            .keys()
            .filter(|key| key.1 == namespace)
            .cloned()
            .collect()
    }

    /// One page of a list. Its continue token is the number of matches before the next page.
    pub(super) fn list(&self, route: &Route, query: &Query) -> Result<String, Refusal> {
        let parameter = |name: &str| query.get(name).map_or("", String::as_str);
        let (labels, fields) = (
            selectors::parse(parameter("labelSelector"))?,
            selectors::parse(parameter("fieldSelector"))?,
        );
        let selected = |json: &str| {
            (labels.is_empty() && fields.is_empty())
                || serde_json::from_str(json)
                    .is_ok_and(|object| selectors::select(&labels, &fields, &object))
        };
        let skipped: usize = parameter("continue").parse().unwrap_or(0);
        let limit = parameter("limit").parse().unwrap_or(usize::MAX);
        let first = route.key();
        let mut index = self.index.lock();
        let candidates: Box<dyn Iterator<Item = (&Key, &Box<str>)>> =
            match index.narrow(&self.stored, &first, &labels, &fields) {
                Some(keys) => {
                    Box::new(keys.iter().filter_map(|key| self.stored.get_key_value(key)))
                }
                None => Box::new(
                    self.stored
                        .range(&first..)
                        .take_while(|(key, _)| within(key, &first)),
                ),
            };
        let mut matches = candidates
            .map(|(_, json)| &**json)
            .filter(|json| selected(json))
            .skip(skipped);
        let items: Vec<&str> = matches.by_ref().take(limit).collect();
        let token = matches.next().map(|_| (skipped + items.len()).to_string());
        let metadata = json!({"resourceVersion": self.version.to_string(), "continue": token});
        Ok(format!(
            r#"{{"metadata":{metadata},"items":[{}]}}"#,
            items.join(",")
        ))
    }

    /// Creates or replaces an object, and gives it back with its new resource version.
    pub fn put(&mut self, mut object: Value) -> Value {
        let key = self.key_of(&object);
        self.announce("MODIFIED", key.clone(), &mut object);
        self.stored.insert(key, object.to_string().into());
        object
    }

    pub fn remove(&mut self, object: &Value) {
        let key = self.key_of(object);
        if let Some(mut object) = self.find(&key) {
            self.stored.remove(&key);
            self.announce("DELETED", key, &mut object);
        }
    }

    fn announce(&mut self, change: &str, key: Key, object: &mut Value) {
        self.version = self.version.saturating_add(1);
        *self.index.get_mut() = Index::default();
        if let Some(Value::Object(metadata)) = object.get_mut("metadata") {
            metadata.insert("resourceVersion".into(), self.version.to_string().into());
        }
        self.history.push((
            self.version,
            key,
            format!("{}\n", json!({"type": change, "object": object})),
        ));
        self.changes.send_replace(());
    }

    pub(super) fn subscribe(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    /// The watch events after a resource version, and the version that they lead to.
    pub(super) fn events_after(&self, seen: u64, route: &Route) -> (String, u64) {
        let collection = route.key();
        let events = self
            .history
            .iter()
            .filter(|(version, key, _)| *version > seen && within(key, &collection));
        (
            events.map(|(_, _, event)| event.as_str()).collect(),
            self.version,
        )
    }
}

fn within(key: &Key, (plural, namespace, _): &Key) -> bool {
    key.0 == *plural && (namespace.is_empty() || key.1 == *namespace)
}
