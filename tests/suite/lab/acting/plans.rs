//! Plans of several steps, and each of the other actions, through kills, races and drift.

use serde_json::{Value, json};

use super::crashes::{Rig, is_write};
use super::gitops::{application, install_kinds};
use super::helm::helm;
use super::races::race;
use super::{Operator, Site, dead_node, pod_template};
use crate::support::{holds, until};

const FIX: &str = "edit_fields cm/shop-config data.POOL_SIZE=20";

/// A release whose pod crashes on a value in its ConfigMap.
fn misconfigured(site: &Site) {
    helm(
        site,
        "install shop CHART --set replicas=1,checksum=false,poolSize=many",
    );
    until("its pod has crashed", || {
        let restarts = site.kubectl("get pods --output jsonpath={..restartCount}");
        holds(!matches!(restarts.as_str(), "" | "0"), restarts)
    });
}

fn pool_size(site: &Site) -> Value {
    site.namespace.get("cm/shop-config")["data"]["POOL_SIZE"].take()
}

#[test]
#[ignore = "needs a cluster"]
fn a_plan_killed_between_its_steps_is_finished_by_the_next_approval() {
    let rig = Rig::new("plan-kill");
    misconfigured(&rig.site);
    let action = rig.operator.act(FIX);
    assert_eq!(action["steps"][1]["type"], "rollout_restart", "{action}");
    let (process, held) = rig.run_until("approve", &action, |request| {
        is_write(request) && request.contains("/deployments/")
    });
    drop((process, held));
    assert_eq!(rig.recovered(&action), "interrupted");
    assert_eq!(pool_size(&rig.site), "20");

    assert_eq!(
        rig.operator.decide("approve --wait", &action, 0)["state"],
        "verified"
    );
    rig.site.assert_writes(2);

    let (process, held) = rig.run_until("rollback", &action, is_write);
    assert_eq!(held.deliver(), 200);
    drop(process);
    assert_eq!(rig.recovered(&action), "interrupted");
    rig.operator.decide("approve", &action, 2);
    assert_eq!(
        rig.operator.decide("rollback", &action, 0)["state"],
        "rolled_back"
    );
    assert_eq!(pool_size(&rig.site), "many");
    rig.site.assert_writes(4);
    assert_eq!(rig.site.events().len(), 4);
}

