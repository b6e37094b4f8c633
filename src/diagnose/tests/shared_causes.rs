//! Admission and controllers: one cause that stops several workloads has one root.

use super::*;

/// A Deployment with no pod, whose ReplicaSet was refused in these words.
fn refused(name: &str, reason: &str) -> [Value; 2] {
    let message = format!("Error creating: pods \"{name}-r1-\" is forbidden: {reason}");
    let failure = json!({"type": "ReplicaFailure", "status": "True", "message": message});
    let status = json!({"status": {"conditions": [failure]}});
    [
        merged(podless(name), status),
        event(
            "ReplicaSet",
            &format!("{name}-r1"),
            "FailedCreate",
            &message,
        ),
    ]
}

fn podless(name: &str) -> Value {
    let spec = json!({"replicas": 1, "selector": {"matchLabels": {"app": name}}, "template": {}});
    object("Deployment", name, json!({"spec": spec}))
}

fn quota(resource: &str, used: &str) -> Value {
    let hard = json!({resource: "2"});
    object(
        "ResourceQuota",
        "team",
        json!({"spec": {"hard": hard}, "status": {"hard": hard, "used": {resource: used}}}),
    )
}

#[tokio::test]
async fn what_refuses_several_workloads_is_their_root() {
    let hook = json!({"kind": "ValidatingWebhookConfiguration", "metadata": {"name": "checks"}, "webhooks": [{"name": "a.example.com"}]});
    let cases = [
        (
            "exceeded quota: team, requested: pods=1, used: pods=2, limited: pods=2",
            "ResourceQuota/team",
        ),
        (
            "violates PodSecurity \"restricted:latest\": runAsNonRoot != true",
            "Namespace/shop",
        ),
        (
            "failed calling webhook \"a.example.com\": Post \"https://a.example.com\": EOF",
            "ValidatingWebhookConfiguration/checks",
        ),
        (
            "admission webhook \"a.example.com\" denied the request: no owner label",
            "ValidatingWebhookConfiguration/checks",
        ),
    ];
    for (reason, root) in cases {
        for (victims, root) in [(&["web"][..], "none"), (&["web", "api"], root)] {
            let objects = victims.iter().flat_map(|name| refused(name, reason));
            let fake = Fake::new(objects.chain([quota("pods", "2"), hook.clone()]));
            let verdict = investigate(&fake, "Deployment/web", IncidentKind::FailedCreate).await;
            assert_eq!(
                verdict.0.plan.inaction,
                Some(Inaction::NeedsAPerson),
                "{reason}"
            );
            assert_eq!(verdict.root(), root, "{reason}");
        }
    }
}

#[tokio::test]
async fn a_spec_that_nothing_observes_is_the_controller_managers_fault() {
    let unobserved = json!({"metadata": {"generation": 2}, "status": {"observedGeneration": 1}});
    let fake = Fake::new([merged(podless("web"), unobserved)]);
    let verdict = investigate(&fake, "Deployment/web", IncidentKind::NotReady).await;
    assert_eq!(
        verdict
            .finds(Category::Infrastructure, &["not observed"])
            .root(),
        "Component/kube-controller-manager"
    );
}

#[tokio::test]
async fn an_absent_object_is_blamed_on_a_quota_only_if_that_is_used_up() {
    let waiting = json!({"reason": "CreateContainerConfigError", "message": "configmap \"settings\" not found"});
    for (used, root) in [("2", "ResourceQuota/team"), ("1", "none")] {
        let status = json!({"containerStatuses": [{"name": "app", "state": {"waiting": waiting}}]});
        let fixture = Fixture::new(json!({}))
            .with_pod(json!({"status": status}))
            .beside(quota("count/configmaps", used));
        assert_eq!(
            fixture
                .investigate()
                .await
                .finds(Category::Config, &["ConfigMap settings"])
                .root(),
            root
        );
    }
}

#[tokio::test]
async fn a_budget_that_allows_no_disruption_blocks_a_drain() {
    let ready = json!([{"type": "Ready", "status": "True"}]);
    let node = object(
        "Node",
        "n1",
        json!({"spec": {"unschedulable": true}, "status": {"conditions": ready}}),
    );
    let status = json!({"disruptionsAllowed": 0, "currentHealthy": 1, "desiredHealthy": 1, "expectedPods": 1});
    let budget = object(
        "PodDisruptionBudget",
        "keep",
        json!({"spec": {"selector": {"matchLabels": {"app": "web"}}}, "status": status}),
    );
    let fake = Fixture::new(json!({}))
        .with_pod(json!({"status": {"conditions": ready}}))
        .beside(node)
        .beside(budget)
        .fake();
    investigate(&fake, "Node/n1", IncidentKind::Requested)
        .await
        .finds(Category::Config, &["shop/keep", "web-1"]);
}

#[tokio::test]
async fn a_suspended_cron_job_is_resumed_only_when_it_is_missed() {
    let spec = json!({"schedule": "0 * * * *", "suspend": true, "jobTemplate": {}});
    let fake = Fake::new([object("CronJob", "backup", json!({"spec": spec}))]);
    for (kind, action) in [
        (IncidentKind::Alert, "resume_cronjob"),
        (IncidentKind::Requested, "none"),
    ] {
        investigate(&fake, "cj/backup", kind)
            .await
            .finds(Category::Config, &["suspended"])
            .proposes(action);
    }
}

#[tokio::test]
async fn a_stateful_sets_pod_on_a_template_that_was_replaced_is_deleted() {
    let owner =
        json!([{"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "db", "controller": true}]);
    let spec = json!({"containers": [{"name": "app", "image": "web:1"}]});
    let set = json!({
        "spec": {"replicas": 1, "selector": {"matchLabels": {"app": "db"}}, "template": {"spec": spec}},
        "status": {"replicas": 1, "currentRevision": "db-good", "updateRevision": "db-good"},
    });
    for (revision, action) in [("db-bad", "restart_pod"), ("db-good", "none")] {
        let pod = json!({
            "metadata": {"labels": {"app": "db", "controller-revision-hash": revision}, "ownerReferences": owner},
            "spec": merged(spec.clone(), json!({"nodeName": "n1"})),
            "status": {"phase": "Running", "conditions": unready_since(STARTED), "containerStatuses": [crashing("OOMKilled", 137)]},
        });
        let fake = Fake::new([
            object("StatefulSet", "db", set.clone()),
            object("Pod", "db-0", pod),
        ]);
        investigate(&fake, "sts/db", IncidentKind::OomKilled)
            .await
            .proposes(action);
    }
}
