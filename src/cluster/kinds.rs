//! From a kind as people spell it to its place in the API. Built-in kinds need no request.

use futures::StreamExt;
use serde_json::Value;

use super::connection::{self, Connection};
use super::error::{Error, quote};
use super::path;
use crate::text::{self, Json};

const AGGREGATED_DISCOVERY: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,\
     application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,application/json";

/// Kind, API version, plural, short name, and whether it lives in a namespace.
#[rustfmt::skip]
const BUILT_IN: &[(&str, &str, &str, &str, bool)] = &[
    ("Pod", "v1", "pods", "po", true),
    ("Service", "v1", "services", "svc", true),
    ("Endpoints", "v1", "endpoints", "ep", true),
    ("Event", "v1", "events", "ev", true),
    ("ConfigMap", "v1", "configmaps", "cm", true),
    ("ServiceAccount", "v1", "serviceaccounts", "sa", true),
    ("PersistentVolumeClaim", "v1", "persistentvolumeclaims", "pvc", true),
    ("ResourceQuota", "v1", "resourcequotas", "quota", true),
    ("LimitRange", "v1", "limitranges", "limits", true),
    ("ReplicationController", "v1", "replicationcontrollers", "rc", true),
    ("Namespace", "v1", "namespaces", "ns", false),
    ("Node", "v1", "nodes", "no", false),
    ("PersistentVolume", "v1", "persistentvolumes", "pv", false),
    ("Deployment", "apps/v1", "deployments", "deploy", true),
    ("ReplicaSet", "apps/v1", "replicasets", "rs", true),
    ("StatefulSet", "apps/v1", "statefulsets", "sts", true),
    ("DaemonSet", "apps/v1", "daemonsets", "ds", true),
    ("ControllerRevision", "apps/v1", "controllerrevisions", "", true),
    ("Job", "batch/v1", "jobs", "", true),
    ("CronJob", "batch/v1", "cronjobs", "cj", true),
    ("HorizontalPodAutoscaler", "autoscaling/v2", "horizontalpodautoscalers", "hpa", true),
    ("PodDisruptionBudget", "policy/v1", "poddisruptionbudgets", "pdb", true),
    ("EndpointSlice", "discovery.k8s.io/v1", "endpointslices", "", true),
    ("Ingress", "networking.k8s.io/v1", "ingresses", "ing", true),
    ("NetworkPolicy", "networking.k8s.io/v1", "networkpolicies", "netpol", true),
    ("IngressClass", "networking.k8s.io/v1", "ingressclasses", "", false),
    ("StorageClass", "storage.k8s.io/v1", "storageclasses", "sc", false),
    ("PriorityClass", "scheduling.k8s.io/v1", "priorityclasses", "pc", false),
    ("RuntimeClass", "node.k8s.io/v1", "runtimeclasses", "", false),
    ("Role", "rbac.authorization.k8s.io/v1", "roles", "", true),
    ("RoleBinding", "rbac.authorization.k8s.io/v1", "rolebindings", "", true),
    ("ValidatingWebhookConfiguration", "admissionregistration.k8s.io/v1", "validatingwebhookconfigurations", "", false),
    ("MutatingWebhookConfiguration", "admissionregistration.k8s.io/v1", "mutatingwebhookconfigurations", "", false),
];

/// One kind of object that the API server serves.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Resource {
    pub kind: String,
    pub api_version: String,
    pub plural: String,
    pub namespaced: bool,
    short_names: Vec<String>,
}

impl Resource {
    /// Finds a built-in kind by any name that kubectl takes: `Deployment`, `deploy`, `deployments.apps`.
    pub fn built_in(name: &str) -> Option<Self> {
        Self::all_built_in().find(|resource| resource.answers_to(name))
    }

    pub(super) fn all_built_in() -> impl Iterator<Item = Self> {
        BUILT_IN.iter().map(
            |&(kind, api_version, plural, short_name, namespaced)| Self {
                short_names: vec![short_name.to_owned()],
                ..Self::new(kind, api_version, plural, namespaced)
            },
        )
    }

    pub(super) fn new(kind: &str, api_version: &str, plural: &str, namespaced: bool) -> Self {
        Self {
            kind: kind.to_owned(),
            api_version: api_version.to_owned(),
            plural: plural.to_owned(),
            namespaced,
            short_names: Vec::new(),
        }
    }

    /// The API group, which is empty for the core kinds.
    pub fn group(&self) -> &str {
        group_of(&self.api_version)
    }

    /// As the API server names it in messages: `pods`, `deployments.apps`.
    pub(super) fn plural_with_group(&self) -> String {
        super::family::qualified_kind(&self.plural, &self.api_version)
    }

