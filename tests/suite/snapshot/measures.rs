//! Alerts and measures in a snapshot, through `scan`. Every pod is Ready: `edge` calls `cart`, which calls `stock`.

use serde_json::{Value, json};

use crate::support::Home;

const STARTED: &str = "2027-01-01T00:00:00Z";
const WORKLOADS: [(&str, Option<&str>); 4] = [
    ("edge", Some("cart")),
    ("cart", Some("stock")),
    ("stock", None),
    ("mail", None),
];

fn objects(name: &str, callee: Option<&str>) -> [Value; 4] {
    let labels = json!({"app": name});
    let object = |version: &str,
                  kind: &str,
                  own: &str,
                  owner: Option<(&str, &str)>,
                  spec: Value,
                  status: Value| {
        let owners = owner.map(|(kind, name)| json!([{"apiVersion": "apps/v1", "kind": kind, "name": name, "uid": format!("{kind}-{name}"), "controller": true}]));
        let metadata = json!({"namespace": "shop", "name": own, "uid": format!("{kind}-{own}"), "labels": labels, "creationTimestamp": STARTED, "ownerReferences": owners});
        json!({"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec, "status": status})
    };
    let env =
        callee.map(|callee| json!([{"name": "NEXT_URL", "value": format!("http://{callee}:80")}]));
    let container = json!({"name": "app", "image": "app:1", "env": env, "ports": [{"containerPort": 80}], "resources": {"limits": {"cpu": "200m"}}});
    let pod = json!({"nodeName": "n1", "containers": [container]});
    let spec = json!({"replicas": 1, "selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}});
    let whole =
        json!({"replicas": 1, "readyReplicas": 1, "updatedReplicas": 1, "availableReplicas": 1});
    let running = json!({
        "phase": "Running", "startTime": STARTED,
        "conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": STARTED}],
        "containerStatuses": [{"name": "app", "ready": true, "restartCount": 0, "state": {"running": {"startedAt": STARTED}}}],
    });
    let set = format!("{name}-5d8f7c");
    [
        object(
            "apps/v1",
            "Deployment",
            name,
            None,
            spec.clone(),
            whole.clone(),
        ),
        object(
            "apps/v1",
            "ReplicaSet",
            &set,
            Some(("Deployment", name)),
            spec,
            whole,
        ),
        object(
            "v1",
            "Pod",
            &format!("{set}-x2x4z"),
            Some(("ReplicaSet", &set)),
            pod,
            running,
        ),
        object(
            "v1",
            "Service",
            name,
            None,
            json!({"selector": labels, "ports": [{"port": 80}]}),
            json!({}),
        ),
    ]
}

/// It steps from one value to the other at 03:05.
fn series(target: &str, measure: &str, before: f64, after: f64) -> Value {
    let values: Vec<_> = (0..40)
        .map(|at| if at < 20 { before } else { after })
        .collect();
    let (namespace, kind) = if target == "n1" {
        ("", "Node")
    } else {
        ("shop", "Deployment")
    };
    json!({"namespace": namespace, "target": format!("{kind}/{target}"), "measure": measure, "start": "2027-01-01T03:00:00Z", "step_seconds": 15, "values": values})
}

fn alert(name: &str, service: &str) -> Value {
    json!({
        "labels": {"alertname": name, "namespace": "shop", "service": service, "severity": "critical"},
        "annotations": {"summary": "mail is out of memory"},
        "startsAt": "2027-01-01T03:07:00Z", "status": {"state": "active"},
    })
}

fn snapshot(alerts: &[Value], series: Option<&[Value]>) -> Value {
    let objects: Vec<_> = WORKLOADS
        .iter()
        .flat_map(|(name, callee)| objects(name, *callee))
        .collect();
    json!({
        "format": "watchstand-snapshot", "version": 1, "context": "prod", "recorded_at": "2027-01-01T03:10:00Z",
        "objects": objects, "alerts": alerts, "series": series,
    })
}

fn slow_chain(more: Value) -> Vec<Value> {
    let slow = ["edge", "cart", "stock"].map(|name| series(name, "latency_p90", 0.05, 2.0));
    [&slow[..], &[series("stock", "cpu_cores", 0.1, 0.1), more]].concat()
}

fn incidents(snapshot: &Value) -> Vec<Value> {
    let home = Home::new();
    home.write("shop.json", snapshot.to_string());
    // Through a second recording, which must lose nothing.
    home.run(&[
        "--snapshot",
        "shop.json",
        "snapshot",
        "again.json.gz",
        "-n",
        "shop",
    ])
    .exits(0);
    let [first, second] = ["shop.json", "again.json.gz"].map(|file| {
        let mut scan = home.run(&["scan", "--snapshot", file, "-o", "json"]).json();
        serde_json::from_value::<Vec<Value>>(scan["incidents"].take()).unwrap()
    });
    let targets = |all: &[Value]| {
        all.iter()
            .map(|one| one["target"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(targets(&first), targets(&second));
    first
}

#[track_caller]
fn assert_one_incident(snapshot: &Value, target: &str, words: &str) -> Value {
    let [incident] = incidents(snapshot)
        .try_into()
        .unwrap_or_else(|all| panic!("{all:#?}"));
    let hypothesis = incident["findings"][0]["hypothesis"]
        .as_str()
        .unwrap_or_default();
    assert!(
        incident["target"] == target && hypothesis.contains(words),
        "{incident:#}"
    );
    incident
}

#[test]
fn alerts_with_one_cause_are_one_incident_where_it_starts() {
    let alerts = [alert("Slow", "edge"), alert("Timeouts", "cart")];
    for (more, target, words) in [
        (
            series("stock", "cpu_throttled", 0.0, 0.8),
            "Deployment/stock",
            "short of CPU",
        ),
        (
            series("stock", "cpu_throttled", 0.8, 0.8),
            "Deployment/stock",
            "network delay",
        ),
        (
            series("n1", "tcp_retransmits", 0.1, 40.0),
            "Node/n1",
            "packet loss",
        ),
    ] {
        let mut shop = snapshot(&alerts, Some(&slow_chain(more)));
        let node = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n1"}, "status": {"conditions": [{"type": "Ready", "status": "True"}]}});
        shop["objects"].as_array_mut().unwrap().push(node);
        let incident = assert_one_incident(&shop, target, words);
        assert_eq!(incident["impact"], "down");
        assert_eq!(incident["dependents"].as_array().unwrap().len(), 2);
    }
}

#[test]
fn measures_alone_and_silenced_alerts_open_nothing() {
    let mut silenced = alert("Slow", "edge");
    silenced["status"] = json!({"state": "suppressed", "silencedBy": ["s1"]});
    let moved = slow_chain(series("stock", "cpu_throttled", 0.0, 0.8));
    assert_eq!(
        incidents(&snapshot(&[silenced], Some(&moved))),
        [] as [Value; 0]
    );
}

#[test]
fn unexplained_alerts_are_one_incident_only_where_calls_or_a_rule_join_them() {
    let mut alerts = vec![alert("Slow", "edge"), alert("Timeouts", "cart")];
    assert_one_incident(
        &snapshot(&alerts, None),
        "Deployment/cart",
        "no cause for them was found",
    );
    alerts.push(alert("Backlog", "mail"));
    assert_eq!(incidents(&snapshot(&alerts, None)).len(), 2);
}

#[test]
fn an_alert_joins_a_failure_that_it_may_call_and_no_other() {
    let failing = |alerting: &str, broken: &str| {
        let mut shop = snapshot(&[alert("Errors", alerting)], None);
        let mut objects = shop["objects"].as_array_mut().unwrap().iter_mut();
        let pod =
            objects.find(|one| one["kind"] == "Pod" && one["metadata"]["labels"]["app"] == broken);
        let exit = json!({"terminated": {"reason": "OOMKilled", "exitCode": 137, "finishedAt": "2027-01-01T03:09:00Z"}});
        pod.unwrap()["status"] = json!({
            "phase": "Running", "startTime": "2027-01-01T03:05:00Z",
            "conditions": [{"type": "Ready", "status": "False", "lastTransitionTime": "2027-01-01T03:05:00Z"}],
            "containerStatuses": [{"name": "app", "ready": false, "restartCount": 5, "state": {"waiting": {"reason": "CrashLoopBackOff"}}, "lastState": exit}],
        });
        incidents(&shop).len()
    };
    assert_eq!(failing("edge", "stock"), 1);
    assert_eq!(failing("edge", "mail"), 1, "no spec says who calls mail");
    assert_eq!(failing("mail", "stock"), 2);
}

#[test]
fn throttling_is_read_from_the_kubelet_without_prometheus() {
    let with_use = |millicores: u64| {
        let (mut shop, pod) = (
            snapshot(&[alert("Slow", "stock")], None),
            "stock-5d8f7c-x2x4z",
        );
        let container = json!({"name": "app", "cpu": {"usageNanoCores": millicores * 1_000_000}});
        let stats = json!({"podRef": {"namespace": "shop", "name": pod, "uid": format!("Pod-{pod}")}, "containers": [container]});
        shop["paths"] = json!({"/api/v1/nodes/n1/proxy/stats/summary": {"pods": [stats]}});
        shop["throttling"] = json!({"n1": [{"namespace": "shop", "pod": pod, "container": "app", "periods": 1000, "throttled": 870}]});
        shop
    };
    assert_one_incident(
        &with_use(150),
        "Deployment/stock",
        "throttled in 87% of its periods",
    );
    assert_one_incident(&with_use(30), "Deployment/stock", "it uses 15% of it");
    assert_one_incident(&with_use(5), "Deployment/stock", "No cause was found");
}
