//! An action's target and what surrounds it, as the cluster has them now.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::pod::Pod;
use super::write::{Labels, Write};
use crate::json::Json;
use crate::k8s::core::{Container, PodSpec};
use crate::k8s::{
    self, Conditions, FieldChange, Owner, Revision, Target, fields, template_pointer,
};

/// Controllers whose health we know how to judge.
const CONTROLLERS: [&str; 6] = [
    "Deployment",
    "StatefulSet",
    "DaemonSet",
    "CronJob",
    "Job",
    "ReplicaSet",
];

/// What must be read for an action, beside its target.
#[derive(Debug, Clone, Default)]
pub struct Reads {
    pub may_be_absent: bool,
    /// Its controllers, and their pods and revisions.
    pub pods: bool,
    /// Kinds to list beside the target.
    pub lists: &'static [&'static str],
    /// An entry of the change history.
    pub change: Option<i64>,
}

impl Reads {
    pub fn of(target: &Target) -> Self {
        Self {
            pods: matches!(target.kind.as_str(), "Pod" | "Rollout")
                || CONTROLLERS.contains(&target.kind.as_str()),
            ..Self::default()
        }
    }
}

/// An entry of the change history, with its exact values.
#[derive(Debug, Clone)]
pub struct Recorded {
    pub id: i64,
    pub at: Timestamp,
    pub fields: Vec<FieldChange>,
}

/// A read that failed is an `Err` that says why.
#[derive(Debug, Clone)]
pub struct TargetState {
    pub target: Target,
    /// `Null` if it does not exist.
    pub object: Value,
    /// Its controllers, nearest first.
    pub owners: Vec<Value>,
    /// The workload's pods.
    pub pods: Result<Vec<Pod>, String>,
    /// The workload's revisions, oldest first.
    pub revisions: Result<Vec<Revision>, String>,
    pub lists: BTreeMap<&'static str, Result<Vec<Value>, String>>,
    /// The object that [`crate::actions::Act::related`] names.
    pub related: Option<Value>,
    pub recorded: Result<Recorded, String>,
    /// The labels of the incident's firing alerts, or why they cannot be silenced.
    pub alerts: Result<Vec<Labels>, String>,
    pub protected_namespaces: Vec<String>,
    /// What a restart or a new name is stamped with. It is not the present, so that the write is exactly the preview.
    pub stamp: Timestamp,
    pub now: Timestamp,
}

impl TargetState {
    /// The top controller. An operator's own resource stands in only where no built-in one is below it.
    pub fn workload(&self) -> &Value {
        if self.target.kind != "Pod" && !CONTROLLERS.contains(&self.target.kind.as_str()) {
            return &self.object;
        }
        let mut family = std::iter::once(&self.object).chain(&self.owners);
        let built_in = family.rfind(|object| CONTROLLERS.contains(&object.text("/kind")));
        built_in.or(self.owners.last()).unwrap_or(&self.object)
    }

    /// The target, then each of its controllers, down to one that we may not read.
    pub fn lineage(&self) -> Vec<Target> {
        let unread = Owner::of(self.owners.last().unwrap_or(&self.object));
        std::iter::once(self.target.clone())
            .chain(self.owners.iter().map(Target::of))
            .chain(unread.map(|owner| owner.target(&self.target.namespace)))
            .collect()
    }

    pub fn live_pods(&self) -> impl Iterator<Item = &Pod> {
        self.pods.iter().flatten().filter(|pod| pod.is_live())
    }

    pub fn list(&self, kind: &str) -> Result<&[Value], String> {
        match self.lists.get(kind) {
            Some(listed) => listed.as_deref().map_err(String::clone),
            None => Err(format!("{kind} objects were not listed")),
        }
    }

    /// The revision that holds this pod template.
    pub fn revision_with(&self, template: &Value) -> Option<&Revision> {
        let mut revisions = self.revisions.iter().flatten();
        revisions.rfind(|revision| fields::same_template(&revision.template, template))
    }

