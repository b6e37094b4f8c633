//! What can still be done with an action, in words for the operator.

use crate::actions::StepState;
use crate::actions::common::step::due;
use crate::incident::{Action, Intent};

/// Why the action's state rules this out, if it does.
pub fn unavailable(action: &Action, intent: Intent) -> Option<String> {
    let (id, state) = (action.id, action.state);
    match intent {
        Intent::Apply if action.can_approve() => None,
        Intent::Undo if action.can_undo() => {
            let is_empty = due(action.steps(), intent).is_empty();
            is_empty.then(|| format!("Action {id} wrote nothing that can be put back."))
        }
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

/// How far a plan got, why it stopped, and the ways on.
pub fn interruption(action: &Action, why: &str) -> String {
    let count = |state| {
        action
            .steps()
            .iter()
            .filter(|step| step.state == state)
            .count()
    };
    let (written, undone, id) = (
        count(StepState::Written),
        count(StepState::Undone),
        action.id,
    );
    let why = why.trim_end_matches('.');
    if undone > 0 {
        return format!(
            "Stopped with {undone} of {} steps undone: {why}. `watchstand rollback {id}` undoes the rest.",
            undone + written
        );
    }
    let all = written + count(StepState::Pending);
    format!(
        "Stopped with {written} of {all} steps written: {why}. `watchstand approve {id}` writes the rest, and `watchstand rollback {id}` undoes what it can."
    )
}
