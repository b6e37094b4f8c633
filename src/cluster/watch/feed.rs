//! Lists one kind, then watches it, for ever: through closed connections, restarts and expired versions.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use http::header::CONTENT_TYPE;
use kube::client::Body;

use super::Shared;
use super::decode::{Decoder, Item, Piece};
use crate::cluster::cache::{Kind, Name, Status};
use crate::cluster::connection::{JSON, READ_DEADLINE, next_chunk, within};
use crate::cluster::{Error, Resource, path};

const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";
const PROTOBUF_OR_JSON: &str = "application/vnd.kubernetes.protobuf,application/json";
const METADATA_LIST: &str =
    "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";
const METADATA: &str =
    "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";
const PAGE_SIZE: &str = "250";
/// The server ends a watch after this long, which bounds how long a dead one can go unnoticed.
const WATCH_SECONDS: u64 = 290;
const MIN_PAUSE: Duration = Duration::from_millis(250);
const MAX_PAUSE: Duration = Duration::from_secs(5);
const FORBIDDEN_PAUSE: Duration = Duration::from_secs(30);
/// How often a kind that may be listed but not watched is listed again.
const POLL_INTERVAL: Duration = Duration::from_secs(15);

pub(super) struct Feed {
    shared: Arc<Shared>,
    pub kind: Kind,
    /// Empty for all of them.
    namespace: String,
    protobuf: bool,
    /// Where a watch resumes. Without one, the kind must be listed.
    version: Option<String>,
    listed_before: bool,
}

impl Feed {
    pub fn new(shared: Arc<Shared>, kind: Kind, namespace: &str) -> Self {
        Self {
            shared,
            kind,
            namespace: namespace.to_owned(),
            protobuf: kind == Kind::Pod,
            version: None,
            listed_before: false,
        }
    }

    pub async fn run(mut self) {
        let mut revivals = self.shared.revivals.subscribe();
        let mut backoff = MIN_PAUSE;
        loop {
            let began = Instant::now();
            let outcome = tokio::select! {
                outcome = self.follow() => outcome,
                _ = revivals.changed() => continue,
            };
            backoff = if began.elapsed() > MAX_PAUSE {
                MIN_PAUSE
            } else {
                MAX_PAUSE.min(backoff * 2)
            };
            let pause = outcome
                .map_or_else(|error| self.fail(error), |()| None)
                .unwrap_or(backoff);
            let _ = tokio::time::timeout(
                pause.mul_f64(0.5 + fastrand::f64() / 2.0),
                revivals.changed(),
            )
            .await;
        }
    }

    /// Adds the objects with these labels ahead of the full list, which makes up for any failure here.
    pub async fn peek(mut self, labels: String) {
        let _ = self.list(&labels).await;
    }

    async fn follow(&mut self) -> Result<(), Error> {
        if self.version.is_none() {
            let (version, seen) = self.list("").await?;
            let still_there =
                |namespace: &Name, name: &Name| seen.contains(&(namespace.clone(), name.clone()));
            self.shared
                .cache
                .write()
                .retain(self.kind, &self.namespace, still_there);
            (self.version, self.listed_before) = (Some(version), true);
            self.set_status(Status::Live);
            self.shared.announce();
        }
        self.watch().await
    }

    /// Records what an error means for the data, and may ask for a longer pause than usual.
    fn fail(&mut self, error: Error) -> Option<Duration> {
        let watching = self.version.is_some();
        match error.status() {
            Some(403 | 405) if watching => {
                self.version = None;
                return Some(POLL_INTERVAL);
            }
            Some(403) => {
                self.shared
                    .cache
                    .write()
                    .retain(self.kind, &self.namespace, |_, _| false);
                self.set_status(Status::Unread(error));
                return Some(FORBIDDEN_PAUSE);
            }
            // An older server without this kind has no such objects.
            Some(404) if !watching && self.kind != Kind::Pod => {
                self.set_status(Status::Live);
                return Some(FORBIDDEN_PAUSE);
            }
            // Our version is too old, or after a restore too new. That is routine, and mended by listing again.
            Some(410) => {
                self.version = None;
                return None;
            }
            Some(504) => self.version = None,
            _ if matches!(error, Error::Malformed(_) | Error::TooLarge(_)) => self.version = None,
            _ => {}
        }
        let known = self.shared.cache.read().feeds.get(&self.key()).cloned();
        self.set_status(match known {
            Some(Status::Live) => Status::Stale(Instant::now(), error),
            Some(Status::Stale(since, _)) => Status::Stale(since, error),
            _ => Status::Unread(error),
        });
        None
    }

