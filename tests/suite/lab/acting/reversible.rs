//! Every action works, passes its own check and, where it has an undo, leaves the spec as it was.

use serde_json::json;

use super::{NEXT_IMAGE, Operator, Site, pod_template, workload};

/// The server spells both of these amounts differently.
const RESOURCES: &str =
    "container=app memory_limit=1024Mi memory_request=8Mi cpu_limit=0.5 cpu_request=0.001";

#[track_caller]
fn apply_and_undo(site: &Site, operator: &Operator, words: &str) {
    let target = words.split(' ').nth(1).unwrap();
    let before = site.spec(target);
    let action = operator.act(words);
    assert_eq!(
        operator.decide("approve --wait", &action, 0)["state"],
        "verified",
        "{words}"
    );
    assert_ne!(site.spec(target), before, "{words}");
    assert_eq!(
        operator.decide("rollback", &action, 0)["state"],
        "rolled_back"
    );
    assert_eq!(site.spec(target), before, "{words}");
    if !target.starts_with("cronjob") {
        site.settle(target);
    }
}

/// Revision 2 adds a list, a map key and a nested object, which the rollback must take away again.
fn roll_back_and_forth(kind: &str, more: &[String]) {
    let lower = kind.to_lowercase();
    let (site, target) = (Site::new(&lower), format!("{lower}/web"));
    let mut web = workload(kind, "web", 1);
    site.deploy(&web);
    let first = site.spec(&target);
    let template = &mut web["spec"]["template"];
    template["metadata"]["annotations"] = json!({"example.com/build": "2"});
    template["spec"]["containers"][0]["env"] = json!([{"name": "MODE", "value": "new"}]);
    template["spec"]["containers"][0]["securityContext"] = json!({"runAsUser": 1000});
    site.deploy(&web);

    let (operator, second) = (site.operator(), site.spec(&target));
    let rollback = operator.act(&format!("rollback_{lower} {target}"));
    operator.decide("approve --wait", &rollback, 0);
    assert_eq!(site.spec(&target), first);
    operator.decide("rollback", &rollback, 0);
    assert_eq!(site.spec(&target), second);
    site.settle(&target);

    more.iter()
        .for_each(|words| apply_and_undo(&site, &operator, words));
    site.assert_writes(2 + 2 * more.len());
    let events = site.events();
    assert_eq!(events.len(), 2 + 2 * more.len());
    assert!(
        events.iter().all(|event| event.contains(&format!(
            "by system:serviceaccount:{}:operator",
            site.namespace.name
        ))),
        "{events:?}"
    );
}

#[test]
#[ignore = "needs a cluster"]
fn on_a_deployment() {
    roll_back_and_forth(
        "Deployment",
        &[
            "scale_workload deploy/web replicas=0".into(),
            format!("set_resources deploy/web {RESOURCES}"),
        ],
    );
}

#[test]
#[ignore = "needs a cluster"]
fn on_a_stateful_set() {
    roll_back_and_forth("StatefulSet", &["scale_workload sts/web replicas=2".into()]);
}

#[test]
#[ignore = "needs a cluster"]
fn on_a_daemon_set() {
    roll_back_and_forth("DaemonSet", &[format!("set_image ds/web {NEXT_IMAGE}")]);
}

#[test]
#[ignore = "needs a cluster"]
fn on_a_cron_job_and_its_job() {
    let site = Site::new("cron");
    let operator = site.operator();
    let mut template = pod_template("nightly");
    template["spec"]["restartPolicy"] = "Never".into();
    let spec = json!({"schedule": "0 0 29 2 *", "jobTemplate": {"spec": {"suspend": true, "template": template}}});
    site.namespace.apply(&json!({"apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": "nightly"}, "spec": spec}).to_string());
    for words in [
        "suspend_cronjob cronjob/nightly".into(),
        format!("set_image cronjob/nightly {NEXT_IMAGE}"),
        format!("set_resources cronjob/nightly {RESOURCES}"),
    ] {
        apply_and_undo(&site, &operator, &words);
    }

    let invalid =
        operator.act("set_resources cronjob/nightly container=app cpu_request=2 cpu_limit=1");
    operator.set_policy("cooldown = '0'");
    assert_eq!(operator.decide("approve", &invalid, 2)["state"], "failed");

    site.kubectl("create job once --from cronjob/nightly");
    let delete = operator.act("delete_job job/once");
    assert_eq!(
        operator.decide("approve --mode dry-run", &delete, 0)["state"],
        "dry_run"
    );
    assert!(site.namespace.get("job/once")["metadata"]["deletionTimestamp"].is_null());
    operator.decide("approve --wait", &delete, 0);
    assert_eq!(site.kubectl("get jobs --output name"), "");
    operator.decide("rollback", &delete, 2);
    site.assert_writes(7);
}
