//! Read-only access to a cluster. Investigation holds this and nothing else.

use std::any::TypeId;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use k8s_openapi::{ClusterResourceScope, Metadata};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::{Mutex, SemaphorePermit};
use tokio::time::Instant;

use super::clock::Clock;
use super::connection::{self, Connection, JSON};
use super::error::Error;
use super::kinds::{self, Resource};
use super::page::{self, Page};
use super::path;
use super::sharing::Pass;
use crate::k8s::custom::Catalog;
use crate::k8s::health::Moment;

pub(super) const MAX_LIST_BYTES: usize = 96 << 20;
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

    pub(super) fn applied_to(&self, collection: &str) -> String {
        let (labels, fields) = (self.labels.as_str(), self.fields.as_str());
        path::with_query(
            collection,
            &[("labelSelector", labels), ("fieldSelector", fields)],
        )
    }
}

/// Any object type of `k8s-openapi`.
pub trait Typed: Metadata<Ty = ObjectMeta> + DeserializeOwned + Send + Sync + 'static {
    fn resource() -> Resource {
        let namespaced = TypeId::of::<Self::Scope>() != TypeId::of::<ClusterResourceScope>();
        Resource::new(
            Self::KIND,
            Self::API_VERSION,
            Self::URL_PATH_SEGMENT,
            namespaced,
        )
    }
}

impl<T: Metadata<Ty = ObjectMeta> + DeserializeOwned + Send + Sync + 'static> Typed for T {}

/// Gets, lists and reads logs, each with a deadline. Results are raw: not sanitised, not redacted.
#[derive(Clone)]
pub struct Reader {
    pub(super) connection: Arc<Connection>,
    clock: Clock,
    discovery: Arc<Mutex<Discovery>>,
    pass: Option<Arc<Pass>>,
    /// Answers that every pass shares.
    pub(super) long_lists: Arc<Pass>,
    pub(super) catalog: Arc<Catalog>,
    pub(super) hold: Duration,
    pub(super) recorded: Option<Arc<super::Recorded>>,
}

#[derive(Default)]
struct Discovery {
    asked: Option<Instant>,
    resources: Vec<Resource>,
}

impl Discovery {
    async fn refresh(&mut self, connection: &Connection) -> Result<(), Error> {
        if self
            .asked
            .is_none_or(|at| at.elapsed() > DISCOVERY_LIFETIME)
        {
            self.resources = kinds::discover(connection).await?;
            self.asked = Some(Instant::now());
        }
        Ok(())
    }
}

impl Reader {
    pub(super) fn new(connection: Arc<Connection>, clock: Clock) -> Self {
        Self {
            connection,
            clock,
            discovery: Arc::default(),
            recorded: None,
            pass: None,
            long_lists: Arc::default(),
            catalog: Arc::default(),
            hold: crate::k8s::health::HOLD,
        }
    }

    /// A reader for one pass of investigations: it and its clones make identical requests once.
    /// An answer may be 10 seconds old, so neither a write nor its verification may rest on it.
    pub fn sharing(&self) -> Self {
        Self {
            pass: Some(self.pass.clone().unwrap_or_default()),
            ..self.clone()
        }
    }

    pub(super) fn is_sharing(&self) -> bool {
        self.pass.is_some()
    }

    /// A recording's telemetry. A live cluster has none.
    pub fn recorded(&self) -> Option<&super::Recorded> {
        self.recorded.as_deref()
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
        if find(&discovery.resources).is_none() {
            discovery.refresh(&self.connection).await?;
        }
        find(&discovery.resources).ok_or_else(|| kinds::unknown(kind, &discovery.resources))
    }

    /// How long what may be an ordinary start must last to be a fault.
    pub fn hold(&self) -> Duration {
        self.hold
    }

    /// The present, as health is judged at it.
    pub fn moment(&self) -> Moment {
        Moment::new(self.now(), self.hold)
    }

