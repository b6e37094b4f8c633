//! Requests that look once and answer: passes are run until none has work left.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::join_all;

use super::fleet::Member;
use super::reconcile::{self, Focus, Pass, Reconciler};
use super::runtime::ClusterRuntime;
use super::schedule::Schedule;
use super::watcher::USUAL_REACH;
use super::{Error, overwritten, requested};
use crate::incident::{Incident, IncidentId, Target};
use crate::symptoms::logs::Coverage;
use crate::wording;

/// Victims, their root, its plan, and room for a chain of roots. On a cluster in flux, the rest is left for the next look.
const MOST_PASSES: usize = 8;
/// A list that hangs must not hold up an urgent action.
const LOOK_BEFORE_ACTING: Duration = Duration::from_secs(5);

#[derive(Debug, Default)]
pub struct Scan {
    /// Whether everything that detection rests on could be read.
    pub complete: bool,
    /// One for each cause, worst first.
    pub incidents: Vec<Arc<Incident>>,
    /// Those that a rule in the config ignores.
    pub ignored: Vec<Arc<Incident>>,
    pub warnings: Vec<String>,
    /// How many of the Ready workloads' logs were read. `None` for one object.
    pub logs: Option<Coverage>,
    /// Those in which there is anything.
    pub namespaces: Vec<String>,
}

/// Detects, diagnoses and plans, in each cluster. It only reads them.
pub async fn all(members: Vec<Member>, focus: Focus<'_>, afresh: bool) -> Result<Scan, Error> {
    let mut each = Vec::new();
    for member in members {
        let context = member.context.clone();
        each.push(
            async move { Ok(scan(&member.runtime().await?, focus, afresh).await) }
                .map(|scan| (context, scan))
                .boxed(),
        );
    }
    merge(join_all(each).await)
}

async fn scan(runtime: &Arc<ClusterRuntime>, focus: Focus<'_>, afresh: bool) -> Scan {
    let (session, tools) = (&runtime.session, runtime.session.tools.sharing());
    read(runtime).await;
    runtime
        .sources()
        .sample_logs(session, tools.reader(), None)
        .await;
    let mut reconciler = Reconciler::new(
        if afresh {
            Schedule::afresh(tools, None)
        } else {
            Schedule::default()
        },
        Duration::ZERO,
    );
    let (pass, _) = tokio::join!(
        settle(runtime, &mut reconciler, focus),
        overwritten::look(session)
    );
    let shown = pass
        .seen
        .iter()
        .chain(&pass.lingering)
        .filter_map(|id| session.incidents.get(*id));
    let (mut ignored, mut incidents): (Vec<_>, Vec<_>) = shown
        .filter(|incident| incident.parent.is_none())
        .partition(|incident| incident.ignored.is_some());
    incidents.sort_by_cached_key(|incident| incident.rank(session.cluster.now()));
    ignored.sort_by_key(|incident| incident.id);
    session.tidy_store(|incident| pass.seen.contains(&incident.id));
    let (logs, found) = (
        runtime.sources().logs.coverage(),
        report(runtime, pass, incidents),
    );
    Scan {
        complete: found.complete && !logs.is_blind,
        ignored,
        logs: Some(logs),
        ..found
    }
}

