//! The syncs that actions have paused, until something resumes them.

use std::time::Duration;

use super::{Chore, Error, Remedy, reading, unless_raced};
use crate::actions::StepRecord;
use crate::actions::gitops::sync;
use crate::incident::{Action, PausedSync};

const LOOK_EVERY: Duration = Duration::from_secs(10);

impl Remedy {
    /// From the store alone, oldest first.
    pub fn paused_syncs(&self) -> Result<Vec<PausedSync>, Error> {
        let mut paused: Vec<PausedSync> = Vec::new();
        for action in self.store.actions_in_progress()? {
            let decision = action.undone.as_ref().or(action.decision.as_ref());
            for (step, decision) in action
                .steps()
                .iter()
                .filter(|step| step.holds_pause)
                .zip(decision.into_iter().cycle())
            {
                paused.retain(|earlier| earlier.sync != step.target);
                paused.push(PausedSync {
                    sync: step.target.clone(),
                    since: decision.at,
                    by: decision.by.clone(),
                    action: action.id,
                });
            }
        }
        Ok(paused)
    }
}

/// Notes the pauses that anyone has ended. One that cannot be read stays listed.
pub async fn refresh(remedy: &Remedy, at_once: bool) -> Result<Vec<Action>, Error> {
    let mut changed = Vec::new();
    let holds = |step: &&mut StepRecord| step.holds_pause;
    for mut action in remedy.store.actions_in_progress()? {
        let is_paused =
            action.record.attempt.is_none() && action.steps().iter().any(|step| step.holds_pause);
        if !is_paused || !(at_once || remedy.is_due(Chore::Pause(action.id), LOOK_EVERY)) {
            continue;
        }
        let mut is_news = false;
        for step in action.record.steps.iter_mut().filter(holds) {
            let read = reading::get_if_there(&remedy.cluster.reader(), &step.target).await;
            step.holds_pause = read.map_or(true, |object| sync::is_paused(&object));
            is_news |= !step.holds_pause;
        }
        if is_news {
            changed.extend(unless_raced(remedy.save(action).map(Some))?);
        }
    }
    Ok(changed)
}
