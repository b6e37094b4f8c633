//! The name of one Kubernetes object.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::kinds::{place_of, split_group};
use super::{Resource, qualified_kind};
use crate::json::Json;

/// Displays as `Kind/name`. Which cluster it is in is known by whatever holds it.
///
/// People, models and older records leave the API group out, so it takes no part in equality. A custom
/// kind that would pass for a built-in one, as Knative's Service would, keeps its group in `kind`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Target {
    /// Empty for an object outside every namespace.
    pub namespace: String,
    pub kind: String,
    pub name: String,
    /// The API group of a custom kind, if it is known.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub group: String,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` does not name an object; write KIND/NAME, such as Deployment/web")]
pub struct TargetError(String);

impl Target {
    /// The kind may carry its group, as in `Rollout.argoproj.io`.
    pub fn new(namespace: &str, kind: &str, name: &str) -> Self {
        let (bare, group) = split_group(kind);
        let (kind, group, namespaced) = match (place_of(bare), group) {
            (Some((own, _)), Some(group)) if own != group => (kind, group, true),
            (Some((_, namespaced)), _) => (bare, "", namespaced),
            (None, group) => (bare, group.unwrap_or_default(), true),
        };
        Self {
            namespace: if namespaced { namespace } else { "" }.to_owned(),
            kind: kind.to_owned(),
            name: name.to_owned(),
            group: group.to_owned(),
        }
    }

    /// Of a fetched object.
    pub fn of(object: &Value) -> Self {
        Self::new(
            object.text("/metadata/namespace"),
            &qualified_kind(object.text("/kind"), object.text("/apiVersion")),
            object.text("/metadata/name"),
        )
    }

    /// The kind to ask a reader for, which tells two custom kinds of one name apart.
    pub fn api_kind(&self) -> String {
        if self.group.is_empty() || self.kind.contains('.') {
            self.kind.clone()
        } else {
            format!("{}.{}", self.kind, self.group)
        }
    }

    fn key(&self) -> (&str, &str, &str) {
        (&self.namespace, &self.kind, &self.name)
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
                Ok(Self::spelled(namespace, kind, name))
            }
            _ => Err(TargetError(crate::wording::clip(
                &crate::text::clean(text),
                80,
            ))),
        }
    }

    /// A kind that is not built in is left as it was typed, for discovery to resolve.
    fn spelled(namespace: &str, kind: &str, name: &str) -> Self {
        match Resource::built_in(kind) {
            Some(resource) => Self::new(namespace, &resource.kind, name),
            None if matches!(&*kind.to_lowercase(), "secret" | "secrets") => {
                Self::new(namespace, "Secret", name)
            }
            None => Self {
                kind: kind.to_owned(),
                ..Self::new(namespace, kind, name)
            },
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

impl PartialEq for Target {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Target {}

impl Ord for Target {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key().cmp(&other.key())
    }
}

impl PartialOrd for Target {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Target {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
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
    fn a_custom_kind_keeps_its_group_and_never_passes_for_a_built_in_one() {
        let rollout = Target::new("shop", "Rollout.argoproj.io", "web");
        let stored = r#"{"namespace": "shop", "kind": "Rollout", "name": "web"}"#;
        assert_eq!(serde_json::from_str::<Target>(stored).unwrap(), rollout);
        assert_eq!(rollout.api_kind(), "Rollout.argoproj.io");
        let knative = Target::new("shop", "Service.serving.knative.dev", "web");
        assert_ne!(knative, Target::new("shop", "Service", "web"));
        assert_eq!(knative.api_kind(), "Service.serving.knative.dev");
        assert_eq!(Target::new("shop", "Job.batch", "web").api_kind(), "Job");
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
