use super::*;

fn service(app: &str, target: Value) -> Value {
    object("Service", "front").with(json!({"spec": {"selector": {"app": app}, "ports": [{"name": "http", "port": 80, "targetPort": target}]}}))
}

fn listening(container: Value) -> Value {
    pod("web-5d8-a").with(json!({"spec": {"containers": [json!({"name": "app"}).with(container)]}}))
}

#[tokio::test]
async fn a_selector_that_misses_healthy_pods_is_the_services_fault() {
    let wrong = || service("storefront", json!(80));
    let server = || listening(json!({"ports": [{"containerPort": 80}]}));
    assert_eq!(
        seen([web(1, 1), server(), wrong()]).await,
        ["Service/front NoEndpoints"]
    );
    assert_eq!(seen([web(1, 1), server(), wrong().aged(30)]).await, NOTHING);
    let misspelt = service("wbe", json!(80));
    assert_eq!(
        seen([web(1, 1), pod("web-5d8-a"), misspelt]).await,
        ["Service/front NoEndpoints"]
    );
}

#[tokio::test]
async fn an_empty_service_is_otherwise_not_an_incident_of_its_own() {
    let front = || service("web", json!(80));
    assert_eq!(
        seen([web(0, 1), crashing(), front()]).await,
        ["Deployment/web CrashLoopBackOff"]
    );
    assert_eq!(seen([web(0, 0), front()]).await, NOTHING);
    assert_eq!(seen([front()]).await, NOTHING);
    let external = service("gone", json!(80)).with(json!({"spec": {"type": "ExternalName"}}));
    assert_eq!(seen([web(1, 1), pod("web-5d8-a"), external]).await, NOTHING);
}

#[tokio::test]
async fn a_target_port_is_wrong_when_all_that_is_known_points_elsewhere() {
    let declared = || json!({"ports": [{"name": "http", "containerPort": 8080}]});
    let probed = || json!({"readinessProbe": {"httpGet": {"port": 8080}}});
    for (container, target, is_wrong) in [
        (declared(), json!(8080), false),
        (declared(), json!("http"), false),
        (declared(), json!("web"), true),
        (declared(), json!(9090), true),
        (probed(), json!(9090), true),
        (probed(), json!(8080), false),
        (json!({}), json!(9090), false),
        (
            json!({"ports": [{"name": "metrics", "containerPort": 9100}]}),
            json!(9090),
            false,
        ),
    ] {
        let found = seen([
            web(1, 1),
            listening(container.clone()),
            service("web", target.clone()),
        ])
        .await;
        assert_eq!(found.len(), usize::from(is_wrong), "{container} {target}");
    }
    let told_to_listen = web(1, 1).with(
        json!({"spec": {"template": {"spec": {"containers": [{"args": ["--listen=:9090"]}]}}}}),
    );
    assert_eq!(
        seen([
            told_to_listen,
            listening(probed()),
            service("web", json!(9090))
        ])
        .await,
        NOTHING
    );
}

#[tokio::test]
async fn an_ingress_needs_its_service_port_and_class() {
    let routed = |name, port, class| {
        let backend = json!({"service": {"name": name, "port": port}});
        let spec = json!({"spec": {"ingressClassName": class, "rules": [{"http": {"paths": [{"backend": backend}]}}]}});
        seen([
            object("Ingress", "site").with(spec),
            global("IngressClass", "nginx"),
            web(0, 0),
            service("web", json!(80)),
        ])
    };
    assert_eq!(
        routed("front", json!({"name": "http"}), "nginx").await,
        NOTHING
    );
    assert_eq!(routed("front", json!({"number": 80}), "").await, NOTHING);
    for broken in [
        routed("fronts", json!({"number": 80}), "nginx"),
        routed("front", json!({"number": 81}), "nginx"),
        routed("front", json!({"number": 80}), "ngnix"),
    ] {
        assert_eq!(broken.await, ["Ingress/site IngressBroken"]);
    }
}

#[tokio::test]
async fn an_autoscaler_is_a_fault_at_its_ceiling_or_without_metrics() {
    let scaler = |current| {
        let spec = json!({"minReplicas": 1, "maxReplicas": 4, "scaleTargetRef": {"kind": "Deployment", "name": "web"}});
        object("HorizontalPodAutoscaler", "web")
            .with(json!({"spec": spec, "status": {"currentReplicas": current}}))
    };
    let blind = || scaler(1).condition("ScalingActive", "False", "FailedGetResourceMetric", 90);
    for limited in [
        scaler(4).condition("ScalingLimited", "True", "TooManyReplicas", 90),
        blind(),
    ] {
        assert_eq!(
            seen([web(1, 1), limited]).await,
            ["HorizontalPodAutoscaler/web AutoscalerLimited"]
        );
    }
    assert_eq!(
        seen([
            web(1, 1),
            scaler(1).condition("ScalingLimited", "True", "TooFewReplicas", DAY)
        ])
        .await,
        NOTHING
    );
    assert_eq!(
        seen([web(1, 2), crashing(), blind()]).await,
        ["Deployment/web CrashLoopBackOff"]
    );
}

#[tokio::test]
async fn an_unbound_claim_belongs_to_its_pod_if_it_has_one() {
    let claim = |class| {
        object("PersistentVolumeClaim", "data")
            .with(json!({"spec": {"storageClassName": class}, "status": {"phase": "Pending"}}))
    };
    let lazy =
        global("StorageClass", "lazy").with(json!({"volumeBindingMode": "WaitForFirstConsumer"}));
    assert_eq!(seen([claim("lazy"), lazy]).await, NOTHING);
    assert_eq!(
        seen([claim("absent")]).await,
        ["PersistentVolumeClaim/data ClaimPending"]
    );

    let mounting = json!({"spec": {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]}});
    let pod = pending(90).with(mounting).condition(
        "PodScheduled",
        "False",
        "pod has unbound immediate PersistentVolumeClaims",
        90,
    );
    assert_eq!(
        seen([claim("absent"), web(0, 1), pod]).await,
        ["Deployment/web ClaimPending"]
    );
}

#[tokio::test]
async fn a_forbidden_kind_is_not_taken_for_an_absent_object() {
    let fake =
        Fake::new([object("Ingress", "site").with(json!({"spec": {"ingressClassName": "nginx"}}))]);
    fake.forbid("IngressClass");
    assert_eq!(summarised(&signals_of(&fake).await), NOTHING);
}

#[tokio::test]
async fn without_ports_or_probes_a_usual_setting_tells_the_port() {
    for (container, is_wrong) in [
        (
            json!({"command": ["sh", "-c", "exec server -p 8080"]}),
            true,
        ),
        (json!({"args": ["--port=9090"]}), false),
        (json!({"env": [{"name": "PORT", "value": "8080"}]}), true),
        (
            json!({"env": [{"name": "DB_PORT", "value": "5432"}]}),
            false,
        ),
    ] {
        let workload =
            web(1, 1).with(json!({"spec": {"template": {"spec": {"containers": [container]}}}}));
        let found = seen([workload, pod("web-5d8-a"), service("web", json!(9090))]).await;
        assert_eq!(found.len(), usize::from(is_wrong), "{container}");
    }
}
