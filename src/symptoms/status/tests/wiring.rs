use super::*;

fn service(name: &str, app: &str, port: Value) -> Value {
    object("Service", name)
        .aged(600)
        .with(json!({"spec": {"selector": {"app": app}, "ports": [port]}}))
}

/// A Deployment with one Ready pod, made ten minutes ago.
fn running_app(name: &str, spec: Value) -> [Value; 2] {
    let mut spec = json!({"containers": [{}]}).with(spec);
    spec["containers"][0] =
        json!({"name": "app", "image": name}).with(spec["containers"][0].take());
    let deployment = workload("Deployment", name, 1, 1)
        .aged(600)
        .with(json!({"spec": {"template": {"spec": spec}}}));
    let own = pod(&format!("{name}-5d8-a"))
        .with(json!({"metadata": {"labels": {"app": name}}, "spec": spec}));
    [
        deployment,
        own.owned_by("apps/v1", "ReplicaSet", &format!("{name}-5d8")),
    ]
}

fn serving(name: &str, port: u16) -> Vec<Value> {
    let app = running_app(
        name,
        json!({"containers": [{"ports": [{"containerPort": port}]}]}),
    );
    [&app[..], &[service(name, name, json!({"port": port}))]].concat()
}

fn caller(address: &str) -> Vec<Value> {
    running_app(
        "web",
        json!({"containers": [{"env": [{"name": "STORE_ADDR", "value": address}]}]}),
    )
    .into()
}

#[tokio::test]
async fn an_address_is_wrong_only_beside_what_it_was_meant_to_be() {
    for (address, is_wrong) in [
        ("cache:6379", false),
        ("cahce:6379", true),
        ("cache-old:6379", true),
        ("cache.shop.svc.cluster.local:6380", true),
        ("cache-metrics:9121", false),
        ("assistant:80", false),
        ("cache.example.com:6380", false),
        ("cache:6379,cache-2:6379", false),
    ] {
        let found = seen([serving("cache", 6379), caller(address)].concat()).await;
        assert_eq!(
            found,
            ["Deployment/web Miswired"][..usize::from(is_wrong)],
            "{address}"
        );
    }
    let for_a_month = [serving("cache", 6379), caller("cahce:6379")]
        .concat()
        .into_iter()
        .map(|it| it.aged(30 * DAY));
    assert_eq!(seen(for_a_month).await, NOTHING);
}

#[tokio::test]
async fn an_address_in_a_config_map_counts_for_the_workloads_that_read_it() {
    let map = || {
        object("ConfigMap", "settings")
            .aged(600)
            .with(json!({"data": {"CACHE_HOST": "cahce", "CACHE_PORT": "6379"}}))
    };
    let reader = running_app(
        "web",
        json!({"containers": [{"envFrom": [{"configMapRef": {"name": "settings"}}]}]}),
    );
    assert_eq!(
        seen([serving("cache", 6379), vec![map()]].concat()).await,
        NOTHING
    );
    assert_eq!(
        seen([serving("cache", 6379), vec![map()], reader.into()].concat()).await,
        ["Deployment/web Miswired"]
    );
}

#[tokio::test]
async fn a_workload_that_is_called_needs_its_service_and_a_replica() {
    let mut lost = serving("cache", 6379);
    lost.pop();
    assert_eq!(
        seen([lost, caller("cache:6379")].concat()).await,
        ["Deployment/web Miswired"]
    );

    let stopped = || {
        vec![
            workload("Deployment", "cache", 0, 0).aged(600),
            service("cache", "cache", json!({"port": 6379})),
        ]
    };
    assert_eq!(
        seen([stopped(), caller("cache:6379")].concat()).await,
        ["Deployment/cache NoEndpoints"]
    );
    assert_eq!(
        seen([stopped(), caller("other:1234")].concat()).await,
        NOTHING
    );
    let waker = object("HorizontalPodAutoscaler", "cache")
        .with(json!({"spec": {"minReplicas": 0, "scaleTargetRef": {"kind": "Deployment", "name": "cache"}}}));
    assert_eq!(
        seen([stopped(), caller("cache:6379"), vec![waker]].concat()).await,
        NOTHING
    );
}

#[tokio::test]
async fn an_empty_service_is_a_leftover_until_something_uses_it() {
    let empty = || {
        vec![
            service("flags", "flags", json!({"port": 8013})),
            service("cache-old", "cache-old", json!({"port": 6379})),
        ]
    };
    assert_eq!(
        seen([empty(), serving("cache", 6379), caller("cache:6379")].concat()).await,
        NOTHING
    );
    assert_eq!(
        seen([empty(), caller("flags:8013")].concat()).await,
        ["Service/flags NoEndpoints"]
    );
}

