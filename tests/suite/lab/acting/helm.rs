//! The user's own tools keep working after ours has written.

use std::process::Command;

use super::Site;
use crate::support::cluster::kubeconfig;
use crate::support::repository;

#[track_caller]
pub fn helm(site: &Site, words: &str) {
    let chart = repository("tests/lab/chart");
    let words = words.split(' ').map(|word| {
        if word == "CHART" {
            chart.to_str().unwrap()
        } else {
            word
        }
    });
    let mut command = Command::new("helm");
    command
        .env("KUBECONFIG", kubeconfig())
        .args(["--namespace", &site.namespace.name])
        .args(words);
    let output = command.output().unwrap();
    assert!(
        output.status.success(),
        "{command:?}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
}

fn memory(site: &Site) -> serde_json::Value {
    site.spec("deploy/shop")["template"]["spec"]["containers"][0]["resources"]["limits"]["memory"]
        .take()
}

#[test]
#[ignore = "needs a cluster"]
fn helm_upgrades_and_rolls_back_after_a_rollback_a_resize_an_edit_and_an_undo() {
    let site = Site::new("helm");
    let operator = site.operator();
    let deploy = |values: &str| {
        helm(
            &site,
            &format!("upgrade --install shop CHART --set replicas=0,{values}"),
        );
        site.settle("deploy/shop");
    };
    deploy("tag=1");
    deploy("tag=2");
    let rollback = operator.act("rollback_deployment deploy/shop");
    assert!(
        operator.decide("review", &rollback, 0)["lasting_fix"]
            .as_str()
            .unwrap()
            .ends_with("rollback shop")
    );
    operator.decide("approve", &rollback, 0);
    deploy("tag=3");

    let resize =
        operator.act("set_resources deploy/shop container=app memory_limit=200Mi cpu_limit=1");
    operator.decide("approve", &resize, 0);
    operator.decide("rollback", &resize, 0);
    deploy("memory=96Mi");
    assert_eq!(memory(&site), "96Mi");

    for words in [
        "set_resources deploy/shop container=app memory_limit=300Mi",
        "edit_fields cm/shop-config data.POOL_SIZE=5",
        "edit_fields svc/shop spec.ports[0].targetPort=9000",
    ] {
        operator.decide("approve", &operator.act(words), 0);
    }
    helm(&site, "rollback shop 1");
    assert_eq!(memory(&site), "64Mi");
    assert_eq!(site.spec("svc/shop")["ports"][0]["targetPort"], 8080);
    assert_eq!(
        site.namespace.get("cm/shop-config")["data"]["POOL_SIZE"],
        "20"
    );
}

#[test]
#[ignore = "needs a cluster"]
fn a_server_side_apply_has_no_conflict_even_after_a_kill() {
    let rig = super::crashes::Rig::new("apply");
    let apply = |replicas| {
        let manifest = super::workload("Deployment", "web", replicas).to_string();
        rig.site
            .namespace
            .try_kubectl(&["apply", "--server-side", "--filename", "-"], &manifest)
    };
    apply(0).unwrap();
    rig.site.settle("deploy/web");
    let action = rig
        .operator
        .act(&format!("set_image deploy/web {}", super::NEXT_IMAGE));
    let (process, held) = rig.run_until("approve", &action, super::crashes::is_write);
    assert_eq!(held.deliver(), 200);
    drop(process);
    assert!(apply(0).unwrap_err().contains("conflict"));

    rig.operator.decide("approve", &action, 2);
    apply(0).unwrap();
    assert_eq!(
        rig.site.spec("deploy/web")["template"]["spec"]["containers"][0]["image"],
        super::IMAGE
    );
}
