//! What a person decides about an incident or an action.

use std::sync::Arc;
use std::time::Duration;

use super::runtime::ClusterRuntime;
use super::{Error, opinion, proposals};
use crate::incident::{Action, ActionId, Decision, Incident, IncidentId, Intent, MomentKind};
use crate::policy::Approver;
use crate::remedy::Decided;
use crate::text;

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
    session.incident(id)
}

fn apply(incident: &mut Incident, triage: &Triage, decision: &Decision) {
    let Decision { at, by, reason, .. } = decision;
    let (kind, said) = match triage {
        Triage::Acknowledge => {
            (incident.acknowledged, incident.acknowledged_by) = (true, Some(by.clone()));
            (MomentKind::Decision, format!("Acknowledged by {by}"))
        }
        Triage::Note(_) => (MomentKind::Note, format!("{by}: {reason}")),
        Triage::Snooze(span) => {
            incident.snoozed_until = at.checked_add(*span).ok();
            (
                MomentKind::Decision,
                format!("Snoozed for {} by {by}", text::span(*span)),
            )
        }
        Triage::Close(_) => {
            (incident.dismissed, incident.dismissal) = (true, Some(decision.clone()));
            let state = if incident.recovered_at.is_none() {
                ", with no recovery seen"
            } else {
                ""
            };
            let why = if reason.is_empty() {
                String::new()
            } else {
                format!(": {reason}")
            };
            (MomentKind::Decision, format!("Closed by {by}{state}{why}"))
        }
    };
    incident.note(*at, kind, said);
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
    // A task of its own, so that a write that has begun is seen through whatever becomes of the caller.
    let writing = tokio::spawn(async move {
        let remedy = &runtime.session.remedy;
        let decided = match intent {
            Intent::Apply => remedy.approve(id, Approver::Person).await,
            Intent::Undo => remedy.undo(id, Approver::Person).await,
        };
        runtime.show_changes();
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
    runtime.show_changes();
    if !reason.trim().is_empty() {
        let id = refused.incident;
        runtime.work_on(id, move |runtime| async move {
            opinion::replan(&runtime.session, id).await
        });
    }
    Ok(refused)
}