#[tokio::test]
async fn a_protocol_is_wrong_only_where_the_pods_own_is_meant() {
    let probed =
        json!({"ports": [{"containerPort": 9000}], "readinessProbe": {"grpc": {"port": 9000}}});
    for (container, port, is_wrong) in [
        (
            probed.clone(),
            json!({"port": 9000, "protocol": "UDP"}),
            true,
        ),
        (probed, json!({"port": 9000, "protocol": "TCP"}), false),
        (
            json!({"ports": [{"containerPort": 9000}]}),
            json!({"port": 9000, "protocol": "UDP"}),
            false,
        ),
        (
            json!({"ports": [{"containerPort": 9000}]}),
            json!({"name": "http", "port": 9000, "protocol": "UDP"}),
            true,
        ),
        (
            json!({"ports": [{"containerPort": 9000, "protocol": "UDP"}]}),
            json!({"port": 9000}),
            true,
        ),
    ] {
        let app = running_app("stats", json!({"containers": [container]}));
        let found = seen([&app[..], &[service("stats", "stats", port.clone())]].concat()).await;
        assert_eq!(found.len(), usize::from(is_wrong), "{port}");
    }
}

#[tokio::test]
async fn a_selector_may_span_two_versions_but_not_two_programs() {
    let beside = |container: Value| {
        let other = running_app("other", json!({"containers": [container]}));
        let mut objects = [serving("api", 8080), other.into()].concat();
        for object in &mut objects {
            match object.text("/kind") {
                "Pod" => object["metadata"]["labels"]["tier"] = json!("public"),
                "Service" => object["spec"]["selector"] = json!({"tier": "public"}),
                _ => {}
            }
        }
        seen(objects)
    };
    assert_eq!(
        beside(json!({"ports": [{"containerPort": 9000}]})).await,
        ["Service/api Miswired"]
    );
    assert_eq!(beside(json!({"image": "api:2"})).await, NOTHING);
    assert_eq!(
        beside(json!({"ports": [{"containerPort": 8080}]})).await,
        NOTHING
    );
}

#[tokio::test]
async fn pods_that_skip_the_clusters_dns_cannot_call_a_service_by_name() {
    let with = |dns: Value, address: &str| {
        let spec =
            json!({"containers": [{"env": [{"name": "STORE_ADDR", "value": address}]}]}).with(dns);
        seen([serving("cache", 6379), running_app("web", spec).into()].concat())
    };
    assert_eq!(
        with(json!({"hostNetwork": true}), "cache:6379").await,
        ["Deployment/web Miswired"]
    );
    assert_eq!(
        with(json!({"dnsPolicy": "Default"}), "cache:6379").await,
        ["Deployment/web Miswired"]
    );
    assert_eq!(
        with(json!({"dnsPolicy": "Default"}), "example.com:443").await,
        NOTHING
    );
    assert_eq!(
        with(
            json!({"hostNetwork": true, "dnsPolicy": "ClusterFirstWithHostNet"}),
            "cache:6379"
        )
        .await,
        NOTHING
    );
}

#[tokio::test]
async fn a_service_is_out_of_reach_with_no_address_or_no_pod_on_its_callers_node() {
    let with = |patch: Value, age: i64, callers_node: &str| {
        let mut objects = [serving("cache", 6379), caller("cache:6379")].concat();
        objects[2] = objects[2].take().with(patch).aged(age);
        objects[4]["spec"]["nodeName"] = json!(callers_node);
        seen(objects)
    };
    let balanced = || json!({"spec": {"type": "LoadBalancer"}});
    assert_eq!(
        with(balanced(), 600, "n1").await,
        ["Service/cache Miswired"]
    );
    assert_eq!(with(balanced(), 120, "n1").await, NOTHING);
    assert_eq!(with(balanced(), 30 * DAY, "n1").await, NOTHING);
    let local = || json!({"spec": {"internalTrafficPolicy": "Local"}});
    assert_eq!(with(local(), 600, "n1").await, NOTHING);
    assert_eq!(with(local(), 600, "n2").await, ["Service/cache Miswired"]);
}

#[tokio::test]
async fn a_spec_that_no_controller_takes_up_is_a_stalled_rollout() {
    let edited = |age| {
        web(1, 1)
            .aged(age)
            .with(json!({"metadata": {"generation": 5}}))
    };
    assert_eq!(
        seen([edited(600), pod("web-5d8-a")]).await,
        ["Deployment/web RolloutStalled"]
    );
    assert_eq!(seen([edited(5), pod("web-5d8-a")]).await, NOTHING);
}

#[tokio::test(start_paused = true)]
async fn a_write_that_stamps_no_time_is_still_new_to_its_controller() {
    let fake = Fake::new([web(1, 1), pod("web-5d8-a")]);
    let watch = watched(&fake).await;
    fake.put(web(1, 1).with(json!({"metadata": {"generation": 5}})));
    // The clock is paused, so this ends when the watch has nothing left to do.
    tokio::time::sleep(Duration::from_secs(1)).await;
    let after =
        |seconds: i64| summarised(&super::super::signals(&watch.cache(), ago(-seconds), HOLD));
    assert_eq!(after(1), NOTHING);
    assert_eq!(after(90), ["Deployment/web RolloutStalled"]);
}