    /// How custom resources are judged.
    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    /// The custom kinds that the server has and that are judged, each at its preferred version.
    pub async fn custom_kinds(&self) -> Result<Vec<Resource>, Error> {
        let mut discovery = self.discovery.lock().await;
        discovery.refresh(&self.connection).await?;
        let mut seen = std::collections::HashSet::new();
        let judged = discovery.resources.iter().filter(|resource| {
            self.catalog.covers(resource)
                && !kinds::names_secrets(&resource.plural)
                && seen.insert(resource.qualified_kind())
        });
        Ok(judged.cloned().collect())
    }

    /// One object. The namespace is ignored for a kind that has none.
    pub async fn get(&self, kind: &str, namespace: &str, name: &str) -> Result<Value, Error> {
        let path = self.resource(kind).await?.object_path(namespace, name)?;
        match connection::parse(&self.bytes(&path, JSON).await?)? {
            object @ Value::Object(_) => Ok(object),
            _ => Err(Error::Malformed("it is not an object".into())),
        }
    }

    /// [`Reader::get`] for a built-in type.
    pub async fn get_as<T: Typed>(&self, namespace: &str, name: &str) -> Result<Arc<T>, Error> {
        let path = T::resource().object_path(namespace, name)?;
        let read = async { page::decode(&self.bytes(&path, JSON).await?) };
        self.once(&path, read).await
    }

    /// Every matching object, with its `kind` and `apiVersion`, and without `managedFields`.
    pub async fn list(
        &self,
        kind: &str,
        namespace: Option<&str>,
        selector: &Selector,
    ) -> Result<Vec<Value>, Error> {
        let objects = self.list_shared(kind, namespace, selector).await?;
        Ok(Arc::unwrap_or_clone(objects))
    }

    /// [`Reader::list`] without a copy for each caller.
    pub async fn list_shared(
        &self,
        kind: &str,
        namespace: Option<&str>,
        selector: &Selector,
    ) -> Result<Arc<Vec<Value>>, Error> {
        let resource = self.resource(kind).await?;
        let finish = |item| completed(item, &resource);
        self.whole_list(&resource, namespace, selector, finish)
            .await
    }

    /// Every matching object of a built-in type, without `managedFields`.
    pub async fn list_as<T: Typed>(
        &self,
        namespace: Option<&str>,
        selector: &Selector,
    ) -> Result<Arc<Vec<T>>, Error> {
        let finish = |mut item: T| {
            item.metadata_mut().managed_fields = None;
            item
        };
        self.whole_list(&T::resource(), namespace, selector, finish)
            .await
    }

    /// The objects that are `wanted`, with their `managedFields`.
    pub async fn list_whole(
        &self,
        resource: &Resource,
        namespace: Option<&str>,
        wanted: impl Fn(&Value) -> bool,
    ) -> Result<Vec<Value>, Error> {
        let (list, mut objects) = (resource.collection_path(namespace)?, Vec::new());
        let take = |item: Value| objects.extend(wanted(&item).then(|| with_kind(item, resource)));
        self.each_item(&list, MAX_LIST_BYTES, take).await?;
        Ok(objects)
    }

    /// At most `limit` objects, in one request.
    pub async fn first_page(
        &self,
        kind: &str,
        namespace: Option<&str>,
        limit: usize,
    ) -> Result<Vec<Value>, Error> {
        let resource = self.resource(kind).await?;
        let collection = resource.collection_path(namespace)?;
        let bytes = self
            .bytes(&page::path(&collection, limit, ""), JSON)
            .await?;
        let items = Page::parse(&bytes)?.items;
        let objects = items.iter().map(|item| page::decode(item.get().as_bytes()));
        objects
            .map(|item| Ok(completed(item?, &resource)))
            .collect()
    }

    /// JSON from the kubelet's `stats/summary`, the metrics API, a Service's proxy or `/version`.
    pub async fn get_path(&self, path_and_query: &str) -> Result<Value, Error> {
        path::allow_raw_read(path_and_query)?;
        connection::parse(&self.bytes(path_and_query, JSON).await?)
    }

