//! Scheduling, tested against several nodes.

use super::*;

fn node(name: &str, cpu: &str, fields: Value) -> Value {
    let status =
        json!({"allocatable": {"cpu": cpu}, "conditions": [{"type": "Ready", "status": "True"}]});
    object("Node", name, merged(json!({"status": status}), fields))
}

fn labelled(pool: &str) -> Value {
    json!({"metadata": {"labels": {"pool": pool}}})
}

fn cordoned() -> Value {
    json!({"spec": {"unschedulable": true}})
}

fn tainted() -> Value {
    json!({"spec": {"taints": [{"key": "dedicated", "value": "batch", "effect": "NoSchedule"}]}})
}

/// A pod with this spec that the scheduler has turned down in these words.
fn pending(spec: Value, said: &str, nodes: impl IntoIterator<Item = Value>) -> Fixture {
    let message = format!("0/3 nodes are available: {said}.");
    let condition = json!({"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": message});
    let status = json!({"phase": "Pending", "conditions": [condition], "containerStatuses": []});
    let mut fixture = Fixture::new(json!({"resources": {"requests": {"cpu": "4"}}}))
        .with_pod(json!({"spec": {"nodeName": null}, "status": status}));
    fixture.revisions[0] = merged(fixture.revisions[0].clone(), spec);
    nodes.into_iter().fold(fixture, Fixture::beside)
}

#[tokio::test]
async fn the_one_node_that_fits_is_reported_and_not_the_many_that_do_not() {
    let selector = || json!({"nodeSelector": {"pool": "big"}});
    let cases = [
        (selector(), cordoned(), "cordoned", "uncordon_node"),
        (
            selector(),
            tainted(),
            "dedicated=batch:NoSchedule",
            "edit_fields",
        ),
        (json!({}), cordoned(), "cordoned", "uncordon_node"),
        // Nothing says that the pod belongs on the dedicated node.
        (json!({}), tainted(), "dedicated=batch:NoSchedule", "none"),
    ];
    for (spec, obstacle, fact, action) in cases {
        let big = node("n3", "8", merged(labelled("big"), obstacle));
        let nodes = [node("n1", "2", json!({})), node("n2", "2", json!({})), big];
        let verdict = pending(spec, "2 Insufficient cpu", nodes)
            .investigate()
            .await;
        assert_eq!(
            verdict.finds(Category::Scheduling, &[fact, "n3"]).action(),
            action
        );
    }
}

#[tokio::test]
async fn a_cordon_is_not_lifted_among_several_or_on_the_control_plane() {
    let both = [node("n1", "8", cordoned()), node("n2", "8", cordoned())];
    let verdict = pending(json!({}), "2 node(s) were unschedulable", both)
        .investigate()
        .await;
    verdict
        .finds(Category::Scheduling, &["n1, n2"])
        .proposes("none");

    let role = json!({"metadata": {"labels": {"node-role.kubernetes.io/control-plane": ""}}});
    let nodes = [
        node("n1", "8", merged(role, cordoned())),
        node("n2", "8", json!({})),
    ];
    let verdict = pending(json!({}), "1 Insufficient cpu", nodes)
        .investigate()
        .await;
    verdict
        .finds(Category::Scheduling, &["requests 4 of cpu"])
        .proposes("none");
}

#[tokio::test]
async fn a_selector_is_corrected_only_to_its_one_near_miss() {
    let cases = [
        ("genral", ["general", "batch"], "edit_fields"),
        ("spot", ["spot-arm", "spot-amd"], "none"),
        ("zone-1", ["zone-2", "batch"], "none"),
    ];
    for (asked, [first, second], action) in cases {
        let nodes = [
            node("n1", "8", labelled(first)),
            node("n2", "8", labelled(second)),
        ];
        let spec = json!({"nodeSelector": {"pool": asked}});
        let verdict = pending(
            spec,
            "2 node(s) didn't match Pod's node affinity/selector",
            nodes,
        )
        .investigate()
        .await;
        assert_eq!(
            verdict
                .finds(Category::Scheduling, &[asked, first])
                .action(),
            action,
            "{asked}"
        );
    }
}

