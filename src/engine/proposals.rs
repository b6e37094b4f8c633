//! Turns plans, and the operator's own requests, into actions. Nothing is proposed twice, nor again after a refusal.

use serde_json::Value;

use super::session::Session;
use super::{Error, lifecycle, teammates};
use crate::incident::{
    Action, ActionId, ActionState, Change, Incident, IncidentId, Origin, Plan, Proposal, Target,
    Verdict,
};
use crate::text;

/// What a proposal rests on. More restarts, or another pod of the same workload, are no new evidence.
fn evidence(incident: &Incident) -> String {
    let category = incident
        .rules
        .as_ref()
        .and_then(|rules| rules.primary())
        .map(|primary| primary.category)
        .unwrap_or_default();
    format!(
        "{} {} {category} {}",
        incident.signal.generation, incident.reopened, incident.signal.uid
    )
}

/// The target's generation, from what [`evidence`] made.
pub fn generation_of(grounds: &str) -> Option<i64> {
    grounds.split(' ').next()?.parse().ok()
}

fn was_refused(action: &Action, proposal: &Proposal, origin: &Origin) -> bool {
    let kind = proposal.change.kind();
    // The rules never bargain, but a model that was told why may come back with other arguments.
    let is_alike = if *origin == Origin::Rules || kind.is_restart() {
        action.kind() == kind
    } else {
        proposal.asks_for(&action.proposal)
    };
    action.state == ActionState::Refused && is_alike
}

pub async fn propose_plan(
    session: &Session,
    id: IncidentId,
    plan: &Plan,
    origin: Origin,
) -> Result<(), Error> {
    session.incidents.refresh();
    let incident = session.incident(id)?;
    // An incident that the store could not take has no journal to propose into.
    if id < 0
        || incident.parent.is_some()
        || incident.ignored.is_some()
        || incident.state.is_over()
        || lifecycle::is_in_flight(&incident)
    {
        return Ok(());
    }
    let grounds = evidence(&incident);
    let reader = match origin {
        Origin::Rules => session.pass_reader.lock().clone(),
        _ => session.cluster.reader(),
    };
    let on_same_grounds = || {
        incident
            .actions
            .iter()
            // One with none was made a moment ago, by another process that is about to note them.
            .filter(|action| {
                incident
                    .grounds
                    .get(&action.id)
                    .map_or(action.is_open() && action.origin == origin, |own| {
                        *own == grounds
                    })
            })
    };
    let mut kept: Vec<ActionId> = Vec::new();
    for proposal in &plan.proposals {
        if on_same_grounds().any(|action| was_refused(action, proposal, &origin))
            || teammates::refusal_of(&incident, proposal).is_some()
        {
            continue;
        }
        let standing = match on_same_grounds()
            .find(|action| action.is_open() && proposal.asks_for(&action.proposal))
        {
            Some(made) => Some(session.remedy.reconsider(made.id).await?).filter(Action::is_open),
            None => None,
        };
        let action = match standing {
            Some(action) => action,
            None => {
                session
                    .remedy
                    .reading(&reader)
                    .propose(&incident, proposal.clone(), origin.clone())
                    .await?
            }
        };
        session.incidents.change(id, |incident| {
            drop(incident.grounds.insert(action.id, grounds.clone()))
        });
        kept.push(action.id);
    }
    // Each investigator takes back only its own, unless the evidence has changed under the other's.
    kept.extend(
        on_same_grounds()
            .filter(|action| action.origin != origin)
            .map(|action| action.id),
    );
    kept.extend(
        incident
            .actions
            .iter()
            .filter(|action| matches!(action.origin, Origin::Mcp { .. }))
            .map(|action| action.id),
    );
    withdraw(
        session,
        &incident,
        &kept,
        "A later investigation no longer calls for it.",
    );
    Ok(())
}

