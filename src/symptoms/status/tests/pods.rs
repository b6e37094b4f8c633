use super::*;

async fn seen_in(pod: Value) -> Vec<String> {
    seen([web(0, 1), pod]).await
}

fn restarted(restarts: u32, uptime: i64, last: Value) -> Value {
    with_container(
        pod("web-5d8-a")
            .aged(uptime + 600)
            .condition("Ready", "True", "", uptime),
        true,
        restarts,
        running(uptime),
        last,
    )
}

#[tokio::test]
async fn a_crash_loop_is_seen_at_every_point_of_its_cycle() {
    let last = || exited(1, "Error", 3, 2);
    for caught in [
        crashing(),
        new_pod(20, 1, exited(1, "Error", 0, 2), last()),
        new_pod(20, 2, exited(0, "Completed", 0, 2), last()),
        new_pod(20, 2, running(1), last()),
        new_pod(20, 2, waiting("RunContainerError"), last()),
        restarted(4, 1, last()),
    ] {
        assert_eq!(
            seen_in(caught.clone()).await,
            ["Deployment/web CrashLoopBackOff"],
            "{caught}"
        );
    }
}

#[tokio::test]
async fn a_slow_cycle_is_a_loop_until_it_has_clearly_been_outlived() {
    let killed = |uptime| restarted(5, uptime, exited(137, "OOMKilled", uptime, 1_200));
    assert_eq!(
        seen([web(1, 1), killed(1_100)]).await,
        ["Deployment/web OOMKilled"]
    );
    assert_eq!(seen([web(1, 1), killed(2_000)]).await, NOTHING);
}

#[tokio::test]
async fn restarts_that_are_over_open_nothing() {
    for recovered in [
        restarted(1, 5, exited(137, "OOMKilled", 6, 30)),
        restarted(6, 45, exited(1, "Error", 60, 2)),
        restarted(9, 5, exited(1, "Error", 6, DAY)),
        restarted(3, 5, exited(255, "Unknown", 6, 200)),
        new_pod(5, 0, exited(1, "Error", 0, 2), Value::Null),
    ] {
        assert_eq!(
            seen([web(1, 1), recovered.clone()]).await,
            NOTHING,
            "{recovered}"
        );
    }
}

#[tokio::test]
async fn only_the_reason_oomkilled_means_memory() {
    let killed = |reason| {
        new_pod(
            100,
            3,
            waiting("CrashLoopBackOff"),
            exited(137, reason, 5, 9),
        )
    };
    assert_eq!(
        seen_in(killed("OOMKilled")).await,
        ["Deployment/web OOMKilled"]
    );
    assert_eq!(
        seen_in(killed("Error")).await,
        ["Deployment/web CrashLoopBackOff"]
    );
}

#[tokio::test]
async fn an_init_container_may_exit_but_not_fail() {
    let initialising = |state: Value| {
        let status = json!({"name": "migrate", "restartCount": 2, "state": state, "lastState": exited(1, "Error", 9, 1)});
        new_pod(20, 0, waiting("PodInitializing"), Value::Null).with(json!({
            "spec": {"initContainers": [{"name": "migrate"}]},
            "status": {"phase": "Pending", "initContainerStatuses": [status]},
        }))
    };
    assert_eq!(
        seen_in(initialising(exited(1, "Error", 1, 1))).await,
        ["Deployment/web CrashLoopBackOff"]
    );
    assert_eq!(
        seen_in(initialising(exited(0, "Completed", 1, 1))).await,
        NOTHING
    );
}

#[tokio::test]
async fn definite_failures_need_no_wait() {
    for (reason, kind) in [
        ("ErrImagePull", "ImagePullBackOff"),
        ("InvalidImageName", "ImagePullBackOff"),
        ("CreateContainerConfigError", "CreateContainerError"),
    ] {
        assert_eq!(
            seen_in(new_pod(2, 0, waiting(reason), Value::Null)).await,
            [format!("Deployment/web {kind}")]
        );
    }
}

#[tokio::test]
async fn what_may_be_a_start_must_outlast_the_hold() {
    let unschedulable = |age| pending(age).condition("PodScheduled", "False", "Unschedulable", age);
    let unready = |age| new_pod(age, 0, running(age), Value::Null);
    let creating = |age| {
        new_pod(age, 0, waiting("ContainerCreating"), Value::Null)
            .with(json!({"status": {"phase": "Pending"}}))
    };
    let cases: [(&dyn Fn(i64) -> Value, &str); 4] = [
        (&unschedulable, "Unschedulable"),
        (&pending, "Unschedulable"),
        (&unready, "NotReady"),
        (&creating, "NotReady"),
    ];
    for (make, kind) in cases {
        assert_eq!(seen_in(make(59)).await, NOTHING);
        assert_eq!(seen_in(make(60)).await, [format!("Deployment/web {kind}")]);
    }
}

