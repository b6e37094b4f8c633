//! Faults whose cure only the change history knows.

use serde_json::Value;

use super::acting::{Operator, Site};
use crate::support::{Background, holds, repository, until};

/// Made with `create`, so that no last-applied annotation holds the first values.
fn watched(fault: &str, workload: &str, works: &str) -> (Site, Operator, Background) {
    let site = Site::new(fault);
    let manifests = repository(&format!("tests/lab/history-faults/{fault}.yaml"));
    site.kubectl(&format!("create --filename {}", manifests.display()));
    site.settle(workload);
    until("it has worked for a while", || {
        let log = site.namespace.try_kubectl(&["logs", workload], "")?;
        holds(log.matches(works).count() >= 10, log)
    });
    let operator = site.operator();
    let watch = operator.home.spawn(&operator.arguments("watch"));
    // A change that it has seen shows that it is watching.
    let mut marks = 0;
    until("it watches", || {
        marks += 1;
        site.kubectl(&format!("create configmap mark-{marks}"));
        site.kubectl(&format!("create service clusterip mark-{marks} --tcp 1"));
        site.kubectl(&format!(
            "delete configmap/mark-{marks} service/mark-{marks}"
        ));
        let seen = changes(&operator)
            .iter()
            .map(|change| change["target"].to_string())
            .collect::<String>();
        holds(
            seen.contains("ConfigMap/mark") && seen.contains("Service/mark"),
            seen,
        )
    });
    (site, operator, watch)
}

fn logs(site: &Site, workload: &str, words: &str) {
    until(&format!("{workload} logs {words}"), || {
        let line = site
            .namespace
            .try_kubectl(&["logs", workload, "--tail", "1"], "")?;
        holds(line.contains(words), line)
    });
}

fn changes(operator: &Operator) -> Vec<Value> {
    serde_json::from_value(operator.run("changes").exits(0).json()["changes"].take()).unwrap()
}

#[test]
#[ignore = "needs a cluster"]
fn an_edit_that_fails_the_work_of_ready_pods_is_reverted_after_the_watch_has_ended() {
    let (site, operator, watch) = watched("intake", "deploy/intake", "batch stored");
    let before = site.namespace.get("configmap/intake-limits")["data"].take();
    site.kubectl(r#"patch configmap/intake-limits --patch {"data":{"MAX_BATCH_ROWS":"50","SINK_URL":"postgres://intake:lab-only-N3wer@sink.example/intake"}}"#);
    // A write to the pod makes the kubelet refresh its volumes now.
    site.kubectl("annotate pods --selector app=intake refresh=1");
    logs(&site, "deploy/intake", "batch failed");
    until("the edit is recorded", || {
        let listed = changes(&operator);
        let is_it = |it: &Value| it["manager"] == "kubectl-patch" && it["source"] == "observed";
        holds(listed.iter().any(is_it), format!("{listed:?}"))
    });
    drop(watch);

    let listed = changes(&operator);
    let edit = listed
        .iter()
        .find(|change| change["manager"] == "kubectl-patch")
        .unwrap();
    assert_eq!(
        (&edit["source"], &edit["fields"][0]["before"]),
        (&"observed".into(), &"5000".into())
    );
    assert!(!format!("{listed:?}").contains("lab-only"), "{listed:?}");
    let action = operator.offered("revert_change");
    assert_eq!(operator.incident_of(&action)["change"]["id"], edit["id"]);
    assert_eq!(
        operator.decide("approve --wait", &action, 0)["state"],
        "verified"
    );
    assert_eq!(
        site.namespace.get("configmap/intake-limits")["data"],
        before
    );
    logs(&site, "deploy/intake", "batch stored");

    // To someone who was not watching, the edit has no earlier value.
    let cold = changes(&site.operator());
    let mut edits = cold
        .iter()
        .filter(|change| change["target"] == "ConfigMap/intake-limits");
    assert!(
        edits.all(|change| change["source"] == "inferred" && change["can_revert"] == false),
        "{cold:?}"
    );
}

#[test]
#[ignore = "needs a cluster"]
fn a_deleted_service_is_brought_back() {
    let (site, operator, _watch) = watched("pricing", "deploy/pricing", "priced at");
    let ports = site.spec("service/rates")["ports"].take();
    site.kubectl("delete service/rates");
    let action = operator.offered("revert_change");
    assert_eq!(action["target"], "Service/rates");
    assert_eq!(
        operator.decide("approve --wait", &action, 0)["state"],
        "verified"
    );
    assert_eq!(site.spec("service/rates")["ports"], ports);
    logs(&site, "deploy/pricing", "priced at");
}
