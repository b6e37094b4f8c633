//! Access to one Kubernetes cluster, live or recorded: a reader, a write channel and a slim watch cache.

pub mod cache;
mod clock;
mod connection;
mod error;
mod events;
#[cfg(test)]
mod fake;
mod family;
mod forward;
mod kinds;
mod kubeconfig;
mod login;
mod logs;
mod pace;
mod page;
mod path;
mod reader;
#[cfg(test)]
mod reader_tests;
mod recording;
mod replay;
mod scope;
mod sharing;
#[cfg(test)]
mod tests;
mod throttling;
mod transport;
mod watch;
mod write;

use std::path::Path;
use std::sync::Arc;

use http::Method;
use jiff::Timestamp;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::sync::OnceCell;

pub use self::cache::Cache;
use self::clock::Clock;
use self::connection::{Connection, JSON};
pub use self::error::Error;
pub use self::events::PackedEvent;
#[cfg(test)]
pub use self::fake::Fake;
pub use self::forward::get_from_pod;
pub use self::kinds::Resource;
pub use self::kubeconfig::{Options, contexts};
pub use self::login::{LoginEvent, Logins};
pub use self::logs::LogQuery;
pub use self::pace::retry_after;
pub use self::page::without_bytes;
pub use self::reader::{Reader, Selector, Typed};
use self::recording::Recording;
pub use self::recording::{Captured, Recorded, is_snapshot, record};
use self::replay::Server;
use self::scope::Greeting;
pub use self::scope::Scope;
pub use self::throttling::Throttling;
pub use self::watch::{Listing, Observer, Sighting, Watch};
pub use self::write::WriteChannel;
use crate::json::Json;
use crate::text;

const DEMO: &[u8] = include_bytes!("../../assets/demo/recording.json.gz");

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Live,
    /// A recording, which can only be read.
    Snapshot,
    /// A recording that answers writes with recorded outcomes.
    Demo,
}

/// A handle on one cluster. Clones share the connection.
#[derive(Clone)]
pub struct Cluster {
    context: String,
    key: String,
    former_key: String,
    uid: Option<String>,
    scope: Scope,
    default_namespace: String,
    source: Source,
    /// The kubeconfig's name for the user, for servers that cannot say who we are.
    login_name: String,
    user: Arc<OnceCell<String>>,
    reader: Reader,
}

/// The context's name and the [`Cluster::key`] that connecting would give, without any request.
pub async fn identify(options: &Options) -> Result<(String, String), Error> {
    let chosen = kubeconfig::choose(options)?;
    Ok((
        text::clean(&chosen.context),
        kubeconfig::key(&chosen.config),
    ))
}

impl Cluster {
    pub async fn connect(options: &Options) -> Result<Self, Error> {
        let chosen = kubeconfig::choose(options)?;
        let connection = Connection::open(options, &chosen).await?;
        let wanted = Scope::of(&options.namespaces);
        let Greeting { scope, clock, uid } =
            scope::settle(&connection, wanted, &chosen.config.default_namespace).await?;
        Ok(Self {
            context: text::clean(&chosen.context),
            key: kubeconfig::key(&chosen.config),
            former_key: kubeconfig::former_key(&chosen.config),
            uid,
            scope,
            default_namespace: chosen.config.default_namespace,
            source: Source::Live,
            login_name: chosen.user,
            user: Arc::default(),
            reader: Reader::new(Arc::new(connection), clock),
        })
    }

    /// Like the other recordings, it must be opened inside the tokio runtime.
    pub fn open_snapshot(path: &Path) -> Result<Self, Error> {
        let opened =
            Recording::read_file(path).and_then(|bytes| Self::replay(&bytes, Source::Snapshot));
        opened.map_err(|cause| Error::Recording {
            name: path.display().to_string(),
            cause,
        })
    }

    pub fn from_recording(bytes: &[u8]) -> Result<Self, Error> {
        Self::replay(bytes, Source::Snapshot).map_err(|cause| Error::Recording {
            name: "that was given".into(),
            cause,
        })
    }

    /// The bundled recording. Its clock runs on from the moment of recording.
    pub fn demo() -> Result<Self, Error> {
        Self::replay(DEMO, Source::Demo).map_err(|cause| Error::Recording {
            name: "of the demo".into(),
            cause,
        })
    }

