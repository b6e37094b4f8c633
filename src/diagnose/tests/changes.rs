//! Which change an incident leads with, and when taking it back is not proposed.

use super::*;
use crate::history::History;
use crate::incident::{Change, ObjectChange, Observed, Symptom};
use crate::k8s::FieldChange;
use crate::store::{NewChange, Store};

const CHANGED: &str = "2026-01-01T11:49:50Z";
const LONG_AGO: &str = "2025-12-01T00:00:00Z";

async fn with_history(fake: &Fake, kind: IncidentKind, symptoms: Vec<Symptom>) -> Verdict {
    with_store(fake, Store::in_memory().unwrap(), kind, symptoms).await
}

/// The failure began when the pod started.
async fn with_store(
    fake: &Fake,
    store: Store,
    kind: IncidentKind,
    symptoms: Vec<Symptom>,
) -> Verdict {
    let signal = Signal {
        target: Target::new("shop", "Deployment", "web"),
        kind,
        since: STARTED.parse().unwrap(),
        symptoms,
        ..Signal::default()
    };
    let case = Case {
        signal,
        now: fake.cluster.now(),
        ..Case::default()
    };
    let history = History::new(store);
    let tools = Toolbox::new(&fake.cluster, Telemetry::default()).with_history(history);
    Verdict(crate::diagnose::investigate(&case, &Notebook::new(tools, Vec::new(), |_| {})).await)
}

async fn crash(fixture: Fixture) -> Verdict {
    with_history(&fixture.fake(), IncidentKind::CrashLoopBackOff, Vec::new()).await
}

/// An object that was applied as `before`, and then had the `owned` fields edited.
fn edited(kind: &str, name: &str, before: Value, after: Value, owned: Value, at: &str) -> Value {
    let metadata = json!({
        "creationTimestamp": LONG_AGO,
        "annotations": {"kubectl.kubernetes.io/last-applied-configuration": before.to_string()},
        "managedFields": [
            {"manager": "kubectl-client-side-apply", "time": LONG_AGO},
            {"manager": "kubectl-edit", "time": at, "fieldsV1": owned},
        ],
    });
    object(kind, name, merged(after, json!({"metadata": metadata})))
}

fn settings(key: &str, before: &str, after: &str, at: &str) -> Value {
    let owned = json!({"f:data": {format!("f:{key}"): {}}});
    edited(
        "ConfigMap",
        "settings",
        json!({"data": {key: before}}),
        json!({"data": {key: after}}),
        owned,
        at,
    )
}

fn configured() -> Value {
    json!({"envFrom": [{"configMapRef": {"name": "settings"}}]})
}

fn ready_for_long() -> Value {
    json!({"status": {
        "conditions": [{"type": "Ready", "status": "True"}],
        "containerStatuses": [{"name": "app", "ready": true, "state": {"running": {"startedAt": LONG_AGO}}}],
    }})
}

fn root(verdict: &Verdict) -> String {
    verdict
        .0
        .root
        .as_ref()
        .map(Target::to_string)
        .unwrap_or_default()
}

#[tokio::test]
async fn a_config_map_edit_is_reverted_only_if_it_explains_the_failure() {
    let (named, panic) = (
        "fatal: invalid POOL_SIZE: not an integer",
        "panic: no shards",
    );
    for (key, at, log, is_blamed) in [
        ("POOL_SIZE", CHANGED, named, true),
        ("POOL_SIZE", "2026-01-01T07:00:00Z", named, true),
        ("POOL_SIZE", CHANGED, panic, true),
        ("POOL_SIZE", "2026-01-01T07:00:00Z", panic, false),
        ("LOG_FORMAT", CHANGED, panic, false),
        ("POOL_SIZE", CHANGED, "fatal: API_URL is not set", false),
    ] {
        let verdict = crash(
            Fixture::new(configured())
                .beside(settings(key, "20", "many", at))
                .logging(log),
        )
        .await;
        let blamed = verdict
            .0
            .change
            .as_ref()
            .map(|change| change.summary.as_str());
        assert_eq!(
            blamed,
            is_blamed.then_some("data.POOL_SIZE from 20 to many"),
            "{key} {at} {log}"
        );
        assert_eq!(
            (
                root(&verdict) == "ConfigMap/settings",
                verdict.0.discarded.len()
            ),
            (is_blamed, 0)
        );
        verdict.proposes(if is_blamed {
            "revert_change change=1"
        } else {
            "none"
        });
    }
}

