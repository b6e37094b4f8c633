//! Finds out from the cluster what became of a write whose answer never came. Nothing is sent twice.

use std::time::Duration;

use futures::future::try_join_all;

use super::reading::get_if_there;
use super::standing::interruption;
use super::{Chore, Error, Remedy, unless_raced, unread};
use crate::actions::common::state::{is_leaving, uid};
use crate::actions::common::step::due;
use crate::actions::gitops::sync;
use crate::actions::{StepRecord, StepState, Write};
use crate::incident::{Action, ActionState, Attempt, Intent, Target};
use crate::json::Json;

/// An API server gives up on a request after a minute. Until then a lost one may still land.
const LAST_LANDING: Duration = Duration::from_secs(90);
/// A write that has given up the turn shows a sign of life far more often than this.
const PRESUMED_DEAD: Duration = Duration::from_secs(30);
pub const RETRY_PAUSE: Duration = Duration::from_secs(3);

#[derive(PartialEq, Eq)]
enum Fate {
    Landed,
    NotLanded,
    /// Some of its evictions were made.
    Begun,
    /// The target shows neither our change nor what came before it.
    Overtaken,
}

/// Settles each write that a crash or a timeout left open, unless its process is still at work.
pub async fn recover(remedy: &Remedy) -> Result<Vec<Action>, Error> {
    let mut open = remedy.store.actions_in_progress()?;
    open.retain(|action| action.record.attempt.is_some());
    if open.is_empty() {
        return Ok(Vec::new());
    }
    let (Ok(_ours), Some(_turn)) = (remedy.memory.turn.try_lock(), remedy.store.try_turn()?) else {
        return Ok(Vec::new());
    };
    let mut settled = Vec::new();
    for action in open
        .iter()
        .filter(|action| remedy.is_due(Chore::Settle(action.id), RETRY_PAUSE))
    {
        // It may have finished before we had the turn.
        settled.extend(unless_raced(
            settle(remedy, &remedy.store.action(action.id)?).await,
        )?);
    }
    Ok(settled)
}

/// Whether some process is still at work on a write of it that takes long.
pub fn is_alive(remedy: &Remedy, action: &Action) -> bool {
    let alive_at = action
        .record
        .attempt
        .as_ref()
        .and_then(|attempt| attempt.alive_at);
    action.state == ActionState::Executing
        && alive_at.is_some_and(|at| remedy.since(at) < PRESUMED_DEAD)
}

/// Gives the action if there is news of its attempt. The caller holds the turn.
pub async fn settle(remedy: &Remedy, action: &Action) -> Result<Option<Action>, Error> {
    let Some(attempt) = action
        .record
        .attempt
        .as_ref()
        .filter(|_| !is_alive(remedy, action))
    else {
        return Ok(None);
    };
    let in_doubt = matches!(action.state, ActionState::Executing | ActionState::Unknown);
    let may_yet_land = remedy.since(attempt.decision.at) < LAST_LANDING;
    let mut action = action.clone();
    let saved = match fate(remedy, &action, attempt).await {
        Ok(Fate::Landed) => record_landed(
            remedy,
            action,
            "It was interrupted, but the cluster shows the change. ",
        ),
        Ok(Fate::Overtaken) if in_doubt => {
            // It may have been written, and an undo must not overwrite what is there now.
            if let Some(step) = action
                .record
                .steps
                .get_mut(attempt.step)
                .filter(|_| attempt.intent == Intent::Apply)
            {
                (step.state, step.write) = (StepState::Written, Some(attempt.write.clone()));
            }
            (action.record.attempt, action.record.checks_over) = (None, true);
            let outcome = "It was interrupted, and someone has changed the target since, so the cluster cannot show whether the write arrived. Look at the target.";
            remedy.record(action, ActionState::Failed, outcome)
        }
        Ok(fate @ (Fate::NotLanded | Fate::Begun)) if in_doubt => {
            take_back(&mut action, fate == Fate::Begun);
            action.record.attempt.take_if(|_| !may_yet_land);
            let outcome = match action.state {
                ActionState::Interrupted => interruption(&action, "its process ended"),
                _ => "It was interrupted, and the cluster shows that the write never arrived. It can be tried again.".into(),
            };
            remedy.record(action.clone(), action.state, &outcome)
        }
        Ok(Fate::NotLanded | Fate::Begun) if may_yet_land => return Ok(None),
        Ok(_) => {
            action.record.attempt = None;
            remedy.save(action)
        }
        Err(why) if action.state == ActionState::Executing => {
            let outcome = format!(
                "It was interrupted, and the target cannot be read to find out more: {why}"
            );
            remedy.record(action, ActionState::Unknown, &outcome)
        }
        Err(_) => return Ok(None),
    };
    saved.map(Some)
}

