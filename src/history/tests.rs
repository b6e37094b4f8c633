use std::sync::mpsc;

use serde_json::{Value, json};

use super::*;
use crate::cluster::{Fake, Observer, Sighting};
use crate::k8s::Resource;

/// That many minutes before the fake cluster's noon.
fn ago(minutes: i64) -> Timestamp {
    Fake::NOW.parse::<Timestamp>().unwrap() - SignedDuration::from_mins(minutes)
}

fn object(kind: &str, name: &str, mut rest: Value) -> Value {
    rest["kind"] = kind.into();
    rest["apiVersion"] = Resource::built_in(kind)
        .map_or("argoproj.io/v1alpha1".into(), |it| it.api_version)
        .into();
    let metadata =
        json!({"name": name, "namespace": "shop", "uid": name, "creationTimestamp": ago(600)});
    let own = rest["metadata"].take();
    rest["metadata"] = metadata;
    if !own.is_null() {
        json_patch::merge(&mut rest["metadata"], &own);
    }
    rest
}

fn written(mut object: Value, manager: &str, minutes: i64, owned: Value) -> Value {
    let entry =
        json!({"manager": manager, "operation": "Update", "time": ago(minutes), "fieldsV1": owned});
    let mut entries = object["metadata"]["managedFields"]
        .as_array()
        .cloned()
        .unwrap_or_default();
    entries.push(entry);
    object["metadata"]["managedFields"] = entries.into();
    object["metadata"]["resourceVersion"] = format!("{manager}{minutes}").into();
    object
}

fn config(data: Value) -> Value {
    object("ConfigMap", "web", json!({"data": data}))
}

fn deployment(replicas: u32, image: &str) -> Value {
    let template = json!({"spec": {"containers": [{"name": "app", "image": image}]}});
    object(
        "Deployment",
        "web",
        json!({"spec": {"replicas": replicas, "selector": {"matchLabels": {"app": "web"}}, "template": template}}),
    )
}

fn replica_set(name: &str, image: &str, minutes: i64, number: &str, earlier: &str) -> Value {
    let metadata = json!({
        "labels": {"app": "web"}, "creationTimestamp": ago(minutes),
        "annotations": {"deployment.kubernetes.io/revision": number, "deployment.kubernetes.io/revision-history": earlier},
        "ownerReferences": [{"kind": "Deployment", "apiVersion": "apps/v1", "name": "web", "controller": true}],
    });
    object(
        "ReplicaSet",
        name,
        json!({"metadata": metadata, "spec": deployment(1, image)["spec"]}),
    )
}

fn scaling(minutes: i64, message: &str) -> Value {
    let about = json!({"kind": "Deployment", "name": "web"});
    let event = json!({"involvedObject": about, "reason": "ScalingReplicaSet", "message": message, "lastTimestamp": ago(minutes)});
    object("Event", &format!("e{minutes}"), event)
}

fn store() -> Store {
    Store::in_memory().unwrap().for_cluster("test")
}

async fn last_hour(fake: &Fake, store: &Store) -> Changes {
    History::new(store.clone())
        .in_scope(&fake.reader(), &Scope::All, ago(60))
        .await
}

fn told(changes: &[ObjectChange]) -> Vec<String> {
    let minutes = |change: &ObjectChange| ago(0).duration_since(change.at).as_mins();
    changes
        .iter()
        .map(|change| {
            format!(
                "{}m {} {}: {}",
                minutes(change),
                change.author(),
                change.target,
                change.summary
            )
        })
        .collect()
}

/// Lists the first objects, shows the recorder the rest, and gives what is stored once it has stopped.
fn record(store: &Store, listed: &[Value], then: &[Sighting]) -> Vec<ObjectChange> {
    let (fake, (running, stopped)) = (Fake::new([]), mpsc::channel());
    let recorder = Recorder::start(&fake.cluster, store.clone(), move |_| {
        running.send(()).unwrap()
    });
    let see = |object: &Value, sighting| {
        recorder.see(
            &Resource::built_in(object["kind"].as_str().unwrap()).unwrap(),
            "",
            sighting,
        )
    };
    listed
        .iter()
        .for_each(|object| see(object, Sighting::Listed(object)));
    listed
        .iter()
        .for_each(|object| see(object, Sighting::ListEnded));
    for sighting in then {
        match sighting {
            Sighting::Listed(object) | Sighting::Changed(object) | Sighting::Deleted(object) => {
                see(object, *sighting)
            }
            _ => see(&listed[0], *sighting),
        }
    }
    drop(recorder);
    stopped.iter().count();
    History::new(store.clone())
        .recorded(&Scope::All, ago(60), ago(0))
        .changes
}

