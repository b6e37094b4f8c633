//! What follows a write: its Event, and giving its fields back to their owners. The write stands whether or not these get through.

use super::writer::{Failure, FailureKind};
use super::{Error, Remedy, ownership, unless_raced};
use crate::incident::Action;
use crate::policy::Mode;

/// Sends what the action owes, and takes what is over off its record. It gives what the server refused, as sentences.
pub async fn send(remedy: &Remedy, action: &mut Action) -> String {
    let mut refusals = String::new();
    let Some(writer) = remedy
        .writer
        .as_ref()
        .filter(|_| remedy.settings.mode >= Mode::Approve && action.has_loose_ends())
    else {
        return refusals;
    };
    let mut is_over = |sent: Result<(), Failure>, consequence: &str| match sent {
        Err(Failure {
            kind: FailureKind::Unknown | FailureKind::NotNow,
            ..
        }) => false,
        Err(Failure { message, .. }) => {
            refusals += &format!(" {consequence}: {message}");
            true
        }
        Ok(()) => true,
    };
    let written = action.clone();
    for step in &mut action.record.steps {
        if let Some(owners) = &step.field_owners {
            let sent = ownership::hand_back(remedy, writer, &step.target, owners).await;
            if is_over(
                sent,
                "Its fields could not be given back, so the next server-side apply may need --force-conflicts",
            ) {
                step.field_owners = None;
            }
        }
        for intent in step.unannounced.clone() {
            let sent = writer.announce(&written, step, intent).await;
            if is_over(
                sent,
                "Its Event was refused, so other operators' cooldowns will miss it",
            ) {
                step.unannounced.retain(|owed| *owed != intent);
            }
        }
    }
    refusals
}

/// [`send`], with the result saved.
pub async fn finish(remedy: &Remedy, action: Action) -> Result<Action, Error> {
    let mut tidied = action.clone();
    let refusals = send(remedy, &mut tidied).await;
    if tidied == action {
        return Ok(action);
    }
    let mut latest = remedy.store.action(action.id)?;
    for ((step, before), after) in latest
        .record
        .steps
        .iter_mut()
        .zip(action.steps())
        .zip(tidied.steps())
    {
        step.unannounced
            .retain(|it| after.unannounced.contains(it) || !before.unannounced.contains(it));
        if step.state == before.state && latest.record.attempt.is_none() {
            step.field_owners.clone_from(&after.field_owners);
        }
    }
    latest.outcome += &crate::text::clean(&refusals);
    Ok(unless_raced(remedy.save(latest).map(Some))?.unwrap_or(action))
}
