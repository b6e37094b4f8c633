//! Each action is proposed where it helps, and withheld in the case that looks the same.

use super::*;

fn limited(memory: &str) -> Value {
    json!({"resources": {"limits": {"memory": memory}}})
}

fn killed_for_memory() -> Value {
    json!({"status": {"containerStatuses": [crashing("OOMKilled", 137)]}})
}

fn env(name: &str, value: &str) -> Value {
    json!({"env": [{"name": name, "value": value}]})
}

fn probed() -> Value {
    json!({"readinessProbe": {"tcpSocket": {"port": 80}}, "volumeMounts": [{"name": "data", "mountPath": "/data"}]})
}

fn on(volume: Value) -> Value {
    json!({"spec": {"volumes": [merged(json!({"name": "data"}), volume)]}})
}

#[tokio::test]
async fn a_lowered_limit_is_rolled_back_and_a_raised_one_is_not() {
    for (before, action) in [("1Gi", "rollback_deployment revision=1"), ("64Mi", "none")] {
        let fixture = Fixture::new(limited(before))
            .then(limited("128Mi"))
            .with_pod(killed_for_memory());
        fixture
            .investigate()
            .await
            .finds(Category::ResourceLimit, &["128Mi"])
            .proposes(action);
    }
}

#[tokio::test]
async fn a_heap_above_the_limit_shows_a_better_limit() {
    let fixture = Fixture::new(merged(limited("256Mi"), env("JAVA_OPTS", "-Xmx512m")))
        .with_pod(killed_for_memory());
    fixture
        .investigate()
        .await
        .finds(Category::ResourceLimit, &["-Xmx512m"])
        .proposes("set_resources container=app memory_limit=640Mi");
}

#[tokio::test]
async fn only_a_change_that_explains_the_crash_is_rolled_back() {
    let panic = "panic: assignment to entry in nil map";
    let cases = [
        (
            json!({"image": "web:2"}),
            panic,
            Category::Application,
            "rollback_deployment revision=1",
        ),
        (
            env("NEW_RANKING", "on"),
            panic,
            Category::Config,
            "rollback_deployment revision=1",
        ),
        (
            env("LOG_LEVEL", "debug"),
            panic,
            Category::Application,
            "none",
        ),
        (
            env("LOG_LEVEL", "loud"),
            "fatal: invalid LOG_LEVEL",
            Category::Config,
            "rollback_deployment revision=1",
        ),
        (
            env("COLOUR", "blue"),
            "fatal: API_URL is not set",
            Category::Config,
            "none",
        ),
        (
            json!({"image": "web:2"}),
            "ERROR dial tcp pay.example.com:443: i/o timeout",
            Category::Dependency,
            "none",
        ),
    ];
    for (change, log, category, action) in cases {
        Fixture::new(json!({}))
            .then(change)
            .logging(log)
            .investigate()
            .await
            .finds(category, &[])
            .proposes(action);
    }
}

#[tokio::test]
async fn a_rollback_passes_over_a_revision_that_is_just_as_bad() {
    let bad = || json!({"image": "web:2"});
    let fixture = Fixture::new(json!({}))
        .then(bad())
        .then(bad())
        .logging("panic: no shards");
    fixture
        .investigate()
        .await
        .finds(Category::Application, &["web:2"])
        .proposes("rollback_deployment revision=1");
}

#[tokio::test]
async fn a_rollback_passes_over_a_revision_that_never_started() {
    let fixture = Fixture::new(json!({}))
        .then(json!({"image": "web:typo"}))
        .then(json!({"image": "web:3"}));
    let fixture = fixture.beside(event("Pod", "web-r2-gone", "Failed", "Error: ErrImagePull"));
    fixture
        .logging("panic: no shards")
        .investigate()
        .await
        .proposes("rollback_deployment revision=1");
}

#[tokio::test]
async fn a_revision_that_ran_well_for_days_is_not_blamed() {
    let fixture = Fixture::new(json!({}))
        .then(json!({"image": "web:2"}))
        .logging("panic: no shards");
    let verdict = fixture
        .with_pod(json!({"status": {"startTime": "2025-12-20T00:00:00Z"}}))
        .investigate()
        .await;
    assert!(
        verdict
            .0
            .ruled_out
            .iter()
            .any(|rival| rival.contains("ran well")),
        "{:?}",
        verdict.0.ruled_out
    );
    verdict.proposes("none");
}

#[tokio::test]
async fn a_pod_is_replaced_only_if_a_new_one_is_rid_of_the_state() {
    let worked = json!({"status": {"conditions": unready_since("2026-01-01T11:55:00Z")}});
    let seeder = json!({"spec": {"initContainers": [{"name": "seed", "volumeMounts": [{"name": "data", "mountPath": "/out"}]}]}});
    let cases = [
        (
            json!({"emptyDir": {}}),
            worked.clone(),
            "emptyDir",
            "restart_pod",
        ),
        (
            json!({"emptyDir": {}}),
            seeder,
            "Init container seed",
            "none",
        ),
        (json!({"emptyDir": {}}), json!({}), "ever worked", "none"),
        (
            json!({"hostPath": {"path": "/srv"}}),
            worked,
            "hostPath /srv",
            "none",
        ),
    ];
    for (volume, pod, fact, action) in cases {
        let fixture = Fixture::new(probed())
            .with_pod(on(volume))
            .with_pod(pod)
            .logging("FATAL /data/wal is corrupt, restart the pod");
        fixture
            .investigate()
            .await
            .finds(Category::Application, &[fact])
            .proposes(action);
    }
}