    /// The path of the collection, in one namespace or across all of them.
    pub fn collection_path(&self, namespace: Option<&str>) -> Result<String, Error> {
        let root = if self.group().is_empty() {
            "api"
        } else {
            "apis"
        };
        let scope = match namespace.filter(|name| self.namespaced && !name.is_empty()) {
            Some(name) => format!("/namespaces/{}", path::segment(name)?),
            None => String::new(),
        };
        Ok(format!(
            "/{root}/{}{scope}/{}",
            self.api_version, self.plural
        ))
    }

    /// The path of one object. The namespace is ignored for a kind that has none.
    pub fn object_path(&self, namespace: &str, name: &str) -> Result<String, Error> {
        if self.namespaced && namespace.is_empty() {
            return Err(Error::BadRequest(format!(
                "a {} needs a namespace",
                self.kind
            )));
        }
        Ok(format!(
            "{}/{}",
            self.collection_path(Some(namespace))?,
            path::segment(name)?
        ))
    }

    pub(super) fn answers_to(&self, spelling: &str) -> bool {
        let (name, group) = spelling.split_once('.').unwrap_or((spelling, self.group()));
        let mut names = [&self.kind, &self.plural]
            .into_iter()
            .chain(&self.short_names);
        !name.is_empty()
            && group.eq_ignore_ascii_case(self.group())
            && names.any(|known| known.eq_ignore_ascii_case(name))
    }
}

pub(super) fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

pub(super) fn names_secrets(spelling: &str) -> bool {
    let name = spelling.split(['.', '/']).next().unwrap_or_default();
    name.eq_ignore_ascii_case("secret") || name.eq_ignore_ascii_case("secrets")
}

pub(super) fn unknown(spelling: &str, discovered: &[Resource]) -> Error {
    let built_in = BUILT_IN.iter().map(|row| row.0);
    let known: Vec<&str> = built_in
        .chain(discovered.iter().map(|resource| resource.kind.as_str()))
        .collect();
    let hint = match text::near_miss(spelling, known) {
        Some(kind) => format!(". Did you mean {}?", quote(kind)),
        None => ". `kubectl api-resources` lists them".into(),
    };
    Error::UnknownKind {
        kind: quote(spelling),
        hint,
    }
}

/// Asks the server for the kinds of every API group, each at its preferred version first.
pub(super) async fn discover(connection: &Connection) -> Result<Vec<Resource>, Error> {
    let answer = connection::parse(&connection.get_bytes("/apis", AGGREGATED_DISCOVERY).await?)?;
    let mut found: Vec<Resource> = answer
        .list("/items")
        .iter()
        .flat_map(aggregated_group)
        .collect();
    // Servers before 1.27 list only the groups, and each must be asked in turn.
    let versions: Vec<String> = answer
        .list("/groups")
        .iter()
        .map(|group| group.text("/preferredVersion/groupVersion").to_owned())
        .collect();
    let mut lists = futures::stream::iter(versions)
        .map(|version| async move { connection.get_json(&format!("/apis/{version}")).await })
        .buffered(8);
    while let Some(list) = lists.next().await {
        // One broken extension server must not hide the other groups.
        let list = list.unwrap_or_default();
        let resources = list
            .list("/resources")
            .iter()
            .filter(|entry| !entry.text("/name").contains('/'));
        found.extend(resources.map(|entry| Resource {
            short_names: short_names(entry),
            ..Resource::new(
                entry.text("/kind"),
                list.text("/groupVersion"),
                entry.text("/name"),
                entry.flag("/namespaced"),
            )
        }));
    }
    Ok(found)
}

fn aggregated_group(group: &Value) -> impl Iterator<Item = Resource> {
    group.list("/versions").iter().flat_map(move |version| {
        let api_version = format!(
            "{}/{}",
            group.text("/metadata/name"),
            version.text("/version")
        );
        version.list("/resources").iter().map(move |entry| {
            let namespaced = entry.text("/scope") == "Namespaced";
            Resource {
                short_names: short_names(entry),
                ..Resource::new(
                    entry.text("/responseKind/kind"),
                    &api_version,
                    entry.text("/resource"),
                    namespaced,
                )
            }
        })
    })
}

fn short_names(entry: &Value) -> Vec<String> {
    entry
        .list("/shortNames")
        .iter()
        .filter_map(Value::as_str)
        .map(str::to_owned)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kinds_are_found_by_the_names_that_kubectl_takes() {
        for spelling in ["Deployment", "deployment", "deploy", "deployments.apps"] {
            let path = Resource::built_in(spelling)
                .unwrap()
                .object_path("shop", "web");
            assert_eq!(
                path.unwrap(),
                "/apis/apps/v1/namespaces/shop/deployments/web"
            );
        }
        assert_eq!(
            Resource::built_in("no")
                .unwrap()
                .object_path("shop", "a")
                .unwrap(),
            "/api/v1/nodes/a"
        );
        for spelling in ["", "Secret", "Service.serving.knative.dev"] {
            assert_eq!(Resource::built_in(spelling), None);
        }
    }
}
