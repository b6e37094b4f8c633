//! What keeps a cluster's runtime going: passes, polls, checks of actions, and telling the client.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, sleep};

use super::reconcile::Reconciler;
use super::runtime::ClusterRuntime;
use super::schedule::Schedule;
use super::status::Reporter;
use super::watcher::USUAL_REACH;
use super::{Error, Event, Notice, Status, overwritten};
use crate::incident::{ActionState, IncidentId, IncidentState, Series, Verdict};
use crate::policy::Approver;
use crate::tools;

/// The least time between two passes, which bounds their cost under churn.
const PASS_GAP: Duration = Duration::from_millis(20);
/// Hold times run out with no change in the cluster, so a pass also comes by the clock.
const PASS_AT_LEAST_EVERY: Duration = Duration::from_secs(5);
/// How long a symptom must be gone before its incident closes.
const QUIET_FOR: Duration = Duration::from_secs(10);
const UPKEEP_EVERY: Duration = Duration::from_secs(1);
const SAMPLE_EVERY: Duration = Duration::from_secs(15);
const MEET_EVERY: Duration = Duration::from_secs(5);
const LOOK_FOR_TEAM_EVERY: Duration = Duration::from_mins(1);
const READ_LOGS_EVERY: Duration = Duration::from_secs(5);
const ASK_LOKI_EVERY_ROUNDS: u32 = 12;
const LOOK_FOR_OVERWRITTEN_EVERY: Duration = Duration::from_mins(2);
const TIDY_EVERY: Duration = Duration::from_hours(1);

/// The incidents that the last pass saw failing. `None` until a pass has seen the whole cluster.
type Failing = Option<HashSet<IncidentId>>;

/// `status` is what the client was last told.
pub fn start(runtime: &Arc<ClusterRuntime>, status: Status) {
    runtime.record_changes();
    let (tell, failing) = watch::channel(None);
    let mut reporter = Reporter::new(status);
    reporter.report(runtime, false);
    runtime.spawn(reconcile(runtime.clone(), tell));
    runtime.spawn(keep_up(runtime.clone(), reporter, failing.clone()));
    runtime.spawn(settle_actions(runtime.clone(), failing));
    runtime.spawn(notify(runtime.clone()));
    runtime.spawn(poll_alerts(runtime.clone()));
    runtime.spawn(offer_telemetry(runtime.clone()));
    runtime.spawn(meet_teammates(runtime.clone()));
    runtime.spawn(sample_logs(runtime.clone()));
    runtime.spawn(catch_up(runtime.clone()));
    runtime.spawn(look_for_overwritten(runtime.clone()));
    runtime.spawn(sample_memory(runtime.clone()));
}

async fn reconcile(runtime: Arc<ClusterRuntime>, failing: watch::Sender<Failing>) {
    let mut reconciler = Reconciler::new(Schedule::default(), QUIET_FOR);
    loop {
        let began = Instant::now();
        let pass = reconciler.pass(&runtime, &|_| true);
        if !pass.reading.loading && failing.send_replace(Some(pass.seen)).is_none() {
            runtime.changed.notify_one();
        }
        sleep(PASS_GAP.max(began.elapsed() * 4)).await;
        tokio::select! {
            () = runtime.sources().watch.changed() => {}
            () = runtime.wake.notified() => {}
            () = sleep(PASS_AT_LEAST_EVERY) => {}
        }
    }
}

async fn keep_up(
    runtime: Arc<ClusterRuntime>,
    mut reporter: Reporter,
    failing: watch::Receiver<Failing>,
) {
    let session = &runtime.session;
    let mut tidied: Option<Instant> = None;
    loop {
        let _ = tokio::time::timeout(UPKEEP_EVERY, runtime.changed.notified()).await;
        session.incidents.age(session.cluster.now());
        let has_seen_all = failing.borrow().is_some();
        reporter.report(&runtime, has_seen_all);
        if has_seen_all && tidied.is_none_or(|at| at.elapsed() > TIDY_EVERY) {
            session.tidy_store(|incident| incident.recovered_at.is_none());
            tidied = Some(Instant::now());
        }
    }
}

/// Recovery, checks, expiry, denials that have lifted, and what `auto` mode may do. None of it runs on stale data.
async fn settle_actions(runtime: Arc<ClusterRuntime>, failing: watch::Receiver<Failing>) {
    loop {
        if runtime.staleness().is_none() {
            let failing = failing.borrow().clone().unwrap_or_default();
            if let Err(error) = settle_once(&runtime, failing).await {
                tracing::debug!(%error, "the actions could not be settled");
            }
            runtime.session.incidents.refresh();
        }
        sleep(UPKEEP_EVERY).await;
    }
}

