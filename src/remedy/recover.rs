//! Finds out from the cluster what became of a write whose answer never came. Nothing is sent twice.

use std::time::Duration;

use serde_json::Value;

use super::commit::take_back;
use super::scene::uid;
use super::writer::FailureKind;
use super::{Chore, Error, Remedy, fields, pods, unless_raced, unread};
use crate::cluster;
use crate::incident::{Action, ActionState, ActionType, Intent};
use crate::policy::{Approver, Mode};

/// An API server gives up on a request after a minute. Until then a lost one may still land.
const LAST_LANDING: Duration = Duration::from_secs(90);
const RETRY_PAUSE: Duration = Duration::from_secs(3);

#[derive(PartialEq, Eq)]
enum Fate {
    Landed,
    NotLanded,
    /// The target shows neither our change nor what came before it.
    Overtaken,
}

impl Remedy {
    /// Settles each write that a crash or a timeout left open, unless its process is still at work.
    pub async fn recover(&self) -> Result<Vec<Action>, Error> {
        let mut open = self.store.actions_in_progress()?;
        open.retain(|action| action.record.attempt.is_some());
        if open.is_empty() {
            return Ok(Vec::new());
        }
        let (Ok(_ours), Some(_turn)) = (self.memory.turn.try_lock(), self.store.try_turn()?) else {
            return Ok(Vec::new());
        };
        let mut settled = Vec::new();
        for action in open
            .iter()
            .filter(|action| self.is_due(Chore::Settle(action.id), RETRY_PAUSE))
        {
            // It may have finished before we had the turn.
            settled.extend(unless_raced(
                self.settle(&self.store.action(action.id)?).await,
            )?);
        }
        Ok(settled)
    }

    /// Undoes failed automatic actions, and posts the Events that a crash left owing.
    pub async fn run_due_writes(&self) -> Result<Vec<Action>, Error> {
        let mut changed = Vec::new();
        if self.writer.is_none() || self.store.is_stopped() || self.settings.mode < Mode::Approve {
            return Ok(changed);
        }
        for mut action in self.store.actions_in_progress()? {
            if action.awaits_automatic_undo() && self.is_long_past(&action) {
                action.record.tried_unattended.push(Intent::Undo);
                action.outcome += " It is too long ago to be undone without a person.";
                changed.extend(unless_raced(self.save(action).map(Some))?);
            } else if action.awaits_automatic_undo() && self.settings.mode == Mode::Auto {
                changed.push(self.undo(action.id, Approver::Policy).await?.action);
            } else if !action.record.unannounced.is_empty()
                && self.is_due(Chore::Announce(action.id), 10 * RETRY_PAUSE)
            {
                changed.push(self.announce(action).await?);
            }
        }
        Ok(changed)
    }

    /// Gives the action if there is news of its attempt. The caller holds the turn.
    pub(super) async fn settle(&self, action: &Action) -> Result<Option<Action>, Error> {
        let Some(attempt) = &action.record.attempt else {
            return Ok(None);
        };
        let in_doubt = matches!(action.state, ActionState::Executing | ActionState::Unknown);
        let may_yet_land = self.since(attempt.decision.at) < LAST_LANDING;
        let mut action = action.clone();
        let saved = match self.fate(&action, attempt.intent).await {
            Ok(Fate::Landed) => self.record_landed(
                action,
                "It was interrupted, but the cluster shows the change. ",
            ),
            Ok(Fate::Overtaken) if in_doubt => {
                action.record.attempt = None;
                action.record.checks_over = true;
                let outcome = "It was interrupted, and someone has changed the target since, so the cluster cannot show whether the write arrived. Look at the target.";
                self.record(action, ActionState::Failed, outcome)
            }
            Ok(Fate::NotLanded) if in_doubt => {
                take_back(&mut action, attempt.intent, attempt.fallback);
                action.record.attempt.take_if(|_| !may_yet_land);
                self.record(action, attempt.fallback, "It was interrupted, and the cluster shows that the write never arrived. It can be tried again.")
            }
            Ok(Fate::NotLanded) if may_yet_land => return Ok(None),
            Ok(_) => {
                action.record.attempt = None;
                self.save(action)
            }
            Err(why) if action.state == ActionState::Executing => self.record(
                action,
                ActionState::Unknown,
                &format!(
                    "It was interrupted, and the target cannot be read to find out more: {why}"
                ),
            ),
            Err(_) => return Ok(None),
        };
        saved.map(Some)
    }

