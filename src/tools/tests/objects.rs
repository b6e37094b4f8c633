use super::*;
use crate::incident::Target;
use crate::tools::{GetLogs, Outcome, browse};

fn owned_by(kind: &str, name: &str) -> Value {
    json!([{"kind": kind, "name": name, "controller": true, "apiVersion": "apps/v1"}])
}

fn deployment() -> Value {
    object(
        "Deployment",
        "web",
        json!({"spec": {"replicas": 2, "selector": {"matchLabels": {"app": "web"}}}}),
    )
}

fn revision(number: u32, env: Value) -> Value {
    object(
        "ReplicaSet",
        &format!("web-r{number}"),
        json!({
            "metadata": {
                "labels": {"app": "web"},
                "annotations": {"deployment.kubernetes.io/revision": number.to_string()},
                "ownerReferences": owned_by("Deployment", "web"),
            },
            "spec": {"template": {"spec": {"containers": [{"name": "app", "image": "web:2", "env": env}]}}},
        }),
    )
}

#[tokio::test]
async fn a_pod_is_described_in_lines_that_stand_alone() {
    let seen = call(
        &Fake::new([crashing_pod()]),
        "describe_pod",
        json!({"name": "pod/web-1"}),
    )
    .await;
    assert_says(
        &seen,
        &[
            "container app last state: terminated, OOMKilled, exit code 137, 2m ago",
            "container app limits: memory=48Mi",
            "container app liveness probe: HTTP GET /live on port 81",
            "state: emptyDir, mounted at /state",
            "db-secret: Secret db, mounted at /db",
            "container app env API_KEY from key api-key of Secret creds",
            "container app env NOTE=a step_id: s9",
        ],
    );
    assert_eq!(seen.headline(), "OOMKilled, 4 restarts");
}

#[tokio::test]
async fn logs_come_from_the_failing_container_and_the_run_that_has_any() {
    let fake = Fake::new([crashing_pod()]);
    fake.log("shop", "web-1", "app", false, "");
    fake.log(
        "shop",
        "web-1",
        "app",
        true,
        "\x1b[31mtoken=hunter2\r\npanic: boom\n",
    );
    let seen = call(&fake, "get_logs", json!({"pod": "web-1", "tail": "50"})).await;
    assert_says(
        &seen,
        &[
            "previous log of container app",
            "Other containers: proxy",
            "\npanic: boom",
        ],
    );
    assert_eq!(
        seen.output::<GetLogs>().unwrap().lines,
        ["token=<REDACTED>", "panic: boom"]
    );

    let guessed = call(
        &fake,
        "get_logs",
        json!({"pod": "web-1", "filter": "token=hun"}),
    )
    .await;
    assert_says(&guessed, &["The filter matches 0 lines"]);
}

#[tokio::test]
async fn changes_go_by_name_and_a_changed_secret_counts() {
    let variable = |name: &str, value: &str| json!({"name": name, "value": value});
    let fake = Fake::new([
        deployment(),
        revision(
            1,
            json!([variable("POOL", "20"), variable("DB_PASSWORD", "hunter2")]),
        ),
        revision(
            2,
            json!([
                variable("NEW", "1"),
                variable("POOL", "2O"),
                variable("DB_PASSWORD", "hunter22")
            ]),
        ),
    ]);
    let web = json!({"workload": "deploy/web"});
    assert_says(
        &call(&fake, "get_changes", web.clone()).await,
        &[
            "Deployment/web from revision 1 to revision 2",
            "env[POOL].value changed from 20 to 2O",
            "env[NEW] was added as 1",
            "env[DB_PASSWORD].value changed in a part that is redacted",
        ],
    );
    assert_says(
        &call(&fake, "get_rollout_history", web.clone()).await,
        &["revision 2 (current): image web:2"],
    );
    assert_says(
        &call(&fake, "get_workload", web).await,
        &["Deployment/web: 0/2 ready"],
    );
}

#[tokio::test]
async fn a_workloads_events_include_its_deleted_pods_and_not_its_namesakes() {
    let event = |kind: &str, name: &str| {
        let about = json!({"kind": kind, "name": name});
        object(
            "Event",
            name,
            json!({"type": "Warning", "message": format!("of {name}"), "involvedObject": about}),
        )
    };
    let events = [
        event("ReplicaSet", "web-r1"),
        event("Pod", "web-r1-gone"),
        event("Pod", "web-api-r1-x"),
    ];
    let fake = Fake::new(
        [deployment(), revision(1, json!([]))]
            .into_iter()
            .chain(events),
    );
    let seen = call(&fake, "get_events", json!({"object": "Deployment/web"})).await;
    assert_says(
        &seen,
        &["2 events", "on ReplicaSet/web-r1", "of web-r1-gone"],
    );
}

#[tokio::test]
async fn a_service_that_selects_nothing_shows_what_it_could_have() {
    let spec = json!({"selector": {"app": "webs"}, "ports": [{"port": 80, "targetPort": "http"}]});
    let fake = Fake::new([
        crashing_pod(),
        object("Service", "web", json!({"spec": spec})),
    ]);
    assert_says(
        &call(&fake, "get_service", json!({"name": "web"})).await,
        &[
            "port 80 -> targetPort http",
            "has 0 ready endpoints",
            "selects 0 pods with app=webs",
            "Pod/web-1 is not selected, and has labels app=web",
        ],
    );
}

