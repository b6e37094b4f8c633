//! A session kept running: its watch, its timers and the investigations in progress.

use std::collections::{BTreeSet, HashMap};
use std::future::Future;
use std::sync::Arc;
use std::sync::atomic::AtomicI64;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{Error, Event, Notice, Session, Status, lifecycle};
use crate::cluster::Watch;
use crate::incident::{
    ActionState, Alert, Incident, IncidentId, IncidentState, Origin, Series, Verdict,
};
use crate::policy::Approver;
use crate::tools;

/// The least time between two passes of detection, which bounds its cost under churn.
const PASS_GAP: Duration = Duration::from_millis(100);
/// Hold times run out with no change in the cluster, so a pass also comes by the clock.
const PASS_AT_LEAST_EVERY: Duration = Duration::from_secs(5);
/// How long a symptom must be gone before its incident closes.
const QUIET_FOR: Duration = Duration::from_secs(10);
/// The least time between two investigations of one incident that nobody asked for.
const REINVESTIGATE_GAP: Duration = Duration::from_secs(20);
const UPKEEP_EVERY: Duration = Duration::from_secs(1);
const SAMPLE_EVERY: Duration = Duration::from_secs(15);
const TIDY_EVERY: Duration = Duration::from_secs(3600);

pub struct Shift {
    pub session: Session,
    pub watch: Watch,
    /// Ends every task of this shift.
    pub over: CancellationToken,
    pub status: Mutex<Status>,
    /// The incident that the operator is looking at.
    pub selected: Mutex<Option<IncidentId>>,
    pub tail: Mutex<Option<DropGuard>>,
    pub wake_detection: Notify,
    pub wake_sampler: Notify,
    /// The store's revision when the journal was last told.
    pub reported_revision: AtomicI64,
    /// The last answer from Alertmanager, and whether it is current.
    polled: Mutex<(Vec<Alert>, bool)>,
    /// The incidents that the last pass of detection saw.
    failing: Mutex<BTreeSet<IncidentId>>,
    work: Mutex<HashMap<IncidentId, Work>>,
}

struct Work {
    started: Instant,
    /// Also cancelled when the work ends by itself.
    stop: CancellationToken,
}

