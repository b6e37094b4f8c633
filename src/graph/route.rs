//! As much of the Gateway API's HTTPRoute as the graph needs. Being typed, it is listed without discovery.

use serde::Deserialize;

use super::{Graph, Relation, Source};
use crate::k8s::meta::ObjectMeta;
use crate::k8s::{Meta, Target};

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct HttpRoute {
    metadata: ObjectMeta,
    spec: Spec,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Spec {
    rules: Vec<Rule>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Rule {
    backend_refs: Vec<Backend>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Backend {
    kind: Option<String>,
    namespace: Option<String>,
    name: String,
}

impl k8s_openapi::Resource for HttpRoute {
    const API_VERSION: &str = "gateway.networking.k8s.io/v1";
    const GROUP: &str = "gateway.networking.k8s.io";
    const KIND: &str = "HTTPRoute";
    const VERSION: &str = "v1";
    const URL_PATH_SEGMENT: &str = "httproutes";
    type Scope = k8s_openapi::NamespaceResourceScope;
}

impl k8s_openapi::Metadata for HttpRoute {
    type Ty = ObjectMeta;

    fn metadata(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn metadata_mut(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}

impl Graph {
    pub(super) fn add_route(&mut self, route: &HttpRoute) {
        for backend in route.spec.rules.iter().flat_map(|rule| &rule.backend_refs) {
            let namespace = backend.namespace.as_deref().unwrap_or(route.namespace());
            let to = Target::new(
                namespace,
                backend.kind.as_deref().unwrap_or("Service"),
                &backend.name,
            );
            self.add(
                &route.target(),
                Relation::RoutesTo,
                &to,
                Source::Spec,
                "backendRefs",
            );
        }
    }
}