/// The same for one object, healthy or not. The answer is the incident of its cause. `hint` goes to the model.
pub async fn investigate(
    runtime: &Arc<ClusterRuntime>,
    target: &Target,
    hint: Option<&str>,
) -> Result<Scan, Error> {
    let (session, tools) = (&runtime.session, runtime.session.tools.sharing());
    let (asked, ()) =
        tokio::try_join!(requested::signal(session, tools.reader(), target), async {
            read(runtime).await;
            Ok(())
        })?;
    let ahead = tools.head_start(&runtime.sources().watch.cache(), &asked.target);
    tokio::join!(
        ahead,
        runtime
            .sources()
            .sample_logs(session, tools.reader(), Some(&asked.target))
    );
    let mut reconciler = Reconciler::new(Schedule::afresh(tools.clone(), hint), Duration::ZERO);
    let is_asked = |target: &Target| *target == asked.target;
    // What detection sees in it comes first, so that the question opens an incident only if there is none.
    reconciler.pass(runtime, &is_asked);
    let id = requested::incident(session, &asked);
    let refusal = requested::may_investigate(&*session.incident(id)?).err();
    if refusal.is_none() && !runtime.work.is_busy(id) {
        runtime.demand(&*session.incident(id)?);
    }
    let mut pass = settle(runtime, &mut reconciler, &is_asked).await;
    // An object that looks well may still be what its neighbours' failures lead to.
    if session
        .incident(id)?
        .rules
        .as_ref()
        .is_some_and(|rules| rules.found_nothing)
    {
        reconciler.schedule.plan_only_for(id);
        runtime
            .sources()
            .sample_logs(session, tools.reader(), None)
            .await;
        let is_near = |target: &Target| {
            asked.target.namespace.is_empty() || target.namespace == asked.target.namespace
        };
        pass = settle(runtime, &mut reconciler, &is_near).await;
    }

    let own = session.incident(id)?;
    let cause = own.parent.map_or(Ok(own), |id| session.incident(id))?;
    let mut scan = report(runtime, pass, vec![cause]);
    scan.warnings.extend(refusal.map(|why| why.to_string()));
    if hint.is_some() && session.model.is_none() {
        scan.warnings.push("Only a model can take a question, and none is named; the rules looked at the object all the same.".into());
    }
    Ok(scan)
}

/// The incident that the operator's own action on the object belongs to. One that is new has the symptoms that the
/// object shows now, so that the action is verified against them.
pub async fn incident_for_action(
    runtime: &ClusterRuntime,
    target: &Target,
) -> Result<IncidentId, Error> {
    let (session, reader) = (&runtime.session, runtime.session.cluster.reader());
    let mut all = session.incidents.all().into_iter();
    if let Some(open) = all.rfind(|it| it.signal.target == *target && !it.state.is_over()) {
        return Ok(open.id);
    }
    let sources = runtime.sources();
    let look = async {
        let read = async { tokio::join!(sources.watch.synced(), sources.poll_alerts(session)) };
        Ok(tokio::time::timeout(LOOK_BEFORE_ACTING, read).await)
    };
    let (mut asked, _) = tokio::try_join!(requested::signal(session, &reader, target), look)?;
    sources
        .sample_logs(session, &reader, Some(&asked.target))
        .await;
    let _alone = runtime.reconciling.lock();
    let mut seen = sources.observe(session);
    if let Some(signal) = seen.signals.remove(&asked.target) {
        match session
            .incidents
            .continued_by(&signal, session.cluster.now())
        {
            Some(known) if !known.state.is_over() => return Ok(known.id),
            // One that was closed while it still failed stays closed.
            Some(known) if known.recovered_at.is_none() => {
                (asked.symptoms, asked.alerts) = (signal.symptoms, signal.alerts)
            }
            _ => return Ok(reconcile::open(session, signal, &seen.reading)),
        }
    }
    Ok(requested::incident(session, &asked))
}

/// Reads every source but the logs, since which of those to read follows from the rest.
async fn read(runtime: &ClusterRuntime) {
    let (session, sources) = (&runtime.session, runtime.sources());
    let (checked, ..) = tokio::join!(
        session.remedy.run_due_checks(),
        sources.watch.synced(),
        sources.poll_alerts(session),
        sources
            .logs
            .ask_loki(&session.telemetry, session.cluster.now()),
        runtime.teammates.read(session),
        runtime
            .watcher
            .catch_up(session, session.cluster.now() - USUAL_REACH),
    );
    if let Err(error) = checked {
        tracing::debug!(%error, "the due checks could not be run");
    }
    session.incidents.refresh();
}

