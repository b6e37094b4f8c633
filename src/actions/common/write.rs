//! What carries out an action or its undo, as data. Nothing here sends it.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::diff::drift_in_words;
use super::state::differences;
use crate::k8s::{FieldChange, Target, fields};

pub type Labels = BTreeMap<String, String>;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Write {
    Patch(Vec<FieldChange>),
    Create(Value),
    /// With the manifest that brings it back, if one does.
    Delete(Option<Value>),
    Evict,
    /// Evicts each pod as soon as its disruption budget allows.
    Drain(Vec<Evictee>),
    Silence {
        alerts: Vec<Labels>,
        duration: Duration,
    },
    ExpireSilences,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Evictee {
    pub pod: Target,
    pub uid: String,
}

/// What RBAC must allow. An empty name stands for any object of the kind.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Right {
    pub verb: &'static str,
    pub object: Target,
    pub subresource: &'static str,
}

impl Write {
    pub fn fields(&self) -> &[FieldChange] {
        match self {
            Self::Patch(changes) => changes,
            _ => &[],
        }
    }

    /// Its fields without the annotations that only describe them, which other tools may drop.
    pub fn essential_fields(&self) -> Vec<FieldChange> {
        let all = self.fields().iter().cloned();
        let (notes, rest): (Vec<_>, Vec<_>) =
            all.partition(|it| it.path.starts_with("/metadata/annotations"));
        if rest.is_empty() { notes } else { rest }
    }

    /// The write that takes this one back.
    pub fn reversed(&self) -> Option<Self> {
        match self {
            Self::Patch(changes) => Some(Self::Patch(fields::reversed(changes))),
            Self::Create(manifest) => Some(Self::Delete(Some(manifest.clone()))),
            Self::Delete(manifest) => manifest.clone().map(Self::Create),
            Self::Silence { .. } => Some(Self::ExpireSilences),
            Self::Evict | Self::Drain(_) | Self::ExpireSilences => None,
        }
    }

    pub fn goes_to_alertmanager(&self) -> bool {
        matches!(self, Self::Silence { .. } | Self::ExpireSilences)
    }

    pub fn is_to_status(&self) -> bool {
        self.fields()
            .iter()
            .any(|it| it.path.starts_with("/status"))
    }

    /// The object that it writes, which for a new one may not be the action's target.
    pub fn object(&self, target: &Target) -> Target {
        match self {
            Self::Create(manifest) => Target::of(manifest),
            _ => target.clone(),
        }
    }

    pub fn right(&self, target: &Target) -> Option<Right> {
        let mut object = self.object(target);
        let (verb, subresource) = match self {
            Self::Patch(_) if self.is_to_status() => ("patch", "status"),
            Self::Patch(_) => ("patch", ""),
            Self::Create(_) => {
                object.name.clear();
                ("create", "")
            }
            Self::Delete(_) => ("delete", ""),
            Self::Evict => ("create", "eviction"),
            Self::Drain(_) => {
                object = Target::new("", "Pod", "");
                ("create", "eviction")
            }
            Self::Silence { .. } | Self::ExpireSilences => return None,
        };
        Some(Right {
            verb,
            object,
            subresource,
        })
    }

    /// The target as this write would leave it. A deleted one is `Null`.
    pub fn result(&self, object: &Value) -> Value {
        match self {
            Self::Delete(_) => Value::Null,
            Self::Create(manifest) if object.is_null() => manifest.clone(),
            _ => fields::apply(object, self.fields()).0,
        }
    }

    /// How the written object differs from what this write left, in words that follow "someone has".
    pub fn drift(&self, object: &Value) -> Option<String> {
        let drifted = match self {
            Self::Patch(_) | Self::Create(_) if object.is_null() => {
                return Some("deleted it".into());
            }
            Self::Patch(_) => fields::drifted(object, &self.essential_fields()),
            Self::Create(manifest) => {
                let mut changes = fields::between(manifest, object);
                // The server allots these, and a dry run's are not the real ones.
                changes.retain(|it| !it.path.starts_with("/spec/clusterIP"));
                changes
            }
            Self::Delete(_) if !object.is_null() => return Some("made it again".into()),
            _ => Vec::new(),
        };
        (!drifted.is_empty()).then(|| format!("changed {}", drift_in_words(object, &drifted)))
    }

    /// The same write in the server's spelling, which an undo must expect: it makes `1024Mi` `1Gi`, and fills in defaults.
    pub fn as_stored(&self, before: &Value, stored: &Value) -> Self {
        match self {
            Self::Patch(ours) if stored.get("metadata").is_some() => {
                let overlap =
                    |one: &str, other: &str| format!("{one}/").starts_with(&format!("{other}/"));
                let mut changes = differences(before, stored);
                changes.retain(|it| {
                    ours.iter()
                        .any(|our| overlap(&our.path, &it.path) || overlap(&it.path, &our.path))
                });
                if changes.is_empty() {
                    self.clone()
                } else {
                    Self::Patch(changes)
                }
            }
            Self::Create(_) if stored.get("metadata").is_some() => Self::Create(manifest(stored)),
            _ => self.clone(),
        }
    }

    /// Whether it does no more than the write that was proposed. Other writes are compared by their baseline.
    pub fn is_within(&self, proposed: &Self) -> bool {
        match (self, proposed) {
            (Self::Drain(pods), Self::Drain(listed)) => pods.iter().all(|pod| listed.contains(pod)),
            _ => true,
        }
    }
}

/// The object without what the server keeps for it, so that it can be created again.
pub fn manifest(object: &Value) -> Value {
    let mut manifest = object.as_object().cloned().unwrap_or_default();
    manifest.remove("status");
    if let Some(Value::Object(metadata)) = manifest.get_mut("metadata") {
        metadata.retain(|key, _| {
            matches!(
                key.as_str(),
                "name" | "namespace" | "labels" | "annotations"
            )
        });
    }
    manifest.into()
}
