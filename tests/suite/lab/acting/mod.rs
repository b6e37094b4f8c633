//! Acting on a real cluster, as a user with exactly the shipped roles, judged by the audit log.

mod audit;
mod crashes;
mod cures;
mod gates;
mod gitops;
mod helm;
mod operator;
mod plans;
mod proxy;
mod races;
mod reading;
mod reversible;

pub use operator::{Operator, Site, id, reasons};
pub use plans::survives_kills_races_and_drift;
pub use races::race;

use serde_json::{Value, json};

const IMAGE: &str = "localhost:5000/app:1";
const NEXT_IMAGE: &str = "container=app image=localhost:5000/app:2";

fn pod_template(name: &str) -> Value {
    json!({
        "metadata": {"labels": {"app": name}},
        "spec": {"terminationGracePeriodSeconds": 1, "containers": [{"name": "app", "image": IMAGE}]},
    })
}

/// A workload whose pods sleep.
pub fn workload(kind: &str, name: &str, replicas: u32) -> Value {
    let mut spec =
        json!({"selector": {"matchLabels": {"app": name}}, "template": pod_template(name)});
    if kind != "DaemonSet" {
        spec["replicas"] = replicas.into();
    }
    json!({"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name}, "spec": spec})
}

/// A node that no kubelet stands behind, and that no pod tolerates.
pub fn dead_node(name: &str) -> Value {
    let metadata = json!({"name": name, "labels": {"example.com/dead": "yes"}});
    let taints = json!([{"key": "example.com/dead", "effect": "NoSchedule"}]);
    json!({"apiVersion": "v1", "kind": "Node", "metadata": metadata, "spec": {"taints": taints}})
}
