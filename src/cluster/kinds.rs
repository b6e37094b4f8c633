//! From a kind as people spell it to its place in the API. Built-in kinds need no request.

use futures::StreamExt;
use serde_json::Value;

use super::connection::{self, Connection};
use super::error::{Error, quote};
use super::path;
use crate::json::Json;
pub use crate::k8s::Resource;
use crate::wording;

const AGGREGATED_DISCOVERY: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,\
     application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,application/json";

impl Resource {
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
}

pub(super) fn names_secrets(spelling: &str) -> bool {
    let name = spelling.split(['.', '/']).next().unwrap_or_default();
    name.eq_ignore_ascii_case("secret") || name.eq_ignore_ascii_case("secrets")
}

pub(super) fn unknown(spelling: &str, discovered: &[Resource]) -> Error {
    let built_in: Vec<Resource> = Resource::all_built_in().collect();
    let known = built_in
        .iter()
        .chain(discovered)
        .map(|resource| resource.kind.as_str());
    let hint = match wording::near_miss(spelling, known) {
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
            has_status: list.list("/resources").iter().any(|other| {
                other.text("/name").strip_suffix("/status") == Some(entry.text("/name"))
            }),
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
                has_status: entry
                    .list("/subresources")
                    .iter()
                    .any(|it| it["subresource"] == "status"),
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
