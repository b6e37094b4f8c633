//! The reader and the recordings, from the outside.

use std::time::Duration;

use serde_json::{Value, json};

use super::*;

const JSON_PATCH: &str = "application/json-patch+json";
const EVERYTHING: &Selector = &Selector {
    labels: String::new(),
    fields: String::new(),
};

fn object(kind: &str, name: &str, owner: Option<(&str, &str, &str)>) -> Value {
    let owners: Vec<Value> = owner.iter().map(|(version, kind, name)| json!({"apiVersion": version, "kind": kind, "name": name, "controller": true})).collect();
    json!({
        "kind": kind,
        "metadata": {"namespace": "shop", "name": name, "labels": {"app": "web"}, "ownerReferences": owners},
        "spec": {"selector": {"matchLabels": {"app": "web"}}},
    })
}

fn names(objects: &[Value]) -> Vec<&str> {
    objects
        .iter()
        .map(|object| object.text("/metadata/name"))
        .collect()
}

#[tokio::test]
async fn nothing_about_secrets_is_ever_sent() {
    let fake = Fake::new([]);
    let reader = fake.reader();
    for kind in ["Secret", "secrets", "SECRETS.v1"] {
        assert_eq!(reader.get(kind, "shop", "db").await, Err(Error::Secret));
        assert_eq!(
            reader.list(kind, None, EVERYTHING).await,
            Err(Error::Secret)
        );
    }
    assert!(reader.get("Pod", "shop", "../secrets/db").await.is_err());
    assert!(reader.get("Namespace", "", "shop/secrets").await.is_err());
    assert!(
        reader
            .get_path("/api/v1/namespaces/shop/secrets")
            .await
            .is_err()
    );
    assert_eq!(
        reader
            .owner_chain(&object("Pod", "a", Some(("v1", "Secret", "db"))))
            .await,
        Ok(vec![])
    );
    assert_eq!(fake.requests(), [""; 0]);
}

#[tokio::test]
async fn pods_belong_to_their_owner_and_not_to_whoever_shares_their_labels() {
    let mut rollout = object("Rollout", "web", None);
    rollout["apiVersion"] = "argoproj.io/v1alpha1".into();
    let pod = object("Pod", "web-1-a", Some(("apps/v1", "ReplicaSet", "web-1")));
    let fake = Fake::new([
        rollout.clone(),
        object(
            "ReplicaSet",
            "web-1",
            Some(("argoproj.io/v1alpha1", "Rollout", "web")),
        ),
        pod.clone(),
        object("Pod", "migrate-a", Some(("batch/v1", "Job", "migrate"))),
    ]);
    assert_eq!(
        names(&fake.reader().pods_of(&rollout).await.unwrap()),
        ["web-1-a"]
    );
    assert_eq!(
        names(&fake.reader().owner_chain(&pod).await.unwrap()),
        ["web-1", "web"]
    );
}

#[tokio::test]
async fn a_recording_replays_what_was_read_redacted_and_refuses_the_rest() {
    let mut pod = object("Pod", "a", None);
    pod["spec"] = json!({"containers": [{"name": "app", "env": [{"name": "DB_PASSWORD", "value": "hunter2-in-env"}]}]});
    pod["status"] = json!({"containerStatuses": [{"name": "app", "restartCount": 1}]});
    let fake = Fake::new([pod]);
    fake.log(
        "shop",
        "a",
        "app",
        true,
        "2026-01-01T10:00:00Z old\n2026-01-01T11:59:30Z \u{1b}[31mmysql://u:hunter2-in-log@db\n",
    );
    fake.forbid("Node");
    let captured = record(
        &fake.cluster.with_namespaces(&["shop".into()]),
        Default::default(),
    )
    .await
    .unwrap();
    assert_eq!(
        (captured.objects, captured.logs, captured.gaps.len()),
        (1, 1, 1)
    );

    let replayed = Cluster::from_recording(&captured.bytes).unwrap();
    let reader = replayed.reader();
    assert_eq!(replayed.now(), fake.cluster.now());
    assert!(replayed.write_channel().is_none());
    assert!(
        !reader
            .get("Pod", "shop", "a")
            .await
            .unwrap()
            .to_string()
            .contains("hunter2")
    );
    let recent = LogQuery {
        previous: true,
        since: Some(Duration::from_secs(60)),
        ..LogQuery::default()
    };
    assert_eq!(
        reader.logs("shop", "a", &recent).await.unwrap(),
        "mysql://u:<REDACTED>@db\n"
    );
    for (kind, namespace) in [("Node", None), ("Pod", None), ("Pod", Some("other"))] {
        assert!(
            reader
                .list(kind, namespace, EVERYTHING)
                .await
                .unwrap_err()
                .is_forbidden()
        );
    }
}

#[tokio::test]
async fn the_kubelets_excuse_is_no_log() {
    let fake = Fake::new([object("Pod", "a", None)]);
    fake.log(
        "shop",
        "a",
        "app",
        false,
        "unable to retrieve container logs for containerd://4f2",
    );
    let query = LogQuery {
        container: Some("app".into()),
        ..LogQuery::default()
    };
    assert_eq!(
        fake.reader().logs("shop", "a", &query).await,
        Err(Error::LogGone)
    );
}

async fn patch(demo: &Cluster, query: &str, path: &str, value: &Value) -> Result<Value, Error> {
    let url = format!("/apis/apps/v1/namespaces/checkout/deployments/cart{query}");
    let operations = json!([{"op": "replace", "path": path, "value": value}]);
    demo.write_channel()
        .unwrap()
        .send(Method::PATCH, &url, JSON_PATCH, &operations)
        .await
}

async fn ready_after_a_while(demo: &Cluster) -> Option<i64> {
    tokio::time::sleep(Duration::from_secs(5)).await;
    demo.reader()
        .get("Deployment", "checkout", "cart")
        .await
        .unwrap()
        .int("/status/readyReplicas")
}

#[tokio::test(start_paused = true)]
async fn the_demo_plays_a_rollback_and_its_undo_but_invents_nothing() {
    let demo = Cluster::demo().unwrap();
    let cart = demo
        .reader()
        .get("Deployment", "checkout", "cart")
        .await
        .unwrap();
    let good = &demo.reader().revisions(&cart).await.unwrap()[0].template;

    patch(&demo, "?dryRun=All", "/spec/template", good)
        .await
        .unwrap();
    assert_eq!(ready_after_a_while(&demo).await, None);
    patch(&demo, "", "/spec/template", good).await.unwrap();
    assert_eq!(ready_after_a_while(&demo).await, Some(1));
    patch(&demo, "", "/spec/template", cart.at("/spec/template"))
        .await
        .unwrap();
    assert_eq!(ready_after_a_while(&demo).await, None);

    let unrecorded = patch(&demo, "", "/spec/replicas", &json!(7))
        .await
        .unwrap_err();
    assert!(
        unrecorded
            .to_string()
            .contains("no recording of what this change would do")
    );
    assert!(
        patch(&demo, "", "/metadata/resourceVersion", &json!("1"))
            .await
            .unwrap_err()
            .is_conflict()
    );
}