#[tokio::test]
async fn a_checksum_points_at_the_config_map_and_is_not_rolled_back() {
    let map = object(
        "ConfigMap",
        "settings",
        json!({"data": {"POOL_SIZE": "many"}}),
    );
    let fake = Fixture::new(configured())
        .then(configured())
        .beside(map)
        .logging("panic: no shards")
        .fake();
    for (name, digest) in [("web-r1", "a"), ("web-r2", "b")] {
        let mut set = fake.reader().get("ReplicaSet", "shop", name).await.unwrap();
        set["spec"]["template"]["metadata"]["annotations"] =
            json!({"checksum/config": digest.repeat(64)});
        fake.put(set);
    }
    let verdict = with_history(&fake, IncidentKind::CrashLoopBackOff, Vec::new()).await;
    assert_eq!(root(&verdict), "ConfigMap/settings");
    assert!(
        verdict
            .0
            .plan
            .reason
            .contains("would leave ConfigMap/settings as it is"),
        "{}",
        verdict.0.plan.reason
    );
    verdict.proposes("none");
}

#[tokio::test]
async fn a_new_image_is_not_blamed_for_a_value_that_the_failure_names() {
    let fixture = Fixture::new(configured()).then(merged(configured(), json!({"image": "web:2"})));
    let verdict = crash(
        fixture
            .beside(settings("POOL_SIZE", "20", "many", CHANGED))
            .logging("panic: parsing \"many\": invalid syntax"),
    )
    .await;
    assert_eq!(
        verdict.0.plan.proposals[0].target.to_string(),
        "ConfigMap/settings"
    );
}