#[tokio::test]
async fn an_edit_is_shown_redacted_and_reverted_exactly() {
    let (store, url) = (store(), "postgres://app:s3cr3t-Pa55@db/shop");
    let before = config(json!({"POOL_SIZE": "20", "DB_URL": url}));
    let after = written(
        config(json!({"POOL_SIZE": "many", "DB_URL": "none"})),
        "kubectl-edit",
        5,
        json!({"f:data": {"f:POOL_SIZE": {}}}),
    );
    let changes = record(&store, &[before], &[Sighting::Changed(&after)]);
    let [change] = &changes[..] else {
        panic!("{changes:?}")
    };
    let shown = change.to_json();
    assert_eq!(
        (&shown["manager"], &shown["source"]),
        (&json!("kubectl-edit"), &json!("observed"))
    );
    assert_eq!(
        shown["fields"][1],
        json!({"path": "data.POOL_SIZE", "before": "20", "after": "many"})
    );
    assert!(!format!("{change:?}").contains("s3cr3t"));
    let exact = store
        .change_to_revert(change.id, &change.target)
        .unwrap()
        .unwrap();
    assert_eq!(exact.fields[0].before, Some(url.into()));
    assert!(
        store
            .for_cluster("other")
            .change_to_revert(change.id, &change.target)
            .unwrap()
            .is_err()
    );

    // What is inferred of the same write is not a second change.
    assert_eq!(
        last_hour(&Fake::new([after]), &store).await.changes,
        changes
    );
}

#[tokio::test]
async fn status_and_controllers_leave_no_record() {
    let mut ready = deployment(2, "web:1");
    ready["status"] = json!({"readyReplicas": 2});
    let autoscaler = object(
        "HorizontalPodAutoscaler",
        "web",
        json!({"spec": {"scaleTargetRef": {"kind": "Deployment", "name": "web"}}}),
    );
    let node = |taint: &str| object("Node", "n1", json!({"spec": {"taints": [{"key": taint}]}}));
    let (scaled, stopped, unwell) = (
        deployment(5, "web:1"),
        written(deployment(0, "web:1"), "kubectl", 1, json!({})),
        node("node.kubernetes.io/not-ready"),
    );
    let listed = [
        deployment(2, "web:1"),
        autoscaler,
        node("node.kubernetes.io/unreachable"),
        config(json!({})),
    ];
    let beats: Vec<Value> = (0..40)
        .map(|n| {
            written(
                config(json!({"beat": n.to_string()})),
                "elector",
                50 - n,
                json!({}),
            )
        })
        .collect();
    let then: Vec<_> = [&ready, &scaled, &unwell, &stopped]
        .into_iter()
        .chain(&beats)
        .map(Sighting::Changed)
        .collect();
    let changes = told(&record(&store(), &listed, &then));
    assert_eq!(
        changes[0],
        "1m kubectl Deployment/web: replicas from 5 to 0"
    );
    assert!(
        changes[1..].iter().all(|change| change.contains("elector")) && changes.len() == 12,
        "{changes:?}"
    );
}

