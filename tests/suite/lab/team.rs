//! Two machines, each with its own store, that meet in the API server; and one machine with two clusters.

use std::process::Command;

use serde_json::{Value, json};

use super::acting::{Site, id};
use crate::support::cluster::{self, Namespace};
use crate::support::{Home, holds, repository, until};

/// A Deployment that is rolled to a tag that does not exist.
fn break_rollout(site: &Site) {
    site.namespace
        .apply(&std::fs::read_to_string(repository("tests/lab/faults/storefront.yaml")).unwrap());
    site.settle("deploy/web");
    site.kubectl("set image deploy/web app=localhost:5000/app:2.1");
}

fn run(home: &Home, namespace: &Namespace, words: &str, code: i32) -> (Value, String) {
    let words: Vec<_> = words
        .split(' ')
        .chain(["-o", "json", "-n", &namespace.name])
        .collect();
    let run = home.run(&words).exits(code);
    (
        serde_json::from_str(&run.stdout).unwrap_or_default(),
        run.stderr,
    )
}

fn proposed(home: &Home, namespace: &Namespace) -> Value {
    until("a rollback is proposed", || {
        let scan = home
            .run(&["scan", "-o", "json", "-n", &namespace.name])
            .json();
        let incident = &scan["incidents"][0];
        holds(incident["actions"][0]["state"] == "proposed", &scan).map(|()| incident.clone())
    })
}

#[test]
#[ignore = "needs a cluster"]
fn a_second_machine_sees_decisions_and_obeys_a_stop_and_a_reader_is_told_that_it_cannot_write() {
    let site = Site::with_roles("team", &["watchstand-read", "watchstand-read-cluster"]);
    let namespace = &site.namespace;
    let config = format!("[team]\nnamespace = '{}'", namespace.name);
    let [first, second] = [(); 2].map(|()| cluster::home().with_config(&config));
    let reader = Home::new()
        .with("KUBECONFIG", site.kubeconfig())
        .with_config(&config);
    namespace.apply(&first.run(&["team", "--manifest"]).exits(0).stdout);
    break_rollout(&site);
    let [one, other, readers] = [&first, &second, &reader].map(|home| proposed(home, namespace));
    let board = || namespace.get("configmap/watchstand-team")["data"].take();
    run(
        &first,
        namespace,
        &format!("note {} unshared --read-only", id(&one)),
        0,
    );
    assert_eq!(board(), Value::Null);

    let (_, warned) = run(
        &reader,
        namespace,
        &format!("note {} mine", id(&readers)),
        0,
    );
    assert!(
        warned.contains("Teammates do not see your decisions"),
        "{warned}"
    );
    run(&first, namespace, &format!("ack {}", id(&one)), 0);
    for home in [&second, &reader] {
        let seen = proposed(home, namespace);
        assert!(seen["acknowledged_by"].is_string(), "{seen}");
    }

    assert_ne!(run(&first, namespace, "stop", 0).0["shared_on"], json!([]));
    let approve = format!("approve {}", id(&other["actions"][0]));
    assert!(run(&second, namespace, &approve, 2).1.contains("stop"));
    assert!(run(&reader, namespace, "arm", 1).1.contains("still holds"));
    run(&first, namespace, "arm", 0);

    let watching = reader.spawn(&["watch", "-n", &namespace.name]);
    let told = |what: &str| {
        until(what, || {
            holds(watching.output().contains(what), watching.output())
        })
    };
    run(
        &first,
        namespace,
        &format!("refuse {} --reason=wait", id(&one["actions"][0])),
        0,
    );
    told("refused rollback_deployment");
    let rescan = run(&reader, namespace, "scan", 2).0;
    let actions = rescan["incidents"][0]["actions"].as_array().unwrap();
    assert!(
        actions.iter().all(|action| action["state"] == "expired"),
        "{rescan}"
    );

    run(&second, namespace, &approve, 0);
    let entries = run(&first, namespace, "team", 0).0["entries"].take();
    let deeds: Vec<_> = entries
        .as_array()
        .unwrap()
        .iter()
        .map(|entry| entry["did"].clone())
        .collect();
    assert_eq!(
        json!(deeds),
        json!(["acted", "refused", "acknowledged", "noted"])
    );
}

