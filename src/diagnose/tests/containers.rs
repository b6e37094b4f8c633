//! Containers whose failure looks like another, and what may be said or done when little is known.

use super::*;

fn serving() -> Value {
    let running =
        json!({"name": "app", "ready": true, "state": {"running": {"startedAt": STARTED}}});
    let ready = json!([{"type": "Ready", "status": "True", "lastTransitionTime": STARTED}]);
    json!({"status": {"conditions": ready, "containerStatuses": [running]}})
}

fn never_ready() -> Value {
    let running =
        json!({"name": "app", "started": true, "state": {"running": {"startedAt": STARTED}}});
    json!({"status": {"containerStatuses": [running]}})
}

#[tokio::test]
async fn a_grpc_probe_that_cannot_connect_has_the_wrong_port_and_not_too_little_time() {
    let failure = "Readiness probe failed: timeout: failed to connect service \"10.0.0.1:7001\" within 1s: context deadline exceeded";
    let probed =
        json!({"readinessProbe": {"grpc": {"port": 7001}}, "ports": [{"containerPort": 7000}]});
    for (log, action) in [
        ("listening on :7000", "edit_fields"),
        ("listening on :7000\nlistening on :9090", "none"),
        ("", "none"),
    ] {
        let fixture = Fixture::new(probed.clone())
            .with_pod(never_ready())
            .logging(log);
        let verdict = fixture
            .beside(event("Pod", "web-1", "Unhealthy", failure))
            .investigate()
            .await;
        assert_eq!(
            verdict
                .finds(Category::Config, &["nothing listens on port 7001", "7000"])
                .action(),
            action,
            "{log}"
        );
    }
}

#[tokio::test]
async fn a_kill_while_the_sandbox_is_made_is_the_memory_limits_fault() {
    let creating = json!({"phase": "Pending", "containerStatuses": [{"name": "app", "state": {"waiting": {"reason": "ContainerCreating"}}}]});
    let said =
        "Failed to create pod sandbox: container init was OOM-killed (memory limit too low?)";
    let fixture = Fixture::new(json!({"resources": {"limits": {"memory": "4Mi"}}}))
        .with_pod(json!({"status": creating}));
    let verdict = fixture
        .beside(event("Pod", "web-1", "FailedCreatePodSandBox", said))
        .investigate()
        .await;
    verdict.finds(Category::ResourceLimit, &["4Mi"]);
}

#[tokio::test]
async fn the_limit_that_kills_is_the_one_in_force() {
    let status = merged(
        crashing("OOMKilled", 137),
        json!({"resources": {"limits": {"memory": "64Mi"}}}),
    );
    let fixture = Fixture::new(json!({"resources": {"limits": {"memory": "1Gi"}}}));
    let verdict = fixture
        .with_pod(json!({"status": {"containerStatuses": [status]}}))
        .investigate()
        .await;
    verdict.finds(Category::ResourceLimit, &["limit of 64Mi", "resize to 1Gi"]);
}

#[tokio::test]
async fn an_injected_proxy_is_a_dependency_and_no_rollout_is_blamed_for_it() {
    let app = json!({"name": "app", "image": "web:2"});
    let proxy = json!({"name": "mesh", "env": [{"name": "CA", "value": "pilot.mesh.svc:15012"}]});
    let running = |name: &str| json!({"name": name, "ready": name == "app", "state": {"running": {"startedAt": STARTED}}});
    let pod = json!({"spec": {"containers": [app, proxy]}, "status": {"containerStatuses": [running("app"), running("mesh")]}});
    let fake = Fixture::new(json!({}))
        .then(json!({"image": "web:2"}))
        .with_pod(pod)
        .fake();
    fake.log(
        "shop",
        "web-1",
        "mesh",
        false,
        "error dial tcp 10.0.0.9:15012: i/o timeout",
    );
    let verdict = investigate(&fake, "Deployment/web", IncidentKind::NotReady).await;
    verdict
        .finds(Category::Dependency, &["pilot.mesh.svc:15012"])
        .proposes("none");
}