#[tokio::test]
async fn one_helm_upgrade_is_one_change_with_what_it_deleted() {
    let of_release = |mut object: Value, minutes| {
        object["metadata"]["annotations"] = json!({"meta.helm.sh/release-name": "shop"});
        written(object, "helm", minutes, json!({}))
    };
    let service = of_release(
        object("Service", "web", json!({"spec": {"ports": [{"port": 80}]}})),
        600,
    );
    let listed = [
        of_release(config(json!({"A": "1"})), 600),
        of_release(deployment(1, "web:1"), 600),
        service.clone(),
    ];
    let (earlier, map, image) = (
        of_release(config(json!({"A": "2"})), 9),
        of_release(config(json!({"A": "3"})), 0),
        of_release(deployment(1, "web:2"), 0),
    );
    let store = store();
    let changes = record(
        &store,
        &listed,
        &[
            Sighting::Changed(&earlier),
            Sighting::Changed(&map),
            Sighting::Changed(&image),
            Sighting::Deleted(&service),
        ],
    );
    let expected = [
        "0m Helm release shop ConfigMap/web: data.A from 2 to 3",
        "0m Helm release shop Deployment/web: image from web:1 to web:2",
        "0m Helm release shop Service/web: deleted",
        "9m Helm release shop ConfigMap/web: data.A from 1 to 2",
    ];
    assert_eq!(told(&changes), expected);
    assert_eq!(
        changes.iter().map(|change| change.id).collect::<Vec<_>>(),
        [2, 2, 2, 1]
    );
    let deleted = store
        .change_to_revert(2, &changes[2].target)
        .unwrap()
        .unwrap();
    assert_eq!(
        deleted.fields[0].before.as_ref().unwrap()["spec"],
        service["spec"]
    );
}

#[tokio::test]
async fn what_differs_after_a_new_list_is_inferred() {
    let edited = config(json!({"A": "2"}));
    let changes = record(
        &store(),
        &[config(json!({"A": "1"}))],
        &[
            Sighting::ListBegan,
            Sighting::Listed(&edited),
            Sighting::ListEnded,
        ],
    );
    assert_eq!(
        (told(&changes), changes[0].source),
        (
            vec!["0m  ConfigMap/web: data.A from 1 to 2".to_owned()],
            ChangeSource::Inferred
        )
    );
    let gone = record(
        &store(),
        &[edited],
        &[Sighting::ListBegan, Sighting::ListEnded],
    );
    assert!(
        gone[0].is_deletion() && gone[0].can_revert && gone[0].source == ChangeSource::Inferred
    );
}

#[test]
fn the_time_when_nothing_watched_a_namespace_is_a_gap() {
    let (store, period) = (store(), |from, until| Period {
        from: ago(from),
        until: ago(until),
    });
    store.save_watch(None, &[], period(90, 40)).unwrap();
    let running = store
        .save_watch(None, &["shop".into()], period(30, 29))
        .unwrap();
    store
        .save_watch(Some(running), &["shop".into()], period(30, 0))
        .unwrap();
    let gaps = |scope| {
        History::new(store.clone())
            .recorded(&scope, ago(60), ago(0))
            .gaps
    };
    assert_eq!(
        gaps(Scope::Namespaces(vec!["shop".into()])),
        [period(40, 30)]
    );
    assert_eq!(gaps(Scope::All), [period(40, 0)]);
}

#[tokio::test]
async fn a_reused_replica_set_is_dated_by_its_return_and_a_scaling_by_its_event() {
    let fake = Fake::new([
        deployment(0, "web:1"),
        replica_set("web-a", "web:1", 600, "3", "1"),
        replica_set("web-b", "web:2", 50, "2", ""),
        scaling(50, "Scaled up replica set web-b from 0 to 1"),
        scaling(49, "Scaled down replica set web-a from 1 to 0"),
        scaling(20, "Scaled up replica set web-a to 1 from 0"),
        scaling(19, "Scaled down replica set web-b from 1 to 0"),
        scaling(3, "Scaled down replica set web-a from 1 to 0"),
    ]);
    let store = store();
    let found = last_hour(&fake, &store).await;
    let expected = [
        "3m  Deployment/web: replicas from 1 to 0",
        "20m  Deployment/web: image from web:2 to web:1",
        "50m  Deployment/web: image from web:1 to web:2",
    ];
    assert_eq!(told(&found.changes), expected);
    assert_eq!(last_hour(&fake, &store).await, found, "ids last");
}