    pub(super) async fn has_landed(&self, action: &Action) -> bool {
        match &action.record.attempt {
            Some(attempt) => self.fate(action, attempt.intent).await == Ok(Fate::Landed),
            None => false,
        }
    }

    async fn fate(&self, action: &Action, intent: Intent) -> Result<Fate, String> {
        let landed_if = |landed| {
            Ok(if landed {
                Fate::Landed
            } else {
                Fate::NotLanded
            })
        };
        if action.kind() == ActionType::SilenceAlert {
            let (made, active) = self.silences_of(action).await?;
            return landed_if(if intent == Intent::Apply {
                made > 0
            } else {
                active == 0
            });
        }
        let object = match self.read_target(action).await {
            Ok(object) => Some(object).filter(|object| uid(object) == action.baseline.uid),
            Err(error) if error.is_not_found() => None,
            Err(error) => return Err(unread(error)),
        };
        if matches!(
            action.kind(),
            ActionType::RestartPod | ActionType::DeleteJob
        ) {
            return landed_if(object.is_none_or(|object| pods::is_terminating(&object)));
        }
        let holds = |changes: &[_]| {
            object
                .as_ref()
                .is_some_and(|object| fields::drifted(object, changes).is_empty())
        };
        match (
            holds(&action.record.fields),
            holds(&fields::reversed(&action.record.fields)),
        ) {
            (false, false) => Ok(Fate::Overtaken),
            (applied, _) => landed_if(applied == (intent == Intent::Apply)),
        }
    }

    pub(super) async fn read_target(&self, action: &Action) -> Result<Value, cluster::Error> {
        let target = &action.proposal.target;
        self.cluster
            .reader()
            .get(&target.kind, &target.namespace, &target.name)
            .await
    }

    /// How many silences the action made, and how many of them are still in force.
    pub(super) async fn silences_of(&self, action: &Action) -> Result<(usize, usize), String> {
        let writer = self
            .writer
            .as_ref()
            .ok_or("observe mode has no line to Alertmanager's silences")?;
        let silences = writer
            .silences_of(action)
            .await
            .map_err(|failure| failure.message)?;
        Ok((
            silences.len(),
            silences.iter().filter(|silence| silence.active).count(),
        ))
    }

    /// Closes the attempt as written.
    pub(super) fn record_landed(&self, mut action: Action, preface: &str) -> Result<Action, Error> {
        let Some(attempt) = action.record.attempt.take() else {
            return Ok(action);
        };
        if !action.baseline.uid.is_empty() {
            action.record.unannounced.push(attempt.intent);
        }
        let by = attempt.decision.by.clone();
        match attempt.intent {
            Intent::Apply => {
                (action.executed_at, action.decision) =
                    (Some(attempt.decision.at), Some(attempt.decision));
                self.record(
                    action,
                    ActionState::Verifying,
                    &format!("{preface}Written, as approved by {by}. Checking that it worked."),
                )
            }
            Intent::Undo => {
                action.undone = Some(attempt.decision);
                self.record(
                    action,
                    ActionState::RolledBack,
                    &format!("{preface}Undone by {by}: the recorded prior state is back."),
                )
            }
        }
    }

    /// Posts the action's owed Events. The write stands whether or not they get through.
    pub(super) async fn announce(&self, action: Action) -> Result<Action, Error> {
        let Some(writer) = self
            .writer
            .as_ref()
            .filter(|_| self.settings.mode >= Mode::Approve)
        else {
            return Ok(action);
        };
        let (mut over, mut refusal) = (Vec::new(), None);
        for intent in &action.record.unannounced {
            match writer.announce(&action, *intent).await {
                Err(failure)
                    if matches!(failure.kind, FailureKind::Unknown | FailureKind::NotNow) =>
                {
                    continue;
                }
                Err(failure) => refusal = Some(failure.message),
                Ok(()) => {}
            }
            over.push(*intent);
        }
        if over.is_empty() {
            return Ok(action);
        }
        let mut latest = self.store.action(action.id)?;
        latest
            .record
            .unannounced
            .retain(|intent| !over.contains(intent));
        if let Some(why) = refusal {
            latest.outcome += &format!(
                " Its Event was refused, so other operators' cooldowns will miss it: {why}"
            );
        }
        Ok(unless_raced(self.save(latest).map(Some))?.unwrap_or(action))
    }
}