#[tokio::test]
async fn a_lock_that_the_command_makes_before_it_looks_would_come_back() {
    let cases = [
        ("touch /data/a.lock\nserve", "none"),
        ("echo 1 >/data/a.lock; serve", "none"),
        (
            "[ -e /data/a.lock ] && exit 1; touch /data/a.lock; serve",
            "restart_pod",
        ),
        (
            "set -C; echo 1 >/data/a.lock || exit 1; serve",
            "restart_pod",
        ),
        ("serve", "restart_pod"),
    ];
    for (script, action) in cases {
        let container = json!({"command": ["sh", "-c", script], "volumeMounts": [{"name": "data", "mountPath": "/data"}]});
        let fixture = Fixture::new(container)
            .with_pod(on(json!({"emptyDir": {}})))
            .logging("error: /data/a.lock exists");
        fixture
            .investigate()
            .await
            .finds(Category::Application, &["emptyDir"])
            .proposes(action);
    }
}

#[tokio::test]
async fn a_process_that_stopped_serving_is_replaced_unless_that_will_pass_or_may_lie_outside() {
    let cases = [
        (
            json!({"emptyDir": {}}),
            "ERROR event loop blocked for 90s",
            "restart_pod",
        ),
        (
            json!({"emptyDir": {}}),
            "rebuilding the index, 40% done",
            "none",
        ),
        (
            json!({"configMap": {"name": "pages"}}),
            "accepting work",
            "none",
        ),
    ];
    for (volume, log, action) in cases {
        let fixture = Fixture::new(probed())
            .with_pod(on(volume))
            .with_pod(stopped_serving())
            .logging(log);
        fixture
            .investigate()
            .await
            .finds(Category::Application, &["stopped serving"])
            .proposes(action);
    }
}

#[tokio::test]
async fn a_pod_that_is_unready_for_its_dependency_is_not_replaced() {
    let service = object(
        "Service",
        "pg",
        json!({"spec": {"selector": {"app": "pg"}, "ports": [{"port": 5432}]}}),
    );
    let fixture = Fixture::new(merged(probed(), env("DB_HOST", "pg")))
        .with_pod(stopped_serving())
        .beside(service);
    let verdict = fixture
        .logging("accepting work")
        .investigate()
        .await
        .finds(Category::Dependency, &["pg", "DB_HOST"]);
    assert_eq!(verdict.0.traced, [Target::new("shop", "Service", "pg")]);
    verdict.proposes("none");
}

#[tokio::test]
async fn a_new_image_is_blamed_for_a_configmap_only_if_it_no_longer_knows_the_setting() {
    for (log, action) in [
        ("fatal: invalid TTL_SECONDS", "none"),
        (
            "fatal: TTL_SECONDS is no longer supported",
            "rollback_deployment revision=1",
        ),
    ] {
        let imports = json!({"envFrom": [{"configMapRef": {"name": "settings"}}]});
        Fixture::new(imports.clone())
            .then(merged(imports, json!({"image": "web:2"})))
            .beside(object(
                "ConfigMap",
                "settings",
                json!({"data": {"TTL_SECONDS": "5m"}}),
            ))
            .logging(log)
            .investigate()
            .await
            .finds(Category::Config, &["ConfigMap settings"])
            .proposes(action);
    }
}

#[tokio::test]
async fn a_revision_that_was_crashing_when_it_was_replaced_is_not_returned_to() {
    for (reasons, action) in [
        (&["BackOff"][..], "none"),
        (&["BackOff", "Killing"], "rollback_deployment revision=1"),
    ] {
        let fixture = Fixture::new(json!({}))
            .then(json!({"image": "web:2"}))
            .logging("panic: no shards");
        let told = |fixture: Fixture, reason: &&str| {
            fixture.beside(event("Pod", "web-r1-gone", reason, ""))
        };
        reasons
            .iter()
            .fold(fixture, told)
            .investigate()
            .await
            .proposes(action);
    }
}

#[tokio::test]
async fn a_process_that_is_turned_down_from_outside_is_not_replaced() {
    for (log, category) in [
        ("ERROR send failed: status=429", Category::Dependency),
        (
            "ERROR cannot execute INSERT in a read-only transaction",
            Category::Dependency,
        ),
        ("ERROR the license ran out", Category::Application),
    ] {
        let fixture = Fixture::new(probed())
            .with_pod(stopped_serving())
            .logging(log);
        fixture
            .investigate()
            .await
            .finds(category, &[log])
            .proposes("none");
    }
}
