//! Tests that add nodes. Every other test would see those, so `tests/lab/e2e` runs these last.

use serde_json::json;

use super::acting::{Site, id, reasons, workload};
use crate::support::cluster::try_kubectl;
use crate::support::{holds, until};

/// A node that no kubelet stands behind, and that no pod tolerates. It is deleted when dropped.
struct DeadNode(String);

impl DeadNode {
    fn new(name: String) -> Self {
        let taints = json!([{"key": "example.com/dead", "effect": "NoSchedule"}]);
        let node = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}, "spec": {"taints": taints}});
        try_kubectl(&["create", "--filename", "-"], &node.to_string()).unwrap();
        Self(name)
    }
}

impl Drop for DeadNode {
    fn drop(&mut self) {
        let _ = try_kubectl(&["delete", "node", &self.0], "");
    }
}

#[test]
#[ignore = "needs a cluster"]
fn dead_nodes_are_a_wide_outage_and_one_can_be_cordoned_and_uncordoned() {
    let site = Site::new("nodes");
    site.grant("watchstand-act-nodes");
    site.deploy(&workload("Deployment", "web", 0));
    let operator = site.operator();
    let judged = || reasons(&operator.act("scale_workload deploy/web replicas=1"));

    let first = DeadNode::new(format!("{}-1", site.namespace.name));
    assert_eq!(judged(), "");
    let _second = DeadNode::new(format!("{}-2", site.namespace.name));
    assert_eq!(judged(), "wide_outage");

    // The node controller changes a new node's taints, which rightly voids a proposal.
    let node = format!("node/{}", first.0);
    let action = until("the cordon is approved", || {
        let action = operator.act(&format!("cordon_node {node}"));
        let run = operator.run(&format!("approve --wait {}", id(&action)));
        holds(run.code == 0, run.stderr).map(|()| action)
    });
    assert_eq!(site.spec(&node)["unschedulable"], true);
    operator.decide("rollback", &action, 0);
    assert_eq!(site.spec(&node).get("unschedulable"), None);
    site.assert_writes(2);
}

#[test]
#[ignore = "needs a cluster"]
fn a_drain_waits_for_a_budget_and_can_be_killed_stopped_finished_and_undone() {
    let site = Site::new("drain");
    site.grant("watchstand-act-nodes");
    site.grant("watchstand-act-drain");
    let dead = DeadNode::new(format!("{}-1", site.namespace.name));
    let node = format!("node/{}", dead.0);
    site.kubectl(&format!(
        "wait {node} --for jsonpath={{.spec.taints[1].key}}=node.kubernetes.io/not-ready"
    ));
    for name in ["free", "held"] {
        let mut set = workload("ReplicaSet", name, 1);
        set["spec"]["template"]["spec"]["nodeName"] = dead.0.as_str().into();
        set["spec"]["template"]["spec"]["terminationGracePeriodSeconds"] = 0.into();
        site.namespace.apply(&set.to_string());
        until("its pod exists", || holds(site.pods(name).len() == 1, name));
        // Its replacement must not come back to the node.
        site.kubectl(&format!(r#"patch rs/{name} --patch {{"spec":{{"template":{{"spec":{{"nodeName":null,"nodeSelector":{{"no":"where"}}}}}}}}}}"#));
    }
    let held = site.pods("held").remove(0);
    site.kubectl(&format!(
        r#"patch pod/{held} --subresource status --patch {{"status":{{"phase":"Running"}}}}"#
    ));
    site.kubectl("create pdb held --selector app=held --min-available 1");
    site.kubectl("wait pdb/held --for jsonpath={.status.desiredHealthy}=1 --timeout 240s");

    let operator = site.operator();
    let action = operator.act(&format!("drain_node {node}"));
    let approve = format!("approve {}", id(&action));
    let shows = |state: &str, words: &str| {
        until(words, || {
            let stored = operator.stored(&action);
            holds(
                stored["state"] == state && stored["outcome"].as_str().unwrap().contains(words),
                &stored,
            )
        })
    };
    let first = operator.home.spawn(&operator.arguments(&approve));
    shows("executing", "Evicted 1 of 2 pods");
    drop(first);
    until("the kill is found out", || {
        operator.run("scan");
        holds(
            operator.stored(&action)["state"] == "interrupted",
            "still executing",
        )
    });
    let _second = operator.home.spawn(&operator.arguments(&approve));
    shows("executing", "Evicted 0 of 1 pod");
    operator.decide("refuse", &action, 0);
    shows("interrupted", "you stopped it");
    assert_eq!(site.pods("held"), [held]);

    site.kubectl("delete pdb/held");
    assert_eq!(
        operator.decide("approve --wait", &action, 0)["state"],
        "verified"
    );
    operator.decide("rollback", &action, 0);
    assert_eq!(site.spec(&node).get("unschedulable"), None);
    site.assert_writes(4);
}