    async fn list(&mut self, labels: &str) -> Result<(String, HashSet<(Name, Name)>), Error> {
        let (mut seen, mut version, mut token) = (HashSet::new(), String::new(), String::new());
        loop {
            // Version 0 lets the server answer from memory. It then ignores the limit, which only protobuf
            // can afford, since that is decoded as it arrives.
            let from_memory = self.protobuf && token.is_empty() && !self.listed_before;
            let query = [
                ("labelSelector", labels),
                ("limit", PAGE_SIZE),
                ("continue", &token),
                ("resourceVersion", if from_memory { "0" } else { "" }),
            ];
            let asked_for_protobuf = self.protobuf;
            let mut body = match self.request(&query, METADATA_LIST).await {
                Err(error) if asked_for_protobuf && error.status() == Some(406) => {
                    self.protobuf = false;
                    continue;
                }
                Ok(_) if from_memory && !self.protobuf => continue,
                answer => answer?,
            };
            let mut decoder = Decoder::list(self.kind, self.protobuf);
            let previous = std::mem::take(&mut token);
            let mut ended = false;
            while !ended {
                let chunk = within(READ_DEADLINE, next_chunk(&mut body)).await?;
                ended = chunk.is_none();
                self.absorb(&mut decoder, chunk.as_deref(), |piece| match piece {
                    Absorbed::Kept(namespace, name) => drop(seen.insert((namespace, name))),
                    Absorbed::Position(at, next) => (version, token) = (at, next),
                })?;
            }
            if token.is_empty() || token == previous {
                return Ok((version, seen));
            }
        }
    }

    async fn watch(&mut self) -> Result<(), Error> {
        let (from, seconds) = (
            self.version.clone().unwrap_or_default(),
            WATCH_SECONDS.to_string(),
        );
        let query = [
            ("watch", "true"),
            ("allowWatchBookmarks", "true"),
            ("resourceVersion", &from),
            ("timeoutSeconds", &seconds),
        ];
        let mut body = self.request(&query, METADATA).await?;
        self.set_status(Status::Live);
        let mut decoder = Decoder::watch(self.kind, self.protobuf);
        let silence = Duration::from_secs(WATCH_SECONDS) + READ_DEADLINE;
        while let Ok(next) = tokio::time::timeout(silence, next_chunk(&mut body)).await {
            // Load balancers cut idle connections. Only a failure to connect again makes the data stale.
            let Ok(Some(chunk)) = next else { break };
            let mut reached = None;
            let outcome = self.absorb(&mut decoder, Some(&chunk), |piece| {
                if let Absorbed::Position(version, _) = piece {
                    reached = Some(version);
                }
            });
            self.version = reached.or(self.version.take());
            outcome?;
        }
        Ok(())
    }

    async fn request(
        &mut self,
        query: &[(&str, &str)],
        metadata_only: &str,
    ) -> Result<Body, Error> {
        let resource =
            Resource::built_in(self.kind.name()).ok_or_else(|| path::invalid(self.kind.name()))?;
        let fields = if self.kind == Kind::Event {
            "type=Warning"
        } else {
            ""
        };
        let collection = path::with_query(
            &resource.collection_path(Some(&self.namespace))?,
            &[("fieldSelector", fields)],
        );
        let accept = match self.kind {
            Kind::ConfigMap | Kind::PersistentVolume | Kind::Namespace => metadata_only,
            _ if self.protobuf => PROTOBUF_OR_JSON,
            _ => JSON,
        };
        let url = path::with_query(&collection, query);
        let response = within(
            READ_DEADLINE,
            self.shared.reader.connection.begin_get(&url, accept),
        )
        .await?;
        let content_type = response.headers().get(CONTENT_TYPE);
        self.protobuf &=
            content_type.is_some_and(|value| value.as_bytes().starts_with(PROTOBUF.as_bytes()));
        Ok(response.into_body())
    }

    /// Puts what a chunk completes into the cache, and wakes the engine only if that changed anything.
    fn absorb(
        &self,
        decoder: &mut Decoder,
        chunk: Option<&[u8]>,
        mut note: impl FnMut(Absorbed),
    ) -> Result<(), Error> {
        let mut changed = false;
        let outcome = decoder.feed(chunk, &mut |piece| match piece {
            Piece::Position { version, next_page } => note(Absorbed::Position(version, next_page)),
            Piece::Gone(item) => changed |= self.remove(&item),
            Piece::Present(item) => {
                let mut cache = self.shared.cache.write();
                if let Some(object) = item.slim(self.kind, &mut cache.pool) {
                    let namespace = cache.pool.name(item.namespace());
                    note(Absorbed::Kept(namespace.clone(), object.name.clone()));
                    changed |= cache.put(namespace, object);
                } else {
                    drop(cache);
                    changed |= self.remove(&item);
                }
            }
        });
        if changed {
            self.shared.announce();
        }
        outcome
    }

    fn remove(&self, item: &Item) -> bool {
        self.shared
            .cache
            .write()
            .remove(self.kind, item.namespace(), item.name())
    }

    fn key(&self) -> (Kind, String) {
        (self.kind, self.namespace.clone())
    }

    fn set_status(&self, status: Status) {
        let before = self
            .shared
            .cache
            .write()
            .feeds
            .insert(self.key(), status.clone());
        if before != Some(status) {
            self.shared.announce();
        }
    }
}

enum Absorbed {
    /// By namespace and name.
    Kept(Name, Name),
    /// A resource version, and the token for the next page if there is one.
    Position(String, String),
}
