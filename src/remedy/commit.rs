//! From a keystroke to the first write: the turn to act, policy again, and the dry run.

use std::time::Duration;

use futures::future::join_all;
use tokio::sync::MutexGuard;
use tokio::time::{Instant, sleep};

use super::assess::{Assessment, Occasion, assess, cleaned};
use super::execute::{self, Ready};
use super::propose::objections;
use super::standing::{interruption, unavailable};
use super::turns::Turns;
use super::writer::{Failure, FailureKind};
use super::{Error, Remedy, grounds, pauses, preview, recover, sending, tidy};
use crate::actions::common::step::due;
use crate::incident::{Action, ActionId, ActionState, Decision, Intent, Ruling, Verdict};
use crate::policy::{self, Approver, Mode};
use crate::store::{self, Turn};
use crate::text;

/// Status updates move a target's version all the time. Each try is judged afresh.
const TRIES: usize = 8;
const TURN_PATIENCE: Duration = Duration::from_secs(120);
const TURN_POLL: Duration = Duration::from_millis(50);

/// How an approval or an undo ended.
#[derive(Debug, Clone, PartialEq)]
pub struct Decided {
    pub action: Action,
    /// It was written or, in dry-run mode, accepted by the server.
    pub done: bool,
    pub message: String,
}

impl Decided {
    pub(super) fn new(action: Action, done: bool) -> Self {
        Self {
            message: action.outcome.clone(),
            action,
            done,
        }
    }

    fn declined(action: Action, why: &str) -> Self {
        Self {
            action,
            done: false,
            message: text::clean(why),
        }
    }
}

/// `None` means that a target moved under us, and that the action must be judged again.
pub type Try = Result<Option<Decided>, Error>;

/// One approval or undo, while it is under way.
pub struct Commit<'a> {
    pub remedy: &'a Remedy,
    pub intent: Intent,
    approver: Approver,
    /// This machine's turn to act, which a write that takes long gives up.
    pub turn: Option<(MutexGuard<'a, ()>, Turn)>,
    turns: Turns,
    /// The action as it was after its latest write, which the store may not have taken.
    pub written: Option<Action>,
}

impl Remedy {
    pub async fn approve(&self, id: ActionId, approver: Approver) -> Result<Decided, Error> {
        commit(self, id, Intent::Apply, approver).await
    }

    /// It first stops a write that is still going on, such as a drain.
    pub async fn undo(&self, id: ActionId, approver: Approver) -> Result<Decided, Error> {
        if self.settings.mode >= Mode::Approve && sending::halt(self, id)?.is_some() {
            while recover::is_alive(self, &self.store.action(id)?) {
                sleep(TURN_POLL).await;
            }
        }
        commit(self, id, Intent::Undo, approver).await
    }
}

async fn commit(
    remedy: &Remedy,
    id: ActionId,
    intent: Intent,
    approver: Approver,
) -> Result<Decided, Error> {
    let mut commit = Commit {
        remedy,
        intent,
        approver,
        turn: Some(take_turn(remedy).await?),
        turns: Turns::default(),
        written: None,
    };
    let decided = match (commit.run(id).await, commit.written.take()) {
        (Err(cause), Some(mut action)) => {
            tidy::send(remedy, &mut action).await;
            Err(Error::Unrecorded {
                what: action.title(),
                cause: cause.to_string(),
            })
        }
        (decided, _) => decided,
    };
    if let Some(writer) = &remedy.writer {
        commit.turns.release(writer).await;
    }
    if decided.as_ref().is_ok_and(|it| it.done)
        && let Err(error) = pauses::refresh(remedy, true).await
    {
        tracing::debug!(%error, "the paused syncs were not brought up to date");
    }
    decided
}

async fn take_turn(remedy: &Remedy) -> Result<(MutexGuard<'_, ()>, Turn), Error> {
    let ours = remedy.memory.turn.lock().await;
    let deadline = Instant::now() + TURN_PATIENCE;
    while Instant::now() < deadline {
        if let Some(turn) = remedy.store.try_turn()? {
            return Ok((ours, turn));
        }
        sleep(TURN_POLL).await;
    }
    Err(Error::Busy(TURN_PATIENCE))
}