pub async fn has_landed(remedy: &Remedy, action: &Action) -> bool {
    match &action.record.attempt {
        Some(attempt) => fate(remedy, action, attempt).await == Ok(Fate::Landed),
        None => false,
    }
}

async fn fate(remedy: &Remedy, action: &Action, attempt: &Attempt) -> Result<Fate, String> {
    let (step, write) = (
        action
            .steps()
            .get(attempt.step)
            .ok_or("its record lacks the step")?,
        &attempt.write,
    );
    let landed_if = |landed| {
        if landed {
            Fate::Landed
        } else {
            Fate::NotLanded
        }
    };
    let reader = remedy.cluster.reader();
    let read = async |target: Target| get_if_there(&reader, &target).await.map_err(unread);
    let is_gone = async |target: &Target, known: &str| {
        let object = read(target.clone()).await?;
        let is_another = !known.is_empty() && uid(&object) != known;
        Ok::<_, String>(
            object.is_null() || is_another || !object.at("/metadata/deletionTimestamp").is_null(),
        )
    };
    Ok(match write {
        Write::Silence { .. } => landed_if(remedy.silences_of(action).await?.0 > 0),
        Write::ExpireSilences => landed_if(remedy.silences_of(action).await?.1 == 0),
        Write::Evict | Write::Delete(_) => {
            landed_if(is_gone(&step.target, &step.baseline.uid).await?)
        }
        Write::Drain(pods) => {
            let gone = try_join_all(pods.iter().map(|it| is_gone(&it.pod, &it.uid))).await?;
            match (gone.contains(&true), gone.contains(&false)) {
                (true, true) => Fate::Begun,
                (_, any_left) => landed_if(!any_left),
            }
        }
        Write::Create(_) => match read(write.object(&step.target)).await? {
            object if object.is_null() || is_leaving(&object) => Fate::NotLanded,
            // A new object of another name than the target has a name that only this action makes.
            object if Target::of(&object) != step.target || write.drift(&object).is_none() => {
                Fate::Landed
            }
            _ => Fate::Overtaken,
        },
        Write::Patch(_) => {
            let object = read(step.target.clone()).await?;
            let holds =
                |write: &Write| uid(&object) == step.baseline.uid && write.drift(&object).is_none();
            match (holds(write), write.reversed().as_ref().is_some_and(holds)) {
                (false, false) => Fate::Overtaken,
                (applied, _) => landed_if(applied),
            }
        }
    })
}

/// Puts the action back as it was before a write that did not happen, or that has only begun.
pub fn take_back(action: &mut Action, has_begun: bool) {
    let Some(attempt) = &action.record.attempt else {
        return;
    };
    action.state = if has_begun {
        ActionState::Interrupted
    } else {
        attempt.fallback
    };
    if attempt.intent == Intent::Apply && action.state != ActionState::Interrupted {
        (action.decision, action.executed_at) = (None, None);
    }
}

/// Closes the attempt as written. The action is `interrupted` until it has no step left.
pub fn mark_landed(action: &mut Action) {
    let Some(Attempt {
        intent,
        decision,
        step,
        write,
        ..
    }) = action.record.attempt.take()
    else {
        return;
    };
    if let Some(step) = action.record.steps.get_mut(step) {
        step.holds_pause = sync::pauses(write.fields());
        if !step.baseline.uid.is_empty() || !write.goes_to_alertmanager() {
            step.unannounced.push(intent);
        }
        match intent {
            Intent::Apply => (step.state, step.write) = (StepState::Written, Some(write)),
            Intent::Undo => step.state = StepState::Undone,
        }
    }
    action.state = match (due(action.steps(), intent).is_empty(), intent) {
        (false, _) => ActionState::Interrupted,
        (true, Intent::Apply) => ActionState::Verifying,
        (true, Intent::Undo) => ActionState::RolledBack,
    };
    match intent {
        Intent::Apply => {
            (action.executed_at, action.decision) = (Some(decision.at), Some(decision))
        }
        Intent::Undo => action.undone = Some(decision),
    }
}

pub fn record_landed(remedy: &Remedy, mut action: Action, preface: &str) -> Result<Action, Error> {
    let by = action
        .record
        .attempt
        .as_ref()
        .map(|it| it.decision.by.clone())
        .unwrap_or_default();
    mark_landed(&mut action);
    let stands = |step: &StepRecord| step.state == StepState::Written;
    let outcome = match action.state {
        ActionState::Verifying => {
            format!("{preface}Written, as approved by {by}. Checking that it worked.")
        }
        ActionState::RolledBack if action.steps().iter().any(stands) => {
            format!("{preface}Undone by {by}, but for the steps that have no undo.")
        }
        ActionState::RolledBack => {
            format!("{preface}Undone by {by}: the recorded prior state is back.")
        }
        _ => interruption(&action, "its process ended"),
    };
    remedy.record(action.clone(), action.state, &outcome)
}
