//! Tests that add nodes. Every other test would see those, so `tests/lab/e2e` runs these last.

use super::acting::{Site, dead_node, id, race, reasons, survives_kills_races_and_drift, workload};
use crate::support::cluster::try_kubectl;
use crate::support::{holds, until};

/// Deletes every dead node when it is dropped.
struct DeadNodes;

impl DeadNodes {
    fn add(&self, site: &Site, number: u8) -> String {
        let name = format!("{}-{number}", site.namespace.name);
        site.namespace.apply(&dead_node(&name).to_string());
        name
    }
}

impl Drop for DeadNodes {
    fn drop(&mut self) {
        let _ = try_kubectl(&["delete", "nodes", "--selector", "example.com/dead"], "");
    }
}

#[test]
#[ignore = "needs a cluster"]
fn uncordon_node() {
    let _dead = DeadNodes;
    survives_kills_races_and_drift("uncordon_node");
}

#[test]
#[ignore = "needs a cluster"]
fn three_machines_drain_a_node_once_and_none_drains_one_that_was_edited_since() {
    let (site, dead) = (Site::new("drain-race"), DeadNodes);
    site.grant("watchstand-act-nodes");
    site.grant("watchstand-act-drain");
    let name = dead.add(&site, 1);
    pod_on(&site, "only", &name);
    let drain = format!("drain_node node/{name}");

    let late = site.operator();
    let action = late.act(&drain);
    site.kubectl(&format!("taint nodes {name} example.com/mine:NoSchedule"));
    assert_eq!(late.decide("approve", &action, 2)["state"], "expired");

    let machines = [(); 3].map(|()| site.operator());
    let actions = machines.each_ref().map(|machine| machine.act(&drain));
    assert_eq!(race(machines.iter().zip(&actions)), [0, 2, 2]);
    site.assert_writes(2);
}

/// A pod whose replacement does not come back to the node.
fn pod_on(site: &Site, name: &str, node: &str) {
    let mut set = workload("ReplicaSet", name, 1);
    set["spec"]["template"]["spec"]["nodeName"] = node.into();
    set["spec"]["template"]["spec"]["terminationGracePeriodSeconds"] = 0.into();
    site.namespace.apply(&set.to_string());
    until("its pod exists", || holds(site.pods(name).len() == 1, name));
    site.kubectl(&format!(r#"patch rs/{name} --patch {{"spec":{{"template":{{"spec":{{"nodeName":null,"nodeSelector":{{"no":"where"}}}}}}}}}}"#));
}

#[test]
#[ignore = "needs a cluster"]
fn dead_nodes_are_a_wide_outage_and_one_can_be_cordoned_and_uncordoned() {
    let site = Site::new("nodes");
    site.grant("watchstand-act-nodes");
    site.deploy(&workload("Deployment", "web", 0));
    let operator = site.operator();
    let judged = || reasons(&operator.act("scale_workload deploy/web replicas=1"));

    let dead = DeadNodes;
    let name = dead.add(&site, 1);
    let node = format!("node/{name}");
    assert_eq!(judged(), "");
    dead.add(&site, 2);
    assert_eq!(judged(), "wide_outage");

    let action = operator.act(&format!("cordon_node {node}"));
    // Such a taint only mirrors the node's status.
    site.kubectl(&format!(
        "taint nodes {name} node.kubernetes.io/unreachable:NoSchedule --overwrite"
    ));
    operator.decide("approve --wait", &action, 0);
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
    let dead = DeadNodes;
    let name = dead.add(&site, 1);
    let node = format!("node/{name}");
    pod_on(&site, "free", &name);
    pod_on(&site, "held", &name);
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
