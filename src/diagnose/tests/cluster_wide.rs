//! Causes that need several nodes, a metrics API, a storage driver or a custom controller.

use super::*;

fn node(conditions: Value, spec: Value) -> Value {
    object(
        "Node",
        "n1",
        json!({"spec": spec, "status": {"conditions": conditions}}),
    )
}

fn pending(message: &str) -> Value {
    let unscheduled = json!({"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": message});
    json!({"spec": {"nodeName": null}, "status": {"phase": "Pending", "conditions": [unscheduled], "containerStatuses": []}})
}

fn creating() -> Value {
    json!({"status": {"phase": "Pending", "containerStatuses": [{"name": "app", "state": {"waiting": {"reason": "ContainerCreating"}}}]}})
}

#[tokio::test]
async fn a_taint_is_named_even_when_the_scheduler_does_not() {
    let tainted = node(
        json!([]),
        json!({"taints": [{"key": "dedicated", "value": "gpu", "effect": "NoSchedule"}]}),
    );
    let fixture = Fixture::new(json!({})).beside(tainted).with_pod(pending(
        "0/1 nodes are available: 1 node(s) had untolerated taint(s).",
    ));
    fixture
        .investigate()
        .await
        .finds(Category::Scheduling, &["dedicated=gpu:NoSchedule"])
        .proposes("none");
}

#[tokio::test]
async fn a_dead_node_explains_itself_and_its_pods() {
    let dead = node(
        json!([{"type": "Ready", "status": "Unknown", "message": "Kubelet stopped posting node status."}]),
        json!({}),
    );
    let lost = json!([{"type": "Ready", "status": "False"}, {"type": "ContainersReady", "status": "True"}]);
    let fake = Fixture::new(json!({}))
        .with_pod(stopped_serving())
        .with_pod(json!({"status": {"conditions": lost}}))
        .beside(dead)
        .fake();
    for target in ["Node/n1", "Deployment/web"] {
        investigate(&fake, target, IncidentKind::NodeNotReady)
            .await
            .finds(
                Category::Infrastructure,
                &["n1", "stopped posting", "1 pod"],
            )
            .proposes("none");
    }
}

#[tokio::test]
async fn node_pressure_and_its_evictions_are_limits() {
    let full = node(
        json!([{"type": "Ready", "status": "True"}, {"type": "DiskPressure", "status": "True", "message": "kubelet has disk pressure"}]),
        json!({}),
    );
    let evicted = json!({"status": {"phase": "Failed", "reason": "Evicted", "message": "The node was low on resource: ephemeral-storage."}});
    let fake = Fixture::new(json!({}))
        .with_pod(evicted)
        .beside(full)
        .fake();
    investigate(&fake, "Node/n1", IncidentKind::NodePressure)
        .await
        .finds(Category::ResourceLimit, &["DiskPressure"]);
    investigate(&fake, "Deployment/web", IncidentKind::Evicted)
        .await
        .finds(Category::ResourceLimit, &["low on resource"])
        .proposes("none");
}

#[tokio::test]
async fn storage_and_network_that_fail_on_the_node_are_infrastructure() {
    let cases = [
        (
            "FailedAttachVolume",
            "Multi-Attach error for volume \"pvc-1\" Volume is already used by pod(s) web-0",
            "Multi-Attach",
        ),
        (
            "FailedCreatePodSandBox",
            "Failed to create pod sandbox: rpc error: code = Unknown desc = no IP addresses available",
            "no IP addresses",
        ),
    ];
    for (reason, message, fact) in cases {
        let fixture = Fixture::new(json!({}))
            .with_pod(creating())
            .beside(event("Pod", "web-1", reason, message));
        fixture
            .investigate()
            .await
            .finds(Category::Infrastructure, &[fact])
            .proposes("none");
    }
}

#[tokio::test]
async fn a_claim_waits_for_its_provisioner() {
    let claim = object(
        "PersistentVolumeClaim",
        "data",
        json!({"spec": {"storageClassName": "ssd"}, "status": {"phase": "Pending"}}),
    );
    let fake = Fake::new([
        claim,
        object(
            "StorageClass",
            "ssd",
            json!({"provisioner": "disk.example.com"}),
        ),
    ]);
    investigate(&fake, "pvc/data", IncidentKind::ClaimPending)
        .await
        .finds(Category::Infrastructure, &["disk.example.com"]);
}

