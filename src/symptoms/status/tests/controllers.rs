use super::*;

fn custom(kind: &str, name: &str) -> Value {
    object(kind, name).with(json!({"apiVersion": "example.com/v1"}))
}

#[tokio::test]
async fn owner_chains_end_at_the_real_top() {
    let replica_set =
        |kind| workload("ReplicaSet", "web-5d8", 0, 1).owned_by("example.com/v1", kind, "web");
    let rollout = || custom("Rollout", "web");
    assert_eq!(
        seen([crashing(), replica_set("Rollout"), rollout()]).await,
        ["Rollout/web CrashLoopBackOff"]
    );

    let managed = rollout().owned_by("example.com/v1", "Service", "store");
    let chain = [
        crashing(),
        replica_set("Rollout"),
        managed,
        custom("Service", "store"),
    ];
    assert_eq!(
        seen(chain).await,
        ["Service.example.com/store CrashLoopBackOff"]
    );
    assert_eq!(
        seen([crashing(), replica_set("Unserved")]).await,
        ["ReplicaSet/web-5d8 CrashLoopBackOff"]
    );
}

#[tokio::test]
async fn a_cycle_of_owners_ends() {
    let looped = custom("Rollout", "web").owned_by("example.com/v1", "Rollout", "web");
    let pod = crashing().owned_by("example.com/v1", "Rollout", "web");
    assert_eq!(seen([pod, looped]).await, ["Rollout/web CrashLoopBackOff"]);
}

#[tokio::test]
async fn a_pod_without_a_controller_is_its_own_target() {
    assert_eq!(
        seen([crashing().owned_by("v1", "Node", "n1")]).await,
        ["Pod/web-5d8-a CrashLoopBackOff"]
    );
    let failed = |seconds| {
        let bare = json!({"metadata": {"ownerReferences": []}, "status": {"phase": "Failed"}});
        seen([new_pod(seconds, 0, exited(3, "Error", seconds, 1), Value::Null).with(bare)])
    };
    assert_eq!(failed(10).await, ["Pod/web-5d8-a JobFailed"]);
    assert_eq!(failed(20 * DAY).await, NOTHING);
}

#[tokio::test]
async fn an_ordinary_rollout_and_a_parked_workload_open_nothing() {
    let rolling = web(1, 2).with(json!({"status": {"replicas": 3, "updatedReplicas": 1}}));
    let leaving = crashing()
        .deleted(-20, &[])
        .with(json!({"metadata": {"name": "web-4c7-b"}}));
    assert_eq!(
        seen([
            rolling,
            pod("web-4c7-a"),
            leaving,
            new_pod(8, 0, running(5), Value::Null)
        ])
        .await,
        NOTHING
    );
    assert_eq!(seen([web(0, 0)]).await, NOTHING);
}

#[tokio::test]
async fn a_controller_that_cannot_create_pods_is_found_without_any() {
    let refused = web(0, 2).condition("ReplicaFailure", "True", "FailedCreate", 20);
    assert_eq!(seen([refused]).await, ["Deployment/web FailedCreate"]);

    let store = workload("StatefulSet", "store", 0, 1).with(json!({"status": {"replicas": 0}}));
    let event = warning(
        &store,
        "FailedCreate",
        "pods \"store-0\" is forbidden: violates PodSecurity",
        9,
        20,
        5,
    );
    let signals = signals_of(&Fake::new([store, event])).await;
    assert_eq!(summarised(&signals), ["StatefulSet/store FailedCreate"]);
    assert_eq!(
        &*signals[0].message,
        "cannot create pods: violates PodSecurity"
    );
}

#[tokio::test]
async fn a_surge_that_waits_for_quota_gets_the_whole_hold() {
    let surging = |seconds| {
        let rollout = web(1, 1).with(json!({"status": {"updatedReplicas": 0}}));
        seen([
            rollout.condition("ReplicaFailure", "True", "FailedCreate", seconds),
            pod("web-4c7-a"),
        ])
    };
    assert_eq!(surging(30).await, NOTHING);
    assert_eq!(surging(60).await, ["Deployment/web FailedCreate"]);
}

#[tokio::test]
async fn a_stalled_rollout_yields_to_the_fault_of_its_pods() {
    let stalled = || {
        web(1, 1)
            .with(json!({"status": {"replicas": 2}}))
            .condition("Progressing", "False", "ProgressDeadlineExceeded", 5)
    };
    assert_eq!(
        seen([stalled(), pod("web-4c7-a")]).await,
        ["Deployment/web RolloutStalled"]
    );
    assert_eq!(
        seen([stalled(), crashing()]).await,
        ["Deployment/web CrashLoopBackOff"]
    );
}

#[tokio::test]
async fn workloads_still_tell_when_pods_are_forbidden() {
    let short =
        |seconds| web(0, 2).condition("Available", "False", "MinimumReplicasUnavailable", seconds);
    let fake = Fake::new([short(30)]);
    fake.forbid("Pod");
    assert_eq!(summarised(&signals_of(&fake).await), NOTHING);
    fake.put(short(90));
    assert_eq!(
        summarised(&signals_of(&fake).await),
        ["Deployment/web NotReady"]
    );
}

#[tokio::test]
async fn what_will_not_be_deleted_is_stuck() {
    let held = |seconds| object("ConfigMap", "settings").deleted(seconds, &["example.com/backup"]);
    assert_eq!(seen([held(30)]).await, NOTHING);
    assert_eq!(
        seen([held(90)]).await,
        ["ConfigMap/settings StuckTerminating"]
    );
    assert_eq!(
        seen([web(1, 1), pod("web-5d8-a").deleted(90, &[])]).await,
        ["Deployment/web StuckTerminating"]
    );

    let namespace = global("Namespace", "shop").deleted(100, &[]);
    let signals = signals_of(&Fake::new([namespace, held(90), web(0, 1), crashing()])).await;
    assert_eq!(summarised(&signals), ["Namespace/shop StuckTerminating"]);
    assert_eq!(
        signals[0].dependents[0].qualified(),
        "shop/ConfigMap/settings"
    );
}
