//! Reads an action's target and its surroundings, in two round trips.

use std::collections::BTreeMap;
use std::time::Duration;

use futures::future::join_all;
use serde_json::Value;

use super::{Remedy, unread};
use crate::actions::common::state::uid;
use crate::actions::{Intent, Pod, Reads, Recorded, StepRecord, TargetState};
use crate::cluster::{Error, Reader, Selector};
use crate::incident::{Action, Target};
use crate::json::Json;
use crate::k8s::{self, Owner};

pub async fn get(reader: &Reader, target: &Target) -> Result<Value, Error> {
    reader
        .get(&target.api_kind(), &target.namespace, &target.name)
        .await
}

/// `Null` if it does not exist.
pub async fn get_if_there(reader: &Reader, target: &Target) -> Result<Value, Error> {
    match get(reader, target).await {
        Err(error) if error.is_not_found() => Ok(Value::Null),
        read => read,
    }
}

pub async fn list(reader: &Reader, kind: &str, namespace: &str) -> Result<Vec<Value>, String> {
    let namespace = Some(namespace).filter(|it| !it.is_empty());
    reader
        .list(kind, namespace, &Selector::default())
        .await
        .map_err(unread)
}

pub fn judged(reader: &Reader, pods: &[Value]) -> Result<Vec<Pod>, String> {
    let judge = |pod| Some(Pod::new(k8s::typed(pod)?, reader.now(), reader.hold()));
    let judged: Option<_> = pods.iter().map(judge).collect();
    judged.ok_or("the server's answer is not a list of pods".into())
}

pub async fn pods_of(reader: &Reader, workload: &Value) -> Result<Vec<Pod>, String> {
    let (between, labels) = match workload.text("/kind") {
        "CronJob" => ("Job", "job-name".to_owned()),
        "Rollout" => (
            "ReplicaSet",
            k8s::selector::text(workload.at("/spec/selector")),
        ),
        _ => return judged(reader, &reader.pods_of(workload).await.map_err(unread)?),
    };
    // Two lists side by side, where a walk up from each pod would take a round trip for each of its controllers.
    let (namespace, selector) = (
        workload.text("/metadata/namespace"),
        Selector::labels(labels),
    );
    let pods = async {
        reader
            .list("Pod", Some(namespace), &selector)
            .await
            .map_err(unread)
    };
    let (mut pods, mut children) = tokio::try_join!(pods, list(reader, between, namespace))?;
    let is_under = |object: &Value, parent: &Value| {
        Owner::of(object).is_some_and(|it| *it.uid == *uid(parent))
    };
    children.retain(|child| is_under(child, workload));
    pods.retain(|pod| children.iter().any(|child| is_under(pod, child)));
    judged(reader, &pods)
}

pub async fn of_step(
    remedy: &Remedy,
    reader: &Reader,
    action: &Action,
    step: &StepRecord,
    intent: Intent,
) -> Result<TargetState, Error> {
    let act = step.change.act();
    let reads = act.reads(&step.target);
    let mut state = state(remedy, reader, &step.target, &step.owners, &reads).await?;
    if let Some(related) = act.related(&state.object) {
        state.related = get(reader, &related).await.ok();
    }
    if let Some(id) = reads.change.filter(|_| intent == Intent::Apply) {
        state.recorded = recorded(remedy, id, &state.target);
    }
    // A silence with no matcher would cover every alert.
    let firing = action
        .record
        .grounds
        .alerts
        .iter()
        .filter(|alert| !alert.labels.is_empty());
    state.alerts = state
        .alerts
        .map(|_| firing.map(|alert| alert.labels.clone()).collect());
    let later = Duration::from_secs((intent == Intent::Undo).into());
    state.stamp = action
        .proposed_at
        .checked_add(later)
        .unwrap_or(action.proposed_at);
    Ok(state)
}

/// `owners` are those that the target is expected to have, which saves walking up to them one by one.
pub async fn state(
    remedy: &Remedy,
    reader: &Reader,
    target: &Target,
    owners: &[Target],
    reads: &Reads,
) -> Result<TargetState, Error> {
    let listed = async |kind: &&'static str| (*kind, list(reader, kind, &target.namespace).await);
    let (object, expected, lists) = tokio::join!(
        get(reader, target),
        join_all(owners.iter().map(|owner| get(reader, owner))),
        join_all(reads.lists.iter().map(listed)),
    );
    let mut state = TargetState {
        target: target.clone(),
        object: match object {
            Err(Error::UnknownKind { .. } | Error::BadRequest(_)) if reads.may_be_absent => Value::Null,
            Err(error) if reads.may_be_absent && error.is_not_found() => Value::Null,
            read => read?,
        },
        owners: Vec::new(),
        pods: Ok(Vec::new()),
        revisions: Ok(Vec::new()),
        lists: BTreeMap::from_iter(lists),
        related: None,
        recorded: Err("no change was named".into()),
        alerts: remedy.can_silence.then(Vec::new).ok_or(
            "a silence needs Alertmanager's own address; set telemetry.alertmanager.url in the config".into(),
        ),
        protected_namespaces: remedy.settings.protected_namespaces.clone(),
        stamp: reader.now(),
        now: reader.now(),
    };
    if state.object.is_null() {
        return Ok(state);
    }
    // The operator may have typed a custom kind in the plural, or without its group.
    state.target = Target::of(&state.object);
    for owner in expected.into_iter().map_while(Result::ok) {
        let wanted = Owner::of(state.owners.last().unwrap_or(&state.object));
        if wanted.is_none_or(|it| it.target(&target.namespace) != Target::of(&owner)) {
            break;
        }
        state.owners.push(owner);
    }
    let above = reader
        .owner_chain(state.owners.last().unwrap_or(&state.object))
        .await?;
    state.owners.extend(above);
    if reads.pods {
        let workload = state.workload();
        let (pods, revisions) = tokio::join!(pods_of(reader, workload), reader.revisions(workload));
        (state.pods, state.revisions) = (pods, revisions.map_err(unread));
    }
    Ok(state)
}

pub fn recorded(remedy: &Remedy, id: i64, target: &Target) -> Result<Recorded, String> {
    let stored = remedy.store.change_to_revert(id, target);
    let change = stored.map_err(|error| format!("the history could not be read: {error}"))??;
    Ok(Recorded {
        id,
        at: change.at,
        fields: change.fields,
    })
}
