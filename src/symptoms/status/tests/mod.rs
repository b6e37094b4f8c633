//! Objects in, signals out, through the real watch.

mod alerts;
mod batch;
mod controllers;
mod custom;
mod endings;
mod nodes;
mod pods;
mod surroundings;
mod wiring;

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::cluster::{Fake, Watch};
use crate::incident::Signal;
use crate::json::Json;

const HOLD: Duration = Duration::from_secs(60);
const DAY: i64 = 86_400;
const NOTHING: [&str; 0] = [];

async fn watched(fake: &Fake) -> Watch {
    let watch = Watch::start(&fake.cluster);
    watch.synced().await;
    watch
}

async fn signals_of(fake: &Fake) -> Vec<Signal> {
    super::signals(&watched(fake).await.cache(), fake.cluster.now(), HOLD)
}

fn summarised(signals: &[Signal]) -> Vec<String> {
    signals
        .iter()
        .map(|signal| format!("{} {}", signal.target, signal.kind))
        .collect()
}

/// Each signal as `Kind/name IncidentKind`.
async fn seen(objects: impl IntoIterator<Item = Value>) -> Vec<String> {
    summarised(&signals_of(&Fake::new(objects)).await)
}

fn ago(seconds: i64) -> Timestamp {
    Fake::NOW.parse::<Timestamp>().unwrap() - SignedDuration::from_secs(seconds)
}

trait Edit: Sized {
    /// Merges objects key by key, and replaces everything else.
    fn with(self, patch: Value) -> Value;

    fn aged(self, seconds: i64) -> Value {
        self.with(json!({"metadata": {"creationTimestamp": ago(seconds)}}))
    }

    fn deleted(self, seconds: i64, finalizers: &[&str]) -> Value {
        self.with(
            json!({"metadata": {"deletionTimestamp": ago(seconds), "finalizers": finalizers}}),
        )
    }

    fn owned_by(self, api_version: &str, kind: &str, name: &str) -> Value {
        let owner = json!({"apiVersion": api_version, "kind": kind, "name": name, "uid": format!("{kind}-{name}"), "controller": true});
        self.with(json!({"metadata": {"ownerReferences": [owner]}}))
    }

    fn condition(self, name: &str, status: &str, reason: &str, seconds: i64) -> Value {
        let object = self.with(json!({}));
        let mut conditions = object.list("/status/conditions").to_vec();
        conditions.retain(|condition| condition["type"] != name);
        conditions.push(json!({"type": name, "status": status, "reason": reason, "message": reason, "lastTransitionTime": ago(seconds)}));
        object.with(json!({"status": {"conditions": conditions}}))
    }
}

impl Edit for Value {
    fn with(mut self, patch: Value) -> Value {
        let Value::Object(fields) = patch else {
            return patch;
        };
        for (key, value) in fields {
            self[&key] = self[&key].take().with(value);
        }
        self
    }
}

fn global(kind: &str, name: &str) -> Value {
    json!({"kind": kind, "metadata": {"name": name, "uid": format!("{kind}-{name}")}})
        .aged(30 * DAY)
}

fn object(kind: &str, name: &str) -> Value {
    global(kind, name).with(json!({"metadata": {"namespace": "shop"}}))
}

fn workload(kind: &str, name: &str, ready: u32, desired: u32) -> Value {
    let labels = json!({"app": name});
    object(kind, name).with(json!({
        "metadata": {"generation": 4},
        "spec": {"replicas": desired, "selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}}},
        "status": {"observedGeneration": 4, "replicas": desired, "updatedReplicas": desired, "readyReplicas": ready},
    }))
}

fn web(ready: u32, desired: u32) -> Value {
    workload("Deployment", "web", ready, desired)
}

/// A pod of `web` that has been Ready for a day.
fn pod(name: &str) -> Value {
    let parts = json!({
        "metadata": {"labels": {"app": "web"}},
        "spec": {"nodeName": "n1", "restartPolicy": "Always", "containers": [{"name": "app"}]},
        "status": {"phase": "Running"},
    });
    let pod =
        object("Pod", name)
            .aged(DAY)
            .with(parts)
            .owned_by("apps/v1", "ReplicaSet", "web-5d8");
    with_container(
        pod.condition("Ready", "True", "", DAY),
        true,
        0,
        running(DAY),
        Value::Null,
    )
}

/// A pod of `web` that has not been Ready since it was made.
fn new_pod(age: i64, restarts: u32, state: Value, last: Value) -> Value {
    with_container(
        pod("web-5d8-a")
            .aged(age)
            .condition("Ready", "False", "", age),
        false,
        restarts,
        state,
        last,
    )
}

fn with_container(pod: Value, ready: bool, restarts: u32, state: Value, last: Value) -> Value {
    let last = if last.is_null() { json!({}) } else { last };
    let status = json!({"name": "app", "ready": ready, "started": ready, "restartCount": restarts, "state": state, "lastState": last});
    pod.with(json!({"status": {"containerStatuses": [status]}}))
}

fn crashing() -> Value {
    new_pod(
        100,
        3,
        waiting("CrashLoopBackOff"),
        exited(1, "Error", 10, 2),
    )
}

fn pending(age: i64) -> Value {
    let unplaced =
        json!({"spec": {"nodeName": ""}, "status": {"phase": "Pending", "containerStatuses": []}});
    new_pod(age, 0, json!({}), Value::Null).with(unplaced)
}

fn running(seconds: i64) -> Value {
    json!({"running": {"startedAt": ago(seconds)}})
}

fn waiting(reason: &str) -> Value {
    json!({"waiting": {"reason": reason}})
}

fn exited(code: i32, reason: &str, seconds: i64, after: i64) -> Value {
    json!({"terminated": {"exitCode": code, "reason": reason, "finishedAt": ago(seconds), "startedAt": ago(seconds + after)}})
}

fn warning(about: &Value, reason: &str, message: &str, count: u32, first: i64, last: i64) -> Value {
    let uid = about.text("/metadata/uid");
    object("Event", &format!("{uid}.{first}")).with(json!({
        "type": "Warning", "reason": reason, "message": message, "count": count,
        "firstTimestamp": ago(first), "lastTimestamp": ago(last),
        "involvedObject": {"kind": about["kind"], "name": about["metadata"]["name"], "uid": uid},
    }))
}

#[tokio::test]
async fn the_demo_has_one_signal_for_each_fault_however_long_it_runs() {
    let demo = crate::cluster::Cluster::demo().unwrap();
    let watch = Watch::start(&demo);
    watch.synced().await;
    for hours in [0, 48] {
        let signals = super::signals(
            &watch.cache(),
            demo.now() + SignedDuration::from_hours(hours),
            HOLD,
        );
        let namespaces: Vec<&str> = signals
            .iter()
            .map(|signal| signal.target.namespace.as_str())
            .collect();
        assert_eq!(
            namespaces.join(" "),
            "accounts accounts analytics billing checkout comments ledger media orders profile storefront"
        );
    }
}
