//! What follows the rules' diagnosis: its proposals, and then the model's own opinion, plan and answers.

use std::future::Future;
use std::sync::Arc;

use super::diagnosis::{self, note_conclusion};
use super::session::{MODEL_QUEUE, Session};
use super::work::AtWork;
use super::{Error, Work, proposals};
use crate::diagnose::{Case, Notebook};
use crate::incident::{
    Category, FollowUp, Inaction, Incident, IncidentId, IncidentKind, Investigation, Origin, Plan,
};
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
    let goes_first = needs_a_model(&incident) || hint.is_some();
    let investigate = async {
        let waiting = |other: &&Arc<Incident>| {
            other.model.is_none()
                && other.parent.is_none()
                && other.ignored.is_none()
                && !other.state.is_over()
                && needs_a_model(other)
        };
        let ahead = session.incidents.all().iter().filter(waiting).count();
        if goes_first || ahead == 0 || ahead < model.investigations_left() {
            return model.investigate(&case, &notebook, hint).await;
        }
        not_asked(
            model,
            "what is left of the hourly budget is kept for incidents that the rules cannot explain",
        )
    };
    let found = in_turn(session, &at_work, model, goes_first, investigate).await;
    record(session, id, &notebook, found).await
}

/// A model helps most where the rules have no cause, or only an alert's word that something is wrong.
fn needs_a_model(incident: &Incident) -> bool {
    incident.rules.as_ref().is_some_and(|rules| {
        let is_unknown = rules
            .primary()
            .is_none_or(|it| it.category == Category::Unknown);
        is_unknown || incident.signal.kind == IncidentKind::Alert
    })
}

fn not_asked(model: &Investigator, why: &str) -> Investigation {
    let why = format!("the model was not asked: {why}; run this one again later");
    Investigation {
        investigator: model.name().to_owned(),
        plan: Plan::idle(Inaction::OutOfBudget, &why),
        error: Some(why),
        ..Investigation::default()
    }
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
        true,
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
        true,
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
    goes_first: bool,
    work: impl Future<Output = Investigation>,
) -> Investigation {
    let place = session.model_queue.try_acquire();
    if place.is_err() && !goes_first {
        return not_asked(
            model,
            &format!("{MODEL_QUEUE} incidents are already waiting for it"),
        );
    }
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
