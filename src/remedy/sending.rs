//! Sees one journalled write through, however long it must wait, and lets a person stop it.

use std::time::Duration;

use serde_json::Value;
use tokio::time::{Instant, sleep};

use super::commit::Commit;
use super::writer::{Failure, FailureKind, Sent, Writer};
use super::{Error, Remedy, recover};
use crate::actions::Write;
use crate::incident::{Action, ActionId, ActionState, Target};
use crate::policy::Approved;
use crate::store;
use crate::wording;

const EVICTION_PAUSE: Duration = Duration::from_secs(2);

/// Sends the write. One that must wait for disruption budgets journals its progress until it is done or stopped.
pub async fn send(
    commit: &mut Commit<'_>,
    writer: &Writer,
    mut approved: Approved,
    mut action: Action,
    target: &Target,
    object: &Value,
    write: &Write,
) -> Result<(Result<Value, Failure>, Action), Error> {
    let remedy = commit.remedy;
    let patience = remedy
        .settings
        .verify_after
        .last()
        .copied()
        .unwrap_or_default();
    let (started, mut rest) = (Instant::now(), write.clone());
    loop {
        let progress;
        (approved, rest, progress) = match writer
            .execute(approved, &action, target, object, &rest, write)
            .await
        {
            Ok(Sent::Whole(stored)) => return Ok((Ok(stored), action)),
            Ok(Sent::Part {
                approved,
                rest,
                progress,
            }) => (approved, rest, progress),
            Err(failure) => return Ok((Err(failure), action)),
        };
        commit.written = Some(action.clone());
        action = remedy.store.action(action.id)?;
        let stop = if action.record.halted || remedy.store.is_stopped() {
            Some("you stopped it".to_owned())
        } else {
            (started.elapsed() >= patience)
                .then(|| format!("it waited for {}", wording::span(patience)))
        };
        if let Some(why) = stop {
            return Ok((
                Err(Failure {
                    kind: FailureKind::Stopped,
                    message: format!("{why}. {progress}"),
                }),
                action,
            ));
        }
        if let Some(attempt) = &mut action.record.attempt {
            attempt.alive_at = Some(remedy.now());
        }
        let outcome = format!("{progress} `watchstand refuse {}` stops it.", action.id);
        match remedy.record(action.clone(), action.state, &outcome) {
            Ok(saved) => action = saved,
            // Someone has just asked it to stop.
            Err(Error::Store(store::Error::Conflict(_))) => {
                action = remedy.store.action(action.id)?
            }
            Err(error) => return Err(error),
        }
        // Another action may be what frees the budget.
        commit.turn = None;
        sleep(EVICTION_PAUSE).await;
    }
}

/// Asks a write that is still going on to stop, and gives the action if there is one.
pub fn halt(remedy: &Remedy, id: ActionId) -> Result<Option<Action>, Error> {
    loop {
        let mut action = remedy.store.action(id)?;
        if !recover::is_alive(remedy, &action) {
            return Ok(None);
        }
        action.record.halted = true;
        match remedy.record(action, ActionState::Executing, "Asked to stop.") {
            Err(Error::Store(store::Error::Conflict(_))) => {}
            saved => return saved.map(Some),
        }
    }
}