    /// The write that sets these fields. `None` removes one.
    pub fn set<P: AsRef<str>>(
        &self,
        values: impl IntoIterator<Item = (P, Option<Value>)>,
    ) -> Result<Write, String> {
        let mut wanted = self.object.clone();
        for (path, value) in values {
            fields::set(&mut wanted, path.as_ref(), value.as_ref());
        }
        self.patch_to(&wanted)
    }

    pub fn patch_to(&self, wanted: &Value) -> Result<Write, String> {
        let changes = differences(&self.object, wanted);
        if changes.is_empty() {
            Err(self.nothing_to_do())
        } else if self.object.flag("/spec/paused") && fields::touch_template(&changes) {
            Err("its rollouts are paused, so no pod would change; run `kubectl rollout resume` first".into())
        } else {
            Ok(Write::Patch(changes))
        }
    }

    pub fn nothing_to_do(&self) -> String {
        format!(
            "{} is already as this would leave it, so there is nothing to do",
            self.target
        )
    }

    /// The field path of a container of the target's template.
    pub fn container_path(&self, name: &str) -> Result<String, String> {
        let template = template_pointer(&self.target.kind);
        let paths = ["containers", "initContainers"]
            .map(|list| fields::child(&format!("{template}/spec/{list}"), &format!("[{name}]")));
        let is_it =
            |path: &String| fields::get(&self.object, path).is_some_and(|it| it["name"] == name);
        paths.into_iter().find(is_it).ok_or_else(|| {
            let names: Vec<_> = containers(template_of(&self.object))
                .into_iter()
                .map(|it| it.name)
                .collect();
            format!(
                "it has no container {name}; choose one of {}",
                names.join(", ")
            )
        })
    }

    /// The container that fails, or else the first.
    pub fn likely_container(&self) -> Option<Container> {
        let failing = (self.live_pods()).find_map(|pod| pod.health.fault()?.container.clone());
        let mut all = containers(template_of(&self.object));
        all.sort_by_key(|it| failing.as_deref() != Some(it.name.as_str()));
        all.into_iter().next()
    }
}

/// Every field that an action may write, in which two versions of an object differ.
pub fn differences(before: &Value, after: &Value) -> Vec<FieldChange> {
    let part = |path| fields::within(path, before.pointer(path), after.pointer(path));
    let parts = ["/metadata/labels", "/metadata/annotations", "/status"];
    let mut changes = fields::between(before, after);
    changes.extend(parts.into_iter().flat_map(part));
    changes
}

/// What people declare of an object: its spec, or else all but its metadata and status.
pub fn content(object: &Value) -> Value {
    let Some(mut all) = object.as_object().cloned() else {
        return Value::Null;
    };
    all.retain(|key, _| !matches!(key.as_str(), "apiVersion" | "kind" | "metadata" | "status"));
    let mut content = all.remove("spec").unwrap_or(all.into());
    if let ("Node", Some(spec)) = (object.text("/kind"), content.as_object_mut()) {
        let taints = object.list("/spec/taints").iter();
        let declared = taints.filter(|taint| !k8s::mirrors_status(taint.text("/key")));
        spec.insert("taints".into(), declared.cloned().collect());
    }
    content
}

pub fn template_of(workload: &Value) -> &Value {
    workload.at(template_pointer(workload.text("/kind")))
}

/// A pod template's containers, and then its init containers.
pub fn containers(template: &Value) -> Vec<Container> {
    let spec: PodSpec = k8s::typed(template.at("/spec")).unwrap_or_default();
    [spec.containers, spec.init_containers.unwrap_or_default()].concat()
}

pub fn uid(object: &Value) -> &str {
    object.text("/metadata/uid")
}

/// An eviction marks a pod a moment before it deletes it.
pub fn is_leaving(object: &Value) -> bool {
    !object.at("/metadata/deletionTimestamp").is_null() || object.holds("DisruptionTarget")
}

pub fn fingerprint(value: &Value) -> String {
    format!("{:x}", Sha256::digest(value.to_string()))
}
