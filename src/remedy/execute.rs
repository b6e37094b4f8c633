//! Writes the approved steps in order. Each is journalled first, with the record of the one before it.

use std::collections::HashMap;

use serde_json::Value;
use tokio::time::{Instant, sleep};

use super::commit::{Commit, Decided, Try};
use super::recover::{self, mark_landed, record_landed, take_back};
use super::sending::send;
use super::writer::{Failure, FailureKind, Writer};
use super::{Error, Remedy, ownership, reading, tidy};
use crate::actions::common::state::{content, is_leaving, uid};
use crate::actions::gitops::{marks, sync};
use crate::actions::{Purpose, StepState, TargetState, Write};
use crate::incident::{Action, ActionState, Attempt, Intent, Target};
use crate::json::Json;
use crate::k8s::fields;
use crate::policy::Approved;

/// A step that policy has approved and the server has rehearsed.
pub struct Ready<'a> {
    pub number: usize,
    pub state: &'a TargetState,
    pub write: &'a Write,
    pub rehearsed: Value,
    pub approved: Approved,
}

pub async fn steps(
    commit: &mut Commit<'_>,
    writer: &Writer,
    mut action: Action,
    steps: Vec<Ready<'_>>,
    dropped: &[usize],
) -> Try {
    let (remedy, intent, count) = (commit.remedy, commit.intent, steps.len());
    // What our own earlier steps made of their targets.
    let mut ours: HashMap<Target, Value> = HashMap::new();
    for (
        at,
        Ready {
            number,
            state,
            write,
            rehearsed,
            approved,
        },
    ) in steps.into_iter().enumerate()
    {
        let judged = ours.get(&state.target).unwrap_or(&state.object);
        let latest = latest_version(remedy, &state.target, judged, write).await;
        let Some(object) = latest.filter(|_| !remedy.store.is_stopped()) else {
            if at > 0 {
                let stopped = commit.not_written(
                    action,
                    FailureKind::NotNow,
                    &format!("{} must be judged again", state.target),
                )?;
                tidy::finish(remedy, stopped.action).await?;
            }
            return Ok(None);
        };
        for step in &mut action.record.steps {
            if dropped.contains(&step.number) {
                (step.state, step.holds_pause) = (StepState::Dropped, false);
            } else if step.number == number {
                step.field_owners = step
                    .field_owners
                    .take()
                    .or(ownership::to_keep(&object, write));
                if intent == Intent::Apply {
                    step.prepare_checks(state, write, &rehearsed);
                }
            }
        }
        let attempt = Attempt {
            intent,
            decision: commit.decision().await,
            fallback: action.state,
            step: number,
            write: write.as_stored(&state.object, &rehearsed),
            alive_at: None,
        };
        let verb = if intent == Intent::Apply {
            "Approved"
        } else {
            "Undo approved"
        };
        let which = if count > 1 {
            format!(" step {} of {count}, on {}", at + 1, state.target)
        } else {
            String::new()
        };
        let outcome = format!("{verb} by {}. Writing{which}.", attempt.decision.by);
        if intent == Intent::Apply {
            (action.decision, action.executed_at) =
                (Some(attempt.decision.clone()), Some(attempt.decision.at));
        }
        // An earlier write that seemed lost may yet be what makes this one conflict.
        let earlier = action.record.attempt.replace(attempt);
        action.record.halted = false;
        action = remedy.record(action, ActionState::Executing, &outcome)?;

        let (sent, latest) = send(
            commit,
            writer,
            approved,
            action,
            &state.target,
            &object,
            write,
        )
        .await?;
        action = latest;
        let mut preface = "";
        match sent {
            Ok(stored) => {
                if let Some(attempt) = &mut action.record.attempt {
                    attempt.write = write.as_stored(&object, &stored);
                }
                ours.insert(state.target.clone(), stored);
            }
            Err(Failure {
                kind: FailureKind::Unknown,
                message,
            }) => {
                let outcome = format!(
                    "It is not known whether the write arrived: {message}. It is not sent again; the next look at the cluster will tell."
                );
                action = remedy.record(action, ActionState::Unknown, &outcome)?;
                if !recover::has_landed(remedy, &action).await {
                    return Ok(Some(Decided::new(action, false)));
                }
                preface = "The answer was lost, but the cluster shows the change. ";
            }
            Err(Failure { kind, message }) => {
                let approval = action.decision.clone();
                take_back(&mut action, kind == FailureKind::Stopped);
                if kind == FailureKind::Rejected {
                    action.decision = approval;
                }
                action.record.attempt = earlier;
                let mut decided = commit.not_written(action, kind, &message)?;
                decided.action = tidy::finish(remedy, decided.action).await?;
                return Ok((kind != FailureKind::Raced).then_some(decided));
            }
        }
        let mut landed = action.clone();
        mark_landed(&mut landed);
        commit.written = Some(landed.clone());
        if at + 1 == count {
            let written = record_landed(remedy, action, preface)?;
            return Ok(Some(Decided::new(
                tidy::finish(remedy, written).await?,
                true,
            )));
        }
        action = landed;
        if let Some(how) = lapse(remedy, &action, number, state).await {
            return abandon(remedy, action, number, &how).await.map(Some);
        }
    }
    Ok(None)
}

