//! What tools read through. It keeps them within the scope, and cleans every object.

use std::sync::Arc;
use std::time::Duration;

use futures::future::try_join_all;
use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Failure, Page, arguments};
use crate::cluster::{self, PackedEvent, Reader, Scope, Selector, Typed};
use crate::history::History;
use crate::k8s::core::Event;
use crate::k8s::{self, Resource, Target};
use crate::telemetry::{self, Labels, Telemetry, Window};
use crate::text;
use crate::wording;

const USUAL_LOOKBACK: Duration = Duration::from_secs(3600);

/// A built-in kind.
pub trait Object: Typed + Serialize {}

impl<K: Typed + Serialize> Object for K {}

/// With its group, where another API could have a kind of the same name.
pub fn kind_of<K: Object>() -> String {
    match Resource::built_in(K::KIND) {
        Some(_) => K::KIND.to_owned(),
        None if K::GROUP.is_empty() => K::KIND.to_owned(),
        None => format!("{}.{}", K::KIND, K::GROUP),
    }
}

/// Reads a cleaned object as its type.
pub fn parse<K: DeserializeOwned>(object: &Value) -> Result<K, Failure> {
    K::deserialize(object)
        .or_else(|_| K::deserialize(cluster::without_bytes(object.clone())))
        .map_err(|error| cluster::Error::Malformed(text::clean(&error.to_string())).into())
}

/// Cleans objects as the reader gave them, and reads them as their type.
pub(super) fn typed<K: DeserializeOwned>(objects: Vec<Value>) -> Result<Vec<K>, Failure> {
    let read = |mut object: Value| {
        k8s::clean_object(&mut object);
        parse(&object)
    };
    objects.into_iter().map(read).collect()
}

/// A cleaned copy.
pub(super) fn cleaned<K: Object>(object: &K) -> Result<K, Failure> {
    let mut object = super::render::json(object);
    k8s::clean_object(&mut object);
    parse(&object)
}

/// `Kind/name`, with the group of a custom kind.
pub(super) fn spelled(target: &Target) -> String {
    format!("{}/{}", target.api_kind(), target.name)
}

#[derive(Clone)]
pub struct Sources {
    pub reader: Reader,
    pub scope: Scope,
    pub telemetry: Telemetry,
    pub history: History,
    /// The cluster is a recording.
    pub recorded: bool,
}

impl Sources {
    /// The scope limits investigators. This is for an object that the operator names.
    pub(super) fn unscoped(reader: &Reader) -> Self {
        Self {
            reader: reader.clone(),
            scope: Scope::All,
            telemetry: Telemetry::default(),
            history: History::default(),
            recorded: false,
        }
    }

    pub(super) fn page(&self) -> Page {
        Page::new(self.reader.now(), self.reader.hold())
    }

    /// The scope's namespace when it has only one, and else nothing, which means the whole scope.
    pub(super) fn only_namespace(&self) -> &str {
        match self.scope.parts().as_slice() {
            [Some(only)] => only,
            _ => "",
        }
    }

    pub fn admit(&self, namespace: &str) -> Result<(), Failure> {
        match self.scope.contains(namespace) {
            true => Ok(()),
            false => Err(Failure::OutOfScope {
                namespace: namespace.to_owned(),
                scope: self.scope.clone(),
            }),
        }
    }

    /// Whether a series or a stream names no namespace, or one within the scope.
    pub fn admits_labels(&self, labels: &Labels) -> bool {
        let mut named = telemetry::namespaces_in(labels).peekable();
        named.peek().is_none() || named.any(|namespace| self.scope.contains(namespace))
    }

    /// `in namespace shop`, for a sentence about a list.
    pub fn place(&self, namespace: &str) -> String {
        match namespace {
            "" => format!("in {}", self.scope),
            namespace => format!("in namespace {namespace}"),
        }
    }

    /// Reads an argument that is given as `Kind/name`.
    pub fn target(&self, given: &str, namespace: &str) -> Result<Target, Failure> {
        Target::parse(given, namespace).map_err(|error| Failure::Usage(error.to_string()))
    }

