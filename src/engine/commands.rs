//! The commands that need a cluster. Each runs as its own task, so that a slow one holds up no other.

use std::sync::Arc;

use super::shift::Shift;
use super::{Command, Document, Error, Event, Notice};
use crate::handover;
use crate::incident::{Action, ActionId, Incident, IncidentId, Intent, MomentKind, Review, Target};
use crate::policy::Approver;
use crate::text::{self, Clean};
use crate::tools::browse;

const MAX_FOUND: u32 = 100;
const MAX_EARLIER: u32 = 6;

impl Shift {
    pub fn accept(self: &Arc<Self>, command: Command) {
        match command {
            // These take effect in the order in which they were given.
            Command::Tail(request) => self.start_tail(request),
            Command::StopTail => *self.tail.lock() = None,
            Command::Select(id) => self.select(id),
            command => {
                let shift = self.clone();
                // Not ended with the shift: a write that has begun is seen through.
                tokio::spawn(async move {
                    let notice = match Box::pin(shift.obey(command)).await {
                        Ok(notice) => notice,
                        Err(error) => Some(Notice::failed(error)),
                    };
                    shift.report_records();
                    shift.report_status(false);
                    notice
                        .into_iter()
                        .for_each(|notice| shift.session.tell(Event::Notice(notice)));
                });
            }
        }
    }

    async fn obey(self: &Arc<Self>, command: Command) -> Result<Option<Notice>, Error> {
        let session = &self.session;
        let now = session.cluster.now();
        let done = |message: &str| Ok(Some(Notice::Done(text::clean(message))));
        match command {
            Command::Review(id, intent) => {
                self.answer_review(session.remedy.review(id, intent).await.map_err(Error::from))
            }
            Command::Edit { action, arguments } => {
                self.review_new(session.edit(action, &arguments).await)
                    .await
            }
            Command::Propose {
                kind,
                target,
                arguments,
                reason,
            } => {
                self.review_new(
                    session
                        .propose_own(&kind, target, &arguments, &reason)
                        .await,
                )
                .await
            }
            Command::Commit(id, intent) => return self.commit(id, intent).await.map(Some),
            Command::Refuse { action, reason } => {
                let refused = session.remedy.refuse(action, &reason)?;
                session.ledger.refresh();
                if !reason.trim().is_empty() && !self.is_at_work(refused.incident) {
                    let shift = self.clone();
                    self.work_on(refused.incident, async move {
                        shift.session.replan(refused.incident).await
                    });
                }
                return done("Refused. Nothing was changed.");
            }
            Command::LiftQuarantine(workload) => {
                if !session.remedy.lift(&workload)? {
                    return Err(Error::Refused(format!("{workload} is not quarantined")));
                }
                return done(&format!("The quarantine of {workload} is lifted."));
            }
            Command::Investigate(target) => self.investigate_on_request(&target).await?,
            Command::Rerun(id) => {
                session.may_investigate(id)?;
                self.investigate(id);
            }
            Command::Cancel(id) => {
                self.cancel(id);
                return done("The investigation is cancelled.");
            }
            Command::Ask { incident, .. } if self.is_at_work(incident) => {
                return Err(Error::Refused(
                    "an investigator is still at work on it; wait, or cancel that first".into(),
                ));
            }
            Command::Ask { incident, question } => {
                let shift = self.clone();
                self.work_on(incident, async move {
                    shift.session.ask(incident, &question).await
                });
            }
            Command::Acknowledge(id) => {
                self.decide(id, "Acknowledged", |incident| incident.acknowledged = true)
            }
            Command::Snooze(id, span) => {
                let until = now.checked_add(span).ok();
                self.decide(
                    id,
                    &format!("Snoozed for {}", text::span(span)),
                    |incident| incident.snoozed_until = until,
                );
            }
            Command::Close(id) => {
                self.cancel(id);
                self.decide(id, "Closed by the operator", |incident| {
                    incident.dismissed = true
                });
                session.withdraw_proposals(
                    &*session.incident(id)?,
                    &[],
                    "The operator closed the incident.",
                );
            }
            Command::Feedback {
                incident,
                right,
                note,
            } => {
                let feedback = session
                    .incident(incident)?
                    .judged(right, &note, now)
                    .ok_or_else(|| Error::Refused("it has no diagnosis to judge yet".into()))?;
                session.ledger.change(incident, |incident| {
                    incident.feedback = Some(feedback.clone())
                });
                return done(if right {
                    "The diagnosis is marked right."
                } else {
                    "The diagnosis is marked wrong."
                });
            }
            Command::WriteReport(id) => {
                let path = handover::save(&*session.incident(id)?, &session.ledger.all(), now)
                    .map_err(|error| Error::Refused(error.to_string()))?;
                return done(&format!("The report is in {}", path.display()));
            }
            Command::Search(query) => session.tell(Event::Found(
                session
                    .store
                    .search(&query, MAX_FOUND)?
                    .into_iter()
                    .map(Arc::new)
                    .collect(),
            )),
            Command::Fetch(document) => {
                let text = self
                    .fetch(&document)
                    .await
                    .map_err(|error| text::clean(&error.to_string()));
                session.tell(Event::Document(document, text));
            }
            other => tracing::debug!(?other, "not a command for a cluster"),
        }
        Ok(None)
    }

