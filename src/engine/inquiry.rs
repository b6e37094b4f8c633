//! One incident's investigation: the rules first and always, then the model if there is one.

use std::future::Future;

use super::session::MODEL_QUEUE;
use super::{Error, Event, Session, Work, lifecycle};
use crate::diagnose::{self, Case, Notebook};
use crate::incident::{
    FollowUp, Inaction, Incident, IncidentId, Investigation, MomentKind, Origin, Plan, PreviewRisk,
    Step, Target,
};
use crate::investigate::model::{self, Investigator};
use crate::{diff, text};

const MAX_FOLLOW_UPS: usize = 20;

/// Tells the front end who is at work on an incident, and that nobody is once it is dropped, as it is on cancelling.
struct AtWork<'a>(&'a Session, IncidentId);

impl AtWork<'_> {
    fn say(&self, work: Work) {
        self.0.tell(Event::Working(self.1, Some(work)));
    }
}

impl Drop for AtWork<'_> {
    fn drop(&mut self) {
        self.0.tell(Event::Working(self.1, None));
    }
}

impl Session {
    /// Investigates afresh, and proposes what the plans call for. `hint` goes to the model.
    pub(super) async fn investigate(
        &self,
        id: IncidentId,
        hint: Option<&str>,
    ) -> Result<(), Error> {
        let at_work = AtWork(self, id);
        let turn = self.rules_turns.acquire().await;
        at_work.say(Work::Rules);
        let incident = self.incident(id)?;
        let (case, notebook) = (self.case(&incident), self.notebook(id, Vec::new()));
        let (found, risks) = tokio::join!(
            diagnose::investigate(&case, &notebook),
            self.revision_risks(&case.signal.target)
        );
        tracing::debug!(id, target = %case.signal.target.qualified(), millis = found.usage.millis, "the rules concluded");
        self.ledger.refresh();
        if lifecycle::keeps_its_evidence(&*self.incident(id)?) {
            return Ok(());
        }
        self.ledger.change(id, |changed| {
            changed.investigated = lifecycle::basis(&incident);
            changed.steps = notebook.steps();
            changed.revision_risks.clone_from(&risks);
            // These quote the steps that were just replaced.
            (changed.model, changed.follow_ups) = (None, Vec::new());
            self.note_conclusion(changed, &found);
            changed.rules = Some(found.clone());
        });
        self.fold();
        self.propose_plan(id, &found.plan, Origin::Rules).await?;
        drop(turn);

        match &self.model {
            Some(model) if self.incident(id)?.parent.is_none() => {
                let found = self
                    .in_turn(&at_work, model, model.investigate(&case, &notebook, hint))
                    .await;
                self.record_model(id, &notebook, found).await
            }
            _ => Ok(()),
        }
    }

    /// Says why not, if a new investigation would replace the evidence behind an action.
    pub(super) fn may_investigate(&self, id: IncidentId) -> Result<(), Error> {
        let incident = self.incident(id)?;
        if !lifecycle::keeps_its_evidence(&incident) {
            return Ok(());
        }
        let way_out = match incident.state.is_over() {
            true => "investigate its workload for a fresh look",
            false => "look again once its action has been checked",
        };
        Err(Error::Refused(format!(
            "incident {id} is {}, so its evidence stays as it is; {way_out}",
            incident.state
        )))
    }

    /// Lets the model plan again, in view of a refusal.
    pub(super) async fn replan(&self, id: IncidentId) -> Result<(), Error> {
        let incident = self.incident(id)?;
        let (Some(model), Some(earlier)) = (
            &self.model,
            incident
                .model
                .as_ref()
                .filter(|earlier| earlier.primary().is_some()),
        ) else {
            return Ok(());
        };
        let (case, notebook) = (
            self.case(&incident),
            self.notebook(id, incident.steps.clone()),
        );
        let at_work = AtWork(self, id);
        let again = self
            .in_turn(&at_work, model, model.replan(&case, &notebook, earlier))
            .await;
        match again.primary() {
            Some(_) => self.record_model(id, &notebook, again).await,
            None => Err(Error::Refused(again.error.unwrap_or_default())),
        }
    }

