//! The clusters in the queue. Each connects and reconnects by itself, so a slow or dead one holds up no other.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::select_ok;
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::runtime::ClusterRuntime;
use super::session::Session;
use super::status::JOURNAL_LINES;
use super::{Error, Event, Ground, Link, Listener, Setup, Status, background};
use crate::cluster::{self, Cluster};
use crate::incident::JournalEntry;
use crate::store::Store;
use crate::text;

const RECONNECT_AFTER: Duration = Duration::from_secs(5);

/// Dropping it ends every task.
pub struct Fleet {
    listener: Listener,
    /// Whether its clusters are watched and reconnected to, and not just asked.
    is_running: bool,
    store: SharedStore,
    current: Mutex<Current>,
}

struct Current {
    setup: Setup,
    members: Vec<Member>,
    _ends_them: DropGuard,
}

/// Opened once, so that the demo's lasts through a change of scope.
#[derive(Clone, Default)]
struct SharedStore(Arc<Mutex<Option<Store>>>);

#[derive(Clone)]
pub struct Member {
    /// Empty for the kubeconfig's current context.
    pub context: String,
    /// `None` until the first try has ended.
    reach: watch::Receiver<Option<Result<Arc<ClusterRuntime>, String>>>,
}

impl SharedStore {
    fn open(&self, setup: &Setup) -> Result<Store, Error> {
        let mut slot = self.0.lock();
        let store = slot.take().map_or_else(|| setup.open_store(), Ok)?;
        Ok(slot.insert(store).clone())
    }
}

impl Member {
    /// Waits for the first try, but not for a cluster that has failed.
    pub async fn runtime(mut self) -> Result<Arc<ClusterRuntime>, Error> {
        let tried = self
            .reach
            .wait_for(Option::is_some)
            .await
            .ok()
            .and_then(|reach| reach.clone());
        tried
            .unwrap_or_else(|| Err("that cluster was left".into()))
            .map_err(Error::Unreachable)
    }

    /// Waits for as long as it takes. `None` if the cluster is left first.
    pub async fn once_connected(mut self) -> Option<Arc<ClusterRuntime>> {
        let reach = self
            .reach
            .wait_for(|reach| matches!(reach, Some(Ok(_))))
            .await
            .ok()?;
        reach.clone()?.ok()
    }

    pub fn connected(&self) -> Option<Arc<ClusterRuntime>> {
        self.reach.borrow().clone()?.ok()
    }
}

impl Fleet {
    pub fn new(setup: Setup, listener: Listener, is_running: bool) -> Self {
        let store = SharedStore::default();
        let current = join_all(setup, &store, &listener, is_running).into();
        Self {
            listener,
            is_running,
            store,
            current,
        }
    }

    /// Of one cluster that is already open.
    pub fn of(setup: &Setup, cluster: Cluster, store: &Store) -> Result<Self, Error> {
        let (listener, over): (Listener, _) = (Arc::new(drop), CancellationToken::new());
        let runtime = ClusterRuntime::new(
            Session::new(setup, cluster, store, listener.clone())?,
            over.clone(),
        );
        let member = Member {
            context: String::new(),
            reach: watch::channel(Some(Ok(runtime))).1,
        };
        let current = Current {
            setup: setup.clone(),
            members: vec![member],
            _ends_them: over.drop_guard(),
        };
        Ok(Self {
            listener,
            is_running: false,
            store: SharedStore(Arc::new(Some(store.clone()).into())),
            current: current.into(),
        })
    }

    pub fn members(&self) -> Vec<Member> {
        self.current.lock().members.clone()
    }

    pub fn connected(&self) -> Vec<Arc<ClusterRuntime>> {
        self.members()
            .iter()
            .filter_map(Member::connected)
            .collect()
    }

    pub fn store(&self) -> Result<Store, Error> {
        self.store.open(&self.current.lock().setup)
    }

    /// The cluster of that context, or the first.
    pub async fn named(&self, context: Option<&str>) -> Result<Arc<ClusterRuntime>, Error> {
        let is_named = |member: &Member| {
            let reached = member.connected();
            context.is_none_or(|name| {
                name == reached
                    .as_ref()
                    .map_or(member.context.as_str(), |it| it.session.cluster.context())
            })
        };
        match self.members().into_iter().find(is_named) {
            Some(member) => member.runtime().await,
            None => Err(Error::Refused(format!(
                "context {} is not in the queue",
                text::clean(context.unwrap_or_default())
            ))),
        }
    }

