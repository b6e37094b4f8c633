//! A cluster made of JSON objects, for unit tests. It needs a tokio runtime.

use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;

use super::clock::Clock;
use super::recording::{Log, Recording, Unread};
use super::replay::Server;
use super::{Cluster, Reader, Resource, Scope, Source};
use crate::json::Json;

/// Patches, evictions, deletions and Events are applied as sent. No controller reacts to them.
pub struct Fake {
    pub cluster: Cluster,
    server: Arc<Server>,
}

impl Fake {
    /// Where the clock stands, unless the cluster is made with [`Fake::at`].
    pub const NOW: &str = "2026-01-01T12:00:00Z";

    pub fn new(objects: impl IntoIterator<Item = Value>) -> Self {
        Self::at(Self::NOW.parse().unwrap(), objects)
    }

    pub fn at(now: Timestamp, objects: impl IntoIterator<Item = Value>) -> Self {
        let clock = Clock::Stopped(now);
        let server = Server::new(Recording::new("fake", now), clock);
        let cluster = Cluster::served_by(
            server.clone(),
            clock,
            "fake",
            "fake",
            Scope::All,
            Source::Live,
        );
        let fake = Self { cluster, server };
        objects.into_iter().for_each(|object| fake.put(object));
        fake
    }

    pub fn reader(&self) -> Reader {
        self.cluster.reader()
    }

    /// Creates or replaces an object. A built-in kind needs no `apiVersion`.
    pub fn put(&self, object: Value) {
        self.server.state.lock().objects.put(versioned(object));
    }

    pub fn remove(&self, object: &Value) {
        self.server
            .state
            .lock()
            .objects
            .remove(&versioned(object.clone()));
    }

    pub fn log(&self, namespace: &str, pod: &str, container: &str, previous: bool, text: &str) {
        self.server.state.lock().logs.push(Log {
            namespace: namespace.into(),
            pod: pod.into(),
            container: container.into(),
            previous,
            text: text.into(),
            refused_with: None,
        });
    }

    pub fn refuse_log(&self, namespace: &str, pod: &str, container: &str, status: u16) {
        self.log(namespace, pod, container, false, "refused");
        self.server
            .state
            .lock()
            .logs
            .last_mut()
            .unwrap()
            .refused_with = Some(status);
    }

    /// Answers 403 to everything about this kind.
    pub fn forbid(&self, kind: &str) {
        self.server.state.lock().unread.push(Unread {
            kind: kind.into(),
            namespace: String::new(),
            reason: format!("User \"tester\" cannot read {kind} objects"),
        });
    }

    /// Every request so far, as `METHOD /path?query`.
    pub fn requests(&self) -> Vec<String> {
        self.server.state.lock().requests.clone()
    }
}

fn versioned(mut object: Value) -> Value {
    if object.get("apiVersion").is_none() {
        object["apiVersion"] = Resource::built_in(object.text("/kind"))
            .unwrap()
            .api_version
            .into();
    }
    object
}