#[tokio::test]
async fn an_autoscaler_is_at_its_ceiling_or_without_metrics() {
    let cases = [
        (
            json!({"type": "ScalingLimited", "status": "True", "reason": "TooManyReplicas"}),
            json!({}),
            Category::ResourceLimit,
            "maxReplicas 4",
        ),
        (
            json!({"type": "ScalingActive", "status": "False", "message": "no metrics returned"}),
            json!({}),
            Category::Config,
            "no cpu request",
        ),
        (
            json!({"type": "ScalingActive", "status": "False", "message": "no metrics returned"}),
            json!({"resources": {"requests": {"cpu": "1"}}}),
            Category::Infrastructure,
            "metrics API",
        ),
    ];
    for (condition, container, category, fact) in cases {
        let metric = json!({"resource": {"name": "cpu", "target": {"type": "Utilization"}}});
        let spec = json!({"maxReplicas": 4, "scaleTargetRef": {"kind": "Deployment", "name": "web"}, "metrics": [metric]});
        let scaler = object(
            "HorizontalPodAutoscaler",
            "web",
            json!({"spec": spec, "status": {"conditions": [condition]}}),
        );
        let fake = Fixture::new(container).beside(scaler).fake();
        investigate(&fake, "hpa/web", IncidentKind::AutoscalerLimited)
            .await
            .finds(category, &[fact])
            .proposes("none");
    }
}

#[tokio::test]
async fn a_run_that_never_ends_makes_a_cron_job_miss_the_next() {
    let cron = object(
        "CronJob",
        "nightly",
        json!({"spec": {"schedule": "0 * * * *", "concurrencyPolicy": "Forbid"}}),
    );
    let owners = json!([{"apiVersion": "batch/v1", "kind": "CronJob", "name": "nightly", "controller": true}]);
    let job = object(
        "Job",
        "nightly-1",
        json!({"metadata": {"ownerReferences": owners, "creationTimestamp": "2026-01-01T09:00:00Z"}, "spec": {}}),
    );
    let verdict = investigate(
        &Fake::new([cron, job]),
        "cj/nightly",
        IncidentKind::CronJobMissed,
    )
    .await;
    verdict
        .finds(Category::Application, &["nightly-1", "3h", "Forbid"])
        .proposes("none");
}

#[tokio::test]
async fn a_pod_that_is_ready_between_failed_probes_flaps() {
    let running =
        json!({"name": "app", "ready": true, "state": {"running": {"startedAt": STARTED}}});
    let ready = json!({"status": {"conditions": [{"type": "Ready", "status": "True"}], "containerStatuses": [running]}});
    let slow = event(
        "Pod",
        "web-1",
        "Unhealthy",
        "Readiness probe failed: context deadline exceeded",
    );
    let fake = Fixture::new(json!({"readinessProbe": {"httpGet": {"path": "/", "port": 80}}}))
        .with_pod(ready)
        .beside(slow)
        .fake();
    investigate(&fake, "Deployment/web", IncidentKind::NotReady)
        .await
        .finds(Category::Config, &["flaps", "timeoutSeconds 1"])
        .proposes("none");
    investigate(&fake, "Deployment/web", IncidentKind::Requested)
        .await
        .finds(Category::Unknown, &["No fault was found", "1 of 1"])
        .proposes("none");
}

#[tokio::test]
async fn any_object_can_be_asked_about() {
    let fake = Fixture::new(json!({}))
        .beside(object("ConfigMap", "pages", json!({})))
        .fake();
    investigate(&fake, "cm/pages", IncidentKind::Requested)
        .await
        .finds(Category::Unknown, &["No fault was found"]);
    investigate(&fake, "deploy/wep", IncidentKind::Requested)
        .await
        .finds(Category::Unknown, &["does not exist", "Deployment web"]);
}
