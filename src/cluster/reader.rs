//! Read-only access to a cluster. Investigation holds this and nothing else.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::clock::Clock;
use super::connection::{self, Connection, JSON};
use super::error::Error;
use super::kinds::{self, Resource};
use super::path;
use crate::text::Json;

const PAGE_SIZE: &str = "500";
const MAX_LIST_BYTES: usize = 96 << 20;
/// A kind that is not found is looked for again after this long, in case it was installed since.
const DISCOVERY_LIFETIME: Duration = Duration::from_secs(60);

/// Label and field selectors in kubectl's syntax. An empty one selects everything.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Selector {
    pub labels: String,
    pub fields: String,
}

impl Selector {
    pub fn labels(labels: impl Into<String>) -> Self {
        Self {
            labels: labels.into(),
            fields: String::new(),
        }
    }

    pub fn fields(fields: impl Into<String>) -> Self {
        Self {
            labels: String::new(),
            fields: fields.into(),
        }
    }
}

/// Gets, lists and reads logs, each with a deadline. Results are raw: not sanitised, not redacted.
#[derive(Clone)]
pub struct Reader {
    pub(super) connection: Arc<Connection>,
    clock: Clock,
    discovery: Arc<Mutex<Discovery>>,
}

#[derive(Default)]
struct Discovery {
    asked: Option<Instant>,
    resources: Vec<Resource>,
}

impl Reader {
    pub(super) fn new(connection: Arc<Connection>, clock: Clock) -> Self {
        Self {
            connection,
            clock,
            discovery: Arc::default(),
        }
    }

    /// The time in the cluster. A recording has a clock of its own.
    pub fn now(&self) -> Timestamp {
        self.clock.now()
    }

    /// Resolves a kind, plural or short name, with or without its group: `deploy`, `Rollout.argoproj.io`.
    pub async fn resource(&self, kind: &str) -> Result<Resource, Error> {
        if kinds::names_secrets(kind) {
            return Err(Error::Secret);
        }
        if let Some(resource) = Resource::built_in(kind) {
            return Ok(resource);
        }
        let mut discovery = self.discovery.lock().await;
        let find = |resources: &[Resource]| {
            resources
                .iter()
                .find(|resource| resource.answers_to(kind))
                .cloned()
        };
        if find(&discovery.resources).is_none()
            && discovery
                .asked
                .is_none_or(|at| at.elapsed() > DISCOVERY_LIFETIME)
        {
            discovery.resources = kinds::discover(&self.connection).await?;
            discovery.asked = Some(Instant::now());
        }
        find(&discovery.resources).ok_or_else(|| kinds::unknown(kind, &discovery.resources))
    }

    /// One object. The namespace is ignored for a kind that has none.
    pub async fn get(&self, kind: &str, namespace: &str, name: &str) -> Result<Value, Error> {
        let path = self.resource(kind).await?.object_path(namespace, name)?;
        match self.connection.get_json(&path).await? {
            object @ Value::Object(_) => Ok(object),
            _ => Err(Error::Malformed("it is not an object".into())),
        }
    }

    /// Every matching object, with its `kind` and `apiVersion`, and without `managedFields`.
    pub async fn list(
        &self,
        kind: &str,
        namespace: Option<&str>,
        selector: &Selector,
    ) -> Result<Vec<Value>, Error> {
        let mut objects = Vec::new();
        let resource = self.resource(kind).await?;
        self.list_pages(&resource, namespace, selector, MAX_LIST_BYTES, |object| {
            objects.push(object)
        })
        .await?;
        Ok(objects)
    }

    pub(super) async fn list_pages(
        &self,
        resource: &Resource,
        namespace: Option<&str>,
        selector: &Selector,
        max_bytes: usize,
        mut take: impl FnMut(Value),
    ) -> Result<(), Error> {
        let collection = resource.collection_path(namespace)?;
        let (mut token, mut bytes_read) = (String::new(), 0);
        loop {
            let query = [
                ("labelSelector", selector.labels.as_str()),
                ("fieldSelector", selector.fields.as_str()),
                ("limit", PAGE_SIZE),
                ("continue", token.as_str()),
            ];
            let bytes = self
                .connection
                .get_bytes(&path::with_query(&collection, &query), JSON)
                .await?;
            bytes_read += bytes.len();
            if bytes_read > max_bytes {
                return Err(Error::TooLarge(format!("{} MiB", max_bytes >> 20)));
            }
            let mut page = connection::parse(&bytes)?;
            match page.get_mut("items").map(Value::take) {
                Some(Value::Array(items)) => items
                    .into_iter()
                    .map(|item| completed(item, resource))
                    .for_each(&mut take),
                Some(Value::Null) => {}
                _ => return Err(Error::Malformed("it is not a list".into())),
            }
            match page.text("/metadata/continue") {
                next if next.is_empty() || next == token => return Ok(()),
                next => token = next.to_owned(),
            }
        }
    }

    /// JSON from the kubelet's `stats/summary`, the metrics API, a Service's proxy or `/version`.
    pub async fn get_path(&self, path_and_query: &str) -> Result<Value, Error> {
        path::allow_raw_read(path_and_query)?;
        self.connection.get_json(path_and_query).await
    }
}

fn completed(mut item: Value, resource: &Resource) -> Value {
    if let Some(fields) = item.as_object_mut() {
        fields.insert("kind".into(), resource.kind.as_str().into());
        fields.insert("apiVersion".into(), resource.api_version.as_str().into());
        if let Some(Value::Object(metadata)) = fields.get_mut("metadata") {
            metadata.remove("managedFields");
        }
    }
    item
}
