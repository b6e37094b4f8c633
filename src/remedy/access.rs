//! Which of the rights that Watchstand uses the user has, for `watchstand check`.

use futures::{StreamExt, TryStreamExt, stream};

use crate::cluster::{Cluster, Error};

const ASKED_AT_ONCE: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Need {
    /// Without it, incidents are missed.
    Essential,
    /// Without it, a diagnosis or a gate knows less, and says so.
    Useful,
    /// Without it, some action is denied.
    Acting,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Access {
    /// Such as `patch deployments`.
    pub what: String,
    pub level: Need,
    /// Where the right is lacking. Empty if it is held everywhere in scope.
    pub missing_in: Vec<String>,
    /// What is lost without it.
    pub without: &'static str,
    pub fix: &'static str,
}

/// Verb, API group, resource, and what is lost without it.
type Right = (&'static str, &'static str, &'static str, &'static str);

const ESSENTIAL: &[Right] = &[
    ("list", "", "pods", "nothing is detected"),
    ("watch", "", "pods", "the console does not stay current"),
    ("list", "apps", "deployments", "their incidents are missed"),
    ("list", "apps", "statefulsets", "their incidents are missed"),
    ("list", "apps", "daemonsets", "their incidents are missed"),
    ("list", "batch", "jobs", "their incidents are missed"),
];

const USEFUL: &[Right] = &[
    ("get", "", "pods/log", "diagnoses have no logs"),
    (
        "list",
        "",
        "events",
        "diagnoses have no events, and cooldowns miss other operators' actions",
    ),
    (
        "list",
        "apps",
        "replicasets",
        "a Deployment has no history to roll back to",
    ),
    (
        "list",
        "apps",
        "controllerrevisions",
        "a StatefulSet or DaemonSet has no history to roll back to",
    ),
    ("list", "batch", "cronjobs", "their incidents are missed"),
    ("list", "", "services", "traffic faults are missed"),
    (
        "list",
        "discovery.k8s.io",
        "endpointslices",
        "dependencies are not traced",
    ),
    ("get", "", "configmaps", "missing keys are not named"),
    (
        "list",
        "",
        "persistentvolumeclaims",
        "storage faults are not explained",
    ),
    (
        "list",
        "policy",
        "poddisruptionbudgets",
        "every disruption needs approval",
    ),
    (
        "list",
        "autoscaling",
        "horizontalpodautoscalers",
        "every scaling needs approval",
    ),
    (
        "list",
        "",
        "nodes",
        "node faults are missed, and every action needs approval",
    ),
];

const ACTING: &[Right] = &[
    ("create", "", "pods/eviction", "restart_pod is denied"),
    ("patch", "apps", "deployments", "changes to them are denied"),
    (
        "patch",
        "apps",
        "statefulsets",
        "changes to them are denied",
    ),
    ("patch", "apps", "daemonsets", "changes to them are denied"),
    ("patch", "batch", "cronjobs", "changes to them are denied"),
    ("delete", "batch", "jobs", "delete_job is denied"),
    ("create", "batch", "jobs", "run_cronjob is denied"),
    (
        "patch",
        "",
        "services",
        "edits and reverts of them are denied",
    ),
    (
        "patch",
        "",
        "configmaps",
        "edits and reverts of them are denied",
    ),
    (
        "patch",
        "",
        "nodes",
        "cordoning, uncordoning and draining are denied",
    ),
    (
        "create",
        "",
        "events",
        "other operators' cooldowns miss your actions, and you take no turns with them",
    ),
];

/// Asks the API server about each right, in each namespace in scope. It stores nothing.
pub async fn permissions(cluster: &Cluster) -> Result<Vec<Access>, Error> {
    let mut questions = Vec::new();
    for (level, rights) in [
        (Need::Essential, ESSENTIAL),
        (Need::Useful, USEFUL),
        (Need::Acting, ACTING),
    ] {
        for right in rights {
            questions.push(access(cluster, level, *right));
        }
    }
    stream::iter(questions)
        .buffered(ASKED_AT_ONCE)
        .try_collect()
        .await
}

async fn access(
    cluster: &Cluster,
    level: Need,
    (verb, group, path, without): Right,
) -> Result<Access, Error> {
    let (resource, subresource) = path.split_once('/').unwrap_or((path, ""));
    let on_nodes = resource == "nodes";
    let mut missing_in = Vec::new();
    for namespace in if on_nodes {
        vec![None]
    } else {
        cluster.scope().parts()
    } {
        if !cluster
            .can_i(verb, group, resource, subresource, namespace, None)
            .await?
        {
            missing_in.push(namespace.unwrap_or("the cluster as a whole").to_owned());
        }
    }
    let fix = match (level, on_nodes) {
        (Need::Acting, true) => {
            "bind the ClusterRole watchstand-act-nodes, from assets/rbac/act.yaml"
        }
        (Need::Acting, false) if matches!(resource, "services" | "configmaps") => {
            "bind the ClusterRole watchstand-act-config, from assets/rbac/act.yaml"
        }
        (Need::Acting, false) => "bind the ClusterRole watchstand-act, from assets/rbac/act.yaml",
        (_, true) => "bind the ClusterRole watchstand-read-cluster, from assets/rbac/read.yaml",
        (_, false) => "bind the ClusterRole watchstand-read, from assets/rbac/read.yaml",
    };
    Ok(Access {
        what: format!("{verb} {path}"),
        level,
        missing_in,
        without,
        fix,
    })
}