    fn answer_review(&self, review: Result<Review, Error>) {
        self.report_records();
        self.session.tell(Event::Review(
            review
                .map(Box::new)
                .map_err(|error| text::clean(&error.to_string())),
        ));
    }

    async fn review_new(&self, made: Result<Action, Error>) {
        let review = async { Ok(self.session.remedy.review(made?.id, Intent::Apply).await?) };
        self.answer_review(review.await);
    }

    async fn commit(&self, id: ActionId, intent: Intent) -> Result<Notice, Error> {
        if let Some(cause) = self.staleness() {
            return Err(Error::Refused(format!(
                "approval is locked while the data is stale: {cause}"
            )));
        }
        let remedy = &self.session.remedy;
        let decided = match intent {
            Intent::Apply => remedy.approve(id, Approver::Person).await?,
            Intent::Undo => remedy.undo(id, Approver::Person).await?,
        };
        Ok(if decided.done {
            Notice::Done(decided.message)
        } else {
            Notice::failed(decided.message)
        })
    }

    async fn investigate_on_request(self: &Arc<Self>, target: &Target) -> Result<(), Error> {
        let session = &self.session;
        let target = session.locate(target);
        let namespace = &target.namespace;
        if !session.cluster.scope().contains(&target.namespace) {
            return Err(Error::Refused(format!(
                "{namespace} is out of scope; switch to it with `:ns {namespace}`"
            )));
        }
        let id = session.incident_on_request(&session.requested(&target).await?);
        session.tell(Event::Focus(id));
        session.may_investigate(id)?;
        self.investigate(id);
        Ok(())
    }

    fn decide(&self, id: IncidentId, said: &str, change: impl Fn(&mut Incident)) {
        let now = self.session.cluster.now();
        self.session.ledger.change(id, |incident| {
            change(incident);
            incident.note(now, MomentKind::Decision, said);
        });
    }

    fn select(&self, id: IncidentId) {
        let session = &self.session;
        *self.selected.lock() = Some(id);
        self.wake_sampler.notify_one();
        let on_target = session.incident(id).ok().and_then(|incident| {
            session
                .store
                .incidents_on(&incident.signal.target, MAX_EARLIER)
                .ok()
        });
        let earlier = on_target
            .into_iter()
            .flatten()
            .filter(|other| other.id != id);
        session.tell(Event::Earlier(id, earlier.map(Arc::new).collect()));
    }

    async fn fetch(&self, document: &Document) -> Result<Clean, Error> {
        let reader = self.session.cluster.reader();
        Ok(match document {
            Document::Describe(target) => browse::describe(&reader, target).await,
            Document::Yaml(target) => browse::yaml(&reader, target).await,
            Document::Events(target) => browse::events(&reader, target).await,
            Document::Prompts(id) => Clean::new(&self.session.what_the_model_is_told(*id)?),
        })
    }
}
