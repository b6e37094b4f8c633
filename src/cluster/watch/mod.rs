//! Keeps the slim cache current: one feed for each kind, workloads first.

mod custom;
mod decode;
mod feed;
mod health;
mod heartbeat;
mod listing;
mod observer;
mod owners;
mod protobuf;
mod subject;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use parking_lot::{Mutex, RwLock, RwLockReadGuard};
use tokio::sync::{Semaphore, watch};
use tokio::task::JoinSet;
use tokio::time::Instant;

use self::feed::Feed;
pub use self::health::Health;
pub use self::listing::Listing;
pub use self::observer::{Observer, Sighting};
use self::subject::Subject;
use super::cache::{Cache, Kind, Status};
use super::{Cluster, Error, Reader, Resource, Scope};

/// Enough to tell which workloads are short of pods, and whether a node is to blame.
const FIRST_KINDS: [Kind; 4] = [
    Kind::Deployment,
    Kind::StatefulSet,
    Kind::DaemonSet,
    Kind::Node,
];
/// How long the other kinds wait for the first ones, and then for the suspects' pods.
const HEAD_START: Duration = Duration::from_secs(1);
/// With fewer pods than this, listing them all is as quick as listing a few.
const MANY_PODS: u64 = 300;
const MAX_SUSPECTS: usize = 24;
const PARALLEL_SUSPECTS: usize = 4;
const PARALLEL_CUSTOM_LISTS: usize = 48;
/// One look is most often over by then, and has opened no watch. One that begins later still misses nothing.
const FIRST_LOOK: Duration = Duration::from_secs(3);
const MIN_WAKE_INTERVAL: Duration = Duration::from_millis(100);

/// Dropping it ends every request.
pub struct Watch {
    shared: Arc<Shared>,
    wakes: tokio::sync::Mutex<(watch::Receiver<()>, Instant)>,
    _tasks: JoinSet<()>,
}

struct Shared {
    reader: Reader,
    cache: RwLock<Cache>,
    changes: watch::Sender<()>,
    /// Since when the server has not answered the heartbeat, and how.
    silence: Mutex<Option<(std::time::Instant, Error)>>,
    /// Tells the feeds that the server is back, and that their connections may be dead without a word.
    revivals: watch::Sender<()>,
    observer: Option<Arc<dyn Observer>>,
    custom_lists: Semaphore,
    watch_from: Instant,
}

impl Watch {
    /// For one look: every kind is asked for at once, and watched only if the process lives on.
    pub fn look(cluster: &Cluster) -> Self {
        Self::begin(cluster, None, FIRST_LOOK)
    }

    #[cfg(test)]
    pub fn start(cluster: &Cluster) -> Self {
        Self::begin(cluster, None, Duration::ZERO)
    }

    /// For watching on: workloads come first, so that the first incident does not wait for the rest.
    pub fn start_observed(cluster: &Cluster, observer: Arc<dyn Observer>) -> Self {
        Self::begin(cluster, Some(observer), Duration::ZERO)
    }

    fn begin(
        cluster: &Cluster,
        observer: Option<Arc<dyn Observer>>,
        watch_after: Duration,
    ) -> Self {
        let shared = Arc::new(Shared {
            watch_from: Instant::now() + watch_after,
            ..Shared::new(cluster.reader(), cluster.scope().clone(), observer)
        });
        let is_wanted = |resource: &Resource| {
            resource.kind.parse::<Kind>().is_ok()
                || shared
                    .observer
                    .as_ref()
                    .is_some_and(|it| it.wants(resource))
        };
        let mut feeds = Vec::new();
        for resource in Resource::all_built_in().filter(is_wanted) {
            let parts = if resource.namespaced {
                cluster.scope().parts()
            } else {
                vec![None]
            };
            for namespace in parts.into_iter().map(Option::unwrap_or_default) {
                let subject = Subject::built_in(resource.clone(), namespace);
                feeds.push(Feed::new(shared.clone(), subject).expected());
            }
        }
        custom::set_status(&shared, Status::Loading);
        let wakes = tokio::sync::Mutex::new((shared.changes.subscribe(), Instant::now()));
        let mut tasks = JoinSet::new();
        tasks.spawn(run_feeds(shared.clone(), feeds));
        tasks.spawn(custom::follow(shared.clone()));
        tasks.spawn(owners::resolve(shared.clone()));
        tasks.spawn(heartbeat::beat(shared.clone()));
        Self {
            shared,
            wakes,
            _tasks: tasks,
        }
    }