    pub async fn get<K: Object>(&self, namespace: &str, name: &str) -> Result<K, Failure> {
        parse(&self.named(&kind_of::<K>(), namespace, name).await?)
    }

    pub async fn object(&self, target: &Target) -> Result<Value, Failure> {
        self.named(&target.api_kind(), &target.namespace, &target.name)
            .await
    }

    /// The name may have its kind in front.
    pub async fn named(&self, kind: &str, namespace: &str, name: &str) -> Result<Value, Failure> {
        let name = bare(name);
        let resource = self.reader.resource(kind).await?;
        if resource.namespaced {
            self.admit(namespace)?;
        }
        match self.reader.get(kind, namespace, name).await {
            Ok(mut object) => {
                k8s::clean_object(&mut object);
                Ok(object)
            }
            Err(error) if error.is_not_found() => {
                let place = if resource.namespaced {
                    self.place(namespace)
                } else {
                    "in the cluster".into()
                };
                Err(Failure::Absent(format!(
                    "{}/{name} does not exist {place}",
                    resource.kind
                )))
            }
            Err(error) => Err(error.into()),
        }
    }

    pub async fn list<K: Object>(
        &self,
        namespace: &str,
        selector: &Selector,
    ) -> Result<Vec<K>, Failure> {
        let lists = self.lists::<K>(namespace, selector).await?;
        lists
            .iter()
            .flat_map(|list| list.iter())
            .map(cleaned)
            .collect()
    }

    /// Shared and not yet cleaned, for a tool that keeps few of many objects. There is a list a namespace.
    pub async fn lists<K: Object>(
        &self,
        namespace: &str,
        selector: &Selector,
    ) -> Result<Vec<Arc<Vec<K>>>, Failure> {
        let parts = self.parts(&K::resource(), namespace)?.into_iter();
        Ok(try_join_all(parts.map(|part| self.reader.list_as(part, selector))).await?)
    }

    /// [`Sources::lists`] for events.
    pub async fn events(
        &self,
        namespace: &str,
        selector: &Selector,
    ) -> Result<Vec<Arc<Vec<PackedEvent>>>, Failure> {
        let parts = self.parts(&Event::resource(), namespace)?.into_iter();
        Ok(try_join_all(parts.map(|part| self.reader.events(part, selector))).await?)
    }

    fn parts<'a>(
        &'a self,
        resource: &Resource,
        namespace: &'a str,
    ) -> Result<Vec<Option<&'a str>>, Failure> {
        match namespace {
            _ if !resource.namespaced => Ok(vec![None]),
            "" => Ok(self.scope.parts()),
            _ => self.admit(namespace).map(|()| vec![Some(namespace)]),
        }
    }

    /// Of any kind, and not yet cleaned.
    pub async fn list_raw(
        &self,
        kind: &str,
        namespace: &str,
        selector: &Selector,
    ) -> Result<Vec<Value>, Failure> {
        let parts = self.parts(&self.reader.resource(kind).await?, namespace)?;
        let lists = parts
            .into_iter()
            .map(|part| self.reader.list(kind, part, selector));
        Ok(try_join_all(lists).await?.into_iter().flatten().collect())
    }

    /// `6m ago`.
    pub fn ago(&self, time: Option<Timestamp>) -> String {
        self.page().ago(time)
    }

    /// The time that a `since` argument asks for, and its length in words.
    pub fn lookback(&self, since: Option<&str>) -> Result<(Window, String), Failure> {
        let length = arguments::span("since", since, Window::LONGEST)?.unwrap_or(USUAL_LOOKBACK);
        Ok((self.window(length), wording::span(length)))
    }

    pub fn window(&self, length: Duration) -> Window {
        // Windows are in whole seconds, and the newest sample must fall inside.
        Window::ending(Timestamp::now() + Duration::from_secs(1), length)
    }
}

/// `web` for both `web` and `pod/web`.
pub(super) fn bare(name: &str) -> &str {
    name.split_once('/').map_or(name, |(_, name)| name)
}
