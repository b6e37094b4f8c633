//! The name of one Kubernetes object.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Displays as `Kind/name`.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Target {
    /// Empty for an object outside every namespace.
    pub namespace: String,
    pub kind: String,
    pub name: String,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` does not name an object; write KIND/NAME, such as Deployment/web")]
pub struct TargetError(String);

/// Each built-in kind, with its plural and kubectl's short name.
const KINDS: &[(&str, &str, &str)] = &[
    ("ConfigMap", "configmaps", "cm"),
    ("CronJob", "cronjobs", "cj"),
    ("DaemonSet", "daemonsets", "ds"),
    ("Deployment", "deployments", "deploy"),
    ("HorizontalPodAutoscaler", "horizontalpodautoscalers", "hpa"),
    ("Ingress", "ingresses", "ing"),
    ("Job", "jobs", "job"),
    ("Namespace", "namespaces", "ns"),
    ("Node", "nodes", "no"),
    ("PersistentVolume", "persistentvolumes", "pv"),
    ("PersistentVolumeClaim", "persistentvolumeclaims", "pvc"),
    ("Pod", "pods", "po"),
    ("ReplicaSet", "replicasets", "rs"),
    ("Secret", "secrets", "secret"),
    ("Service", "services", "svc"),
    ("StatefulSet", "statefulsets", "sts"),
];

const CLUSTER_SCOPED: &[&str] = &["Namespace", "Node", "PersistentVolume"];

impl Target {
    pub fn new(namespace: &str, kind: &str, name: &str) -> Self {
        let namespace = if CLUSTER_SCOPED.contains(&kind) {
            ""
        } else {
            namespace
        };
        Self {
            namespace: namespace.to_owned(),
            kind: kind.to_owned(),
            name: name.to_owned(),
        }
    }

    /// Reads `KIND/NAME` in any of kubectl's spellings, such as `deploy/web` or `deployments.apps/web`.
    pub fn parse(text: &str, namespace: &str) -> Result<Self, TargetError> {
        let is_name = |part: &str| {
            part.len() <= 253
                && part.starts_with(|c: char| c.is_ascii_alphanumeric())
                && part
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "-._:".contains(c))
        };
        match text.trim().split_once('/') {
            Some((kind, name)) if is_name(kind) && is_name(name) => {
                Ok(Self::new(namespace, canonical_kind(kind), name))
            }
            _ => Err(TargetError(crate::text::clip(
                &crate::text::clean(text),
                80,
            ))),
        }
    }

    /// `namespace/Kind/name`, or `Kind/name` outside every namespace.
    pub fn qualified(&self) -> String {
        if self.namespace.is_empty() {
            self.to_string()
        } else {
            format!("{}/{self}", self.namespace)
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.kind, self.name)
    }
}

/// A built-in kind's own spelling. Any other kind is left for discovery to resolve.
fn canonical_kind(typed: &str) -> &str {
    let bare = [".apps", ".batch", ".autoscaling", ".networking.k8s.io"]
        .iter()
        .find_map(|group| typed.strip_suffix(group))
        .unwrap_or(typed);
    KINDS
        .iter()
        .find(|(kind, plural, short)| {
            [kind, plural, short]
                .iter()
                .any(|name| name.eq_ignore_ascii_case(bare))
        })
        .map_or(typed, |(kind, ..)| kind)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kubectl_spellings_name_the_same_object() {
        for typed in [
            "Deployment/web",
            "deploy/web",
            " deployments.apps/web ",
            "DEPLOYMENT/web",
        ] {
            assert_eq!(
                Target::parse(typed, "shop").unwrap().qualified(),
                "shop/Deployment/web"
            );
        }
        assert_eq!(
            Target::parse("no/n1", "shop").unwrap().qualified(),
            "Node/n1"
        );
        assert_eq!(
            Target::parse("Rollout/web", "shop").unwrap().kind,
            "Rollout"
        );
    }

    #[test]
    fn a_path_is_no_name() {
        for typed in [
            "web",
            "pod/",
            "/web",
            "pod/../secrets/x",
            "pod/..",
            "pod/a?watch=1",
        ] {
            assert!(Target::parse(typed, "shop").is_err(), "{typed}");
        }
    }
}