#[tokio::test]
async fn the_pods_own_requests_and_device_claims_count() {
    let cases = [
        (
            json!({"resources": {"requests": {"cpu": "12"}}}),
            "1 Insufficient cpu",
            "requests 12 of cpu",
        ),
        (
            json!({"resourceClaims": [{"name": "gpu", "resourceClaimTemplateName": "one-gpu"}]}),
            "1 cannot allocate all claims",
            "device claim one-gpu",
        ),
    ];
    for (spec, said, fact) in cases {
        let verdict = pending(spec, said, [node("n1", "8", json!({}))])
            .investigate()
            .await;
        verdict
            .finds(Category::Scheduling, &[fact])
            .proposes("none");
    }
}

#[tokio::test]
async fn a_volume_ties_the_pod_to_its_zone() {
    let term = json!({"matchExpressions": [{"key": "pool", "operator": "In", "values": ["east"]}]});
    let spec = json!({"claimRef": {"namespace": "shop", "name": "data"}, "nodeAffinity": {"required": {"nodeSelectorTerms": [term]}}});
    let volume = json!({"kind": "PersistentVolume", "metadata": {"name": "disk"}, "spec": spec});
    let claim = object(
        "PersistentVolumeClaim",
        "data",
        json!({"spec": {}, "status": {"phase": "Bound"}}),
    );
    let spec =
        json!({"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]});
    let objects = [node("n1", "8", labelled("west")), volume, claim];
    let verdict = pending(spec, "1 node(s) had volume node affinity conflict", objects)
        .investigate()
        .await;
    verdict.finds(
        Category::Scheduling,
        &["PersistentVolume disk", "pool In (east)"],
    );
}

#[tokio::test]
async fn the_autoscalers_answer_decides_what_to_do() {
    let cases = [
        (
            "TriggeredScaleUp",
            "pod triggered scale-up: [{a 2->3 (max: 9)}]",
            "being added",
            Inaction::NothingToDo,
        ),
        (
            "NotTriggerScaleUp",
            "pod didn't trigger scale-up: 1 max node group size reached",
            "node group",
            Inaction::NeedsAPerson,
        ),
        (
            "FailedScheduling",
            "Failed to schedule pod, incompatible with nodepool \"a\"",
            "nodepool",
            Inaction::NeedsAPerson,
        ),
    ];
    for (reason, message, fact, inaction) in cases {
        let told = merged(
            event("Pod", "web-1", reason, message),
            json!({"firstTimestamp": Fake::NOW}),
        );
        let verdict = pending(
            json!({}),
            "1 Insufficient cpu",
            [node("n1", "8", json!({})), told],
        )
        .investigate()
        .await;
        assert_eq!(
            verdict.finds(Category::Scheduling, &[fact]).0.plan.inaction,
            Some(inaction)
        );
    }
}

#[tokio::test]
async fn a_pod_that_no_scheduler_looks_at_is_a_victim_of_the_scheduler() {
    let unseen = json!({"metadata": {"creationTimestamp": STARTED}, "status": {"conditions": []}});
    let verdict = pending(json!({}), "", [])
        .with_pod(unseen)
        .investigate()
        .await;
    assert_eq!(
        verdict.finds(Category::Infrastructure, &["10m"]).root(),
        "Component/kube-scheduler"
    );
}

#[tokio::test]
async fn a_preempted_pod_names_the_one_that_took_its_place() {
    let spec =
        json!({"nodeName": "n1", "priority": 900, "priorityClassName": "urgent", "containers": []});
    let winner = object(
        "Pod",
        "crunch",
        json!({"metadata": {"uid": "u-1"}, "spec": spec}),
    );
    let told = event(
        "Pod",
        "web-r1-gone",
        "Preempted",
        "Preempted by pod u-1 on node n1",
    );
    let verdict = pending(
        json!({}),
        "1 Insufficient cpu",
        [node("n1", "8", json!({})), winner, told],
    )
    .investigate()
    .await;
    verdict.finds(Category::Scheduling, &["shop/crunch", "urgent"]);
}