#[tokio::test]
async fn a_pod_gets_the_time_that_its_probes_allow() {
    for probe in [
        json!({"startupProbe": {"periodSeconds": 10, "failureThreshold": 30}}),
        json!({"readinessProbe": {"initialDelaySeconds": 290}}),
    ] {
        let containers = json!({"spec": {"containers": [json!({"name": "app"}).with(probe)]}});
        let starting = |age| new_pod(age, 0, running(age), Value::Null).with(containers.clone());
        assert_eq!(seen_in(starting(299)).await, NOTHING);
        assert_eq!(seen_in(starting(300)).await, ["Deployment/web NotReady"]);
    }
}

#[tokio::test]
async fn a_mount_of_something_absent_is_known_by_its_event() {
    let stuck = new_pod(20, 0, waiting("ContainerCreating"), Value::Null)
        .with(json!({"status": {"phase": "Pending"}}));
    let mount = |about: &Value, message| warning(about, "FailedMount", message, 5, 19, 2);
    let absent = "configmap \"settings\" not found";
    assert_eq!(
        seen([web(0, 1), stuck.clone(), mount(&stuck, absent)]).await,
        ["Deployment/web FailedMount"]
    );
    assert_eq!(
        seen([
            web(0, 1),
            stuck.clone(),
            mount(&stuck, "failed to sync configmap cache")
        ])
        .await,
        NOTHING
    );
    let namesake = stuck
        .clone()
        .with(json!({"metadata": {"uid": "an earlier pod"}}));
    assert_eq!(
        seen([web(0, 1), stuck, mount(&namesake, absent)]).await,
        NOTHING
    );
}

#[tokio::test]
async fn flapping_is_told_from_a_slow_start_and_from_rare_timeouts() {
    let probed =
        json!({"spec": {"containers": [{"name": "app", "readinessProbe": {"periodSeconds": 2}}]}});
    let pod = pod("web-5d8-a")
        .with(probed)
        .condition("Ready", "True", "", 5);
    let after = |count, first| {
        seen([
            web(1, 1),
            pod.clone(),
            warning(
                &pod,
                "Unhealthy",
                "Readiness probe failed: 503",
                count,
                first,
                7,
            ),
        ])
    };
    assert_eq!(after(25, 107).await, ["Deployment/web NotReady"]);
    assert_eq!(after(50, 107).await, NOTHING);
    assert_eq!(after(9, 3_000).await, NOTHING);
}

#[tokio::test(start_paused = true)]
async fn flapping_is_also_counted_as_it_happens() {
    let fake = Fake::new([web(1, 1), pod("web-5d8-a")]);
    let watch = watched(&fake).await;
    let look = || {
        summarised(&crate::symptoms::status::signals(
            &watch.cache(),
            fake.cluster.now(),
            HOLD,
        ))
    };
    for (earlier_drops, dropped) in [120, 100, 50, 40, 30, 20].into_iter().enumerate() {
        fake.put(pod("web-5d8-a").condition("Ready", "False", "", dropped));
        fake.put(pod("web-5d8-a").condition("Ready", "True", "", dropped - 5));
        tokio::time::sleep(Duration::from_secs(1)).await;
        assert_eq!(look().len(), usize::from(earlier_drops >= 2), "{dropped}");
    }
    assert_eq!(look(), ["Deployment/web NotReady"]);
}

#[tokio::test]
async fn an_eviction_counts_while_it_may_happen_again() {
    let evicted = |message, seconds| {
        let ended = json!({"status": {"phase": "Failed", "reason": "Evicted", "message": message}});
        let gone = pod("web-5d8-b")
            .aged(seconds + 40)
            .with(ended)
            .condition("Ready", "False", "", seconds);
        let replica_set =
            workload("ReplicaSet", "web-5d8", 1, 1).owned_by("apps/v1", "Deployment", "web");
        seen([web(1, 1), replica_set, pod("web-5d8-a"), gone])
    };
    let own_fault = "Usage of EmptyDir volume \"tmp\" exceeds the limit \"5Mi\".";
    assert_eq!(evicted(own_fault, 20).await, ["Deployment/web Evicted"]);
    assert_eq!(evicted(own_fault, 900).await, NOTHING);
    assert_eq!(
        evicted("The node was low on resource: memory.", 20).await,
        NOTHING
    );
}

#[tokio::test]
async fn the_signal_is_clean_and_counts_every_pod() {
    let refused = json!({"waiting": {"reason": "CreateContainerError", "message": "\u{1b}[2Jbad\nredis://a:hunter2hunter2@db"}});
    let second =
        new_pod(30, 0, refused, Value::Null).with(json!({"metadata": {"name": "web-5d8-b"}}));
    let signals = signals_of(&Fake::new([web(3, 5), crashing(), second])).await;
    let [signal] = signals.as_slice() else {
        panic!("{signals:?}")
    };
    assert_eq!(
        &*signal.message,
        "container app cannot be created: bad redis://a:<REDACTED>@db"
    );
    assert_eq!(
        (
            signal.impact.failing,
            signal.impact.desired,
            signal.impact.restarts
        ),
        (2, 5, 3)
    );
    assert_eq!(
        (signal.since, signal.generation, &*signal.uid),
        (ago(100), 4, "Deployment-web")
    );
    assert_eq!(signal.pods, ["web-5d8-b", "web-5d8-a"]);
}