#[tokio::test]
async fn what_was_last_applied_gives_the_earlier_value_and_nothing_else_does() {
    let service = |target_port| {
        object(
            "Service",
            "ads",
            json!({"spec": {"ports": [{"port": 80, "protocol": "TCP", "targetPort": target_port}]}}),
        )
    };
    let mut patched = written(
        service(9000),
        "kubectl-client-side-apply",
        600,
        json!({"f:spec": {"f:type": {}}}),
    );
    patched = written(
        patched,
        "kubectl-patch",
        7,
        json!({"f:spec": {"f:ports": {r#"k:{"port":80,"protocol":"TCP"}"#: {"f:targetPort": {}}}}}),
    );
    patched["metadata"]["annotations"] =
        json!({crate::k8s::LAST_APPLIED: service(8000).to_string()});
    let upgraded = written(
        config(json!({"A": "1", "B": "2"})),
        "helm",
        4,
        json!({"f:data": {"f:A": {}, "f:B": {}}}),
    );
    let store = store();
    let changes = last_hour(&Fake::new([patched, upgraded]), &store)
        .await
        .changes;
    assert_eq!(
        told(&changes),
        [
            "4m helm ConfigMap/web: set some of data.A, data.B",
            "7m kubectl-patch Service/ads: ports[0].targetPort from 8000 to 9000"
        ]
    );
    assert_eq!(
        changes[0].to_json()["fields"][0],
        json!({"path": "data.A", "before": null, "after": "1"})
    );
    let revertible = |change: &ObjectChange| {
        store
            .change_to_revert(change.id, &change.target)
            .unwrap()
            .is_ok()
    };
    assert_eq!(
        changes.iter().map(revertible).collect::<Vec<_>>(),
        [false, true]
    );
}

#[tokio::test]
async fn a_sync_is_one_change_with_the_objects_that_it_wrote() {
    let entry = |minutes, revision| json!({"deployedAt": ago(minutes), "revision": revision, "initiatedBy": {"username": "ci"}});
    let application = object(
        "Application",
        "shop",
        json!({"status": {"history": [entry(200, "aaa111"), entry(6, "bbb222")]}}),
    );
    let mut map = written(
        config(json!({"A": "1"})),
        "argocd-controller",
        6,
        json!({"f:data": {"f:A": {}}}),
    );
    map["metadata"]["annotations"] =
        json!({"argocd.argoproj.io/tracking-id": "shop:/ConfigMap:shop/web"});
    let changes = last_hour(&Fake::new([application, map]), &store())
        .await
        .changes;
    let expected = [
        "6m Argo CD Application shop Application/shop: deployed.revision from aaa111 to bbb222",
        "6m Argo CD Application shop ConfigMap/web: set data.A",
    ];
    assert_eq!(
        (told(&changes), changes[0].id),
        (expected.map(String::from).into(), changes[1].id)
    );
}

#[tokio::test]
async fn a_kind_that_cannot_be_read_is_named_and_secrets_are_not_asked_for() {
    let fake = Fake::new([]);
    fake.forbid("Role");
    let found = last_hour(&fake, &store()).await;
    assert!(
        matches!(&found.unread[..], [one] if one.starts_with("Role objects could not be read")),
        "{found:?}"
    );
    assert!(
        fake.requests()
            .iter()
            .all(|request| request.starts_with("GET ") && !request.contains("secrets"))
    );
}

#[test]
fn the_oldest_changes_go_when_the_store_is_full_and_leave_a_gap() {
    let store = store();
    store
        .save_watch(
            None,
            &[],
            Period {
                from: ago(60),
                until: ago(0),
            },
        )
        .unwrap();
    let change = |number: i64| store::NewChange {
        key: number.to_string(),
        shown: ObjectChange {
            at: ago(50 - number),
            summary: "x".repeat(2 << 20),
            ..ObjectChange::default()
        },
        exact: None,
    };
    store.save_changes((1..=48).map(change).collect()).unwrap();
    let kept = History::new(store).recorded(&Scope::All, ago(60), ago(0));
    assert_eq!((kept.changes.len(), kept.changes[0].id), (31, 48));
    assert_eq!(
        kept.gaps,
        [Period {
            from: ago(60),
            until: ago(33)
        }]
    );
}