#[test]
#[ignore = "needs a cluster"]
fn a_dead_cluster_makes_the_scan_incomplete_and_holds_up_no_action_on_the_other() {
    let site = Site::new("fleet");
    let namespace = &site.namespace;
    break_rollout(&site);
    // It takes connections, and never answers.
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let mut kubeconfig: Value = serde_json::from_str(&cluster::kubectl(&[
        "config", "view", "--raw", "--minify", "-o", "json",
    ]))
    .unwrap();
    let live = kubeconfig["current-context"].as_str().unwrap().to_owned();
    let server = json!({"name": "dead", "cluster": {"server": format!("http://{}", silent.local_addr().unwrap())}});
    kubeconfig["clusters"].as_array_mut().unwrap().push(server);
    kubeconfig["contexts"]
        .as_array_mut()
        .unwrap()
        .push(json!({"name": "dead", "context": {"cluster": "dead"}}));
    let home = Home::new().with_config(&format!("[queue]\ncontexts = ['dead', '{live}']"));
    home.write("kubeconfig", kubeconfig.to_string());

    let incident = proposed(&home, namespace);
    assert_eq!(incident["context"], live);
    let scan = run(&home, namespace, &format!("scan --contexts {live},dead"), 2).0;
    assert!(
        scan["complete"] == false && scan["warnings"].to_string().contains("dead: "),
        "{scan}"
    );
    let approved = run(
        &home,
        namespace,
        &format!("approve {}", id(&incident["actions"][0])),
        0,
    )
    .0;
    assert_eq!(approved["state"], "verifying");
}

#[test]
#[ignore = "needs a cluster"]
fn a_machine_that_was_not_watching_gets_the_old_value_from_the_watcher_in_the_cluster() {
    let site = Site::new("watcher");
    let (namespace, name) = (&site.namespace, site.namespace.name.as_str());
    let image = "localhost:5000/watchstand:test";
    let import = Command::new(repository("tests/lab/image"))
        .arg(cluster::kubeconfig())
        .args([Home::BINARY, image])
        .status();
    assert!(import.unwrap().success());
    // The shipped manifest, kept to one namespace. The lab has no storage class.
    let shipped = std::fs::read_to_string(repository("assets/deploy/watcher.yaml")).unwrap();
    let kept: Vec<_> = shipped
        .split("---\n")
        .filter(|part| {
            !part.contains("kind: Namespace") && !part.contains("kind: PersistentVolumeClaim")
        })
        .collect();
    namespace.apply(
        &kept
            .join("---\n")
            .replace("namespace: watchstand", &format!("namespace: {name}"))
            .replace("kind: ClusterRoleBinding", "kind: RoleBinding")
            .replace("watchstand:0.1.0", image)
            .replace("[watch, ", &format!("[watch, -n, {name}, "))
            .replace(
                "persistentVolumeClaim: {claimName: watcher}",
                "emptyDir: {}",
            ),
    );
    site.kubectl("create configmap settings --from-literal POOL_SIZE=20 --from-literal DB_PASSWORD=hunter2hunter2");
    site.settle("deploy/watcher");
    site.kubectl(r#"patch configmap settings --patch {"data":{"POOL_SIZE":"many"}}"#);
    site.kubectl(r#"patch configmap settings --patch {"data":{"DB_PASSWORD":"hunter3hunter3"}}"#);

    let config = format!("[team]\nnamespace = '{name}'");
    let laptop = Home::new()
        .with("KUBECONFIG", site.kubeconfig())
        .with_config(&config);
    let (unbound, warned) = run(&laptop, namespace, "changes", 0);
    assert!(
        warned.contains("watchstand-history") && !unbound.to_string().contains("observed"),
        "{warned}"
    );

    let laptop = cluster::home().with_config(&config);
    let edit = json!([{"path": "data.POOL_SIZE", "before": "20", "after": "many"}]);
    until("both edits come from the watcher", || {
        let found = run(&laptop, namespace, "changes", 0).0;
        let observed: Vec<_> = found["changes"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|change| change["source"] == "observed")
            .collect();
        let has_edit = observed
            .iter()
            .any(|change| change["fields"] == edit && change["can_revert"] == true);
        holds(
            has_edit && json!(observed).to_string().contains("DB_PASSWORD"),
            &found,
        )
    });
    assert!(!laptop.stored().contains("hunter2hunter2"));

    let pod = site.kubectl("get pods -o jsonpath={.items[0].metadata.name}");
    let from_outside = |port_and_path: &str| {
        namespace.try_kubectl(
            &[
                "get",
                "--raw",
                &format!("/api/v1/namespaces/{name}/pods/{pod}:{port_and_path}"),
            ],
            "",
        )
    };
    assert!(
        from_outside("9096/proxy/metrics")
            .unwrap()
            .contains("watchstand_watching{")
    );
    assert!(from_outside("9097/proxy/v1/changes?since=0").is_err());
}

#[test]
#[ignore = "needs a cluster"]
fn a_handover_no_longer_calls_a_change_live_once_it_is_reverted() {
    let site = Site::new("live");
    site.deploy(&super::acting::workload("Deployment", "web", 1));
    let operator = site.operator();
    let action = operator.act("scale_workload deploy/web replicas=2");
    operator.decide("approve", &action, 0);
    let handover = || {
        operator
            .home
            .run(&["report", "--since", "1h", "-n", &site.namespace.name])
            .exits(0)
            .stdout
    };
    assert!(handover().contains("Undo: `watchstand rollback"));
    site.kubectl("scale deploy/web --replicas 1");
    assert!(!handover().contains("Undo: `watchstand rollback"));
}
