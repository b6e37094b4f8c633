//! When to look at a written action, and what each look makes of it.

use std::time::Duration;

use serde_json::Value;

use super::effect::{Look, Sight};
use super::scene::{fingerprint, template_path, uid};
use super::{Chore, Error, Remedy, elapsed, fields, preview, unless_raced, unread};
use crate::actions;
use crate::incident::{Action, ActionId, ActionState, ActionType, Change, Check};
use crate::text::{self, Json};

const EAGER_PAUSE: Duration = Duration::from_secs(1);
const CALM_PAUSE: Duration = Duration::from_secs(10);
/// After this long past the last check's time, what happens is no longer the action's doing.
const TOO_LATE: Duration = Duration::from_hours(1);

impl Remedy {
    /// Recovers, expires and verifies whatever is due, and gives the actions that changed. It
    /// sends only GETs and paces itself, so it can be called every second.
    pub async fn run_due_checks(&self) -> Result<Vec<Action>, Error> {
        let mut changed = self.recover().await?;
        if self.is_due(Chore::Expire, CALM_PAUSE) {
            for open in self.store.actions_in(&[
                ActionState::Proposed,
                ActionState::Denied,
                ActionState::DryRun,
            ])? {
                changed.extend(unless_raced(self.expire_if_old(&open))?);
            }
        }
        let mut watched = self.store.actions_in_progress()?;
        watched.retain(|action| {
            let eager = action.checks.is_empty() || self.owed_since(action).is_some();
            action.awaits_checks()
                && self.is_due(
                    Chore::Look(action.id),
                    if eager { EAGER_PAUSE } else { CALM_PAUSE },
                )
        });
        for checked in
            futures::future::join_all(watched.into_iter().map(|action| self.check(action))).await
        {
            changed.extend(checked?);
        }
        Ok(changed)
    }

    /// Waits until the action has been stable, has clearly failed, or is past its first check's time.
    pub async fn first_check(&self, id: ActionId) -> Result<Action, Error> {
        loop {
            let action = self.store.action(id)?;
            if action.state != ActionState::Verifying || !action.checks.is_empty() {
                return Ok(action);
            }
            if self.check(action).await?.is_none() {
                tokio::time::sleep(EAGER_PAUSE).await;
            }
        }
    }

    /// The time after the write of the latest check that is due and has not been made.
    fn owed_since(&self, action: &Action) -> Option<Duration> {
        let written = action.executed_at?;
        let due = *self
            .settings
            .verify_after
            .iter()
            .rfind(|due| **due <= self.since(written))?;
        action
            .checks
            .last()
            .is_none_or(|check| elapsed(written, check.at) < due)
            .then_some(due)
    }

    pub(super) fn is_long_past(&self, action: &Action) -> bool {
        let last = self
            .settings
            .verify_after
            .last()
            .copied()
            .unwrap_or_default();
        action
            .executed_at
            .is_some_and(|written| self.since(written) >= last + TOO_LATE)
    }

    /// Looks once, and gives the action if that was worth recording.
    pub(super) async fn check(&self, mut action: Action) -> Result<Option<Action>, Error> {
        let age = action
            .executed_at
            .map(|written| self.since(written))
            .unwrap_or_default();
        let last = self
            .settings
            .verify_after
            .last()
            .copied()
            .unwrap_or_default();
        let (is_final, too_late) = (age >= last, self.is_long_past(&action));
        let verified = action.state == ActionState::Verified;
        let owed = self.owed_since(&action);
        // A pod that an autoscaler or a drain has just started gets time to prove itself.
        let is_past_grace = |due: &Duration| age >= *due + self.settings.stable_for;
        let overdue = owed.as_ref().is_some_and(is_past_grace);
        let first_overdue = action.checks.is_empty()
            && self
                .settings
                .verify_after
                .first()
                .is_some_and(is_past_grace);

        let look = match self.look(&action).await {
            Look::Healthy(seen) => Look::Healthy(seen),
            _ if too_late && verified => Look::Overtaken(
                "nobody was running Watchstand when its later checks were due".into(),
            ),
            Look::Blind(why) | Look::Steadying(why) if too_late => {
                Look::Overtaken(format!("it could not be verified in time: {why}"))
            }
            look => look,
        };
        let (passed, state, seen) = match look {
            Look::Healthy(seen) if !verified || owed.is_some() => {
                (true, ActionState::Verified, seen)
            }
            Look::Failed(seen) => (false, ActionState::Failed, seen),
            Look::Waiting(seen) if (verified && overdue) || (!verified && is_final) => {
                (false, ActionState::Failed, seen)
            }
            Look::Waiting(seen) if !verified && owed.is_some() => {
                (false, action.state, format!("not yet: {seen}"))
            }
            Look::Steadying(seen) | Look::Blind(seen) if first_overdue => {
                (false, action.state, format!("not yet: {seen}"))
            }
            Look::Overtaken(why) => {
                action.record.checks_over = true;
                let state = if verified {
                    action.state
                } else {
                    ActionState::Failed
                };
                return unless_raced(
                    self.record(action, state, &format!("Checks ended: {why}."))
                        .map(Some),
                );
            }
            _ => return Ok(None),
        };
        action.record.failed = state == ActionState::Failed;
        action.record.checks_over = action.record.failed || (passed && is_final);
        action.state = state;
        let outcome = verdict_in_words(&action, &seen, age, too_late);
        action.checks.push(Check {
            at: self.now(),
            passed,
            seen: text::clean(&seen),
        });
        unless_raced(self.record(action, state, &outcome).map(Some))
    }

