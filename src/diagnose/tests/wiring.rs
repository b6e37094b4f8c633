//! From objects to the first signal, and from that to its diagnosis and its edit.

use serde_json::{Value, json};

use super::{STARTED, Verdict, event, investigate_fully, merged, object};
use crate::cluster::{Fake, Watch};
use crate::incident::Category;
use crate::k8s::health::HOLD;
use crate::symptoms::status;

fn made(kind: &str, name: &str, fields: Value) -> Value {
    object(
        kind,
        name,
        merged(json!({"metadata": {"creationTimestamp": STARTED}}), fields),
    )
}

/// A Deployment and its Ready pod. `spec` is merged into the pod's, and `container` into its container.
fn app(name: &str, container: Value, spec: Value) -> Vec<Value> {
    let labels = json!({"app": name, "tier": "public"});
    let spec = merged(
        json!({"nodeName": "n1", "containers": [merged(json!({"name": "app", "image": name}), container)]}),
        spec,
    );
    let owner = json!({"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": format!("{name}-r1"), "controller": true});
    let deployment = json!({
        "spec": {"replicas": 1, "selector": {"matchLabels": {"app": name}}, "template": {"metadata": {"labels": labels}, "spec": spec}},
        "status": {"replicas": 1, "updatedReplicas": 1, "readyReplicas": 1},
    });
    let pod = json!({
        "metadata": {"labels": merged(labels, json!({"pod-template-hash": "r1"})), "ownerReferences": [owner]},
        "spec": spec,
        "status": {
            "phase": "Running",
            "conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": STARTED}],
            "containerStatuses": [{"name": "app", "ready": true, "state": {"running": {"startedAt": STARTED}}}],
        },
    });
    vec![
        made("Deployment", name, deployment),
        made("Pod", &format!("{name}-1"), pod),
    ]
}

fn service(name: &str, spec: Value) -> Value {
    made(
        "Service",
        name,
        json!({"spec": merged(json!({"selector": {"app": name}, "ports": [{"port": 6379}]}), spec)}),
    )
}

/// The workload `cache` and its Service, with these fields.
fn cache(spec: Value) -> Vec<Value> {
    let workload = app(
        "cache",
        json!({"ports": [{"name": "redis", "containerPort": 6379}]}),
        json!({}),
    );
    [workload, vec![service("cache", spec)]].concat()
}

fn caller(address: &str) -> Vec<Value> {
    app(
        "web",
        json!({"env": [{"name": "CACHE_URL", "value": format!("redis://{address}/0")}]}),
        json!({}),
    )
}

async fn first_incident(objects: impl IntoIterator<Item = Vec<Value>>) -> Verdict {
    let objects: Vec<Value> = objects.into_iter().flatten().collect();
    let fake = Fake::new(objects.clone());
    for pod in objects.iter().filter(|it| it["kind"] == "Pod") {
        fake.log(
            "shop",
            pod["metadata"]["name"].as_str().unwrap(),
            "app",
            false,
            "started\n",
        );
    }
    let watch = Watch::start(&fake.cluster);
    watch.synced().await;
    let signal = status::signals(&watch.cache(), fake.cluster.now(), HOLD).remove(0);
    Verdict(investigate_fully(&fake, signal).await)
}

impl Verdict {
    /// The arguments of its one proposal hold each of these. With none, it proposes nothing.
    #[track_caller]
    fn edits(self, parts: &[&str]) {
        let proposed: Vec<String> = self
            .0
            .plan
            .proposals
            .iter()
            .map(|it| it.change.arguments_text())
            .collect();
        assert_eq!(
            proposed.len(),
            parts.len().min(1),
            "{proposed:?} {}",
            self.0.plan.reason
        );
        assert!(
            parts.iter().all(|part| proposed[0].contains(part)),
            "{proposed:?}"
        );
    }
}

#[tokio::test]
async fn a_service_is_edited_to_the_one_value_that_fits_its_pods() {
    let port = |port: Value| json!({"ports": [merged(json!({"port": 6379}), port)]});
    for (spec, fact, edit) in [
        (
            json!({"selector": {"app": "cahce"}}),
            "has app=cache",
            ["spec.selector", "cache"],
        ),
        (
            port(json!({"targetPort": 6380})),
            "targetPort 6380",
            ["targetPort", "6379"],
        ),
        (
            port(json!({"targetPort": "db"})),
            "their port names: redis",
            ["targetPort", "6379"],
        ),
        (
            port(json!({"protocol": "UDP"})),
            "over UDP",
            ["protocol", "TCP"],
        ),
    ] {
        first_incident([cache(spec)])
            .await
            .finds(Category::Config, &[fact])
            .edits(&edit);
    }
    let mut both = cache(json!({}));
    both[2]["spec"]["selector"] = json!({"tier": "public"});
    first_incident([both, caller("cache:6379")])
        .await
        .finds(Category::Config, &["pods of Deployment/web"])
        .edits(&["spec.selector.app", "cache"]);
}

#[tokio::test]
async fn an_address_is_corrected_only_when_one_service_comes_close() {
    for wrong in ["cahce:6379", "cache:6380"] {
        let verdict = first_incident([cache(json!({})), caller(wrong)]).await;
        verdict
            .finds(Category::Config, &["CACHE_URL", wrong])
            .edits(&["redis://cache:6379/0"]);
    }
    let twin = vec![service("caches", json!({"selector": {"app": "cache"}}))];
    first_incident([cache(json!({})), twin, caller("cachez:6379")])
        .await
        .finds(Category::Config, &["cache, caches"])
        .edits(&[]);
}