async fn settle_once(runtime: &ClusterRuntime, failing: HashSet<IncidentId>) -> Result<(), Error> {
    let (remedy, incidents) = (&runtime.session.remedy, &runtime.session.incidents);
    remedy.run_due_checks().await?;
    remedy.run_due_writes().await?;
    // A stored proposal may be from before a restart, so only what is seen failing now is acted on.
    for incident in incidents
        .all()
        .iter()
        .filter(|incident| failing.contains(&incident.id))
    {
        for action in &incident.actions {
            remedy.reconsider_denial(action).await?;
            if incident.state == IncidentState::AwaitingApproval
                && action.state == ActionState::Proposed
                && action.ruling.verdict == Verdict::Allow
            {
                runtime.teammates.read(&runtime.session).await?;
                remedy.approve(action.id, Approver::Policy).await?;
            }
        }
    }
    Ok(())
}

async fn poll_alerts(runtime: Arc<ClusterRuntime>) {
    let session = &runtime.session;
    while session.telemetry.has_alertmanager() {
        runtime.sources().poll_alerts(session).await;
        runtime.wake.notify_one();
        sleep(session.settings.telemetry.poll).await;
    }
}

async fn sample_logs(runtime: Arc<ClusterRuntime>) {
    let (session, sources) = (&runtime.session, runtime.sources());
    sources.watch.synced().await;
    for round in 0u32.. {
        if round % ASK_LOKI_EVERY_ROUNDS == 0 {
            sources
                .logs
                .ask_loki(&session.telemetry, session.cluster.now())
                .await;
        }
        // Shared reads queue behind those that a person is waiting for.
        if runtime.staleness().is_none()
            && sources
                .sample_logs(session, &session.cluster.reader().sharing(), None)
                .await
        {
            runtime.wake.notify_one();
        }
        sleep(READ_LOGS_EVERY).await;
    }
}

/// From here on this machine observes for itself.
async fn catch_up(runtime: Arc<ClusterRuntime>) {
    let session = &runtime.session;
    if runtime
        .watcher
        .catch_up(session, session.cluster.now() - USUAL_REACH)
        .await
    {
        session.tell(Event::History(session.cluster.context().to_owned()));
        runtime.demand_all();
    }
}

async fn look_for_overwritten(runtime: Arc<ClusterRuntime>) {
    loop {
        if let Err(error) = overwritten::look(&runtime.session).await {
            tracing::debug!(%error, "not every written change could be looked at");
        }
        sleep(LOOK_FOR_OVERWRITTEN_EVERY).await;
    }
}

async fn meet_teammates(runtime: Arc<ClusterRuntime>) {
    let (session, teammates) = (&runtime.session, &runtime.teammates);
    loop {
        if teammates.read(session).await.unwrap_or(false) {
            runtime.wake.notify_one();
            runtime.show_changes();
        }
        teammates.publish(session).await;
        let pause = if teammates.board().is_some() {
            MEET_EVERY
        } else {
            LOOK_FOR_TEAM_EVERY
        };
        let _ = tokio::time::timeout(pause, runtime.decided.notified()).await;
    }
}

async fn notify(runtime: Arc<ClusterRuntime>) {
    let session = &runtime.session;
    let incidents = || (session.cluster.now(), session.incidents.all());
    session.notifier.run(incidents).await;
}

async fn offer_telemetry(runtime: Arc<ClusterRuntime>) {
    let session = &runtime.session;
    runtime.sources().watch.synced().await;
    let found: Vec<_> = session
        .telemetry
        .find(&session.cluster)
        .await
        .iter()
        .map(ToString::to_string)
        .collect();
    if !found.is_empty() {
        session.tell(Event::Notice(Notice::Done(found.join(" "))));
    }
}

/// Only for the incident on screen, since each sample costs a request.
async fn sample_memory(runtime: Arc<ClusterRuntime>) {
    let (session, mut selected) = (&runtime.session, runtime.selected.subscribe());
    loop {
        let id = *selected.borrow_and_update();
        let reader = session.cluster.reader();
        if let Some(incident) = id
            .and_then(|id| session.incidents.get(id))
            .filter(|incident| !incident.state.is_over())
            && let Some(pod) = incident.signal.pods.first()
            && let Some((bytes, limit)) =
                tools::browse::memory_now(&reader, &incident.signal.target.namespace, pod).await
        {
            let series = Series {
                label: "memory".into(),
                limit,
                bytes: true,
                ..Series::default()
            };
            session.incidents.touch(incident.id, |incident| {
                incident.sample(series, reader.now(), bytes)
            });
        }
        sleep(UPKEEP_EVERY).await;
        let _ = tokio::time::timeout(SAMPLE_EVERY, selected.changed()).await;
    }
}
