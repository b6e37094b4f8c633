//! What follows the rules' diagnosis: its proposals, and then the model's own opinion, plan and answers.

use std::future::Future;

use super::diagnosis::{self, note_conclusion};
use super::session::{MODEL_QUEUE, Session};
use super::work::AtWork;
use super::{Error, Work, proposals};
use crate::diagnose::{Case, Notebook};
use crate::incident::{FollowUp, Inaction, Incident, IncidentId, Investigation, Origin, Plan};
use crate::investigate::model::{self, Investigator};
use crate::text;

const MAX_FOLLOW_UPS: usize = 20;

/// Proposes what the rules' plan calls for, and then asks the model, which gets `hint`.
pub async fn plan(session: &Session, id: IncidentId, hint: Option<&str>) -> Result<(), Error> {
    let at_work = AtWork::on(session, id);
    let turn = session.rules_turns.acquire().await;
    let incident = session.incident(id)?;
    let plan = incident
        .rules
        .as_ref()
        .map(|rules| rules.plan.clone())
        .unwrap_or_default();
    let proposed = proposals::propose_plan(session, id, &plan, Origin::Rules).await;
    session
        .incidents
        .change(id, |incident| incident.unplanned = false);
    drop(turn);
    proposed?;

    let Some(model) = &session.model else {
        return Ok(());
    };
    let (case, notebook) = resume(session, &incident);
    let found = in_turn(
        session,
        &at_work,
        model,
        model.investigate(&case, &notebook, hint),
    )
    .await;
    record(session, id, &notebook, found).await
}

/// Lets the model plan again, in view of a refusal.
pub async fn replan(session: &Session, id: IncidentId) -> Result<(), Error> {
    let incident = session.incident(id)?;
    let earlier = incident
        .model
        .as_ref()
        .filter(|earlier| earlier.primary().is_some());
    let (Some(model), Some(earlier)) = (&session.model, earlier) else {
        return Ok(());
    };
    let (case, notebook) = resume(session, &incident);
    let again = in_turn(
        session,
        &AtWork::on(session, id),
        model,
        model.replan(&case, &notebook, earlier),
    )
    .await;
    match again.primary() {
        Some(_) => record(session, id, &notebook, again).await,
        None => Err(Error::Refused(again.error.unwrap_or_default())),
    }
}

pub async fn ask(session: &Session, id: IncidentId, question: &str) -> Result<FollowUp, Error> {
    let advice =
        "a question needs a model; name one with --llm-model, or under [llm] in the config";
    let model = session
        .model
        .as_ref()
        .ok_or_else(|| Error::Refused(advice.into()))?;
    let incident = session.incident(id)?;
    let (case, notebook) = resume(session, &incident);
    let answer = in_turn(
        session,
        &AtWork::on(session, id),
        model,
        model.ask(&case, &notebook, &incident, question),
    )
    .await;
    let follow_up = FollowUp {
        at: session.cluster.now(),
        question: text::clean(question),
        answer,
    };
    session.incidents.change(id, |incident| {
        incident.steps = notebook.steps();
        incident.follow_ups.push(follow_up.clone());
        incident
            .follow_ups
            .drain(..incident.follow_ups.len().saturating_sub(MAX_FOLLOW_UPS));
    });
    Ok(follow_up)
}

pub fn what_the_model_is_told(session: &Session, incident: &Incident) -> String {
    model::what_is_told(
        &session.prompts,
        &session.config.llm,
        &case(session, incident),
        &session.tools.specs(),
    )
}

/// The model starts from the symptom that the rules started from, and not from their verdict.
fn case(session: &Session, incident: &Incident) -> Case {
    let victim = incident
        .diagnosed_through
        .and_then(|id| session.incidents.get(id));
    let signal = victim
        .as_ref()
        .map_or(&incident.signal, |victim| &victim.signal);
    diagnosis::case(session, incident, signal.clone())
}

fn resume(session: &Session, incident: &Incident) -> (Case, Notebook) {
    let notebook = diagnosis::notebook(
        session,
        session.tools.clone(),
        incident.id,
        incident.steps.clone(),
    );
    (case(session, incident), notebook)
}

async fn in_turn(
    session: &Session,
    at_work: &AtWork<'_>,
    model: &Investigator,
    work: impl Future<Output = Investigation>,
) -> Investigation {
    let Ok(_place) = session.model_queue.try_acquire() else {
        let why = format!(
            "the model was not asked: {MODEL_QUEUE} incidents are already waiting for it; run this one again later"
        );
        return Investigation {
            investigator: model.name().to_owned(),
            plan: Plan::idle(Inaction::OutOfBudget, &why),
            error: Some(why),
            ..Investigation::default()
        };
    };
    at_work.say(Work::Queued);
    let _turn = session.model_turns.acquire().await;
    at_work.say(Work::Model);
    Box::pin(work).await
}

async fn record(
    session: &Session,
    id: IncidentId,
    notebook: &Notebook,
    found: Investigation,
) -> Result<(), Error> {
    tracing::debug!(
        id,
        tokens = found.usage.tokens,
        error = found.error,
        "the model finished"
    );
    session.incidents.change(id, |incident| {
        incident.steps = notebook.steps();
        note_conclusion(incident, &found, session.cluster.now());
        incident.model = Some(found.clone());
    });
    let origin = Origin::Model {
        name: found.investigator.clone(),
    };
    proposals::propose_plan(session, id, &found.plan, origin).await
}
