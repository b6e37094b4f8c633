//! One connected cluster: its session, its sources, and the work in progress on it.

use std::collections::BTreeSet;
use std::future::Future;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, OnceLock};

use futures::FutureExt;
use parking_lot::Mutex;
use tokio::sync::{Notify, watch};
use tokio_util::sync::CancellationToken;

use super::session::Session;
use super::sources::Sources;
use super::teammates::Teammates;
use super::watcher::Watcher;
use super::work::WorkQueue;
use super::{Error, Event, Notice};
use crate::history::Recorder;
use crate::incident::{Incident, IncidentId, IncidentKind, Quarantine};

pub struct ClusterRuntime {
    pub session: Session,
    pub work: WorkQueue,
    pub teammates: Teammates,
    pub watcher: Watcher,
    /// Asks the running engine to tell teammates what was decided.
    pub decided: Notify,
    /// Ends every task on this cluster.
    pub over: CancellationToken,
    /// Held during a pass, so that a request's and the running one's do not interleave.
    pub reconciling: Mutex<()>,
    /// Asks the running engine for a pass.
    pub wake: Notify,
    /// Asks the running engine to tell of the status and the store at once.
    pub changed: Notify,
    /// The incident that the operator is looking at.
    pub selected: watch::Sender<Option<IncidentId>>,
    /// Started on first use, since a decision on an action needs no watch.
    sources: OnceLock<Sources>,
    /// The incidents on objects that the operator asked about.
    requests: Mutex<BTreeSet<IncidentId>>,
    /// Those to be diagnosed again in the next pass.
    demands: Mutex<BTreeSet<IncidentId>>,
    /// Why work failed, for a one-off command to report.
    failures: Mutex<BTreeSet<String>>,
}

impl ClusterRuntime {
    pub fn new(session: Session, over: CancellationToken) -> Arc<Self> {
        Arc::new(Self {
            teammates: Teammates::new(&session),
            watcher: Watcher::default(),
            decided: Notify::new(),
            session,
            work: WorkQueue::new(over.clone()),
            over,
            reconciling: Mutex::default(),
            wake: Notify::new(),
            changed: Notify::new(),
            selected: watch::Sender::new(None),
            sources: OnceLock::new(),
            requests: Mutex::default(),
            demands: Mutex::default(),
            failures: Mutex::default(),
        })
    }

    pub fn sources(&self) -> &Sources {
        self.sources
            .get_or_init(|| Sources::start(&self.session, None))
    }

    /// Starts the sources with a watch that also records the history.
    pub fn record_changes(&self) {
        let Session {
            cluster,
            store,
            listener,
            ..
        } = &self.session;
        let (listener, context) = (listener.clone(), cluster.context().to_owned());
        let recorder = || {
            Recorder::start(cluster, store.clone(), move |_| {
                listener(Event::History(context.clone()))
            })
        };
        self.sources
            .get_or_init(|| Sources::start(&self.session, Some(recorder())));
    }

    /// Why the watch is lost, if there is one and it is.
    pub fn staleness(&self) -> Option<String> {
        let health = self.sources.get()?.watch.health();
        health.stale_for.map(|_| health.problem.unwrap_or_default())
    }

    /// Tells the client at once of what a request has changed in the store.
    pub fn show_changes(&self) {
        self.session.incidents.refresh();
        self.changed.notify_one();
    }

    /// The same after a person's decision, which teammates hear of too.
    pub fn show_decision(&self) {
        self.show_changes();
        self.teammates.expect_news(None);
        self.decided.notify_one();
    }

    /// An engine that is not watching has to ask whether teammates have stopped it.
    pub async fn read_team_if_idle(&self) {
        if self.sources.get().is_none() {
            self.teammates.read(&self.session).await.ok();
        }
    }

    /// What is degraded, besides the watch.
    pub fn warnings(&self) -> Vec<String> {
        let coverage = self.sources.get().map(|sources| sources.logs.coverage());
        let of_logs = coverage
            .and_then(|coverage| coverage.problem)
            .map(|why| format!("Some Ready pods' logs cannot be read: {why}"));
        [
            self.session.warnings(),
            self.teammates.warnings(),
            of_logs.into_iter().chain(self.watcher.warning()).collect(),
        ]
        .concat()
    }

    /// Our own, and those of teammates.
    pub fn quarantines(&self) -> Result<Vec<Quarantine>, Error> {
        let mut all = self.session.remedy.quarantines()?;
        let mut theirs = self
            .session
            .store
            .team_limits()?
            .unwrap_or_default()
            .quarantines;
        theirs.retain(|held| {
            held.until > self.session.cluster.now()
                && all.iter().all(|own| own.workload != held.workload)
        });
        all.append(&mut theirs);
        Ok(all)
    }

    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        tokio::spawn(self.over.clone().run_until_cancelled_owned(task));
    }

    /// Queues an investigator's work on an incident. A pass follows it, for the work that comes next.
    pub fn work_on<F>(
        self: &Arc<Self>,
        id: IncidentId,
        work: impl FnOnce(Arc<Self>) -> F + Send + 'static,
    ) where
        F: Future<Output = Result<(), Error>> + Send,
    {
        const FAILURES_KEPT: usize = 20;
        let runtime = self.clone();
        let queued = self.work.in_turn(id, async move {
            let done = AssertUnwindSafe(Box::pin(work(runtime.clone()))).catch_unwind();
            let crashed = |_| {
                Err(Error::Refused(format!(
                    "the work on incident {id} crashed, which is a bug in Watchstand"
                )))
            };
            if let Err(error) = done.await.unwrap_or_else(crashed) {
                let mut failures = runtime.failures.lock();
                if failures.len() < FAILURES_KEPT {
                    failures.insert(error.to_string());
                }
                runtime.session.tell(Event::Notice(Notice::failed(error)));
            }
        });
        let runtime = self.clone();
        tokio::spawn(async move {
            queued.await;
            runtime.wake.notify_one();
        });
    }

    pub fn take_failures(&self) -> BTreeSet<String> {
        std::mem::take(&mut self.failures.lock())
    }

    /// Has the incident and its victims diagnosed again, even if nothing shows a fault in it.
    pub fn demand(&self, incident: &Incident) {
        self.requests.lock().insert(incident.id);
        let victims = self
            .session
            .incidents
            .all()
            .into_iter()
            .filter(|other| other.parent == Some(incident.id));
        self.demands
            .lock()
            .extend(victims.map(|victim| victim.id).chain([incident.id]));
        self.wake.notify_one();
    }

    /// Has what is in the queue diagnosed again, for there is new evidence.
    pub fn demand_all(&self) {
        let mut open = self.session.incidents.all();
        open.retain(|incident| !incident.state.is_over() && incident.ignored.is_none());
        self.demands
            .lock()
            .extend(open.iter().map(|incident| incident.id));
        self.wake.notify_one();
    }

    pub fn is_demanded(&self, id: IncidentId) -> bool {
        self.demands.lock().contains(&id)
    }

    pub fn take_demand(&self, id: IncidentId) -> bool {
        self.demands.lock().remove(&id)
    }

    /// The open incidents that have the operator's question in place of a symptom.
    pub fn open_requests(&self) -> Vec<Arc<Incident>> {
        let mut open = Vec::new();
        self.requests.lock().retain(|id| {
            let is_request = |it: &Arc<Incident>| {
                it.signal.kind == IncidentKind::Requested && !it.only_victims && !it.state.is_over()
            };
            self.session
                .incidents
                .get(*id)
                .filter(is_request)
                .map(|incident| open.push(incident))
                .is_some()
        });
        open
    }
}
