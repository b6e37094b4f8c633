//! Status conditions, in one shape for every kind.

use serde_json::Value;

use super::slim::{Name, Seconds};
use super::{apps, autoscaling, batch, core, items, text};
use crate::json::Json;

#[derive(Debug, Clone, PartialEq)]
pub struct Condition {
    pub name: Name,
    /// Nothing stands for `Unknown`.
    pub holds: Option<bool>,
    /// Its last transition, or else the object's creation.
    pub since: Seconds,
    pub reason: Name,
    pub message: Box<str>,
}

pub trait Conditions {
    fn conditions(&self) -> Vec<Condition>;

    fn condition(&self, name: &str) -> Option<Condition> {
        let mut all = self.conditions().into_iter();
        all.find(|condition| &*condition.name == name)
    }

    /// Whether the condition is there and `True`.
    fn holds(&self, name: &str) -> bool {
        self.condition(name)
            .is_some_and(|condition| condition.holds == Some(true))
    }
}

fn truth(status: &str) -> Option<bool> {
    match status {
        "True" | "true" => Some(true),
        "False" | "false" => Some(false),
        _ => None,
    }
}

impl Condition {
    /// One entry of a list of conditions in `object`.
    pub(super) fn from_json(entry: &Value, object: &Value) -> Self {
        let since = ["/lastTransitionTime", "/lastUpdateTime"]
            .into_iter()
            .find_map(|pointer| entry.time(pointer))
            .or(object.time("/metadata/creationTimestamp"));
        Self {
            name: entry.text("/type").into(),
            holds: entry
                .at("/status")
                .as_bool()
                .or(truth(entry.text("/status"))),
            since: since.map_or(0, |time| time.as_second()),
            reason: entry.text("/reason").into(),
            message: entry.text("/message").into(),
        }
    }
}

impl Conditions for Value {
    fn conditions(&self) -> Vec<Condition> {
        let entries = self.list("/status/conditions").iter();
        entries
            .map(|entry| Condition::from_json(entry, self))
            .collect()
    }
}

/// Each kind has a condition type of its own, with the same fields.
macro_rules! with_conditions {
    ($($kind:ty),*) => {$(
        impl Conditions for $kind {
            fn conditions(&self) -> Vec<Condition> {
                let entries = self.status.iter().flat_map(|status| items(&status.conditions));
                let created = self.metadata.creation_timestamp.as_ref();
                entries
                    .map(|entry| Condition {
                        name: entry.type_.as_str().into(),
                        holds: truth(&entry.status),
                        since: entry.last_transition_time.as_ref().or(created).map_or(0, |time| time.0.as_second()),
                        reason: text(&entry.reason).into(),
                        message: text(&entry.message).into(),
                    })
                    .collect()
            }
        }
    )*};
}

with_conditions!(
    core::Pod,
    core::Node,
    core::Namespace,
    core::PersistentVolumeClaim,
    apps::Deployment,
    apps::ReplicaSet,
    batch::Job,
    autoscaling::HorizontalPodAutoscaler
);
