//! When to look at a written action, and what each look makes of it.

use std::time::Duration;

use super::symptoms::{self, Relief};
use super::{Chore, Error, Remedy, elapsed, look, pauses, recover, tidy, unless_raced};
use crate::actions::{Class, Look};
use crate::incident::{Action, ActionId, ActionState, Check, Intent};
use crate::policy::{Approver, Mode};
use crate::text;
use crate::wording;

const EAGER_PAUSE: Duration = Duration::from_secs(1);
const CALM_PAUSE: Duration = Duration::from_secs(10);
/// After this long past the last check's time, what happens is no longer the action's doing.
const TOO_LATE: Duration = Duration::from_hours(1);

impl Remedy {
    /// Recovers, expires and verifies whatever is due, and gives the actions that changed. It
    /// sends only GETs and paces itself, so it can be called every second.
    pub async fn run_due_checks(&self) -> Result<Vec<Action>, Error> {
        use ActionState::{Denied, DryRun, Proposed};
        let mut changed = recover::recover(self).await?;
        if self.is_due(Chore::Expire, CALM_PAUSE) {
            for open in self.store.actions_in(&[Proposed, Denied, DryRun])? {
                changed.extend(unless_raced(self.expire_if_old(&open))?);
            }
        }
        changed.extend(pauses::refresh(self, false).await?);
        let mut watched = self.store.actions_in_progress()?;
        watched.retain(|action| {
            let eager = action.checks.is_empty() || Timing::of(self, action).owed.is_some();
            action.awaits_checks()
                && self.is_due(
                    Chore::Look(action.id),
                    if eager { EAGER_PAUSE } else { CALM_PAUSE },
                )
        });
        for checked in
            futures::future::join_all(watched.into_iter().map(|action| check(self, action))).await
        {
            changed.extend(checked?);
        }
        Ok(changed)
    }

    /// Undoes failed automatic actions, and sends what a crash left owing.
    pub async fn run_due_writes(&self) -> Result<Vec<Action>, Error> {
        let mut changed = Vec::new();
        if self.writer.is_none() || self.store.is_stopped() || self.settings.mode < Mode::Approve {
            return Ok(changed);
        }
        for mut action in self.store.actions_in_progress()? {
            if action.awaits_automatic_undo() && Timing::of(self, &action).too_late {
                action.record.tried_unattended.push(Intent::Undo);
                action.outcome += " It is too long ago to be undone without a person.";
                changed.extend(unless_raced(self.save(action).map(Some))?);
            } else if action.awaits_automatic_undo() && self.settings.mode == Mode::Auto {
                changed.push(self.undo(action.id, Approver::Policy).await?.action);
            } else if action.has_loose_ends()
                && self.is_due(Chore::Tidy(action.id), 10 * recover::RETRY_PAUSE)
            {
                changed.push(tidy::finish(self, action).await?);
            }
        }
        Ok(changed)
    }

    /// Waits until the action is verified, has failed, or cannot be judged. An alert may take until
    /// the last check to clear. For anything else it gives up after the second, and the action is still `verifying`.
    pub async fn verdict(&self, id: ActionId) -> Result<Action, Error> {
        let times = &self.settings.verify_after;
        loop {
            let action = self.store.action(id)?;
            if action.state != ActionState::Verifying {
                return Ok(action);
            }
            let lags = action.record.settled_at.is_some() && symptoms::has_alerts_to_end(&action);
            let limit = times
                .get(1)
                .filter(|_| !lags)
                .or(times.last())
                .copied()
                .unwrap_or_default();
            let is_over = Timing::of(self, &action).age > limit + self.settings.stable_for;
            let checked = check(self, action.clone()).await?;
            if is_over {
                return Ok(checked.unwrap_or(action));
            }
            if checked.is_none() {
                tokio::time::sleep(if action.checks.is_empty() {
                    EAGER_PAUSE
                } else {
                    3 * EAGER_PAUSE
                })
                .await;
            }
        }
    }
}

/// Where an action stands in the schedule of its checks.
struct Timing {
    age: Duration,
    /// The time after the write of the latest check that is due and has not been made.
    owed: Option<Duration>,
    /// That check has waited `stable_for` too, so that a pod which an autoscaler has just started could prove itself.
    overdue: bool,
    is_final: bool,
    too_late: bool,
}

impl Timing {
    fn of(remedy: &Remedy, action: &Action) -> Self {
        let (times, written) = (
            &remedy.settings.verify_after,
            action.executed_at.unwrap_or(remedy.now()),
        );
        let (age, last) = (
            remedy.since(written),
            times.last().copied().unwrap_or_default(),
        );
        let is_unmade = |due: &Duration| {
            action
                .checks
                .last()
                .is_none_or(|check| elapsed(written, check.at) < *due)
        };
        let owed = times
            .iter()
            .copied()
            .rfind(|due| *due <= age)
            .filter(is_unmade);
        let first = times.first().copied().filter(|_| action.checks.is_empty());
        Self {
            age,
            owed,
            overdue: first
                .or(owed)
                .is_some_and(|due| age >= due + remedy.settings.stable_for),
            is_final: age >= last,
            too_late: age >= last + TOO_LATE,
        }
    }
}

