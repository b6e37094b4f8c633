//! Turns a proposal into its steps: what pauses GitOps, what prepares, what was proposed, and what restarts after it.

use futures::future::join_all;

use super::assess::Read;
use super::{Remedy, managers, reading};
use crate::actions::common::readers;
use crate::actions::gitops::{Manager, was_edited_by_hand};
use crate::actions::{
    Change, Intent, PauseSync, Purpose, RolloutRestart, StepRecord, TargetState, Write,
};
use crate::cluster::Reader;
use crate::incident::{Action, Target};
use crate::k8s::{Workload, fields};

/// The steps in the order of writing, each with its target as it was read.
pub async fn steps(remedy: &Remedy, reader: &Reader, action: &Action) -> Vec<Read> {
    let proposal = &action.proposal;
    let then = proposal
        .then
        .iter()
        .map(|step| (&step.change, &step.target));
    let mut chosen: Vec<StepRecord> = ([(&proposal.change, &proposal.target)]
        .into_iter()
        .chain(then))
    .map(|(change, target)| StepRecord::new(change.clone(), target.clone(), Purpose::Fix))
    .collect();
    // New pods must find their configuration in place.
    chosen.sort_by_key(|step| step.target.kind != "ConfigMap");
    let read = async |mut step: StepRecord| {
        let state = reading::of_step(remedy, reader, action, &step, Intent::Apply).await;
        state.iter().for_each(|state| step.propose_on(state));
        (step, state)
    };
    let mut plan = join_all(chosen.into_iter().map(read)).await;

    let mut added: Vec<StepRecord> = Vec::new();
    for (step, state) in &mut plan {
        let Ok(state) = state else { continue };
        for next in companions(reader, step, state).await {
            if !added
                .iter()
                .any(|it| (&it.change, &it.target) == (&next.change, &next.target))
            {
                added.push(next);
            }
        }
    }
    // A step that replaces the pods anyway needs no restart after it.
    let rolls = |step: &StepRecord| {
        step.write
            .as_ref()
            .is_some_and(|it| fields::touch_template(it.fields()))
    };
    added.retain(|next| {
        let is_covered = |(step, _): &Read| {
            step.target == next.target && (step.change == next.change || rolls(step))
        };
        !plan.iter().any(is_covered)
    });
    plan.extend(join_all(added.into_iter().map(read)).await);
    plan.sort_by_key(|(step, _)| step.purpose);
    for (number, (step, _)) in plan.iter_mut().enumerate() {
        step.number = number;
    }
    plan
}

async fn companions(
    reader: &Reader,
    step: &mut StepRecord,
    state: &TargetState,
) -> Vec<StepRecord> {
    let Some(write) = step.write.clone() else {
        return Vec::new();
    };
    let (change, mut steps) = (step.change.clone(), Vec::new());
    let mut add = |change, target: &Target, purpose| {
        steps.push(StepRecord::new(change, target.clone(), purpose))
    };
    let is_declared = change.act().changes_what_is_declared();
    if is_declared || fields::touch_template(write.fields()) {
        let object = if state.object.is_null() {
            write.result(&state.object)
        } else {
            state.object.clone()
        };
        step.managers = managers::of(reader, &object, &write).await;
        // Git states no restart, and already has what a hand edit replaced.
        if !is_declared || (change.act().goes_back() && was_edited_by_hand(&object, &write)) {
            let bare = |it: &Manager| Manager {
                name: it.name.clone(),
                origin: it.origin.clone(),
                ..Manager::default()
            };
            step.managers = step.managers.iter().map(bare).collect();
        }
    }
    for sync in step.managers.iter().flat_map(|manager| &manager.pauses) {
        add(Change::PauseSync(PauseSync {}), sync, Purpose::Pause);
    }
    if let Some(first) = change.act().preparation(state) {
        add(first, &step.target, Purpose::Prepare);
    }
    if step.target.kind == "ConfigMap" {
        match stale_readers(reader, state, &write).await {
            Ok(stale) => (stale.iter()).for_each(|it| {
                add(
                    Change::RolloutRestart(RolloutRestart {}),
                    it,
                    Purpose::Refresh,
                )
            }),
            Err(why) => step.warnings.push(format!(
                "The pods that read it are not restarted, since they could not be listed: {why}"
            )),
        }
    }
    steps
}

async fn stale_readers(
    reader: &Reader,
    state: &TargetState,
    write: &Write,
) -> Result<Vec<Target>, String> {
    let list = |kind| reading::list(reader, kind, &state.target.namespace);
    let (deployments, stateful_sets, daemon_sets, pods) = tokio::try_join!(
        list("Deployment"),
        list("StatefulSet"),
        list("DaemonSet"),
        list("Pod")
    )?;
    let workloads: Vec<Workload> = [deployments, stateful_sets, daemon_sets]
        .into_iter()
        .flatten()
        .map(Workload::new)
        .collect();
    let wrong_since = state.recorded.as_ref().ok().map(|change| change.at);
    let pods = reading::judged(reader, &pods)?;
    Ok(readers::to_restart(
        &state.target.name,
        write,
        wrong_since,
        &workloads,
        &pods,
    ))
}