#[tokio::test]
async fn nothing_is_rolled_back_over_data_that_the_new_version_has_rewritten() {
    let database = |image: &str| json!({"image": image, "volumeMounts": [{"name": "data", "mountPath": "/var/lib/data"}]});
    let never_started = json!({"status": {"containerStatuses": [{"name": "app", "state": {"waiting": {"reason": "ImagePullBackOff", "message": "manifest unknown: not found"}}}]}});
    let (back, panic) = ("rollback_deployment revision=1", "panic: no shards");
    for (old, new, log, pod, action) in [
        ("mysql:8.0.39", "mysql:8.4.3", panic, json!({}), "none"),
        (
            "elasticsearch:7.17.9",
            "elasticsearch:8.15.0",
            panic,
            json!({}),
            "none",
        ),
        ("mysql:8.0.39", "mysql:8.0.40", panic, json!({}), back),
        ("mysql:8.0.39", "mysql:8.4.99", "", never_started, back),
        (
            "postgres:15",
            "postgres:16",
            "FATAL:  database files are incompatible with server",
            json!({}),
            back,
        ),
        (
            "web:1",
            "web:2",
            "migration 12 applied: dropped a column, which cannot be undone\npanic: no shards",
            json!({}),
            "none",
        ),
        (
            "web:1",
            "web:2",
            "No migrations to apply.\npanic: no shards",
            json!({}),
            back,
        ),
        (
            "web:1",
            "web:2",
            "FATAL Could not acquire change log lock. Currently locked by web-0",
            json!({}),
            "none",
        ),
    ] {
        let mut fixture = Fixture::new(database(old))
            .then(database(new))
            .with_pod(pod)
            .logging(log);
        for spec in &mut fixture.revisions {
            spec["volumes"] =
                json!([{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]);
        }
        let claim = object(
            "PersistentVolumeClaim",
            "data",
            json!({"status": {"phase": "Bound"}}),
        );
        println!("{old} to {new}: {log}");
        crash(fixture.beside(claim)).await.proposes(action);
    }
}

#[tokio::test]
async fn a_revision_whose_config_map_is_gone_is_not_returned_to() {
    let using = |name: &str| json!({"envFrom": [{"configMapRef": {"name": name}}]});
    let map = |name: &str| object("ConfigMap", name, json!({}));
    let fixture = || {
        Fixture::new(using("settings-a1"))
            .then(using("settings-b2"))
            .beside(map("settings-b2"))
            .logging("panic: no shards")
    };
    crash(fixture()).await.proposes("none");
    crash(fixture().beside(map("settings-a1")))
        .await
        .proposes("rollback_deployment revision=1");
}

#[tokio::test]
async fn an_alert_on_ready_pods_leads_to_the_only_change_just_before_it() {
    let service = |at: &str| {
        let spec = |policy: &str| json!({"spec": {"selector": {"app": "web"}, "ports": [{"port": 80}], "sessionAffinity": policy}});
        edited(
            "Service",
            "web",
            spec("None"),
            spec("ClientIP"),
            json!({"f:spec": {"f:sessionAffinity": {}}}),
            at,
        )
    };
    let symptom = Symptom {
        subject: Target::new("shop", "Deployment", "web"),
        kind: IncidentKind::Alert,
        onset: STARTED.parse().unwrap(),
        message: Default::default(),
        observed: Observed::Alert {
            fingerprint: "f".into(),
        },
    };
    for (map_at, service_at, blamed) in [
        (CHANGED, LONG_AGO, "ConfigMap/settings"),
        (LONG_AGO, CHANGED, "Service/web"),
        (CHANGED, CHANGED, ""),
        (LONG_AGO, LONG_AGO, ""),
    ] {
        let fixture = Fixture::new(configured())
            .with_pod(ready_for_long())
            .beside(settings("BATCH", "20", "2", map_at))
            .beside(service(service_at));
        let verdict =
            with_history(&fixture.fake(), IncidentKind::Alert, vec![symptom.clone()]).await;
        let proposed = verdict
            .0
            .plan
            .proposals
            .iter()
            .map(|one| one.target.to_string());
        assert_eq!(
            (
                root(&verdict).as_str(),
                proposed.collect::<String>().as_str()
            ),
            (blamed, blamed),
            "{:#?}",
            verdict.0
        );
    }
}

#[tokio::test]
async fn an_object_that_is_asked_about_is_not_well_while_its_errors_name_a_change() {
    for (key, blamed) in [("MAX_ROWS", "ConfigMap/settings"), ("COLOUR", "")] {
        let map = settings(key, "5000", "50", "2026-01-01T11:57:50Z");
        let fake = Fixture::new(configured())
            .with_pod(ready_for_long())
            .beside(map)
            .fake();
        let line = |second: u32| {
            format!(
                "2026-01-01T11:{}:{:02}Z ERROR batch failed: {second} rows is above MAX_ROWS\n",
                58 + second / 60,
                second % 60
            )
        };
        fake.log(
            "shop",
            "web-1",
            "app",
            false,
            &(0..120).map(line).collect::<String>(),
        );
        let verdict = with_history(&fake, IncidentKind::Requested, Vec::new()).await;
        let is_named = verdict
            .0
            .findings
            .iter()
            .any(|one| one.hypothesis.contains("data.MAX_ROWS from 5000 to 50"));
        assert_eq!(
            (is_named, verdict.0.discarded.len()),
            (!blamed.is_empty(), 0),
            "{:#?}",
            verdict.0
        );
        assert!(
            !is_named || verdict.0.plan.proposals[0].target.to_string() == blamed,
            "{:#?}",
            verdict.0
        );
    }
}

#[tokio::test]
async fn a_second_bad_edit_is_not_reverted_to_the_first() {
    let (store, map) = (
        Store::in_memory().unwrap(),
        Target::new("shop", "ConfigMap", "settings"),
    );
    let edit = |(before, after, at): (&str, &str, &str)| {
        let fields = vec![FieldChange {
            path: "/data/POOL_SIZE".into(),
            before: Some(before.into()),
            after: Some(after.into()),
        }];
        let shown = ObjectChange {
            at: at.parse().unwrap(),
            target: map.clone(),
            fields: fields.clone(),
            ..ObjectChange::default()
        };
        NewChange {
            key: at.into(),
            shown,
            exact: Some(fields),
        }
    };
    let edits = [
        ("20", "many", CHANGED),
        ("many", "lots", "2026-01-01T11:54:00Z"),
    ];
    store.save_changes(edits.map(edit).into()).unwrap();
    let fixture = Fixture::new(configured()).beside(object(
        "ConfigMap",
        "settings",
        json!({"data": {"POOL_SIZE": "lots"}}),
    ));
    let fake = fixture
        .logging("fatal: invalid POOL_SIZE: not an integer")
        .fake();
    let verdict = with_store(&fake, store, IncidentKind::CrashLoopBackOff, Vec::new()).await;
    let expected = Change::edit("ConfigMap", [("data.POOL_SIZE", "20")]).unwrap();
    assert_eq!(
        verdict.0.plan.proposals.first().map(|one| &one.change),
        Some(&expected)
    );
}