/// Makes the target of an action of this type, and gives the action's words.
fn prepare(site: &Site, kind: &str, name: &str) -> String {
    let metadata = json!({"name": name});
    let (object, words) = match kind {
        "edit_fields" => (
            json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": {"ports": [{"port": 80}]}}),
            format!("service/{name} spec.ports[0].targetPort=8080"),
        ),
        "resume_cronjob" | "run_cronjob" => {
            let mut template = pod_template(name);
            template["spec"]["restartPolicy"] = "Never".into();
            let job = json!({"spec": {"suspend": true, "template": template}});
            let spec = json!({"schedule": "0 0 29 2 *", "suspend": true, "jobTemplate": job});
            (
                json!({"apiVersion": "batch/v1", "kind": "CronJob", "metadata": metadata, "spec": spec}),
                format!("cronjob/{name}"),
            )
        }
        "pause_sync" => (
            application(site, name, ("Deployment", "none")),
            format!("application/{name}"),
        ),
        "resume_sync" => (
            json!({"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization", "metadata": metadata, "spec": {"suspend": true}}),
            format!("kustomization/{name}"),
        ),
        "uncordon_node" => {
            let name = format!("{}-{name}", site.namespace.name);
            let mut node = dead_node(&name);
            node["spec"]["unschedulable"] = true.into();
            (node, format!("node/{name}"))
        }
        _ => (
            json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout", "metadata": metadata, "spec": {}}),
            format!("rollout/{name}"),
        ),
    };
    site.namespace.apply(&object.to_string());
    if kind == "abort_rollout" {
        site.kubectl(&format!(r#"patch {words} --subresource status --type merge --patch {{"status":{{"stableRS":"a","currentPodHash":"b"}}}}"#));
    }
    format!("{kind} {words}")
}

pub fn survives_kills_races_and_drift(kind: &str) {
    install_kinds();
    let rig = Rig::new(&kind.replace('_', "-"));
    let (site, operator) = (&rig.site, &rig.operator);
    site.grant("watchstand-act-gitops");
    site.grant("watchstand-act-nodes");
    let has_undo = kind != "run_cronjob";
    let declared = |words: &str| {
        let mut object = site.namespace.get(words.split(' ').nth(1).unwrap());
        // The node controller writes these in its own time.
        if kind == "uncordon_node" {
            object["spec"]["taints"].take();
            object["metadata"].take();
        }
        [
            object["spec"].take(),
            object["status"]["abort"].take(),
            object["metadata"]["annotations"].take(),
        ]
    };

    for (name, arrives, found) in [
        ("unsent", false, "proposed"),
        ("unrecorded", true, "verifying"),
    ] {
        let words = prepare(site, kind, name);
        let (before, action) = (declared(&words), operator.act(&words));
        let (process, held) = rig.run_until("approve", &action, is_write);
        assert!(!arrives || held.deliver() < 300);
        drop((process, held));
        assert_eq!(rig.recovered(&action), found, "{name}");
        operator.decide("approve", &action, if arrives { 2 } else { 0 });
        assert_eq!(declared(&words) != before, has_undo);
        operator.decide("rollback", &action, if has_undo { 0 } else { 2 });
        assert_eq!(declared(&words), before);
    }

    let (words, machines) = (
        prepare(site, kind, "raced"),
        [(); 3].map(|()| site.operator()),
    );
    let actions = machines.each_ref().map(|machine| machine.act(&words));
    assert_eq!(race(machines.iter().zip(&actions)), [0, 2, 2]);

    let words = prepare(site, kind, "drifted");
    let (action, target) = (operator.act(&words), words.split(' ').nth(1).unwrap());
    let edit = match kind {
        "edit_fields" => r#"{"selector":{"a":"b"}}"#,
        "uncordon_node" => r#"{"providerID":"another"}"#,
        _ => r#"{"timeZone":"UTC"}"#,
    };
    site.kubectl(&format!(
        r#"patch {target} --type merge --patch {{"spec":{edit}}}"#
    ));
    assert_eq!(operator.decide("approve", &action, 2)["state"], "expired");
    site.assert_writes(if has_undo { 5 } else { 3 });
}

macro_rules! each_survives {
    ($($kind:ident),*) => {$(
        #[test]
        #[ignore = "needs a cluster"]
        fn $kind() {
            survives_kills_races_and_drift(stringify!($kind));
        }
    )*};
}

each_survives!(
    edit_fields,
    resume_cronjob,
    run_cronjob,
    pause_sync,
    resume_sync,
    abort_rollout
);

/// The id of the latest change to the target that can be reverted.
fn change(operator: &Operator, target: &str, source: &str) -> String {
    until("the change is recorded", || {
        let listed = operator.run("changes").json();
        let mut changes = listed["changes"].as_array().unwrap().iter();
        let change = changes.find(|it| {
            it["target"] == target && it["source"] == source && it["can_revert"] == true
        });
        change
            .map(|it| it["id"].as_str().unwrap().to_owned())
            .ok_or_else(|| listed.to_string())
    })
}

#[test]
#[ignore = "needs a cluster"]
fn only_the_history_has_the_cure_for_an_edited_config_map_and_a_deleted_service() {
    let rig = Rig::new("revert");
    let (site, operator) = (&rig.site, &rig.operator);
    helm(
        site,
        "install shop CHART --set replicas=1,checksum=false,poolSize=17",
    );
    site.settle("deploy/shop");
    let watch = operator.home.spawn(&operator.arguments("watch"));
    until("it is watching", || {
        site.kubectl(&format!(
            "patch cm/shop-config --patch {{\"data\":{{\"LOG_LEVEL\":\"{}\"}}}}",
            fastrand::u32(..)
        ));
        let listed = operator.run("changes").stdout;
        holds(listed.contains("observed"), listed)
    });
    let service = site.spec("svc/shop");
    site.kubectl(r#"patch cm/shop-config --patch {"data":{"POOL_SIZE":"many"}}"#);
    site.kubectl("delete svc/shop");
    site.kubectl("delete pods --all");
    let deletion = change(operator, "Service/shop", "observed");
    drop(watch);

    let restore = operator.act(&format!("revert_change svc/shop change={deletion}"));
    let (process, held) = rig.run_until("approve", &restore, is_write);
    assert_eq!(held.deliver(), 201);
    drop(process);
    assert_eq!(rig.recovered(&restore), "verifying");
    operator.decide("approve", &restore, 2);
    assert_eq!(site.spec("svc/shop"), service);

    let revert = operator.offered("revert_change");
    assert_eq!(revert["steps"][1]["type"], "rollout_restart", "{revert}");
    operator.decide("approve --wait", &revert, 0);
    assert_eq!(pool_size(site), "17");

    let moved = json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "shop"}, "spec": {"ports": [{"port": 80, "targetPort": 81}]}});
    let apply = [
        "apply",
        "--server-side",
        "--dry-run=server",
        "--filename",
        "-",
    ];
    site.namespace
        .try_kubectl(&apply, &moved.to_string())
        .unwrap();
    site.kubectl(r#"patch svc/shop --patch {"spec":{"selector":{"a":"b"}}}"#);
    assert!(
        operator.decide("rollback", &restore, 2)["outcome"]
            .as_str()
            .unwrap()
            .contains("spec.selector")
    );
    site.kubectl(r#"patch svc/shop --patch {"spec":{"selector":{"a":null}}}"#);
    operator.decide("rollback", &restore, 0);
    assert_eq!(site.kubectl("get services --output name"), "");
}

#[test]
#[ignore = "needs a cluster"]
fn three_machines_revert_a_change_once_and_none_reverts_one_that_was_edited_since() {
    let site = Site::new("revert-race");
    let retarget = |name: &str, port: u16| {
        site.kubectl(&format!(
            r#"patch svc/{name} --patch {{"spec":{{"ports":[{{"port":80,"targetPort":{port}}}]}}}}"#
        ))
    };
    for name in ["raced", "drifted"] {
        let spec = json!({"ports": [{"port": 80, "targetPort": 8080}]});
        let service = json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec});
        site.namespace.apply(&service.to_string());
        retarget(name, 81);
    }
    let revert = |machine: &Operator, name: &str| {
        let id = change(machine, &format!("Service/{name}"), "inferred");
        machine.act(&format!("revert_change svc/{name} change={id}"))
    };
    let machines = [(); 3].map(|()| site.operator());
    let actions = machines.each_ref().map(|machine| revert(machine, "raced"));
    assert_eq!(race(machines.iter().zip(&actions)), [0, 2, 2]);
    assert_eq!(site.spec("svc/raced")["ports"][0]["targetPort"], 8080);

    let action = revert(&machines[0], "drifted");
    retarget("drifted", 82);
    assert_eq!(
        machines[0].decide("approve", &action, 2)["state"],
        "expired"
    );
    site.assert_writes(1);
}
