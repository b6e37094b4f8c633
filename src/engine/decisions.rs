//! What a person decides about an incident or an action.

use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;

use super::fleet::Member;
use super::runtime::ClusterRuntime;
use super::{Error, opinion, proposals};
use crate::incident::{
    Action, ActionId, Decision, Deed, Incident, IncidentId, Intent, MomentKind, Target, TeamEntry,
};
use crate::policy::Approver;
use crate::remedy::Decided;
use crate::text;
use crate::wording;

/// Someone who stops all acting is not kept waiting for a login.
const REACH_TEAM_WITHIN: Duration = Duration::from_secs(10);
const MAX_NOTE_CHARS: usize = 2000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Triage {
    Acknowledge,
    Note(String),
    Snooze(Duration),
    /// With why. It stays closed until its symptom has gone and returned.
    Close(String),
}

pub async fn triage(
    runtime: &ClusterRuntime,
    id: IncidentId,
    triage: Triage,
) -> Result<Arc<Incident>, Error> {
    let session = &runtime.session;
    session.own_incident(id)?;
    let reason = match &triage {
        Triage::Note(said) if said.trim().is_empty() => {
            return Err(Error::Refused("the note is empty".into()));
        }
        Triage::Note(said) | Triage::Close(said) if said.chars().count() > MAX_NOTE_CHARS => {
            return Err(Error::Refused(format!(
                "that is over the limit of {MAX_NOTE_CHARS} characters; shorten it"
            )));
        }
        Triage::Note(said) | Triage::Close(said) => text::clean(said.trim()),
        _ => String::new(),
    };
    let decision = Decision {
        by: session.user().await,
        at: session.cluster.now(),
        automatic: false,
        reason,
    };
    if matches!(triage, Triage::Close(_)) {
        runtime.work.cancel(id);
    }
    session
        .incidents
        .change(id, |incident| apply(incident, &triage, &decision));
    if matches!(triage, Triage::Close(_)) {
        proposals::withdraw(
            session,
            &*session.incident(id)?,
            &[],
            "The operator closed the incident.",
        );
    }
    runtime.show_decision();
    session.incident(id)
}

fn apply(incident: &mut Incident, triage: &Triage, decision: &Decision) {
    let Decision { at, by, reason, .. } = decision.clone();
    let deed = match triage {
        Triage::Acknowledge => {
            (incident.acknowledged, incident.acknowledged_by) = (true, Some(by.clone()));
            Deed::Acknowledged
        }
        Triage::Note(_) => Deed::Noted { text: reason },
        Triage::Snooze(span) => {
            incident.snoozed_until = at.checked_add(*span).ok();
            return incident.note(
                at,
                MomentKind::Decision,
                format!("{by} snoozed it for {}", wording::span(*span)),
            );
        }
        Triage::Close(_) => {
            (incident.dismissed, incident.dismissal) = (true, Some(decision.clone()));
            Deed::Closed { reason }
        }
    };
    incident.entries.push(TeamEntry {
        at,
        by,
        target: incident.signal.target.clone(),
        deed,
    });
}

/// Ends a quarantine, whoever's it is.
pub async fn lift_quarantine(runtime: &ClusterRuntime, workload: Target) -> Result<(), Error> {
    let session = &runtime.session;
    runtime.teammates.read(session).await?;
    if runtime
        .quarantines()?
        .iter()
        .all(|held| held.workload != workload)
    {
        let name = workload.qualified();
        return Err(Error::Refused(format!(
            "{name} is not quarantined; `watchstand quarantine` lists what is"
        )));
    }
    session.remedy.lift(&workload)?;
    if runtime.teammates.board().is_some() {
        let (at, by) = (session.cluster.now(), session.user().await);
        runtime.teammates.expect_news(Some(TeamEntry {
            at,
            by,
            target: workload.clone(),
            deed: Deed::LiftedQuarantine,
        }));
        runtime.teammates.publish(session).await;
    }
    runtime.show_changes();
    match runtime
        .quarantines()?
        .iter()
        .any(|held| held.workload == workload)
    {
        true => Err(Error::Refused(format!(
            "the team's quarantine of {workload} still holds. {}",
            runtime.teammates.warnings().join(" ")
        ))),
        false => Ok(()),
    }
}

/// Applies or undoes. Policy runs again first.
pub async fn commit(
    runtime: Arc<ClusterRuntime>,
    id: ActionId,
    intent: Intent,
) -> Result<Decided, Error> {
    if let Some(cause) = runtime.staleness() {
        return Err(Error::Refused(format!(
            "approval is locked while the data is stale: {cause}"
        )));
    }
    runtime.teammates.read(&runtime.session).await?;
    // A task of its own, so that a write that has begun is seen through whatever becomes of the caller.
    let writing = tokio::spawn(async move {
        let remedy = &runtime.session.remedy;
        let decided = match intent {
            Intent::Apply => remedy.approve(id, Approver::Person).await,
            Intent::Undo => remedy.undo(id, Approver::Person).await,
        };
        runtime.show_decision();
        decided
    });
    let stopped = |_| {
        Error::Refused(format!(
            "the outcome is not known; `watchstand review {id}` shows it"
        ))
    };
    Ok(writing.await.map_err(stopped)??)
}

/// With a reason, the model plans again.
pub fn refuse(runtime: &Arc<ClusterRuntime>, id: ActionId, reason: &str) -> Result<Action, Error> {
    let refused = runtime.session.remedy.refuse(id, reason)?;
    runtime.show_decision();
    if !reason.trim().is_empty() {
        let id = refused.incident;
        runtime.work_on(id, move |runtime| async move {
            opinion::replan(&runtime.session, id).await
        });
    }
    Ok(refused)
}

/// Gives the contexts that have a team. A cluster that cannot be reached is an error only if one `may_have_team`.
pub async fn stop_teammates(
    members: Vec<Member>,
    stopped: bool,
    may_have_team: bool,
) -> Result<Vec<String>, Error> {
    let each = members.into_iter().map(async |member| {
        let reached = tokio::time::timeout(REACH_TEAM_WITHIN, member.runtime()).await;
        let runtime = match reached.unwrap_or_else(|_| {
            Err(Error::Unreachable(
                "the cluster did not answer in time".into(),
            ))
        }) {
            Ok(runtime) => runtime,
            Err(why) if may_have_team => {
                return Err(Error::Refused(format!("teammates were not told: {why}")));
            }
            Err(_) => return Ok(None),
        };
        let has_team = runtime
            .teammates
            .set_stopped(&runtime.session, stopped)
            .await?;
        runtime.show_changes();
        Ok(has_team.then(|| runtime.session.cluster.context().to_owned()))
    });
    join_all(each)
        .await
        .into_iter()
        .filter_map(Result::transpose)
        .collect()
}
