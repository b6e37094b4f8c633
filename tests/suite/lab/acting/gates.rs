//! Each gate is seen to fire and not to fire. `wide_outage` needs nodes, so it is in `alone`.

use serde_json::{Value, json};

use super::{NEXT_IMAGE, Site, reasons, workload};
use crate::support::{holds, until};

const SCALE: &str = "scale_workload deploy/web replicas=3";

fn has_reason(action: &Value, code: &str) -> bool {
    action["reasons"]
        .as_array()
        .unwrap()
        .iter()
        .any(|reason| reason["code"] == code)
}

#[test]
#[ignore = "needs a cluster"]
fn gates_on_the_target() {
    let site = Site::new("gates");
    let operator = site.operator();
    site.deploy(&workload("Deployment", "web", 2));
    let restart = format!("restart_pod pod/{}", site.pods("web")[0]);
    let judged = |words: &str| reasons(&operator.act(words));
    assert_eq!([judged(SCALE), judged(&restart)], ["", ""]);

    for (policy, words, expected) in [
        ("mode = 'observe'", SCALE, "mode!"),
        ("namespaces = ['elsewhere']", SCALE, "scope!"),
        (
            &format!("protected_namespaces = ['{}']", site.namespace.name),
            SCALE,
            "scope!",
        ),
        (
            "max_ready_pods = 1",
            "rollout_restart deploy/web",
            "blast_radius!",
        ),
        ("max_ready_pods = 2", "rollout_restart deploy/web", ""),
        (
            "maintenance = [{ from = '2020-01-01T00:00:00Z', to = '2999-01-01T00:00:00Z' }]",
            SCALE,
            "maintenance",
        ),
        (
            "",
            "set_image deploy/web container=absent image=app:2",
            "target!",
        ),
    ] {
        operator.set_policy(policy);
        assert_eq!(judged(words), expected, "{policy}");
    }
    let unexplained = operator
        .run("act scale_workload deploy/web --arg replicas=3 --reason=")
        .exits(2)
        .json();
    assert_eq!(reasons(&unexplained), "evidence!");
    let (scale, delete_all) = (
        operator.act(SCALE),
        operator.act("scale_workload deploy/web replicas=0"),
    );
    assert!(!has_reason(&scale, "risk_tier") && has_reason(&delete_all, "risk_tier"));
    assert!(
        !has_reason(&scale, "irreversible") && has_reason(&operator.act(&restart), "irreversible")
    );

    for (change, revert, words, expected) in [
        (
            "label deploy/web watchstand.dev/protected=true",
            "label deploy/web watchstand.dev/protected-",
            restart.as_str(),
            "scope!",
        ),
        (
            "label deploy/web app.kubernetes.io/managed-by=Helm",
            "label deploy/web app.kubernetes.io/managed-by-",
            SCALE,
            "another_owner",
        ),
        (
            "autoscale deploy/web --min 2 --max 4",
            "delete hpa/web",
            SCALE,
            "another_owner",
        ),
        (
            "create pdb web --selector app=web --min-available 2",
            "delete pdb/web",
            restart.as_str(),
            "disruption_budget!",
        ),
    ] {
        site.kubectl(change);
        assert_eq!(judged(words), expected, "{change}");
        site.kubectl(revert);
    }
    site.kubectl("create pdb roomy --selector app=web --min-available 1");
    site.kubectl("wait pdb/roomy --for jsonpath={.status.disruptionsAllowed}=1 --timeout 240s");
    assert_eq!([judged(SCALE), judged(&restart)], ["", ""]);

    operator.run("stop").exits(0);
    let action = operator.act(&restart);
    assert_eq!(reasons(&operator.decide("approve", &action, 2)), "mode!");
    operator.run("arm").exits(0);
    site.assert_writes(0);
    operator.decide("approve --wait", &action, 0);
    site.assert_writes(1);
}

#[test]
#[ignore = "needs a cluster"]
fn the_last_replica_a_bare_pod_and_a_rollout_in_flight() {
    let site = Site::new("in-flight");
    let operator = site.operator();
    let mut web = workload("Deployment", "web", 1);
    site.deploy(&web);
    assert_eq!(
        reasons(&operator.act(&format!("restart_pod pod/{}", site.pods("web")[0]))),
        "blast_radius!"
    );
    site.kubectl("run bare --image localhost:5000/app:1 --overrides {\"spec\":{\"nodeSelector\":{\"no\":\"where\"}}}");
    assert_eq!(reasons(&operator.act("restart_pod pod/bare")), "target!");

    web["spec"]["template"]["spec"]["containers"][0]["readinessProbe"] =
        json!({"exec": {"command": ["true"]}, "initialDelaySeconds": 3600});
    site.namespace.apply(&web.to_string());
    until("the new pod exists", || {
        holds(site.pods("web").len() == 2, "one pod")
    });
    site.kubectl("wait deploy/web --for jsonpath={.status.replicas}=2 --timeout 240s");
    let rollback = operator.act("rollback_deployment deploy/web");
    assert_eq!(
        reasons(&operator.decide("approve", &rollback, 2)),
        "rollout_in_flight!"
    );
    site.assert_writes(0);
}

#[test]
#[ignore = "needs a cluster"]
fn cooldown_budget_and_quarantine() {
    let site = Site::new("pace");
    let operator = site.operator();
    site.deploy(&workload("Deployment", "web", 0));
    let restart = || {
        site.settle("deploy/web");
        operator.act("rollout_restart deploy/web")
    };
    operator.decide("approve", &restart(), 0);
    let again = restart();
    assert_eq!(reasons(&again), "cooldown!");
    assert_eq!(
        reasons(&operator.act(&format!("set_image deploy/web {NEXT_IMAGE}"))),
        ""
    );

    operator.set_policy("cooldown = '0'\nactions_per_hour = 2");
    assert_eq!(reasons(&operator.decide("approve", &again, 0)), "");
    assert_eq!(
        reasons(&operator.decide("approve", &restart(), 0)),
        "budget"
    );
    let fourth = restart();
    assert_eq!(
        reasons(&operator.decide("approve", &fourth, 2)),
        "quarantine! budget"
    );
    assert_eq!(
        operator.run("quarantine").json()["quarantines"][0]["workload"]["name"],
        "web"
    );
    operator.run("quarantine --lift deploy/web").exits(0);
    operator.decide("approve", &fourth, 0);
    site.assert_writes(4);
}

#[test]
#[ignore = "needs a cluster"]
fn a_user_of_one_namespace_is_told_what_they_may_not_see_or_do() {
    let site = Site::with_roles("reader", &["watchstand-read"]);
    let operator = site.operator();
    site.deploy(&workload("Deployment", "web", 0));
    let action = operator.act(&format!("set_image deploy/web {NEXT_IMAGE}"));
    assert_eq!(reasons(&action), "wide_outage");
    assert_eq!(
        reasons(&operator.decide("approve", &action, 2)),
        "permission! wide_outage"
    );
    assert!(operator.run("check").stdout.contains("patch deployments"));
    site.assert_writes(0);

    site.grant("watchstand-act");
    operator.decide("approve", &action, 0);
    assert!(!operator.run("check").stdout.contains("patch deployments"));
}