async fn settle(
    runtime: &Arc<ClusterRuntime>,
    reconciler: &mut Reconciler,
    focus: Focus<'_>,
) -> Pass {
    let mut passes = 0;
    loop {
        let pass = reconciler.pass(runtime, focus);
        runtime.work.wait_for(pass.seen.clone()).await;
        passes += 1;
        if !pass.started_work || passes == MOST_PASSES {
            return pass;
        }
    }
}

fn report(runtime: &ClusterRuntime, pass: Pass, incidents: Vec<Arc<Incident>>) -> Scan {
    let mut warnings = pass.reading.warnings.clone();
    warnings.extend(runtime.warnings());
    let unread = pass
        .unread
        .iter()
        .filter_map(|id| runtime.session.incidents.get(*id));
    let unread: Vec<_> = unread
        .filter(|incident| pass.reading.covers_all(&incident.signal))
        .map(|incident| incident.id)
        .collect();
    warnings.extend(still_open(&unread));
    warnings.extend(
        runtime
            .take_failures()
            .iter()
            .map(|error| format!("A proposal could not be made: {error}")),
    );
    warnings.extend(
        incidents
            .iter()
            .flat_map(|incident| &incident.model)
            .flat_map(|model| model.notices.clone()),
    );
    let mut said = HashSet::new();
    warnings.retain(|warning| said.insert(warning.clone()));
    Scan {
        complete: pass.reading.complete && unread.is_empty(),
        incidents,
        ignored: Vec::new(),
        logs: None,
        warnings,
        namespaces: runtime.sources().watch.cache().namespace_names(),
    }
}

fn still_open(unread: &[IncidentId]) -> Option<String> {
    const NAMED: usize = 10;
    let ids: Vec<_> = unread.iter().take(NAMED).map(ToString::to_string).collect();
    (!unread.is_empty()).then(|| {
        format!(
            "What showed {} could not be read, so nothing says that it has recovered: {}",
            wording::count(unread.len(), "open incident"),
            ids.join(", ")
        )
    })
}

/// One queue from each context's scan. A cause that several have stands together, at its worst place.
fn merge(scans: Vec<(String, Result<Scan, Error>)>) -> Result<Scan, Error> {
    let mut all = Scan {
        complete: true,
        ..Scan::default()
    };
    if scans.len() == 1 || scans.iter().all(|(_, scan)| scan.is_err()) {
        let mut scans = scans.into_iter().map(|(_, scan)| scan);
        return scans.next().unwrap_or(Ok(all));
    }
    for (context, scan) in scans {
        let scan = scan.unwrap_or_else(|error| Scan {
            warnings: vec![error.to_string()],
            ..Scan::default()
        });
        all.complete &= scan.complete;
        all.warnings.extend(
            scan.warnings
                .iter()
                .map(|warning| format!("{context}: {warning}")),
        );
        all.incidents.extend(scan.incidents);
        all.ignored.extend(scan.ignored);
        if let Some(more) = scan.logs {
            let logs = all.logs.get_or_insert_default();
            (logs.workloads, logs.read, logs.failed) = (
                logs.workloads + more.workloads,
                logs.read + more.read,
                logs.failed + more.failed,
            );
            logs.problem = logs.problem.take().or(more.problem);
        }
        all.namespaces.extend(scan.namespaces);
    }
    let now = jiff::Timestamp::now();
    all.incidents
        .sort_by_cached_key(|incident| incident.rank(now));
    // Two contexts may reach one cluster.
    let mut listed = HashSet::new();
    all.incidents.retain(|incident| listed.insert(incident.id));
    let mut first = HashMap::new();
    let places: HashMap<_, _> = (all.incidents.iter().enumerate())
        .map(|(place, incident)| {
            (
                incident.id,
                incident
                    .cause_key()
                    .map_or(place, |key| *first.entry(key).or_insert(place)),
            )
        })
        .collect();
    all.incidents
        .sort_by_key(|incident| places.get(&incident.id).copied());
    Ok(all)
}