impl Commit<'_> {
    async fn run(&mut self, id: ActionId) -> Result<Decided, Error> {
        let remedy = self.remedy;
        if self.approver == Approver::Policy {
            let mut action = remedy.store.action(id)?;
            if action.record.tried_unattended.contains(&self.intent) {
                return Ok(Decided::declined(
                    action,
                    "Policy has had its try, so this is now for a person to decide.",
                ));
            }
            action.record.tried_unattended.push(self.intent);
            remedy.save(action)?;
        }
        for _ in 0..TRIES {
            if self.turn.is_none() {
                self.turn = Some(take_turn(remedy).await?);
            }
            match self.attempt(id).await {
                Ok(Some(decided)) => return Ok(decided),
                // A check was saved meanwhile. If we had already written, the next try finds that out.
                Ok(None) | Err(Error::Store(store::Error::Conflict(_))) => {}
                Err(error) => return Err(error),
            }
        }
        let why = "the target kept changing. Try again.";
        self.not_written(remedy.store.action(id)?, FailureKind::NotNow, why)
    }

    async fn attempt(&mut self, id: ActionId) -> Try {
        let (remedy, intent) = (self.remedy, self.intent);
        let mut action = remedy.store.action(id)?;
        action = recover::settle(remedy, &action).await?.unwrap_or(action);
        action = tidy::finish(remedy, action).await?;
        if self.written.is_some() && due(action.steps(), intent).is_empty() {
            return Ok(Some(Decided::new(action, true)));
        }
        if let Some(expired) = remedy.expire_if_old(&action)? {
            return Ok(Some(Decided::new(expired, false)));
        }
        if let Some(why) = unavailable(&action, intent) {
            return Ok(Some(Decided::declined(action, &why)));
        }

        let assessment = assess(remedy, &action, Occasion::Keystroke(intent), Vec::new()).await?;
        let (ruling, approved) = policy::approve(
            &assessment.requests(&action, &remedy.settings),
            self.approver,
        );
        let ruling = cleaned(ruling);
        let rehearses = remedy.settings.mode == Mode::DryRun
            && self.approver == Approver::Person
            && ruling.verdict != Verdict::Deny;
        let plans: Option<Vec<_>> = assessment
            .steps
            .iter()
            .map(|it| it.plan.as_ref().ok())
            .collect();
        let ready = remedy
            .writer
            .as_ref()
            .zip(plans)
            .filter(|_| approved.is_some() || rehearses);
        let Some((writer, plans)) = ready else {
            return self.denied(action, ruling, &assessment).map(Some);
        };
        if approved.is_some() && !self.turns.take(remedy, writer, &action, intent).await {
            return Ok(None);
        }
        if intent == Intent::Apply {
            action.ruling = ruling;
            if action.is_open() {
                action.state = ActionState::Proposed;
                grounds::update_symptoms(remedy, &mut action);
            }
        }

        let runs = plans
            .iter()
            .map(|(state, write)| writer.dry_run(&action, state, write));
        let rehearsed = match join_all(runs)
            .await
            .into_iter()
            .collect::<Result<Vec<_>, _>>()
        {
            Ok(rehearsed) => rehearsed,
            Err(Failure {
                kind: FailureKind::Raced,
                ..
            }) => return Ok(None),
            Err(Failure { kind, message }) => {
                if (intent, kind) == (Intent::Apply, FailureKind::Rejected) && action.is_open() {
                    action.decision = Some(self.decision().await);
                }
                return self
                    .not_written(action, kind, &format!("its dry run failed: {message}"))
                    .map(Some);
            }
        };
        let Some(approved) = approved else {
            let state = if action.is_open() {
                ActionState::DryRun
            } else {
                action.state
            };
            let outcome = format!(
                "Dry run: {}. Nothing was changed.",
                preview::accepted(plans.iter().map(|it| &it.1))
            );
            return Ok(Some(Decided::new(
                remedy.record(action, state, &outcome)?,
                true,
            )));
        };
        let steps = (assessment.steps.iter().zip(plans)).zip(approved.into_iter().zip(rehearsed));
        let steps = steps.map(
            |((assessed, (state, write)), (approved, rehearsed))| Ready {
                number: assessed.step.number,
                state,
                write,
                rehearsed,
                approved,
            },
        );
        execute::steps(self, writer, action, steps.collect(), &assessment.dropped).await
    }

    fn denied(
        &self,
        action: Action,
        ruling: Ruling,
        assessment: &Assessment,
    ) -> Result<Decided, Error> {
        let obstacle = assessment
            .steps
            .iter()
            .find_map(|it| it.plan.as_ref().err());
        let why = match obstacle {
            _ if assessment.steps.is_empty() => "nothing of it is left to put back.".to_owned(),
            _ if ruling.verdict == Verdict::Deny => objections(&ruling),
            Some(why) => format!("{why}."),
            None if self.remedy.writer.is_none() => "a snapshot can only be read.".to_owned(),
            None => objections(&ruling),
        };
        if !action.is_open() {
            return self.not_written(action, FailureKind::NotNow, &why);
        }
        let is_denied = ruling.verdict == Verdict::Deny;
        let action = self.remedy.record_ruling(action, ruling, assessment)?;
        Ok(match is_denied {
            true => Decided::new(action, false),
            false => Decided::declined(action, &format!("Not run: {why}")),
        })
    }

    pub async fn decision(&self) -> Decision {
        let user = self.remedy.cluster.user().await;
        let automatic = self.approver == Approver::Policy;
        Decision {
            at: self.remedy.now(),
            by: if automatic {
                format!("auto mode, as {user}")
            } else {
                user
            },
            automatic,
            reason: String::new(),
        }
    }

    pub fn not_written(
        &self,
        action: Action,
        kind: FailureKind,
        why: &str,
    ) -> Result<Decided, Error> {
        let (state, outcome) = match (self.intent, kind) {
            _ if action.state == ActionState::Interrupted => {
                (action.state, interruption(&action, why))
            }
            (Intent::Apply, FailureKind::Rejected) => {
                (ActionState::Failed, format!("The server refused it: {why}"))
            }
            (Intent::Apply, _) => (action.state, format!("Not written: {why}")),
            (Intent::Undo, _) => (action.state, format!("Not undone: {why}")),
        };
        Ok(Decided::new(
            self.remedy.record(action, state, &outcome)?,
            false,
        ))
    }
}
