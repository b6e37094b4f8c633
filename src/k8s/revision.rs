//! The earlier pod templates that a controller keeps.

use jiff::Timestamp;
use serde_json::Value;

use crate::json::Json;

/// The labels in which a pod has the ending of its revision's name.
pub const HASH_LABELS: [&str; 3] = [
    "pod-template-hash",
    "controller-revision-hash",
    "rollouts-pod-template-hash",
];

/// One version of a workload's pod template.
#[derive(Debug, Clone, PartialEq)]
pub struct Revision {
    pub number: i64,
    /// The numbers that it had before it was returned to, where its controller notes them.
    pub earlier_numbers: Vec<i64>,
    pub created: Option<Timestamp>,
    /// The pod template, without the hash label that its controller adds.
    pub template: Value,
    /// The ReplicaSet or ControllerRevision that holds it.
    pub name: String,
    /// The `kubernetes.io/change-cause` annotation, or nothing.
    pub change_cause: String,
}

impl Revision {
    /// From a ReplicaSet or a ControllerRevision.
    pub fn held_by(holder: &Value) -> Option<Self> {
        let annotated = ["deployment.kubernetes.io", "rollout.argoproj.io"]
            .iter()
            .find_map(|prefix| {
                holder
                    .text(&format!("/metadata/annotations/{prefix}~1revision"))
                    .parse()
                    .ok()
            });
        let mut template = holder
            .pointer("/spec/template")
            .or(holder.pointer("/data/spec/template"))?
            .clone();
        template.as_object_mut()?.remove("$patch");
        if let Some(Value::Object(labels)) = template.pointer_mut("/metadata/labels") {
            labels.remove("pod-template-hash");
            labels.remove("rollouts-pod-template-hash");
        }
        Some(Self {
            number: holder.int("/revision").or(annotated)?,
            earlier_numbers: holder
                .text("/metadata/annotations/deployment.kubernetes.io~1revision-history")
                .split(',')
                .filter_map(|number| number.parse().ok())
                .collect(),
            created: holder.time("/metadata/creationTimestamp"),
            template,
            name: holder.text("/metadata/name").to_owned(),
            change_cause: holder
                .text("/metadata/annotations/kubernetes.io~1change-cause")
                .to_owned(),
        })
    }
}
