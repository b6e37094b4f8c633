//! The verdict on objects that were fetched whole. Events may be about any objects, or be left out: they
//! name a mount or a sandbox that fails, and show readiness that flaps.

use serde::Serialize;
use serde_json::Value;

use super::{
    ContainerHealth, Failure, Fault, Health, Moment, judge_container, judge_controller, judge_pod,
};
use crate::k8s::Workload;
use crate::k8s::core::{Event, Pod};
use crate::k8s::slim::{Kind, Object, Pool, Warning};

pub fn of_pod(pod: &Pod, events: &[Event], moment: Moment) -> Health {
    let warnings = warnings(events);
    Object::of_pod(pod).map_or(Health::Starting, |pod| judge(&pod, &warnings, moment))
}

pub fn of_container(pod: &Pod, name: &str, moment: Moment) -> ContainerHealth {
    let judged = || {
        let object = Object::of_pod(pod)?;
        let pod = object.pod()?;
        let container = pod.containers.iter().find(|known| &*known.name == name)?;
        Some(judge_container(&object, pod, container, moment))
    };
    judged().unwrap_or(ContainerHealth::Waiting)
}

/// The most specific fault of its pods or of its own. A CronJob is judged by the pods that it has now.
pub fn of_workload(workload: &Workload, pods: &[Pod], events: &[Event], moment: Moment) -> Health {
    let warnings = warnings(events);
    if workload.kind() == "Pod" {
        return Object::of_pod(&workload.json)
            .map_or(Health::Starting, |pod| judge(&pod, &warnings, moment));
    }
    if workload.metadata.deletion_timestamp.is_some() {
        return Health::Terminating;
    }
    let state = &*workload.state;
    if state.job_success().is_some() {
        return Health::Succeeded;
    }
    if let Some(end) = state.job_failure() {
        let message = format!("the Job failed ({}): {}", end.reason, end.message);
        return Health::Failed(Fault::new(Failure::Exited, end.since, message));
    }
    let pods: Vec<Object> = pods.iter().filter_map(Object::of_pod).collect();
    let verdicts: Vec<Health> = pods
        .iter()
        .map(|pod| judge(pod, &warnings, moment))
        .collect();
    let of_pods = verdicts
        .iter()
        .filter(|verdict| verdict.is_failing())
        .filter_map(Health::fault);
    let members: Vec<_> = pods
        .iter()
        .filter_map(|object| Some((object, object.pod()?)))
        .collect();
    let own = workload.desired().and_then(|_| {
        let kind = workload.kind().parse().unwrap_or(Kind::Deployment);
        let object = Object::from_json(kind, &workload.json, &mut Pool::default())?;
        let about: Vec<_> = warnings.iter().filter(|it| it.is_about(&object)).collect();
        judge_controller(&object, object.workload()?, &members, &about, moment)
    });
    match of_pods.chain(&own).max_by_key(|fault| fault.failure) {
        Some(fault) => Health::Failing(fault.clone()),
        None if verdicts.contains(&Health::Starting) => Health::Starting,
        None if workload.desired().is_some() && state.ready < state.desired => Health::Starting,
        None => Health::Healthy,
    }
}

fn json(object: &impl Serialize) -> Value {
    serde_json::to_value(object).unwrap_or_default()
}

fn warnings(events: &[Event]) -> Vec<Warning> {
    let mut pool = Pool::default();
    events
        .iter()
        .filter_map(|event| Warning::from_json(&json(event), &mut pool))
        .collect()
}

fn judge(object: &Object, warnings: &[Warning], moment: Moment) -> Health {
    let about = || warnings.iter().filter(|it| it.is_about(object)).collect();
    object.pod().map_or(Health::Starting, |pod| {
        judge_pod(object, pod, &about, moment)
    })
}
