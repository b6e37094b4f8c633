//! From a keystroke to a write: policy again, the dry run, the journal, the write, its record.

use std::time::Duration;

use serde_json::Value;
use tokio::sync::MutexGuard;
use tokio::time::{Instant, sleep};

use super::assess::{Occasion, cleaned};
use super::propose::objections;
use super::scene::{Scene, fingerprint, template_path, uid};
use super::write::Write;
use super::writer::{Failure, FailureKind, Writer};
use super::{Error, Remedy, fields, pods, preview};
use crate::incident::{Action, ActionId, ActionState, Attempt, Decision, Intent, Verdict};
use crate::policy::{self, Approved, Approver, Mode};
use crate::store::{self, Turn};
use crate::text::{self, Json};

/// Status updates move a target's version all the time. Each try is judged afresh.
const TRIES: usize = 6;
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
    fn new(action: Action, done: bool) -> Self {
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

/// `None` means that the target moved under us, and that nothing was written.
type Try = Result<Option<Decided>, Error>;

impl Remedy {
    pub async fn approve(&self, id: ActionId, approver: Approver) -> Result<Decided, Error> {
        self.commit(id, Intent::Apply, approver).await
    }

    pub async fn undo(&self, id: ActionId, approver: Approver) -> Result<Decided, Error> {
        self.commit(id, Intent::Undo, approver).await
    }

    async fn commit(
        &self,
        id: ActionId,
        intent: Intent,
        approver: Approver,
    ) -> Result<Decided, Error> {
        let _turn = self.take_turn().await?;
        if approver == Approver::Policy {
            let mut action = self.store.action(id)?;
            if action.record.tried_unattended.contains(&intent) {
                return Ok(Decided::declined(
                    action,
                    "Policy has had its try, so this is now for a person to decide.",
                ));
            }
            action.record.tried_unattended.push(intent);
            self.save(action)?;
        }
        for _ in 0..TRIES {
            match self.try_commit(id, intent, approver).await {
                Ok(Some(decided)) => return Ok(decided),
                // A check was saved meanwhile. If we had already written, the next try finds that out.
                Ok(None) | Err(Error::Store(store::Error::Conflict(_))) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(Decided::declined(
            self.store.action(id)?,
            "Not written: the target kept changing. Try again.",
        ))
    }

    async fn take_turn(&self) -> Result<(MutexGuard<'_, ()>, Turn), Error> {
        let ours = self.memory.turn.lock().await;
        let deadline = Instant::now() + TURN_PATIENCE;
        while Instant::now() < deadline {
            if let Some(turn) = self.store.try_turn()? {
                return Ok((ours, turn));
            }
            sleep(TURN_POLL).await;
        }
        Err(Error::Busy(TURN_PATIENCE))
    }

    /// Why the action's state rules this out, if it does.
    pub(super) fn unavailable(&self, action: &Action, intent: Intent) -> Option<String> {
        let (id, state) = (action.id, action.state);
        match intent {
            Intent::Apply if action.is_open() => None,
            Intent::Undo if action.can_undo() => None,
            Intent::Undo if action.kind().spec().undo.is_none() => {
                Some(format!("{} cannot be undone.", action.kind()))
            }
            Intent::Undo if action.executed_at.is_none() => Some(format!(
                "Action {id} is {state}: it was never written, so there is nothing to undo."
            )),
            _ => Some(format!(
                "Action {id} is already {state}. {}",
                action.outcome
            )),
        }
    }

    async fn try_commit(&self, id: ActionId, intent: Intent, approver: Approver) -> Try {
        let mut action = self.store.action(id)?;
        if let Some(settled) = self.settle(&action).await? {
            action = self.announce(settled).await?;
        }
        if let Some(expired) = self.expire_if_old(&action)? {
            return Ok(Some(Decided::new(expired, false)));
        }
        if let Some(why) = self.unavailable(&action, intent) {
            return Ok(Some(Decided::declined(action, &why)));
        }

        let assessment = self
            .assess(
                &action,
                self.read_scene(&action).await,
                Occasion::Keystroke(intent),
            )
            .await?;
        let (ruling, approved) =
            policy::approve(&assessment.request(&action, &self.settings), approver);
        let ruling = cleaned(ruling);
        let rehearses = self.settings.mode == Mode::DryRun
            && approver == Approver::Person
            && ruling.verdict != Verdict::Deny;
        let ready = self
            .writer
            .as_ref()
            .zip(assessment.plan.as_ref().ok())
            .filter(|_| approved.is_some() || rehearses);
        let Some((writer, (scene, write))) = ready else {
            let why = match &assessment.plan {
                _ if ruling.verdict == Verdict::Deny => objections(&ruling),
                Err(why) => format!("{why}."),
                Ok(_) if self.writer.is_none() => "a snapshot can only be read.".to_owned(),
                Ok(_) => objections(&ruling),
            };
            return Ok(Some(match intent {
                Intent::Apply if ruling.verdict == Verdict::Deny => {
                    Decided::new(self.record_ruling(action, ruling, &assessment)?, false)
                }
                Intent::Apply => Decided::declined(
                    self.record_ruling(action, ruling, &assessment)?,
                    &format!("Not run: {why}"),
                ),
                Intent::Undo => self.not_written(action, intent, FailureKind::NotNow, &why)?,
            }));
        };
        if intent == Intent::Apply {
            action.ruling = ruling;
            action.state = ActionState::Proposed;
        }

        let rehearsed = match writer.dry_run(&action, &scene.object, write).await {
            Ok(rehearsed) => rehearsed,
            Err(Failure {
                kind: FailureKind::Raced,
                ..
            }) => return Ok(None),
            Err(Failure { kind, message }) => {
                if (intent, kind) == (Intent::Apply, FailureKind::Rejected) {
                    action.decision = Some(self.decision(approver).await);
                }
                return self
                    .not_written(
                        action,
                        intent,
                        kind,
                        &format!("its dry run failed: {message}"),
                    )
                    .map(Some);
            }
        };
        let Some(approved) = approved else {
            let state = if intent == Intent::Apply {
                ActionState::DryRun
            } else {
                action.state
            };
            let outcome = format!(
                "Dry run: {}. Nothing was changed.",
                preview::accepted(write)
            );
            return Ok(Some(Decided::new(
                self.record(action, state, &outcome)?,
                true,
            )));
        };
        if intent == Intent::Apply {
            keep_prior_state(&mut action, scene, write, &rehearsed);
        }
        let attempt = Attempt {
            intent,
            decision: self.decision(approver).await,
            fallback: action.state,
        };
        self.journal_and_write(writer, approved, action, attempt, &scene.object, write)
            .await
    }

    async fn decision(&self, approver: Approver) -> Decision {
        let user = self.cluster.user().await;
        let automatic = approver == Approver::Policy;
        let by = if automatic {
            format!("auto mode, as {user}")
        } else {
            user
        };
        Decision {
            at: self.now(),
            by,
            automatic,
            reason: String::new(),
        }
    }

    async fn journal_and_write(
        &self,
        writer: &Writer,
        approved: Approved,
        mut action: Action,
        attempt: Attempt,
        judged: &Value,
        write: &Write,
    ) -> Try {
        let Some(object) = self
            .latest_version(&action, judged, write)
            .await
            .filter(|_| !self.store.is_stopped())
        else {
            return Ok(None);
        };
        let (intent, fallback) = (attempt.intent, attempt.fallback);
        let verb = if intent == Intent::Apply {
            "Approved"
        } else {
            "Undo approved"
        };
        let outcome = format!("{verb} by {}. Writing.", attempt.decision.by);
        if intent == Intent::Apply {
            (action.decision, action.executed_at) =
                (Some(attempt.decision.clone()), Some(attempt.decision.at));
        }
        // An earlier write that seemed lost may yet be what makes this one conflict.
        let earlier = action.record.attempt.replace(attempt);
        let mut action = self.record(action, ActionState::Executing, &outcome)?;

        let written = match writer.execute(approved, &action, &object, write).await {
            Ok(stored) => {
                if intent == Intent::Apply {
                    keep_written_state(&mut action, &object, write, &stored);
                }
                self.record_landed(action, "")?
            }
            Err(Failure {
                kind: FailureKind::Unknown,
                message,
            }) => {
                let outcome = format!(
                    "It is not known whether the write arrived: {message}. It is not sent again; the next look at the cluster will tell."
                );
                let action = self.record(action, ActionState::Unknown, &outcome)?;
                if !self.has_landed(&action).await {
                    return Ok(Some(Decided::new(action, false)));
                }
                self.record_landed(
                    action,
                    "The answer was lost, but the cluster shows the change. ",
                )?
            }
            Err(Failure { kind, message }) => {
                let approval = action.decision.clone();
                take_back(&mut action, intent, fallback);
                if kind == FailureKind::Rejected {
                    action.decision = approval;
                }
                action.record.attempt = earlier;
                let decided = self.not_written(action, intent, kind, &message)?;
                return Ok((kind != FailureKind::Raced).then_some(decided));
            }
        };
        Ok(Some(Decided::new(self.announce(written).await?, true)))
    }

    /// The target once more, if only its status has moved since it was judged. Writing against
    /// this version leaves status updates the least time to cause a conflict.
    async fn latest_version(
        &self,
        action: &Action,
        judged: &Value,
        write: &Write,
    ) -> Option<Value> {
        if let Write::Silence { .. } | Write::ExpireSilences = write {
            return Some(Value::Null);
        }
        let latest = self.read_target(action).await.ok()?;
        let same = ["/metadata/uid", "/metadata/labels", "/spec"]
            .iter()
            .all(|part| latest.at(part) == judged.at(part));
        (same && !pods::is_leaving(&latest)).then_some(latest)
    }

    fn not_written(
        &self,
        action: Action,
        intent: Intent,
        kind: FailureKind,
        why: &str,
    ) -> Result<Decided, Error> {
        let (state, verb) = match (intent, kind) {
            (Intent::Apply, FailureKind::Rejected) => {
                (ActionState::Failed, "The server refused it")
            }
            (Intent::Apply, _) => (action.state, "Not written"),
            (Intent::Undo, _) => (action.state, "Not undone"),
        };
        Ok(Decided::new(
            self.record(action, state, &format!("{verb}: {why}"))?,
            false,
        ))
    }
}

/// Puts the action back as it was before a write that did not happen.
pub fn take_back(action: &mut Action, intent: Intent, fallback: ActionState) {
    action.state = fallback;
    if intent == Intent::Apply {
        (action.decision, action.executed_at) = (None, None);
    }
}

fn keep_prior_state(action: &mut Action, scene: &Scene, write: &Write, rehearsed: &Value) {
    let restarts = scene
        .pods
        .iter()
        .flatten()
        .map(|pod| (uid(pod).to_owned(), pods::restarts(pod)));
    action.record.restarts = restarts.collect();
    action.record.fields = write.fields().to_vec();
    action.record.template = fingerprint(scene.workload().at(template_path(scene.workload())));
    keep_written_state(action, &scene.object, write, rehearsed);
}

/// The server rewrites `1024Mi` as `1Gi` and fills in defaults, and an undo must expect its spelling.
fn keep_written_state(action: &mut Action, before: &Value, write: &Write, stored: &Value) {
    if !matches!(write, Write::Patch(_)) || stored.get("spec").is_none() {
        return;
    }
    let ours = |path: &str| {
        write
            .fields()
            .iter()
            .any(|field| field.path.starts_with(path) || path.starts_with(&field.path))
    };
    let mut changes = fields::between(before, stored);
    changes.retain(|change| ours(&change.path));
    if !changes.is_empty() {
        action.record.fields = changes;
    }
    action.record.template = fingerprint(stored.at(template_path(stored)));
}