    /// [`Reader::get_path`] for an answer that is not JSON, such as the kubelet's `metrics/cadvisor`.
    pub async fn get_text(&self, path_and_query: &str) -> Result<String, Error> {
        path::allow_raw_read(path_and_query)?;
        let bytes = self.bytes(path_and_query, "*/*").await?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    pub(super) async fn list_pages(
        &self,
        resource: &Resource,
        namespace: Option<&str>,
        selector: &Selector,
        max_bytes: usize,
        mut take: impl FnMut(Value),
    ) -> Result<(), Error> {
        let list = selector.applied_to(&resource.collection_path(namespace)?);
        let take = |item| take(with_kind(item, resource));
        self.each_item(&list, max_bytes, take).await
    }

    async fn whole_list<T: DeserializeOwned + Send + Sync + 'static>(
        &self,
        resource: &Resource,
        namespace: Option<&str>,
        selector: &Selector,
        finish: impl Fn(T) -> T,
    ) -> Result<Arc<Vec<T>>, Error> {
        let list = selector.applied_to(&resource.collection_path(namespace)?);
        let read = async {
            let mut objects = Vec::new();
            let take = |item| objects.push(finish(item));
            self.each_item(&list, MAX_LIST_BYTES, take).await?;
            objects.shrink_to_fit();
            Ok(objects)
        };
        self.once(&list, read).await
    }

    pub(super) async fn each_item<T: DeserializeOwned>(
        &self,
        list: &str,
        max_bytes: usize,
        mut take: impl FnMut(T),
    ) -> Result<(), Error> {
        // The first page is most often the only one, and serves typed and dynamic callers alike.
        let mut bytes = self
            .bytes(&page::path(list, page::FIRST_SIZE, ""), JSON)
            .await?;
        let (mut token, mut bytes_read) = (String::new(), 0);
        loop {
            bytes_read += bytes.len();
            if bytes_read > max_bytes {
                return Err(Error::TooLarge(format!("{} MiB", max_bytes >> 20)));
            }
            let page = Page::parse(&bytes)?;
            for item in &page.items {
                take(page::decode(item.get().as_bytes())?);
            }
            if page.next.is_empty() || page.next == token {
                return Ok(());
            }
            let size = page::next_size(page.items.len(), bytes.len());
            token = page.next;
            drop(bytes);
            bytes = Arc::new(self.request(&page::path(list, size, &token), JSON).await?);
        }
    }

    async fn bytes(&self, path: &str, accept: &str) -> Result<Arc<Vec<u8>>, Error> {
        let request = format!("{path} {accept}");
        self.once(&request, self.request(path, accept)).await
    }

    async fn request(&self, path: &str, accept: &str) -> Result<Vec<u8>, Error> {
        let _place = self.queue().await;
        // Boxed, or the future of every tool would hold room for many whole requests.
        Box::pin(self.connection.get_bytes(path, accept)).await
    }

    pub(super) async fn once<T: Send + Sync + 'static>(
        &self,
        request: &str,
        ask: impl Future<Output = Result<T, Error>>,
    ) -> Result<Arc<T>, Error> {
        let ask = Box::pin(ask);
        match &self.pass {
            Some(pass) => pass.once(request, ask).await,
            None => ask.await.map(Arc::new),
        }
    }

    /// A pass's reads give way to all others. Their deadline begins after this.
    pub(super) async fn queue(&self) -> Option<SemaphorePermit<'_>> {
        self.pass.as_ref()?;
        self.connection.pace.queue().await
    }
}

fn completed(mut item: Value, resource: &Resource) -> Value {
    if let Some(Value::Object(metadata)) = item.get_mut("metadata") {
        metadata.remove("managedFields");
    }
    with_kind(item, resource)
}

fn with_kind(mut item: Value, resource: &Resource) -> Value {
    if let Some(fields) = item.as_object_mut() {
        fields.insert("kind".into(), resource.kind.as_str().into());
        fields.insert("apiVersion".into(), resource.api_version.as_str().into());
    }
    item
}