    /// Waits until the cache or its health has changed since the last call. Safe to cancel.
    pub async fn changed(&self) {
        let (changes, not_before) = &mut *self.wakes.lock().await;
        tokio::time::sleep_until(*not_before).await;
        // The sender lives as long as `self`.
        let _ = changes.changed().await;
        *not_before = Instant::now() + MIN_WAKE_INTERVAL;
    }

    /// Waits until every kind has been listed, or has failed to be.
    pub async fn synced(&self) {
        self.shared
            .until(|cache| !health::is_loading(cache) && owners::unresolved(cache).is_empty())
            .await;
    }

    pub fn health(&self) -> Health {
        Health::of(&self.cache(), self.shared.silence.lock().as_ref())
    }

    /// Updates wait while this is held.
    pub fn cache(&self) -> RwLockReadGuard<'_, Cache> {
        self.shared.cache.read()
    }
}

impl Shared {
    fn new(reader: Reader, scope: Scope, observer: Option<Arc<dyn Observer>>) -> Self {
        Self {
            reader,
            cache: RwLock::new(Cache::new(scope)),
            changes: watch::Sender::new(()),
            silence: Mutex::new(None),
            revivals: watch::Sender::new(()),
            watch_from: Instant::now(),
            observer,
            custom_lists: Semaphore::new(PARALLEL_CUSTOM_LISTS),
        }
    }

    fn announce(&self) {
        self.changes.send_replace(());
    }

    async fn until(&self, reached: impl Fn(&Cache) -> bool) {
        let mut changes = self.changes.subscribe();
        while !reached(&self.cache.read()) {
            let _ = changes.changed().await;
        }
    }
}

async fn run_feeds(shared: Arc<Shared>, feeds: Vec<Feed>) {
    if shared.observer.is_none() {
        feeds
            .into_iter()
            .map(Feed::run)
            .collect::<JoinSet<()>>()
            .join_all()
            .await;
        return;
    }
    let (first, rest): (Vec<_>, Vec<_>) = feeds.into_iter().partition(|feed| {
        feed.subject
            .kind()
            .is_some_and(|kind| FIRST_KINDS.contains(&kind))
    });
    let mut running: JoinSet<()> = first.into_iter().map(Feed::run).collect();
    let first_listed = shared.until(|cache| {
        cache
            .feeds
            .iter()
            .all(|((kind, _), status)| !FIRST_KINDS.contains(kind) || *status != Status::Loading)
    });
    let _ = tokio::time::timeout(HEAD_START, first_listed).await;
    let _ = tokio::time::timeout(HEAD_START, fetch_suspects(&shared)).await;
    running.extend(rest.into_iter().map(Feed::run));
    running.join_all().await;
}

/// Fetches the pods of workloads that are short of them, so that their incidents need not wait for all the rest.
async fn fetch_suspects(shared: &Arc<Shared>) {
    let mut suspects = Vec::new();
    let mut expected_pods = 0;
    for (namespace, contents) in shared.cache.read().namespaces() {
        for (_, workload) in contents.workloads() {
            expected_pods += u64::from(workload.desired);
            if workload.ready < workload.desired.max(workload.made) && suspects.len() < MAX_SUSPECTS
            {
                let pods = Subject::slim(Kind::Pod, namespace);
                suspects.extend(pods.map(|pods| {
                    Feed::new(shared.clone(), pods).peek(workload.selector.to_string())
                }));
            }
        }
    }
    if expected_pods >= MANY_PODS {
        futures::stream::iter(suspects)
            .buffer_unordered(PARALLEL_SUSPECTS)
            .count()
            .await;
    }
}