/// Looks once, and gives the action if that was worth recording.
pub async fn check(remedy: &Remedy, mut action: Action) -> Result<Option<Action>, Error> {
    use ActionState::{Failed, Unverified, Verified};
    let Timing {
        age,
        owed,
        overdue,
        is_final,
        too_late,
    } = Timing::of(remedy, &action);
    let (verified, was_settled) = (action.state == Verified, action.record.settled_at);
    let (look, is_unsure) = match look::at_steps(remedy, &action).await {
        Look::Healthy(_) | Look::Untried(_) if verified && owed.is_none() => return Ok(None),
        look @ (Look::Healthy(_) | Look::Untried(_)) => {
            with_symptoms(remedy, &mut action, look).await
        }
        look => (look, false),
    };
    let (state, seen) = match look {
        Look::Healthy(seen) | Look::Untried(seen) => (Verified, seen),
        Look::Overtaken(why) => return end_checks(remedy, action, Failed, &why),
        _ if too_late && verified => {
            return end_checks(
                remedy,
                action,
                Failed,
                "nobody was running Watchstand when its later checks were due",
            );
        }
        Look::Blind(why) | Look::Steadying(why) if too_late => {
            return end_checks(
                remedy,
                action,
                Unverified,
                &format!("it could not be verified in time: {why}"),
            );
        }
        Look::Blind(why) if is_unsure && is_final => {
            return end_checks(remedy, action, Unverified, &why);
        }
        Look::Blind(seen) if is_unsure && action.state == ActionState::Verifying => {
            (Unverified, seen)
        }
        Look::Failed(seen) => (Failed, seen),
        Look::Waiting(seen) if (verified && overdue) || (!verified && is_final) => (Failed, seen),
        Look::Waiting(seen) if !verified && owed.is_some() => {
            (action.state, format!("not yet: {seen}"))
        }
        Look::Steadying(seen) | Look::Blind(seen)
            if overdue && action.state == ActionState::Verifying =>
        {
            (action.state, format!("not yet: {seen}"))
        }
        _ if action.record.settled_at != was_settled => {
            return unless_raced(remedy.save(action).map(Some));
        }
        _ => return Ok(None),
    };
    let passed = state == Verified;
    action.record.failed = state == Failed;
    action.record.checks_over = action.record.failed || (passed && is_final);
    action.state = state;
    let outcome = verdict_in_words(&action, &seen, age, too_late);
    action.checks.push(Check {
        at: remedy.now(),
        passed,
        seen: text::clean(&seen),
    });
    unless_raced(remedy.record(action, state, &outcome).map(Some))
}

/// Ready alone is not fixed. The flag says that the symptoms have had their time, and still cannot be told.
async fn with_symptoms(remedy: &Remedy, action: &mut Action, look: Look) -> (Look, bool) {
    let (Look::Healthy(seen) | Look::Untried(seen)) = &look else {
        return (look, false);
    };
    let relief = match look {
        Look::Untried(_) if symptoms::any_to_end(action) => {
            Relief::Unknown("only its next run can show whether that helps".into())
        }
        _ => symptoms::relief(remedy, action).await,
    };
    if relief == Relief::NoneToEnd {
        return (look, false);
    }
    let settled_at = *action.record.settled_at.get_or_insert(remedy.now());
    let patience = remedy
        .settings
        .verify_after
        .first()
        .copied()
        .unwrap_or_default();
    let has_had_time = remedy.since(settled_at) >= patience + remedy.settings.stable_for;
    match relief {
        Relief::NoneToEnd => (look, false),
        Relief::TooSoon => (
            Look::Steadying(format!(
                "{seen}, but it is too soon to tell whether that helps"
            )),
            false,
        ),
        Relief::Gone(gone) => {
            action.record.cured = true;
            (Look::Healthy(format!("{seen}; {gone}")), false)
        }
        Relief::Present {
            what,
            may_lag: false,
        } if has_had_time => (Look::Failed(format!("{seen}, but {what}")), false),
        Relief::Present { what, .. } => (Look::Waiting(format!("{seen}, but {what}")), false),
        Relief::Unknown(why) => (
            Look::Blind(format!(
                "{seen}, but it cannot be told whether the symptom is gone: {why}"
            )),
            has_had_time,
        ),
    }
}

/// A verdict of `verified` stays. Any other becomes `state`.
fn end_checks(
    remedy: &Remedy,
    mut action: Action,
    state: ActionState,
    why: &str,
) -> Result<Option<Action>, Error> {
    action.record.checks_over = true;
    let state = if action.state == ActionState::Verified {
        action.state
    } else {
        state
    };
    unless_raced(
        remedy
            .record(action, state, &format!("Checks ended: {why}."))
            .map(Some),
    )
}

fn verdict_in_words(action: &Action, seen: &str, age: Duration, too_late: bool) -> String {
    let age = wording::span(age);
    let next = if action.record.checks_over {
        "That was the last check."
    } else {
        "Checks go on."
    };
    match action.state {
        ActionState::Verified
            if !action.is_fix() && action.proposal.change.class() == Class::Control =>
        {
            format!("In effect after {age}: {seen}. {next}")
        }
        ActionState::Verified => format!("Verified after {age}: {seen}. {next}"),
        ActionState::Unverified => format!("Not verified after {age}: {seen}. {next}"),
        ActionState::Failed if action.awaits_automatic_undo() && !too_late => {
            format!("Failed after {age}: {seen}. Auto mode will undo it.")
        }
        ActionState::Failed if action.kind().is_rollback() => {
            format!(
                "Failed after {age}: {seen}. It needs a person: its undo would bring back the revision that was failing."
            )
        }
        ActionState::Failed if action.can_undo() => {
            format!(
                "Failed after {age}: {seen}. `watchstand rollback {}` undoes it.",
                action.id
            )
        }
        ActionState::Failed => format!("Failed after {age}: {seen}."),
        _ => format!("After {age}, {seen}. {next}"),
    }
}