#[tokio::test]
async fn the_sidecar_that_holds_the_port_is_named_with_its_setting() {
    let app = json!({"name": "app", "ports": [{"containerPort": 8080}]});
    let proxy = json!({"name": "mesh", "env": [
        {"name": "PORTS", "value": "[{\"containerPort\":8080}]"},
        {"name": "CONFIG", "value": "{\"adminPort\":8080}"},
    ]});
    let fixture = Fixture::new(json!({})).with_pod(json!({"spec": {"containers": [app, proxy]}}));
    let verdict = fixture
        .logging("fatal: listen tcp :8080: bind: address already in use")
        .investigate()
        .await;
    verdict.finds(
        Category::Config,
        &["sidecar mesh", "adminPort in CONFIG", "port 8080"],
    );
}

#[tokio::test]
async fn a_pod_is_kept_when_its_empty_dir_may_hold_data() {
    let cases = [
        ("web:1", "/srv/state", "restart_pod"),
        ("postgres:16", "/srv/state", "none"),
        ("web:1", "/srv/uploads", "none"),
        ("postgres:16", "/var/run", "restart_pod"),
    ];
    for (image, path, action) in cases {
        let container = json!({"image": image, "readinessProbe": {"tcpSocket": {"port": 80}}, "volumeMounts": [{"name": "v", "mountPath": path}]});
        let fixture = Fixture::new(container)
            .with_pod(json!({"spec": {"volumes": [{"name": "v", "emptyDir": {}}]}}));
        fixture
            .with_pod(stopped_serving())
            .logging("ERROR deadlock in the worker")
            .investigate()
            .await
            .proposes(action);
    }
}

#[tokio::test]
async fn an_unknown_error_is_no_reason_to_restart() {
    let fixture = Fixture::new(json!({"readinessProbe": {"tcpSocket": {"port": 80}}}))
        .with_pod(stopped_serving());
    let verdict = fixture
        .logging("ERROR the flux capacitor has lapsed")
        .investigate()
        .await;
    assert_eq!(verdict.0.plan.inaction, Some(Inaction::NotConfident));
}

#[tokio::test]
async fn finding_nothing_says_what_was_and_was_not_checked() {
    let fake = Fixture::new(json!({}))
        .with_pod(serving())
        .logging("served 12 requests")
        .fake();
    let found = investigate(&fake, "Deployment/web", IncidentKind::Requested)
        .await
        .0;
    assert!(
        found.found_nothing && found.partial.is_empty(),
        "{found:#?}"
    );
    assert!(
        found
            .checked
            .iter()
            .any(|what| what.contains("log of container app"))
    );
    assert!(
        found
            .not_checked
            .iter()
            .any(|what| what.contains("Prometheus"))
    );
    assert_eq!(found.plan.inaction, Some(Inaction::NothingToDo));
}

#[tokio::test]
async fn a_failed_read_is_no_evidence_of_health_or_for_a_rollback() {
    let well = Fixture::new(json!({})).with_pod(serving());
    let silent = Fixture::new(json!({})).then(json!({"image": "web:2"}));
    for (fixture, kind) in [
        (well, IncidentKind::Requested),
        (silent, IncidentKind::CrashLoopBackOff),
    ] {
        let fake = fixture.fake();
        fake.forbid("Event");
        let found = investigate(&fake, "Deployment/web", kind).await.0;
        assert!(!found.partial.is_empty(), "{found:#?}");
        assert_eq!(
            found.plan.inaction,
            Some(Inaction::NotConfident),
            "{found:#?}"
        );
    }
}

#[tokio::test]
async fn a_log_that_is_gone_was_not_checked() {
    let fake = Fake::new(Fixture::new(json!({})).with_pod(serving()).objects());
    let found = investigate(&fake, "Deployment/web", IncidentKind::Requested)
        .await
        .0;
    let has_log = |list: &[String]| {
        list.iter()
            .any(|what| what.contains("log of container app"))
    };
    assert!(
        has_log(&found.not_checked) && !has_log(&found.checked),
        "{found:#?}"
    );
}

#[tokio::test]
async fn a_config_map_that_a_workload_fails_on_is_not_well() {
    let fake = Fixture::new(json!({"envFrom": [{"configMapRef": {"name": "settings"}}]}))
        .beside(object(
            "ConfigMap",
            "settings",
            json!({"data": {"POOL_SIZE": "many"}}),
        ))
        .logging("fatal: invalid POOL_SIZE")
        .fake();
    let verdict = investigate(&fake, "cm/settings", IncidentKind::Requested).await;
    assert!(
        !verdict
            .finds(Category::Config, &["Deployment/web", "POOL_SIZE"])
            .0
            .found_nothing
    );
}
