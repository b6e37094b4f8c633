//! Small accessors over `k8s-openapi` types, in which almost every field is optional.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::core::{Container, ContainerStatus, Pod, PodSpec};
use super::meta::ObjectMeta;
use super::{IntOrString, Owner, Target};

static NO_ENTRIES: BTreeMap<String, String> = BTreeMap::new();

/// Nothing if the JSON is of another kind or shape.
pub fn typed<K: DeserializeOwned>(object: &Value) -> Option<K> {
    K::deserialize(object).ok()
}

/// An optional list, which is empty when absent.
pub fn items<T>(list: &Option<Vec<T>>) -> &[T] {
    list.as_deref().unwrap_or_default()
}

/// An optional string, which is empty when absent.
pub fn text(field: &Option<String>) -> &str {
    field.as_deref().unwrap_or_default()
}

/// A port's number or name.
pub fn port_text(port: &IntOrString) -> String {
    match port {
        IntOrString::Int(number) => number.to_string(),
        IntOrString::String(name) => name.clone(),
    }
}

/// What every object has.
pub trait Meta {
    fn object_meta(&self) -> &ObjectMeta;

    fn target(&self) -> Target;

    fn name(&self) -> &str {
        text(&self.object_meta().name)
    }

    /// Empty outside every namespace.
    fn namespace(&self) -> &str {
        text(&self.object_meta().namespace)
    }

    fn uid(&self) -> &str {
        text(&self.object_meta().uid)
    }

    fn labels(&self) -> &BTreeMap<String, String> {
        self.object_meta().labels.as_ref().unwrap_or(&NO_ENTRIES)
    }

    fn label(&self, key: &str) -> Option<&str> {
        self.labels().get(key).map(String::as_str)
    }

    fn annotation(&self, key: &str) -> Option<&str> {
        let annotations = self.object_meta().annotations.as_ref()?;
        annotations.get(key).map(String::as_str)
    }

    fn created(&self) -> Option<Timestamp> {
        Some(self.object_meta().creation_timestamp.as_ref()?.0)
    }

    fn is_deleted(&self) -> bool {
        self.object_meta().deletion_timestamp.is_some()
    }

    fn controller(&self) -> Option<Owner> {
        let owners = items(&self.object_meta().owner_references);
        let owner = owners.iter().find(|owner| owner.controller == Some(true))?;
        Owner::new(&owner.kind, &owner.api_version, &owner.name, &owner.uid)
    }
}

impl<K: k8s_openapi::Metadata<Ty = ObjectMeta>> Meta for K {
    fn object_meta(&self) -> &ObjectMeta {
        self.metadata()
    }

    fn target(&self) -> Target {
        Target::new(self.namespace(), K::KIND, self.name())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Init,
    /// An init container that keeps running.
    Sidecar,
    Main,
}

/// One container of a pod: its spec beside its status.
#[derive(Debug, Clone, Copy)]
pub struct PodContainer<'a> {
    pub spec: &'a Container,
    /// Absent until the pod has a node.
    pub status: Option<&'a ContainerStatus>,
    pub role: Role,
}

/// In the order in which they start.
pub fn declared_containers(spec: &PodSpec) -> impl Iterator<Item = (&Container, Role)> {
    let init = items(&spec.init_containers).iter().map(|container| {
        match text(&container.restart_policy) {
            "Always" => (container, Role::Sidecar),
            _ => (container, Role::Init),
        }
    });
    init.chain(spec.containers.iter().map(|main| (main, Role::Main)))
}

/// In the order in which they start.
pub fn containers(pod: &Pod) -> impl Iterator<Item = PodContainer<'_>> {
    let declared = pod.spec.iter().flat_map(declared_containers);
    declared.map(|(spec, role)| {
        let mut statuses = pod.status.iter().flat_map(|status| {
            items(&status.init_container_statuses)
                .iter()
                .chain(items(&status.container_statuses))
        });
        PodContainer {
            spec,
            status: statuses.find(|status| status.name == spec.name),
            role,
        }
    })
}
