//! From the rules' proposal to a workload that is well again, or to the news that it is not.

use serde_json::{Value, json};

use super::{IMAGE, Site, workload};
use crate::support::{holds, repository, until};

const BAD_IMAGE: &str = "localhost:5000/app:2.1";

fn with_fault(purpose: &str, fault: &str, workload: &str) -> Site {
    let site = Site::new(purpose);
    site.namespace.apply(
        &std::fs::read_to_string(repository(&format!("tests/lab/faults/{fault}.yaml"))).unwrap(),
    );
    site.settle(workload);
    site
}

/// A healthy Deployment, rolled to a tag that does not exist.
pub fn bad_rollout(purpose: &str) -> Site {
    let site = with_fault(purpose, "storefront", "deploy/web");
    site.kubectl(&format!("set image deploy/web app={BAD_IMAGE}"));
    site
}

fn image(site: &Site) -> Value {
    site.spec("deploy/web")["template"]["spec"]["containers"][0]["image"].take()
}

#[test]
#[ignore = "needs a cluster"]
fn a_restart_cures_a_stale_lock_and_the_incident_resolves() {
    let site = with_fault("lock", "orders", "deploy/worker");
    let _ = site.namespace.try_kubectl(
        &["exec", "deploy/worker", "--", "killall", "-KILL", "httpd"],
        "",
    );
    let operator = site.operator();
    let action = operator.offered("restart_pod");
    assert_eq!(
        operator.decide("approve --wait", &action, 0)["state"],
        "verified"
    );
    until("the incident resolves", || {
        operator.run("scan");
        let incident = operator.incident_of(&action);
        holds(incident["state"] == "resolved", &incident["state"])
    });
    site.assert_writes(1);
}

#[test]
#[ignore = "needs a cluster"]
fn a_rollback_cures_a_bad_rollout_its_undo_brings_it_back_and_a_refusal_sticks() {
    let site = bad_rollout("rollout");
    let doubter = site.operator();
    let refused = doubter.offered("rollback_deployment");
    doubter.decide("refuse --reason=soon", &refused, 0);
    doubter.decide("approve", &refused, 2);
    let rescan = doubter.run("scan").exits(2).json();
    let actions = rescan["incidents"][0]["actions"].as_array().unwrap();
    assert!(
        !actions.iter().any(|action| action["state"] == "proposed"),
        "{actions:?}"
    );
    site.assert_writes(0);

    let operator = site.operator();
    let action = operator.offered("rollback_deployment");
    operator.decide("approve --wait", &action, 0);
    assert_eq!(image(&site), IMAGE);
    operator.decide("rollback", &action, 0);
    assert_eq!(image(&site), BAD_IMAGE);
    site.assert_writes(2);
}

#[test]
#[ignore = "needs a cluster"]
fn auto_mode_rolls_back_with_nobody_looking() {
    let site = bad_rollout("auto");
    let operator = site.operator();
    operator.set_policy(&format!(
        "mode = 'auto'\nauto = {{ types = ['rollback_deployment'], namespaces = ['{}'] }}",
        site.namespace.name
    ));
    assert_eq!(operator.offered("rollback_deployment")["verdict"], "allow");
    site.assert_writes(0);

    let watch = operator.home.spawn(&operator.arguments("watch"));
    until("the incident resolves", || {
        holds(
            watch
                .json_lines()
                .iter()
                .any(|line| line["incident"]["state"] == "resolved"),
            watch.output(),
        )
    });
    assert_eq!(image(&site), IMAGE);
    site.assert_writes(1);
    assert!(site.events()[0].contains("approved by auto mode"));
}

#[test]
#[ignore = "needs a cluster"]
fn ready_and_then_crashing_is_a_failure_that_can_be_undone() {
    let site = Site::new("relapse");
    let mut web = workload("Deployment", "web", 0);
    web["spec"]["template"]["spec"]["containers"][0]["command"] =
        json!(["sh", "-c", "sleep 5; exit 1"]);
    site.deploy(&web);
    let operator = site.operator();
    operator.set_policy("stable_for = '5m'\nverify_after = ['10m']");
    let action = operator.act("scale_workload deploy/web replicas=1");
    let failed = operator.decide("approve --wait", &action, 2);
    assert!(
        failed["state"] == "failed" && failed["outcome"].as_str().unwrap().contains("crashed"),
        "{failed}"
    );
    operator.decide("rollback", &action, 0);
    assert_eq!(site.spec("deploy/web")["replicas"], 0);
}

#[test]
#[ignore = "needs a cluster"]
fn a_failed_automatic_action_is_undone_automatically() {
    let site = Site::new("auto-undo");
    let manifests = std::fs::read_to_string(repository("tests/lab/faults/accounts.yaml")).unwrap();
    // The first server in the file is the one that was scaled to zero.
    site.namespace
        .apply(&manifests.replacen("exec httpd", "exit 1; httpd", 1));
    let operator = site.operator();
    operator.set_policy(&format!(
        "mode = 'auto'\nauto = {{ types = ['scale_workload'], namespaces = ['{}'] }}",
        site.namespace.name
    ));
    let action = operator.offered("scale_workload");
    assert_eq!(action["verdict"], "allow", "{action}");

    let watch = operator.home.spawn(&operator.arguments("watch"));
    until("the undo is announced", || {
        holds(
            site.events()
                .iter()
                .any(|event| event.contains("undone by auto mode")),
            watch.output(),
        )
    });
    assert_eq!(site.spec("deploy/db")["replicas"], 0);
    site.assert_writes(2);
}
