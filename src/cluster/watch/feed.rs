//! Lists one kind, then watches it, for ever: through closed connections, restarts and expired versions.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use http::header::CONTENT_TYPE;
use kube::client::Body;

use super::Shared;
use super::decode::{Decoder, Item, Piece};
use super::observer::Sighting;
use super::subject::{Keeping, Subject};
use crate::cluster::cache::{Kind, Name, Status};
use crate::cluster::connection::{JSON, READ_DEADLINE, next_chunk, within};
use crate::cluster::{Error, path};

const PROTOBUF: &str = "application/vnd.kubernetes.protobuf";
const PROTOBUF_OR_JSON: &str = "application/vnd.kubernetes.protobuf,application/json";
const METADATA_LIST: &str =
    "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";
const METADATA: &str =
    "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";
const PAGE_SIZE: usize = 250;
const SMALL_PAGE_SIZE: usize = 25;
/// The server ends a watch after this long, which bounds how long a dead one can go unnoticed.
const WATCH_SECONDS: u64 = 290;
const MIN_PAUSE: Duration = Duration::from_millis(250);
const MAX_PAUSE: Duration = Duration::from_secs(5);
const FORBIDDEN_PAUSE: Duration = Duration::from_secs(30);
/// How often a kind that may be listed but not watched is listed again.
const POLL_INTERVAL: Duration = Duration::from_secs(15);

/// A custom kind with no objects, as most have, is only listed again, this often.
const EMPTY_INTERVAL: Duration = Duration::from_secs(300);
const MAX_CUSTOM_OBJECTS: usize = 20_000;

pub(super) struct Feed {
    shared: Arc<Shared>,
    pub subject: Subject,
    protobuf: bool,
    /// Where a watch resumes. Without one, the kind must be listed.
    version: Option<String>,
    listed_before: bool,
    page_size: usize,
}

/// What a whole list held.
#[derive(Default)]
struct Listed {
    version: String,
    objects: usize,
    /// The namespace and name of each that has a record.
    kept: HashSet<(Name, Name)>,
}

impl Feed {
    pub fn new(shared: Arc<Shared>, subject: Subject) -> Self {
        Self {
            shared,
            protobuf: subject.kind() == Some(Kind::Pod),
            subject,
            version: None,
            listed_before: false,
            page_size: PAGE_SIZE,
        }
    }

    /// The cache counts as loading from now until the first list ends.
    pub fn expected(self) -> Self {
        self.subject
            .set_status(&mut self.shared.cache.write(), Status::Loading);
        self
    }