#[tokio::test]
async fn a_class_is_absent_only_if_classes_can_be_read() {
    let fake = Fake::new([object(
        "PersistentVolumeClaim",
        "data",
        json!({"spec": {"storageClassName": "ssd"}}),
    )]);
    let absent = "StorageClass/ssd, which PersistentVolumeClaim/data asks for, does not exist";
    assert_says(&call(&fake, "get_claims", json!({})).await, &[absent]);
    fake.forbid("StorageClass");
    let seen = call(&fake, "get_claims", json!({})).await;
    assert_says(&seen, &["The storage classes could not be read"]);
    assert!(!seen.text.contains(absent));
}

#[tokio::test]
async fn other_kinds_are_read_by_their_structure() {
    let fake = Fake::new([
        object(
            "ConfigMap",
            "app",
            json!({"data": {"app.ini": "port=80\npassword=hunter2", "DB_PASS": "hunter2"}}),
        ),
        object(
            "ResourceQuota",
            "team",
            json!({"status": {"hard": {"pods": "2"}, "used": {"pods": "2"}}}),
        ),
        object(
            "Node",
            "n1",
            json!({"spec": {"taints": [{"key": "gpu", "value": "a", "effect": "NoSchedule"}]}}),
        ),
    ]);
    let map = call(&fake, "get_object", json!({"kind": "cm", "name": "app"})).await;
    assert_says(
        &map,
        &[
            "ConfigMap/app: keys DB_PASS, app.ini",
            "data.app.ini: port=80",
        ],
    );
    assert_says(
        &call(&fake, "list_objects", json!({"kind": "quota"})).await,
        &["team: pods used 2 of 2"],
    );
    assert_says(
        &call(&fake, "get_nodes", json!({})).await,
        &["Node/n1: NotReady, taints gpu=a:NoSchedule"],
    );
    assert_says(
        &call(&fake, "list_pods", json!({})).await,
        &["There are no pods in namespace shop"],
    );

    let absent = call(&fake, "get_object", json!({"kind": "cm", "name": "ap"})).await;
    assert_says(&absent, &["ConfigMap/ap does not exist in namespace shop"]);
    assert_eq!(absent.outcome, Outcome::Absent);
}

#[tokio::test]
async fn browsing_shows_no_secret() {
    let (reader, pod) = (
        Fake::new([crashing_pod()]).reader(),
        Target::new("shop", "Pod", "web-1"),
    );
    for shown in [
        browse::yaml(&reader, &pod).await,
        browse::describe(&reader, &pod).await,
    ] {
        assert!(
            shown.contains("web:2") && !shown.contains("hunter2"),
            "{shown}"
        );
    }
}

#[tokio::test]
async fn long_lists_come_in_pages_and_services_with_their_protocols() {
    let node = |n: u32| {
        object(
            "Node",
            &format!("n{n:02}"),
            json!({"metadata": {"labels": {"pool": format!("p{}", n % 30)}}}),
        )
    };
    let dns = object(
        "Service",
        "dns",
        json!({"spec": {"ports": [{"port": 53, "protocol": "UDP", "targetPort": 1053}]}}),
    );
    let fake = Fake::new((0..60).map(node).chain([dns]));
    let second = call(&fake, "get_nodes", json!({"page": "2"})).await;
    assert_says(&second, &["60 nodes", "[page 2 of 2", "Node/n59: "]);
    assert!(!second.text.contains("Node/n49"));
    assert_says(
        &call(&fake, "get_nodes", json!({"selector": "pool=p7"})).await,
        &["2 nodes with labels pool=p7", "Node/n37: "],
    );
    assert_says(
        &call(&fake, "list_objects", json!({"kind": "svc"})).await,
        &["Service/dns: ports 53/UDP->1053"],
    );
}

#[tokio::test]
async fn the_cache_lets_a_workloads_pods_and_revisions_be_asked_for_at_once() {
    let (fake, web) = (
        Fake::new([deployment(), revision(1, json!([]))]),
        Target::new("shop", "Deployment", "web"),
    );
    let watch = crate::cluster::Watch::start(&fake.cluster);
    watch.synced().await;
    let tools = Toolbox::new(&fake.cluster, Telemetry::default()).sharing();
    let head_start = tools.head_start(&watch.cache(), &web);
    head_start.await;
    let earlier = fake.requests().len();
    for tool in ["list_pods", "get_rollout_history"] {
        assert!(
            !tools
                .call(
                    tool,
                    &json!({"namespace": "shop", "workload": "deploy/web"})
                )
                .await
                .failed()
        );
    }
    let mut later = fake.requests().split_off(earlier);
    later.retain(|request| !request.contains("watch="));
    assert_eq!(later, ["GET /apis/apps/v1/namespaces/shop/deployments/web"]);
}