/// Takes back the investigators' undecided proposals, but for those in `kept`.
pub fn withdraw(session: &Session, incident: &Incident, kept: &[ActionId], why: &str) {
    let is_ours = |action: &&Action| {
        action.is_open()
            && !matches!(action.origin, Origin::Operator { .. })
            && !kept.contains(&action.id)
    };
    for action in incident.actions.iter().filter(is_ours) {
        if let Err(error) = session.remedy.withdraw(action.id, why) {
            tracing::debug!(action = action.id, %error, "a proposal was not withdrawn");
        }
    }
    session.incidents.refresh();
}

/// Another program's proposal. One on a victim goes to the incident of its cause.
pub async fn suggest(
    session: &Session,
    id: IncidentId,
    change: Change,
    target: Target,
    origin: Origin,
) -> Result<Action, Error> {
    const MOST_WAITING: usize = 5;
    const MOST_IN_ALL: usize = 50;
    const MAX_REASON_CHARS: usize = 1000;
    session.incidents.refresh();
    let named = session.own_incident(id)?;
    let incident = named
        .parent
        .map_or(Ok(named), |cause| session.incident(cause))?;
    let earlier = || {
        incident
            .current_actions()
            .filter(|action| matches!(action.origin, Origin::Mcp { .. }))
    };
    let is_refused = |action: &Action| {
        action.state == ActionState::Refused
            && action.proposal.change == change
            && action.proposal.target == target
    };
    let obstacle = match &origin {
        _ if incident.state.is_over() => format!(
            "incident {id} is {}; investigate its target to open one",
            incident.state
        ),
        Origin::Mcp { reason, .. } if reason.chars().count() > MAX_REASON_CHARS => {
            format!("keep the reason to {MAX_REASON_CHARS} characters")
        }
        _ if incident.current_actions().any(is_refused) => {
            "a person has refused just that; get_incident has their reason".into()
        }
        _ if earlier()
            .filter(|action| action.state == ActionState::Proposed)
            .count()
            >= MOST_WAITING
            || earlier().count() >= MOST_IN_ALL =>
        {
            format!("incident {id} has had enough proposals; wait for a person to decide")
        }
        _ => {
            return Ok(session
                .remedy
                .propose(&incident, Proposal::new(change, target), origin)
                .await?);
        }
    };
    Err(Error::Refused(obstacle))
}

/// Replaces an undecided action with one that has these arguments laid over its own.
pub async fn edit(session: &Session, id: ActionId, arguments: &Value) -> Result<Action, Error> {
    let old = session.store.action(id)?;
    if !old.is_open() {
        return Err(Error::Refused(format!(
            "action {id} is {}, and only an undecided one can be edited",
            old.state
        )));
    }
    // An edit would make it the operator's, of whom the gate asks less.
    let mut denials = old
        .ruling
        .gates
        .iter()
        .filter(|gate| gate.verdict == Verdict::Deny);
    if old.origin.is_untrusted() && denials.any(|gate| gate.code == "target") {
        return Err(Error::Refused(format!(
            "action {id} is beyond what {} may propose; if you want it, propose it yourself with `act`",
            old.origin.name()
        )));
    }
    let change = old.proposal.change.edited(arguments)?;
    let reason = match &old.origin {
        Origin::Operator { reason } => reason.clone(),
        other => format!("edited from action {id}, proposed by {}", other.name()),
    };
    let edited = Proposal {
        then: old.proposal.then,
        ..Proposal::new(change, old.proposal.target)
    };
    let new = propose_for_operator(session, old.incident, edited, &reason).await?;
    session
        .remedy
        .withdraw(id, &format!("Replaced by action {}.", new.id))?;
    Ok(new)
}

/// Their reason stands in for findings.
pub async fn propose_for_operator(
    session: &Session,
    id: IncidentId,
    proposal: Proposal,
    reason: &str,
) -> Result<Action, Error> {
    let origin = Origin::Operator {
        reason: text::clean(reason.trim()),
    };
    Ok(session
        .remedy
        .propose(&*session.incident(id)?, proposal, origin)
        .await?)
}