    /// Lists once, and does not watch.
    pub async fn once(mut self) {
        if let Err(error) = self.relist().await {
            self.fail(error);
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
                .unwrap_or_else(|error| self.fail(error))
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

    /// It may ask for a longer pause than usual.
    async fn follow(&mut self) -> Result<Option<Duration>, Error> {
        if self.version.is_none() {
            let is_empty = self.relist().await? == 0;
            if is_empty
                && self.is_custom()
                && !self.shared.reader.catalog().knows(&self.subject.resource)
            {
                self.version = None;
                return Ok(Some(EMPTY_INTERVAL));
            }
        }
        if tokio::time::Instant::now() < self.shared.watch_from {
            tokio::time::sleep_until(self.shared.watch_from).await;
        }
        self.watch().await.map(|()| None)
    }

    fn is_custom(&self) -> bool {
        self.subject.keeping == Keeping::Custom
    }

    /// Gives the number of objects.
    async fn relist(&mut self) -> Result<usize, Error> {
        let shared = self.shared.clone();
        // Hundreds of custom kinds must not hold up the pods, or a review.
        let _place = match self.is_custom() {
            true => Some(shared.custom_lists.acquire().await),
            false => None,
        };
        self.subject.tell(&shared, Sighting::ListBegan);
        let listed = self.list("").await?;
        let still_there = |namespace: &Name, name: &Name| {
            listed.kept.contains(&(namespace.clone(), name.clone()))
        };
        self.subject.retain(&mut shared.cache.write(), still_there);
        self.subject.tell(&shared, Sighting::ListEnded);
        (self.version, self.listed_before) = (Some(listed.version), true);
        self.set_status(Status::Live);
        shared.announce();
        Ok(listed.objects)
    }

    /// Records what an error means for the data, and may ask for a longer pause than usual.
    fn fail(&mut self, error: Error) -> Option<Duration> {
        let watching = self.version.is_some();
        let absent_pause = if self.is_custom() {
            EMPTY_INTERVAL
        } else {
            FORBIDDEN_PAUSE
        };
        self.subject.tell(&self.shared, Sighting::Interrupted);
        match error.status() {
            Some(403 | 405) if watching => {
                self.version = None;
                return Some(POLL_INTERVAL);
            }
            Some(403) => {
                self.subject
                    .retain(&mut self.shared.cache.write(), |_, _| false);
                self.set_status(Status::Unread(error));
                return Some(absent_pause);
            }
            // A server without this kind has no such objects.
            Some(404 | 405) if !watching && self.subject.kind() != Some(Kind::Pod) => {
                self.subject
                    .retain(&mut self.shared.cache.write(), |_, _| false);
                self.set_status(Status::Live);
                return Some(absent_pause);
            }
            Some(404) if self.is_custom() => {
                self.version = None;
                return None;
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
        let cache = &mut *self.shared.cache.write();
        let known = self.subject.set_status(cache, Status::Loading);
        let pause = match error {
            Error::TooLarge(_) => Some(absent_pause),
            _ => self.is_custom().then_some(POLL_INTERVAL),
        };
        let status = match &known {
            Some(Status::Live) => Status::Stale(Instant::now(), error),
            Some(Status::Stale(since, _)) => Status::Stale(*since, error),
            _ => Status::Unread(error),
        };
        if known.as_ref() != Some(&status) {
            self.shared.announce();
        }
        self.subject.set_status(cache, status);
        pause
    }

    async fn list(&mut self, labels: &str) -> Result<Listed, Error> {
        loop {
            match self.list_pages(labels).await {
                // A page of large ConfigMaps can outgrow what is ever held undecoded.
                Err(Error::TooLarge(_)) if self.page_size == PAGE_SIZE && !self.is_custom() => {
                    self.page_size = SMALL_PAGE_SIZE
                }
                outcome => return outcome,
            }
        }
    }

    async fn list_pages(&mut self, labels: &str) -> Result<Listed, Error> {
        let (mut listed, mut token) = (Listed::default(), String::new());
        let page_size = self.page_size.to_string();
        loop {
            // Version 0 lets the server answer from memory. It then ignores the limit, which only protobuf
            // can afford, since that is decoded as it arrives.
            let from_memory = self.protobuf && token.is_empty() && !self.listed_before;
            let query = [
                ("labelSelector", labels),
                ("limit", &page_size),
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
            let mut decoder = Decoder::list(self.subject.kind(), self.protobuf);
            let previous = std::mem::take(&mut token);
            let mut ended = false;
            while !ended {
                let chunk = within(READ_DEADLINE, next_chunk(&mut body)).await?;
                ended = chunk.is_none();
                self.absorb(&mut decoder, chunk.as_deref(), |piece| match piece {
                    Absorbed::Object(kept) => {
                        listed.objects += 1;
                        listed.kept.extend(kept);
                    }
                    Absorbed::Position(at, next) => (listed.version, token) = (at, next),
                })?;
            }
            if token.is_empty() || token == previous {
                return Ok(listed);
            }
            if self.is_custom() && listed.objects >= MAX_CUSTOM_OBJECTS {
                return Err(Error::TooLarge(format!("{MAX_CUSTOM_OBJECTS} objects")));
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
        let mut decoder = Decoder::watch(self.subject.kind(), self.protobuf);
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
        let fields = match self.subject.kind() {
            Some(Kind::Event) => "type=Warning",
            _ => "",
        };
        let collection = path::with_query(
            &self
                .subject
                .resource
                .collection_path(Some(&self.subject.namespace))?,
            &[("fieldSelector", fields)],
        );
        let accept = match self.subject.kind() {
            Some(Kind::PersistentVolume | Kind::Namespace) => metadata_only,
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
        let outcome = decoder.feed(chunk, &mut |piece| {
            let (mut item, exists) = match piece {
                Piece::Position { version, next_page } => {
                    return note(Absorbed::Position(version, next_page));
                }
                Piece::Present(item) => (item, true),
                Piece::Gone(item) => (item, false),
            };
            self.subject.complete(&mut item);
            let (is_news, kept) = self.subject.store(&self.shared, &item, exists);
            changed |= is_news;
            note(Absorbed::Object(kept));
            if let Item::Other(object) = &item {
                let sighting = match (exists, &self.version) {
                    (false, _) => Sighting::Deleted(object),
                    (true, Some(_)) => Sighting::Changed(object),
                    (true, None) => Sighting::Listed(object),
                };
                self.subject.tell(&self.shared, sighting);
            }
        });
        if changed {
            self.shared.announce();
        }
        outcome
    }

    fn set_status(&self, status: Status) {
        let before = self
            .subject
            .set_status(&mut self.shared.cache.write(), status.clone());
        if before != Some(status) {
            self.shared.announce();
        }
    }
}

enum Absorbed {
    /// With its namespace and name, if it has a record.
    Object(Option<(Name, Name)>),
    /// A resource version, and the token for the next page if there is one.
    Position(String, String),
}