    /// The first cluster that `holds` something. If none does, the first one says why.
    pub async fn holding(
        &self,
        holds: impl Fn(&Session) -> bool + Sync,
    ) -> Result<Arc<ClusterRuntime>, Error> {
        let holds = &holds;
        let asked = self.members().into_iter().map(|member| {
            async move {
                member
                    .runtime()
                    .await
                    .ok()
                    .filter(|runtime| holds(&runtime.session))
                    .ok_or(())
            }
            .boxed()
        });
        match select_ok(asked).await.map(|(runtime, _)| runtime) {
            Ok(runtime) => Ok(runtime),
            Err(()) => self.named(None).await,
        }
    }

    /// Leaves the clusters, and joins those of the changed setup.
    pub fn switch(
        &self,
        change: impl FnOnce(&mut Setup) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut current = self.current.lock();
        let mut setup = current.setup.clone();
        change(&mut setup)?;
        current._ends_them = CancellationToken::new().drop_guard();
        (self.listener)(Event::Reset);
        *current = join_all(setup, &self.store, &self.listener, self.is_running);
        Ok(())
    }
}

/// The contexts in the kubeconfig.
pub fn known_contexts(setup: &Setup) -> Vec<String> {
    match setup.ground {
        Ground::Live => cluster::contexts(setup.options.kubeconfig.as_deref()).unwrap_or_default(),
        _ => Vec::new(),
    }
}

fn join_all(setup: Setup, store: &SharedStore, listener: &Listener, is_running: bool) -> Current {
    let over = CancellationToken::new();
    let journals = Arc::new(Mutex::new(BTreeMap::new()));
    let known = if is_running {
        known_contexts(&setup)
    } else {
        Vec::new()
    };
    let join = |(place, setup): (usize, Setup)| {
        let (listener, left, journals) = (listener.clone(), over.clone(), journals.clone());
        let listener: Listener = Arc::new(move |event| match event {
            // Nothing from a cluster that was left reaches the client.
            _ if left.is_cancelled() => {}
            Event::Journal(entries) => {
                let mut journals = journals.lock();
                journals.insert(place, entries);
                listener(Event::Journal(newest_of(&journals)));
            }
            event => listener(event),
        });
        let context = text::clean(setup.options.context.as_deref().unwrap_or_default());
        let settings = setup.settings(&context);
        let status = Status {
            context: context.clone(),
            production: settings.production,
            mode: settings.policy.mode,
            model: setup.config.llm.model.clone(),
            contexts: known.clone(),
            ..Status::default()
        };
        listener(Event::Status(status.clone()));
        let (tell, reach) = watch::channel(None);
        let joining = Joining {
            setup,
            store: store.clone(),
            listener,
            over: over.clone(),
            tell,
        };
        tokio::spawn(
            over.clone()
                .run_until_cancelled_owned(joining.run(status, is_running)),
        );
        Member { context, reach }
    };
    Current {
        members: setup.each().into_iter().enumerate().map(join).collect(),
        setup,
        _ends_them: over.drop_guard(),
    }
}

fn newest_of(journals: &BTreeMap<usize, Vec<JournalEntry>>) -> Vec<JournalEntry> {
    let mut entries: Vec<_> = journals.values().flatten().cloned().collect();
    if journals.len() > 1 {
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.at));
        entries.truncate(JOURNAL_LINES as usize);
    }
    entries
}

struct Joining {
    setup: Setup,
    store: SharedStore,
    listener: Listener,
    over: CancellationToken,
    tell: watch::Sender<Option<Result<Arc<ClusterRuntime>, String>>>,
}

impl Joining {
    async fn run(self, mut status: Status, is_running: bool) {
        loop {
            let why = match self.connect().await {
                Ok(runtime) => {
                    if is_running {
                        background::start(&runtime, status);
                    }
                    self.tell.send_replace(Some(Ok(runtime)));
                    return;
                }
                Err(error) => text::clean(&error.to_string()),
            };
            if status.link != Link::Failed(why.clone()) {
                status.link = Link::Failed(why.clone());
                (self.listener)(Event::Status(status.clone()));
            }
            self.tell.send_replace(Some(Err(why)));
            if !is_running {
                return;
            }
            tokio::time::sleep(RECONNECT_AFTER).await;
        }
    }

    async fn connect(&self) -> Result<Arc<ClusterRuntime>, Error> {
        let cluster = self.setup.connect().await?;
        let session = Session::new(
            &self.setup,
            cluster,
            &self.store.open(&self.setup)?,
            self.listener.clone(),
        )?;
        Ok(ClusterRuntime::new(session, self.over.clone()))
    }
}