    fn replay(bytes: &[u8], source: Source) -> Result<Self, String> {
        let mut recording = Recording::decode(bytes)?;
        let recorded = Arc::new(recording.take_recorded());
        let (clock, key) = match source {
            Source::Demo => (
                Clock::running_from(recording.recorded_at),
                "demo".to_owned(),
            ),
            _ => (
                Clock::Stopped(recording.recorded_at),
                format!("snapshot-{:.16x}", Sha256::digest(bytes)),
            ),
        };
        let (context, scope) = (
            text::clean(&recording.context),
            Scope::of(&recording.namespaces),
        );
        let server = Server::new(recording, clock);
        let mut cluster = Self::served_by(server, clock, &context, &key, scope, source);
        cluster.reader.recorded = Some(recorded);
        Ok(cluster)
    }

    fn served_by(
        server: Arc<Server>,
        clock: Clock,
        context: &str,
        key: &str,
        scope: Scope,
        source: Source,
    ) -> Self {
        Self {
            context: context.to_owned(),
            key: key.to_owned(),
            former_key: key.to_owned(),
            uid: None,
            default_namespace: scope
                .parts()
                .first()
                .copied()
                .flatten()
                .unwrap_or("default")
                .to_owned(),
            scope,
            source,
            login_name: "operator".into(),
            user: Arc::default(),
            reader: Reader::new(Arc::new(Connection::in_process(server.client())), clock),
        }
    }

    pub fn context(&self) -> &str {
        &self.context
    }

    /// Names the cluster itself, whichever context or user reaches it. Safe in a file name.
    pub fn key(&self) -> &str {
        &self.key
    }

    /// The key in a store of format 1, which clusters behind one gateway shared.
    pub fn former_key(&self) -> &str {
        &self.former_key
    }

    /// Tells apart clusters that share a key because only their credentials differ. RBAC may hide it.
    pub fn uid(&self) -> Option<&str> {
        self.uid.as_deref()
    }

    pub fn scope(&self) -> &Scope {
        &self.scope
    }

    /// Where kubectl would look without `-n`.
    pub fn default_namespace(&self) -> &str {
        &self.default_namespace
    }

    /// The same cluster, looked at through other namespaces. With none, the scope stays as it is.
    pub fn with_namespaces(&self, namespaces: &[String]) -> Self {
        if namespaces.is_empty() {
            return self.clone();
        }
        Self {
            scope: Scope::of(namespaces),
            ..self.clone()
        }
    }

    /// The same cluster, with the user's settings on how health is judged, for all who read it.
    pub fn judged_by(mut self, detection: &crate::config::Detection) -> Self {
        self.reader.catalog = Arc::new(detection.resources.clone());
        self.reader.hold = detection.hold;
        self
    }

    pub fn source(&self) -> Source {
        self.source
    }

    pub fn now(&self) -> Timestamp {
        self.reader.now()
    }

    /// It shares nothing: each read is a request.
    pub fn reader(&self) -> Reader {
        self.reader.clone()
    }

    /// A snapshot has none.
    pub fn write_channel(&self) -> Option<WriteChannel> {
        (self.source != Source::Snapshot).then(|| WriteChannel {
            connection: self.reader.connection.clone(),
        })
    }

    /// Who the API server takes us for. The first call is a POST, though one that stores nothing.
    pub async fn user(&self) -> String {
        let ask = || async {
            let answer = self
                .review("authentication.k8s.io", "SelfSubjectReview", json!({}))
                .await;
            let answer = answer.unwrap_or_default();
            let name = answer.text("/status/userInfo/username");
            text::clean(if name.is_empty() {
                &self.login_name
            } else {
                name
            })
        };
        self.user.get_or_init(ask).await.clone()
    }

    /// Whether RBAC lets the user do this. It is a POST, though one that stores nothing.
    pub async fn can_i(
        &self,
        verb: &str,
        group: &str,
        resource: &str,
        subresource: &str,
        namespace: Option<&str>,
        name: Option<&str>,
    ) -> Result<bool, Error> {
        let request = json!({"spec": {"resourceAttributes": {
            "verb": verb, "group": group, "resource": resource, "subresource": subresource,
            "namespace": namespace, "name": name,
        }}});
        let answer = self
            .review("authorization.k8s.io", "SelfSubjectAccessReview", request)
            .await?;
        Ok(answer.flag("/status/allowed"))
    }

    async fn review(&self, group: &str, kind: &str, mut request: Value) -> Result<Value, Error> {
        request["apiVersion"] = format!("{group}/v1").into();
        request["kind"] = kind.into();
        let path = format!("/apis/{group}/v1/{}s", kind.to_lowercase());
        let channel = WriteChannel {
            connection: self.reader.connection.clone(),
        };
        channel.send(Method::POST, &path, JSON, &request).await
    }
}
