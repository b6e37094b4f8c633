//! One look at the targets of a written action.

use futures::future::join_all;
use serde_json::Value;

use super::{Remedy, reading, unread};
use crate::actions::common::state::{fingerprint, template_of, uid};
use crate::actions::{Look, Purpose, Sight, StepRecord, StepState, Write};
use crate::incident::{Action, ActionState};

/// The worst that any step shows. A pause or a cordon that only prepared the way is not the action's effect.
pub async fn at_steps(remedy: &Remedy, action: &Action) -> Look {
    let steps = action
        .steps()
        .iter()
        .filter(|it| it.state == StepState::Written && it.purpose >= Purpose::Fix);
    let looks = join_all(steps.map(|step| at_step(remedy, action, step)))
        .await
        .into_iter();
    let looks = looks
        .map(|look| look.unwrap_or_else(|why| Look::Blind(format!("it could not be read: {why}"))));
    let worse = |one, other| match (one, other) {
        (Look::Healthy(one), Look::Healthy(other)) => Look::Healthy(format!("{one}; {other}")),
        (one, other) => Look::max(one, other),
    };
    looks
        .reduce(worse)
        .unwrap_or(Look::Blind("its record holds no written step".into()))
}

async fn at_step(remedy: &Remedy, action: &Action, step: &StepRecord) -> Result<Look, String> {
    let (write, act) = (
        step.write.as_ref().ok_or("its record holds no write")?,
        step.change.act(),
    );
    let reader = remedy.cluster.reader();
    let (mut object, mut pods, mut silences) = (Value::Null, Vec::new(), 0);
    if write.goes_to_alertmanager() {
        silences = remedy.silences_of(action).await?.1;
    } else {
        let (watched, known) = match write {
            Write::Evict => (step.workload.clone(), &step.workload_uid),
            _ => (write.object(&step.target), &step.baseline.uid),
        };
        object = reading::get_if_there(&reader, &watched)
            .await
            .map_err(unread)?;
        let lasts = !matches!(write, Write::Create(_) | Write::Delete(_));
        if lasts && uid(&object) != known {
            return Ok(Look::Overtaken(format!("{watched} was deleted")));
        }
        let is_restored = matches!(write, Write::Create(_)) && watched == step.target;
        if let Some(look) =
            interference(action, step, write, &object).filter(|_| lasts || is_restored)
        {
            return Ok(look);
        }
        if lasts && act.reads(&step.target).pods {
            pods = reading::pods_of(&reader, &object).await?;
        }
    }
    Ok(act.check(&Sight {
        step,
        write,
        object: &object,
        pods: &pods,
        silences,
        written_at: action.executed_at.unwrap_or(remedy.now()),
        now: remedy.now(),
        stable_for: remedy.settings.stable_for,
    }))
}

/// A revert means that the step did not last. Any other change makes the outcome someone else's.
fn interference(action: &Action, step: &StepRecord, write: &Write, object: &Value) -> Option<Look> {
    let Some(how) = write.drift(object) else {
        let rolled_again = fingerprint(template_of(object)) != step.template;
        return (rolled_again && action.state == ActionState::Verified)
            .then(|| Look::Overtaken("a later rollout has replaced its pods".into()));
    };
    Some(
        match write
            .reversed()
            .is_some_and(|undo| undo.drift(object).is_none())
        {
            true => Look::Failed(format!("something reverted it, and {how}")),
            false => Look::Overtaken(format!("someone has since {how}")),
        },
    )
}
