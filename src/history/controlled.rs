//! What a person or a deploy tool controls: which kinds, and which parts of an object.

use serde_json::{Map, Value, json};

use crate::json::Json;
use crate::k8s::LAST_APPLIED;
use crate::k8s::{FieldChange, Resource, fields};

pub const KINDS: [&str; 25] = [
    "Deployment",
    "StatefulSet",
    "DaemonSet",
    "CronJob",
    "ConfigMap",
    "Service",
    "Ingress",
    "NetworkPolicy",
    "PodDisruptionBudget",
    "ResourceQuota",
    "LimitRange",
    "HorizontalPodAutoscaler",
    "Role",
    "RoleBinding",
    "ClusterRole",
    "ClusterRoleBinding",
    "ValidatingWebhookConfiguration",
    "MutatingWebhookConfiguration",
    "Node",
    "Rollout.argoproj.io",
    "HTTPRoute.gateway.networking.k8s.io",
    "GRPCRoute.gateway.networking.k8s.io",
    "Application.argoproj.io",
    "HelmRelease.helm.toolkit.fluxcd.io",
    "Kustomization.kustomize.toolkit.fluxcd.io",
];

/// Field managers that are part of Kubernetes, or that scale for it.
const CONTROLLERS: [&str; 8] = [
    "kube-controller-manager",
    "kube-apiserver",
    "kubelet",
    "clusterrole-aggregation-controller",
    "cloud-controller-manager",
    "cluster-autoscaler",
    "karpenter",
    "keda",
];

pub fn is_recorded(resource: &Resource) -> bool {
    KINDS.iter().any(|kind| {
        resource.answers_to(kind)
            && Resource::built_in(kind).is_none_or(|own| own.group() == resource.group())
    })
}

pub fn is_controller(manager: &str) -> bool {
    CONTROLLERS.contains(&manager)
}

/// An object without its status and the server's own bookkeeping.
pub fn manifest(object: &Value) -> Value {
    let content = object.as_object().into_iter().flatten();
    let content =
        content.filter(|(key, _)| !matches!(key.as_str(), "status" | "metadata" | "operation"));
    let mut manifest: Map<String, Value> = content
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect();
    let mut metadata = json!({});
    for key in [
        "name",
        "namespace",
        "labels",
        "annotations",
        "ownerReferences",
    ] {
        if let Some(value) = object["metadata"].get(key) {
            metadata[key] = value.clone();
        }
    }
    if let Some(Value::Object(annotations)) = metadata.get_mut("annotations") {
        annotations
            .retain(|key, _| key != LAST_APPLIED && key != "deployment.kubernetes.io/revision");
    }
    manifest.insert("metadata".into(), metadata);
    manifest.into()
}

/// Whether a change at this path is worth recording. Of the metadata, only what decides how an object behaves is.
pub fn is_setting(kind: &str, path: &str) -> bool {
    let keys: Vec<String> = fields::keys(path).take(3).collect();
    let keys: Vec<&str> = keys.iter().map(String::as_str).collect();
    match (kind, keys.as_slice()) {
        ("Node", ["metadata", "labels", _] | ["spec", "taints" | "unschedulable", ..]) => true,
        ("Node", _) => false,
        ("Service" | "Ingress", ["metadata", "annotations", key]) => {
            *key != LAST_APPLIED && !key.ends_with("status")
        }
        (
            _,
            [
                "metadata" | "status" | "operation" | "apiVersion" | "kind",
                ..,
            ],
        ) => false,
        _ => !path.ends_with("/caBundle"),
    }
}

/// The settings in which two manifests differ, exactly.
pub fn difference(before: &Value, after: &Value) -> Vec<FieldChange> {
    if before.is_null() || after.is_null() {
        let [before, after] =
            [before, after].map(|side| Some(side.clone()).filter(|side| !side.is_null()));
        return vec![FieldChange {
            path: String::new(),
            before,
            after,
        }];
    }
    let mut changes = fields::between(before, after);
    for path in ["/metadata/labels", "/metadata/annotations"] {
        changes.extend(fields::within(
            path,
            before.pointer(path),
            after.pointer(path),
        ));
    }
    changes.retain(|change| is_setting(after.text("/kind"), &change.path));
    changes
}

/// What a deploy tool was deploying when it wrote the object. With no `manager`, whatever the object belongs to.
pub fn release(object: &Value, manager: Option<&str>) -> Option<String> {
    let mark = |map: &str, key: &str| object["metadata"][map][key].as_str();
    let helm = || {
        Some(format!(
            "Helm release {}",
            mark("annotations", "meta.helm.sh/release-name")?
        ))
    };
    let flux = || {
        Some(format!(
            "Flux Kustomization {}",
            mark("labels", "kustomize.toolkit.fluxcd.io/name")?
        ))
    };
    let argo = |fallback: &str| {
        let tracked = mark("annotations", "argocd.argoproj.io/tracking-id")
            .and_then(|id| id.split(':').next());
        let name = tracked.or(mark("labels", fallback))?.rsplit('_').next()?;
        Some(format!("Argo CD Application {name}"))
    };
    match manager {
        Some("helm" | "helm-controller") => helm(),
        Some("kustomize-controller") => flux(),
        Some(manager) if manager.starts_with("argocd") => argo("app.kubernetes.io/instance"),
        Some(_) => None,
        None => argo("argocd.argoproj.io/instance")
            .or_else(flux)
            .or_else(helm),
    }
}

/// Whether an autoscaler, and not a person, may have set this number of replicas. Only KEDA's go to zero.
pub fn is_autoscaling(autoscaler: &Value, workload: &Value, replicas: i64) -> bool {
    let aim = &autoscaler["spec"]["scaleTargetRef"];
    (&aim["kind"], &aim["name"]) == (&workload["kind"], &workload["metadata"]["name"])
        && autoscaler["metadata"]["namespace"] == workload["metadata"]["namespace"]
        && (replicas > 0 || !autoscaler.list("/metadata/ownerReferences").is_empty())
}
