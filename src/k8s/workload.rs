//! Anything that runs pods, in one shape: a built-in controller, a custom one such as a Rollout, or a bare pod.

use serde_json::Value;

use super::core::{PodSpec, PodTemplateSpec};
use super::meta::ObjectMeta;
use super::selector::{self, Selector};
use super::{Condition, Conditions, Meta, Target, slim, typed};
use crate::json::Json;

#[derive(Debug, Clone)]
pub struct Workload {
    pub metadata: ObjectMeta,
    /// A bare pod is its own template.
    pub template: Option<PodTemplateSpec>,
    pub selector: Option<Selector>,
    /// Its counts of replicas, and whether it is paused.
    pub state: std::sync::Arc<slim::Workload>,
    /// The whole object. [`typed`] gives the fields of one kind alone.
    pub json: Value,
}

/// Where an object of this kind keeps its pod template.
pub fn template_pointer(kind: &str) -> &'static str {
    match kind {
        "Pod" => "",
        "CronJob" => "/spec/jobTemplate/spec/template",
        _ => "/spec/template",
    }
}

impl Workload {
    /// The object must carry its `kind`.
    pub fn new(json: Value) -> Self {
        let kind = json.text("/kind");
        let counted_as = kind.parse().unwrap_or(slim::Kind::Deployment);
        Self {
            metadata: typed(json.at("/metadata")).unwrap_or_default(),
            template: typed(json.at(template_pointer(kind))),
            selector: selector::of_json(json.at("/spec/selector")),
            state: slim::Workload::from_json(counted_as, &json, &mut slim::Pool::default()).into(),
            json,
        }
    }

    pub fn kind(&self) -> &str {
        self.json.text("/kind")
    }

    pub fn pod_spec(&self) -> Option<&PodSpec> {
        self.template.as_ref()?.spec.as_ref()
    }

    /// How many pods it should have, for the kinds that keep a number of them running.
    pub fn desired(&self) -> Option<u32> {
        let counted = matches!(
            self.kind(),
            "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet"
        ) || self.json.int("/spec/replicas").is_some();
        counted.then_some(self.state.desired)
    }
}

impl Meta for Workload {
    fn object_meta(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn target(&self) -> Target {
        Target::of(&self.json)
    }
}

impl Conditions for Workload {
    fn conditions(&self) -> Vec<Condition> {
        self.json.conditions()
    }
}