    async fn look(&self, action: &Action) -> Look {
        let looked = match &action.proposal.change {
            Change::SilenceAlert(actions::SilenceAlert { duration }) => {
                self.look_at_silences(action, duration).await
            }
            Change::DeleteJob(_) => self.look_at_job(action).await,
            _ => self.look_at_workload(action).await,
        };
        looked.unwrap_or_else(|why| Look::Blind(format!("it could not be read: {why}")))
    }

    async fn look_at_silences(&self, action: &Action, duration: &str) -> Result<Look, String> {
        let (_, active) = self.silences_of(action).await?;
        let wanted = action.record.grounds.alerts.len();
        let ran_out = action
            .executed_at
            .zip(text::parse_span(duration).ok())
            .is_some_and(|(at, span)| self.since(at) >= span);
        let seen = format!("{active} of {} in force", text::count(wanted, "silence"));
        Ok(match active >= wanted {
            true => Look::Healthy(seen),
            false if ran_out => Look::Healthy("the silence has run its time".into()),
            false => Look::Failed(seen),
        })
    }

    async fn look_at_job(&self, action: &Action) -> Result<Look, String> {
        match self.read_target(action).await {
            Ok(job) if uid(&job) == action.baseline.uid => Ok(Look::Waiting(
                "the Job is still there, held by a finalizer".into(),
            )),
            Ok(_) => Ok(Look::Healthy(
                "the Job is gone, and a new one has its name".into(),
            )),
            Err(error) if error.is_not_found() => Ok(Look::Healthy("the Job is gone".into())),
            Err(error) => Err(unread(error)),
        }
    }

    async fn look_at_workload(&self, action: &Action) -> Result<Look, String> {
        let (reader, name) = (self.cluster.reader(), &action.workload);
        let workload = match reader.get(&name.kind, &name.namespace, &name.name).await {
            Ok(workload) if uid(&workload) == action.workload_uid => workload,
            Err(error) if !error.is_not_found() => return Err(unread(error)),
            _ => return Ok(Look::Overtaken(format!("{name} was deleted"))),
        };
        if let Some(look) = interference(action, &workload) {
            return Ok(look);
        }
        let pods = match action.kind() {
            ActionType::CordonNode | ActionType::SuspendCronjob => Vec::new(),
            _ => reader.pods_of(&workload).await.map_err(unread)?,
        };
        Ok(Sight {
            action,
            workload: &workload,
            pods: &pods,
            now: self.now(),
            stable_for: self.settings.stable_for,
        }
        .judge())
    }
}

/// A revert means that the action did not last. Any other change makes the outcome someone else's.
fn interference(action: &Action, workload: &Value) -> Option<Look> {
    let written = &action.record.fields;
    let drifted = fields::drifted(workload, written);
    if drifted.is_empty() {
        let rolled_again =
            fingerprint(workload.at(template_path(workload))) != action.record.template;
        return (rolled_again && action.state == ActionState::Verified)
            .then(|| Look::Overtaken("a later rollout has replaced its pods".into()));
    }
    let change = preview::drift_in_words(workload, &drifted);
    Some(
        match fields::drifted(workload, &fields::reversed(written)).is_empty() {
            true => Look::Failed(format!("something reverted it, changing {change}")),
            false => Look::Overtaken(format!("someone has since changed {change}")),
        },
    )
}

fn verdict_in_words(action: &Action, seen: &str, age: Duration, too_late: bool) -> String {
    let age = text::span(age);
    match action.state {
        ActionState::Verified if action.record.checks_over => {
            format!("Verified after {age}: {seen}. That was the last check.")
        }
        ActionState::Verified => format!("Verified after {age}: {seen}. Checks go on."),
        ActionState::Failed if action.awaits_automatic_undo() && !too_late => {
            format!("Failed after {age}: {seen}. Auto mode will undo it.")
        }
        ActionState::Failed if action.kind().is_rollback() => {
            format!(
                "Failed after {age}: {seen}. It needs a person: its undo would bring back the revision that was failing."
            )
        }
        ActionState::Failed if action.can_undo() => format!(
            "Failed after {age}: {seen}. `watchstand rollback {}` undoes it.",
            action.id
        ),
        ActionState::Failed => format!("Failed after {age}: {seen}."),
        _ => format!("After {age}, {seen}. Checks go on."),
    }
}