impl Shift {
    pub fn begin(session: Session, status: Status, over: CancellationToken) -> Arc<Self> {
        let shift = Arc::new(Self {
            watch: Watch::start(&session.cluster),
            polled: Mutex::new((Vec::new(), !session.telemetry.has_alertmanager())),
            session,
            over,
            status: status.into(),
            selected: Mutex::default(),
            tail: Mutex::default(),
            wake_detection: Notify::new(),
            wake_sampler: Notify::new(),
            reported_revision: AtomicI64::new(-1),
            failing: Mutex::default(),
            work: Mutex::default(),
        });
        shift.report_status(false);
        shift.report_records();
        shift.spawn(shift.clone().detect());
        shift.spawn(shift.clone().keep_up());
        shift.spawn(shift.clone().settle_actions());
        shift.spawn(shift.clone().sample_memory());
        if shift.session.telemetry.has_alertmanager() {
            shift.spawn(shift.clone().poll());
        }
        shift
    }

    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        tokio::spawn(self.over.clone().run_until_cancelled_owned(task));
    }

    /// Starts an investigator's work on an incident, in place of any that is running.
    pub fn work_on(
        self: &Arc<Self>,
        id: IncidentId,
        work: impl Future<Output = Result<(), Error>> + Send + 'static,
    ) {
        let stop = self.over.child_token();
        if let Some(earlier) = self.work.lock().insert(
            id,
            Work {
                started: Instant::now(),
                stop: stop.clone(),
            },
        ) {
            earlier.stop.cancel();
        }
        let shift = self.clone();
        tokio::spawn(async move {
            if let Some(Err(error)) = stop.run_until_cancelled(work).await {
                shift.session.tell(Event::Notice(Notice::failed(error)));
            }
            stop.cancel();
        });
    }

    pub fn investigate(self: &Arc<Self>, id: IncidentId) {
        let shift = self.clone();
        // Boxed once it starts, so that hundreds can wait their turn in little memory.
        self.work_on(id, async move {
            Box::pin(shift.session.investigate(id, None)).await
        });
    }

    pub fn is_at_work(&self, id: IncidentId) -> bool {
        self.work
            .lock()
            .get(&id)
            .is_some_and(|work| !work.stop.is_cancelled())
    }

    pub fn cancel(&self, id: IncidentId) {
        if let Some(work) = self.work.lock().get(&id) {
            work.stop.cancel();
        }
    }

    async fn detect(self: Arc<Self>) {
        let mut quiet_since = HashMap::new();
        loop {
            let began = Instant::now();
            self.pass(&mut quiet_since);
            sleep(PASS_GAP.max(began.elapsed() * 4)).await;
            tokio::select! {
                () = self.watch.changed() => {}
                () = self.wake_detection.notified() => {}
                () = sleep(PASS_AT_LEAST_EVERY) => {}
            }
        }
    }

    fn pass(self: &Arc<Self>, quiet_since: &mut HashMap<IncidentId, Instant>) {
        let session = &self.session;
        // Read before the cache, so that a list that ends in between is not taken to have been seen.
        let health = self.watch.health();
        let (polled, knows_alerts) = self.polled.lock().clone();
        let signals = session.signals(&self.watch, &session.with_posted_alerts(polled));
        let mut seen = BTreeSet::new();
        for signal in &signals {
            let id = session.absorb(signal);
            seen.insert(id);
            if session
                .ledger
                .get(id)
                .is_some_and(|incident| self.is_due(&incident))
            {
                self.investigate(id);
            }
        }

        let quiet = if health.complete {
            session.gone_quiet(&seen, knows_alerts)
        } else {
            Vec::new()
        };
        quiet_since.retain(|id, _| quiet.iter().any(|incident| incident.id == *id));
        for incident in quiet {
            if quiet_since
                .entry(incident.id)
                .or_insert_with(Instant::now)
                .elapsed()
                >= QUIET_FOR
            {
                session.recover(incident.id, session.cluster.now());
            }
        }
        *self.failing.lock() = seen;
        session.fold();
        self.report_status(!health.loading);
    }

    fn is_due(&self, incident: &Incident) -> bool {
        let is_resting = self.work.lock().get(&incident.id).is_some_and(|work| {
            !work.stop.is_cancelled() || work.started.elapsed() < REINVESTIGATE_GAP
        });
        let is_stale =
            incident.investigated != lifecycle::basis(incident) || has_lost_its_proposal(incident);
        is_stale && !is_resting && !incident.dismissed && !lifecycle::keeps_its_evidence(incident)
    }

    async fn keep_up(self: Arc<Self>) {
        let mut tidied: Option<Instant> = None;
        loop {
            sleep(UPKEEP_EVERY).await;
            self.report_records();
            self.session.ledger.age(self.session.cluster.now());
            self.report_status(false);
            self.work.lock().retain(|_, work| {
                !work.stop.is_cancelled() || work.started.elapsed() < REINVESTIGATE_GAP
            });
            if tidied.is_none_or(|at| at.elapsed() > TIDY_EVERY) {
                self.session.tidy_store();
                tidied = Some(Instant::now());
            }
        }
    }

    /// Recovery, checks, expiry, denials that have lifted, and what `auto` mode may do. None of it runs on stale data.
    async fn settle_actions(self: Arc<Self>) {
        loop {
            if self.staleness().is_none() {
                if let Err(error) = self.settle_once().await {
                    tracing::debug!(%error, "the actions could not be settled");
                }
                self.report_records();
            }
            sleep(UPKEEP_EVERY).await;
        }
    }

    async fn settle_once(&self) -> Result<(), Error> {
        let remedy = &self.session.remedy;
        remedy.run_due_checks().await?;
        remedy.run_due_writes().await?;
        // A stored proposal may be from before a restart, so only what is seen failing now is acted on.
        let failing = self.failing.lock().clone();
        for incident in failing.iter().filter_map(|id| self.session.ledger.get(*id)) {
            for action in &incident.actions {
                remedy.reconsider_denial(action).await?;
                if incident.state == IncidentState::AwaitingApproval
                    && action.state == ActionState::Proposed
                    && action.ruling.verdict == Verdict::Allow
                {
                    remedy.approve(action.id, Approver::Policy).await?;
                }
            }
        }
        Ok(())
    }

    async fn poll(self: Arc<Self>) {
        loop {
            match self.session.poll_alerts().await {
                Some(firing) => *self.polled.lock() = (firing, true),
                None => self.polled.lock().1 = false,
            }
            self.wake_detection.notify_one();
            sleep(self.session.settings.telemetry.poll).await;
        }
    }

    /// Only for the incident on screen, since each sample costs a request.
    async fn sample_memory(self: Arc<Self>) {
        loop {
            tokio::select! {
                () = self.wake_sampler.notified() => {}
                () = sleep(SAMPLE_EVERY) => {}
            }
            let selected = *self.selected.lock();
            let Some(incident) = selected
                .and_then(|id| self.session.ledger.get(id))
                .filter(|incident| !incident.state.is_over())
            else {
                continue;
            };
            let Some(pod) = incident.signal.pods.first() else {
                continue;
            };
            let reader = self.session.cluster.reader();
            if let Some((bytes, limit)) =
                tools::browse::memory_now(&reader, &incident.signal.target.namespace, pod).await
            {
                let series = Series {
                    label: "memory".into(),
                    limit,
                    bytes: true,
                    points: Vec::new(),
                };
                self.session.ledger.touch(incident.id, |incident| {
                    incident.sample(series, reader.now(), bytes)
                });
            }
            sleep(UPKEEP_EVERY).await;
        }
    }
}

/// The rules' proposal lapsed undecided, or names a pod that no longer fails.
fn has_lost_its_proposal(incident: &Incident) -> bool {
    let Some(last) = incident
        .current_actions()
        .rfind(|action| action.origin == Origin::Rules)
    else {
        return false;
    };
    let (target, pods) = (&last.proposal.target, &incident.signal.pods);
    let is_still_planned = incident.parent.is_none()
        && incident
            .rules
            .iter()
            .flat_map(|rules| &rules.plan.proposals)
            .any(|planned| planned.asks_for(&last.proposal));
    let was_replaced = incident
        .actions
        .last()
        .is_some_and(|newest| newest.id != last.id && newest.state != ActionState::Expired);
    let lists_every_pod = !pods.is_empty() && pods.len() >= incident.signal.impact.failing as usize;
    match last.state {
        ActionState::Expired => is_still_planned && !was_replaced,
        ActionState::Proposed => {
            target.kind == "Pod" && lists_every_pod && !pods.contains(&target.name)
        }
        _ => false,
    }
}