#[tokio::test]
async fn an_address_in_a_config_map_is_corrected_there() {
    let map = made(
        "ConfigMap",
        "settings",
        json!({"data": {"CACHE_HOST": "cache", "CACHE_PORT": "6380"}}),
    );
    let reader = app(
        "web",
        json!({"envFrom": [{"configMapRef": {"name": "settings"}}]}),
        json!({}),
    );
    let verdict = first_incident([cache(json!({})), reader, vec![map]]).await;
    assert_eq!(
        verdict.0.root.as_ref().unwrap().to_string(),
        "ConfigMap/settings"
    );
    verdict
        .finds(Category::Config, &["no port 6380"])
        .edits(&["data.CACHE_PORT", "6379"]);
}

#[tokio::test]
async fn a_workload_at_zero_goes_back_to_the_replicas_that_it_had() {
    let mut stopped = cache(json!({}));
    stopped.remove(1);
    (stopped[0]["spec"]["replicas"], stopped[0]["status"]) = (json!(0), json!({}));
    stopped.push(event(
        "Deployment",
        "cache",
        "ScalingReplicaSet",
        "Scaled down replica set cache-r1 from 3 to 0",
    ));
    first_incident([stopped, caller("cache:6379")])
        .await
        .finds(Category::Config, &["0 replicas"])
        .edits(&["3"]);
}

#[tokio::test]
async fn pods_on_the_hosts_network_are_given_the_clusters_dns() {
    let web = app(
        "web",
        json!({"args": ["--cache=cache:6379"]}),
        json!({"hostNetwork": true}),
    );
    first_incident([cache(json!({})), web])
        .await
        .finds(Category::Config, &["cannot resolve cache"])
        .edits(&["ClusterFirstWithHostNet"]);
}

#[tokio::test]
async fn an_ingress_and_a_route_are_pointed_at_the_service_that_was_meant() {
    let backend = json!({"service": {"name": "cache", "port": {"number": 80}}});
    let ingress = made(
        "Ingress",
        "site",
        json!({"spec": {"rules": [{"http": {"paths": [{"backend": backend}]}}]}}),
    );
    first_incident([cache(json!({})), vec![ingress]])
        .await
        .finds(Category::Config, &["port 80"])
        .edits(&["port.number", "6379"]);
    let rules = json!([{"backendRefs": [{"name": "cahce", "port": 6379}]}]);
    let route = made(
        "HTTPRoute",
        "site",
        json!({"apiVersion": "gateway.networking.k8s.io/v1", "spec": {"rules": rules}}),
    );
    first_incident([cache(json!({})), vec![route]])
        .await
        .finds(Category::Config, &["cahce"])
        .edits(&["backendRefs[0].name", "cache"]);
}

#[tokio::test]
async fn an_absent_secret_is_traced_through_its_maker_to_the_store_that_fails() {
    let broken = |kind: &str, name: &str, spec: Value, message: &str| {
        let ready = json!({"type": "Ready", "status": "False", "message": message, "lastTransitionTime": STARTED});
        made(
            kind,
            name,
            json!({"apiVersion": "external-secrets.io/v1", "spec": spec, "status": {"conditions": [ready]}}),
        )
    };
    let mut web = app("api", json!({}), json!({}));
    let waiting = json!({"waiting": {"reason": "CreateContainerConfigError", "message": "secret \"login\" not found"}});
    web[1]["status"] =
        json!({"phase": "Pending", "containerStatuses": [{"name": "app", "state": waiting}]});
    let maker = broken(
        "ExternalSecret",
        "bank",
        json!({"target": {"name": "login"}, "secretStoreRef": {"name": "vault"}}),
        "no data",
    );
    let verdict = first_incident([
        web,
        vec![
            maker,
            broken("SecretStore", "vault", json!({}), "the token has expired"),
        ],
    ])
    .await;
    assert_eq!(
        verdict.0.root.as_ref().unwrap().to_string(),
        "SecretStore/vault"
    );
    verdict
        .finds(
            Category::Config,
            &["ExternalSecret/bank", "the token has expired"],
        )
        .edits(&[]);
}

#[tokio::test]
async fn a_command_that_admission_rewrites_is_not_the_templates_fault() {
    let mut web = app("web", json!({"command": ["serve"]}), json!({}));
    web[1]["spec"]["containers"][0]["command"] = json!(["wrap", "serve"]);
    web[1]["status"]["conditions"][0]["status"] = json!("False");
    web[1]["status"]["containerStatuses"] = json!([super::crashing("Error", 1)]);
    first_incident([web])
        .await
        .finds(Category::Config, &["wrap serve", "its template says serve"])
        .edits(&[]);
}

#[tokio::test]
async fn a_pod_that_calls_what_its_config_map_used_to_say_is_restarted() {
    let edit = json!({"manager": "kubectl-edit", "operation": "Update", "time": "2026-01-01T11:55:00Z", "fieldsV1": {"f:data": {"f:CACHE_URL": {}}}});
    let map = made(
        "ConfigMap",
        "settings",
        json!({"metadata": {"managedFields": [edit]}, "data": {"CACHE_URL": "redis://cache:6379"}}),
    );
    let mut web = app(
        "web",
        json!({"envFrom": [{"configMapRef": {"name": "settings"}}]}),
        json!({}),
    );
    web[1]["status"] = merged(
        web[1]["status"].take(),
        super::stopped_serving()["status"].take(),
    );
    let fake = Fake::new([cache(json!({})), web, vec![map]].concat());
    fake.log(
        "shop",
        "web-1",
        "app",
        false,
        &"ERROR dial tcp: lookup store: no such host\n".repeat(5),
    );
    let verdict = super::investigate(
        &fake,
        "Deployment/web",
        crate::incident::IncidentKind::NotReady,
    )
    .await;
    verdict
        .finds(Category::Config, &["still uses store", "CACHE_URL"])
        .proposes("rollout_restart");
}