/// The target once more, if only its status has moved since it was judged. Writing against
/// this version leaves status updates the least time to cause a conflict.
async fn latest_version(
    remedy: &Remedy,
    target: &Target,
    judged: &Value,
    write: &Write,
) -> Option<Value> {
    if write.goes_to_alertmanager() {
        return Some(Value::Null);
    }
    let latest = reading::get_if_there(&remedy.cluster.reader(), target)
        .await
        .ok()?;
    let kept = |object: &Value| {
        (
            uid(object).to_owned(),
            object.at("/metadata/labels").clone(),
            content(object),
        )
    };
    let is_same = |field: &fields::FieldChange| {
        fields::get(&latest, &field.path) == fields::get(judged, &field.path)
    };
    (kept(&latest) == kept(judged) && write.fields().iter().all(is_same) && !is_leaving(&latest))
        .then_some(latest)
}

/// Reads a pause back before the fix rests on it, and says how it was undone if it was.
/// It waits for a pass under way, which would write over the fix.
async fn lapse(
    remedy: &Remedy,
    action: &Action,
    number: usize,
    state: &TargetState,
) -> Option<String> {
    let step = action.steps().get(number);
    let step = step.filter(|it| (it.purpose, it.state) == (Purpose::Pause, StepState::Written))?;
    let paused = Instant::now();
    let is_managed = !marks(&state.object).is_empty();
    sleep(if is_managed {
        sync::PAUSE_PROOF
    } else {
        sync::PASS_SHOWS
    })
    .await;
    loop {
        // If it cannot be read, the checks will show whether the fix stays.
        let read = reading::get_if_there(&remedy.cluster.reader(), &step.target).await;
        let object = read.ok()?;
        if let Some(how) = step.write.as_ref()?.drift(&object) {
            return Some(format!("something has {how}"));
        }
        if !sync::is_applying(&object) || paused.elapsed() >= sync::PASS_APPLIES {
            return None;
        }
        sleep(sync::PASS_SHOWS).await;
    }
}

async fn abandon(
    remedy: &Remedy,
    mut action: Action,
    number: usize,
    how: &str,
) -> Result<Decided, Error> {
    let mut sync = String::new();
    if let Some(step) = action.record.steps.get_mut(number) {
        (step.state, step.holds_pause, sync) = (StepState::Dropped, false, step.target.to_string());
    }
    action.record.checks_over = true;
    let mut outcome = format!(
        "The pause of {sync} did not hold, so the fix was not written: {how}. Make the change in Git."
    );
    if action
        .steps()
        .iter()
        .any(|step| step.state == StepState::Written)
    {
        outcome += &format!(
            " `watchstand rollback {}` resumes what was paused before it.",
            action.id
        );
    } else {
        action.executed_at = None;
    }
    let failed = remedy.record(action, ActionState::Failed, &outcome)?;
    Ok(Decided::new(tidy::finish(remedy, failed).await?, false))
}
