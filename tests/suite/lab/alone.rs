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