    pub(super) async fn ask(&self, id: IncidentId, question: &str) -> Result<(), Error> {
        let model = self.model.as_ref().ok_or_else(|| {
            Error::Refused(
                "a question needs a model; name one with --llm-model, or under [llm] in the config"
                    .into(),
            )
        })?;
        let incident = self.incident(id)?;
        let (case, notebook) = (
            self.case(&incident),
            self.notebook(id, incident.steps.clone()),
        );
        let at_work = AtWork(self, id);
        let answer = self
            .in_turn(
                &at_work,
                model,
                model.ask(&case, &notebook, &incident, question),
            )
            .await;
        let follow_up = FollowUp {
            at: self.cluster.now(),
            question: text::clean(question),
            answer,
        };
        self.ledger.change(id, |incident| {
            incident.steps = notebook.steps();
            incident.follow_ups.push(follow_up.clone());
            incident
                .follow_ups
                .drain(..incident.follow_ups.len().saturating_sub(MAX_FOLLOW_UPS));
        });
        Ok(())
    }

    pub(super) fn what_the_model_is_told(&self, id: IncidentId) -> Result<String, Error> {
        Ok(model::what_is_told(
            &self.prompts,
            &self.config.llm,
            &self.case(&*self.incident(id)?),
            &self.tools.specs(),
        ))
    }

    async fn in_turn(
        &self,
        at_work: &AtWork<'_>,
        model: &Investigator,
        work: impl Future<Output = Investigation>,
    ) -> Investigation {
        let Ok(_place) = self.model_queue.try_acquire() else {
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
        let _turn = self.model_turns.acquire().await;
        at_work.say(Work::Model);
        Box::pin(work).await
    }

    async fn record_model(
        &self,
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
        self.ledger.change(id, |incident| {
            incident.steps = notebook.steps();
            self.note_conclusion(incident, &found);
            incident.model = Some(found.clone());
        });
        self.propose_plan(
            id,
            &found.plan,
            Origin::Model {
                name: found.investigator.clone(),
            },
        )
        .await
    }

    fn note_conclusion(&self, incident: &mut Incident, found: &Investigation) {
        if let Some(change) = &found.last_change {
            incident.note(
                change.at,
                MomentKind::Change,
                format!("Revision {}: {}", change.revision, change.summary),
            );
        }
        let said = found.primary().map(|primary| {
            format!(
                "{} ({}): {}",
                found.investigator, primary.category, primary.hypothesis
            )
        });
        if let Some(said) =
            said.filter(|said| incident.moments.iter().all(|moment| moment.text != *said))
        {
            incident.note(self.cluster.now(), MomentKind::Finding, said);
        }
    }

    fn case(&self, incident: &Incident) -> Case {
        Case {
            signal: incident.signal.clone(),
            now: self.cluster.now(),
            context: self.cluster.context().to_owned(),
            scope: self.scope(),
            protected: self.settings.policy.protected_namespaces.clone(),
            tried: incident
                .actions
                .iter()
                .filter(|action| action.decision.is_some())
                .cloned()
                .collect(),
        }
    }

    fn notebook(&self, id: IncidentId, inherited: Vec<Step>) -> Notebook {
        let listener = self.listener.clone();
        Notebook::new(self.tools.clone(), inherited, move |progress| {
            listener(Event::Progress(id, progress))
        })
    }

    /// What the diff engine makes of the target's latest rollout.
    async fn revision_risks(&self, target: &Target) -> Vec<PreviewRisk> {
        let reader = self.cluster.reader();
        let risks = async {
            matches!(
                target.kind.as_str(),
                "Deployment" | "StatefulSet" | "DaemonSet"
            )
            .then_some(())?;
            let workload = reader
                .get(&target.kind, &target.namespace, &target.name)
                .await
                .ok()?;
            let revisions = reader.revisions(&workload).await.ok()?;
            let [old, new] = revisions.last_chunk()?.each_ref().map(|revision| {
                let mut then = workload.clone();
                *then.pointer_mut("/spec/template")? = revision.template.clone();
                Some(then)
            });
            Some(diff::compare_objects(&old?, &new?).preview_risks())
        };
        risks.await.unwrap_or_default()
    }
}
