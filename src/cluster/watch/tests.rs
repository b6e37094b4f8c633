//! The clock is paused in these tests, so a sleep ends only when every task has nothing left to do.

use std::collections::VecDeque;
use std::convert::Infallible;

use axum::body::Body;
use http::{Request, Response};
use serde_json::{Value, json};

use super::decode::{Decoder, Piece};
use super::*;
use crate::cluster::cache::{Object, Pool};
use crate::cluster::clock::Clock;
use crate::cluster::connection::Connection;
use crate::cluster::{Fake, Selector};

/// One real API server's answers about the same pods.
const LIST_JSON: &[u8] = include_bytes!("../../../tests/fixtures/cluster/pods.json");
const LIST_PROTOBUF: &[u8] = include_bytes!("../../../tests/fixtures/cluster/pods.pb");
const WATCH_PROTOBUF: &[u8] = include_bytes!("../../../tests/fixtures/cluster/pods-watch.pb");
const EXPIRED_PROTOBUF: &[u8] = include_bytes!("../../../tests/fixtures/cluster/pods-expired.pb");

fn decoded(
    mut decoder: Decoder,
    chunks: std::slice::Chunks<'_, u8>,
    ends: bool,
) -> Result<Vec<Object>, Error> {
    let (mut pool, mut objects) = (Pool::default(), Vec::new());
    for chunk in chunks.map(Some).chain(ends.then_some(None)) {
        decoder.feed(chunk, &mut |piece| {
            if let Piece::Present(item) = piece {
                objects.extend(item.slim(Kind::Pod, &mut pool));
            }
        })?;
    }
    objects.sort_by(|one, other| one.name.cmp(&other.name));
    Ok(objects)
}

#[test]
fn protobuf_in_pieces_of_any_size_gives_the_same_records_as_json() {
    let expected = decoded(
        Decoder::list(Kind::Pod, false),
        LIST_JSON.chunks(1_000),
        true,
    )
    .unwrap();
    assert_eq!(expected.len(), 3);
    for size in [1, 7, 4_096, usize::MAX] {
        assert_eq!(
            decoded(
                Decoder::list(Kind::Pod, true),
                LIST_PROTOBUF.chunks(size),
                true
            )
            .unwrap(),
            expected
        );
        assert_eq!(
            decoded(
                Decoder::watch(Kind::Pod, true),
                WATCH_PROTOBUF.chunks(size),
                false
            )
            .unwrap(),
            expected
        );
    }
}

#[test]
fn broken_protobuf_is_an_error_and_never_a_shorter_list() {
    for length in (0..LIST_PROTOBUF.len() - 8).step_by(97) {
        assert!(
            decoded(
                Decoder::list(Kind::Pod, true),
                LIST_PROTOBUF[..length].chunks(500),
                true
            )
            .is_err()
        );
    }
    assert!(decoded(Decoder::list(Kind::Pod, true), LIST_JSON.chunks(500), true).is_err());
    let expired = decoded(
        Decoder::watch(Kind::Pod, true),
        EXPIRED_PROTOBUF.chunks(50),
        false,
    );
    assert_eq!(expired.unwrap_err().status(), Some(410));
}

fn pod(name: &str) -> Value {
    json!({"kind": "Pod", "metadata": {"namespace": "shop", "name": name, "labels": {"app": name}}})
}

async fn idle() {
    tokio::time::sleep(Duration::from_secs(1)).await;
}

async fn wakes(watch: &Watch) -> bool {
    tokio::time::timeout(Duration::from_secs(60), watch.changed())
        .await
        .is_ok()
}

#[tokio::test(start_paused = true)]
async fn only_a_change_to_what_is_kept_wakes_the_engine() {
    let fake = Fake::new((0..600).map(|number| pod(&format!("p{number}"))));
    let watch = Watch::start(&fake.cluster);
    idle().await;
    assert!(wakes(&watch).await);
    assert_eq!(
        watch.health(),
        Health {
            pods: 600,
            complete: true,
            ..Health::default()
        }
    );

    let mut annotated = pod("p1");
    annotated["metadata"]["annotations"] = json!({"note": "x"});
    fake.put(annotated);
    fake.put(json!({"kind": "ConfigMap", "metadata": {"namespace": "shop", "name": "leader"}}));
    assert!(!wakes(&watch).await);

    fake.remove(&pod("p1"));
    assert!(wakes(&watch).await);
    assert_eq!(watch.health().pods, 599);
    assert!(
        fake.requests()
            .iter()
            .all(|request| request.starts_with("GET") && !request.contains("secrets"))
    );
}

#[tokio::test(start_paused = true)]
async fn a_forbidden_kind_is_told_and_the_rest_is_served() {
    let fake = Fake::new([pod("a")]);
    fake.forbid("Node");
    let watch = Watch::start(&fake.cluster);
    watch.synced().await;
    assert_eq!(
        watch.health(),
        Health {
            pods: 1,
            complete: true,
            forbidden: vec!["nodes".into()],
            ..Health::default()
        }
    );

    fake.forbid("Pod");
    let watch = Watch::start(&fake.cluster.with_namespaces(&["shop".into()]));
    watch.synced().await;
    let health = watch.health();
    assert!(
        !health.complete
            && health
                .problem
                .unwrap()
                .starts_with("cannot read pods in shop: forbidden")
    );
}

#[tokio::test(start_paused = true)]
async fn in_a_large_cluster_the_suspects_pods_are_fetched_first() {
    let deployment = |name: &str, ready: u32| {
        let spec = json!({"replicas": 200, "selector": {"matchLabels": {"app": name}}});
        json!({"kind": "Deployment", "metadata": {"namespace": "shop", "name": name}, "spec": spec, "status": {"readyReplicas": ready}})
    };
    let fake = Fake::new([deployment("fine", 200), deployment("short", 199)]);
    Watch::start_observed(&fake.cluster, Arc::new(Notes::default()))
        .synced()
        .await;
    let requests = fake.requests();
    let first = requests
        .iter()
        .find(|request| request.contains("/pods"))
        .unwrap();
    assert!(
        first.contains("/namespaces/shop/pods?labelSelector=app%3Dshort"),
        "{first}"
    );
    assert!(!requests.iter().any(|request| request.contains("fine")));
}

/// Answers requests about Deployments from a script, and then never again. All else is empty and quiet.
fn scripted(answers: impl IntoIterator<Item = (u16, Value)>) -> (Cluster, Arc<Mutex<Vec<String>>>) {
    scripted_for("deployments", answers)
}

fn scripted_for(
    plural: &'static str,
    answers: impl IntoIterator<Item = (u16, Value)>,
) -> (Cluster, Arc<Mutex<Vec<String>>>) {
    let script = Arc::new(Mutex::new(answers.into_iter().collect::<VecDeque<_>>()));
    let asked = Arc::new(Mutex::new(Vec::new()));
    let log = asked.clone();
    let service = tower::service_fn(move |request: Request<kube::client::Body>| {
        let uri = request.uri().to_string();
        let answer = if uri.contains(plural) {
            log.lock().push(uri);
            script.lock().pop_front()
        } else {
            (!uri.contains("watch=")).then(|| (200, json!({"items": null})))
        };
        let (status, body) = match answer {
            Some((status, body)) => (status, Body::from(format!("{body}\n"))),
            None => (
                200,
                Body::from_stream(futures::stream::pending::<Result<String, Infallible>>()),
            ),
        };
        async move { Response::builder().status(status).body(body) }
    });
    let connection = Connection::in_process(kube::Client::new(service, "default"));
    let reader = Reader::new(Arc::new(connection), Clock::of_server(None));
    (
        Cluster {
            reader,
            ..Fake::new([]).cluster
        },
        asked,
    )
}

fn listed(version: &str, name: &str) -> (u16, Value) {
    (
        200,
        json!({"metadata": {"resourceVersion": version}, "items": [{"metadata": {"namespace": "shop", "name": name}}]}),
    )
}

fn deployments(watch: &Watch) -> Vec<String> {
    let cache = watch.cache();
    cache
        .contents("shop")
        .unwrap()
        .all(Kind::Deployment)
        .map(|object| object.name.to_string())
        .collect()
}

#[tokio::test(start_paused = true)]
async fn an_outage_keeps_the_data_marks_it_stale_and_resumes_where_it_stopped() {
    let bookmark = json!({"type": "BOOKMARK", "object": {"metadata": {"resourceVersion": "9"}}});
    let down = std::iter::repeat_n((503, json!({"message": "restarting"})), 5);
    let (cluster, asked) = scripted(
        [listed("5", "web"), (200, bookmark)]
            .into_iter()
            .chain(down),
    );
    let watch = Watch::start(&cluster);
    idle().await;
    let health = watch.health();
    assert!(
        !health.complete
            && health.stale_for.is_some()
            && health.problem.unwrap().contains("restarting")
    );
    assert_eq!(deployments(&watch), ["web"]);

    tokio::time::sleep(Duration::from_secs(60)).await;
    assert_eq!(
        watch.health(),
        Health {
            complete: true,
            ..Health::default()
        }
    );
    assert!(asked.lock().last().unwrap().contains("resourceVersion=9"));
}

#[tokio::test(start_paused = true)]
async fn an_expired_version_is_mended_by_a_list_that_drops_what_was_deleted_meanwhile() {
    let expired =
        json!({"type": "ERROR", "object": {"kind": "Status", "code": 410, "message": "too old"}});
    let (cluster, _) = scripted([listed("5", "old"), (200, expired), listed("8", "new")]);
    let watch = Watch::start(&cluster);
    idle().await;
    assert_eq!(deployments(&watch), ["new"]);
    assert!(watch.health().complete);
}

#[tokio::test(start_paused = true)]
async fn a_list_that_hangs_or_is_no_list_is_not_an_empty_cluster() {
    for script in [vec![], vec![(200, json!({"hello": "world"})); 9]] {
        let watch = Watch::start(&scripted(script).0);
        watch.synced().await;
        assert!(!watch.health().complete && watch.health().problem.is_some());
    }
}

#[tokio::test(start_paused = true)]
async fn reads_are_retried_and_writes_never() {
    let busy = (429, json!({"message": "slow down"}));
    let (cluster, asked) = scripted([busy.clone(), listed("1", "web"), busy, (504, json!({}))]);
    assert_eq!(
        cluster
            .reader()
            .list("Deployment", None, &Selector::default())
            .await
            .unwrap()
            .len(),
        1
    );

    let channel = cluster.write_channel().unwrap();
    for (status, unknown) in [(Some(429), false), (Some(504), true), (None, true)] {
        let error = channel
            .send(
                http::Method::PATCH,
                "/deployments/web",
                "text/plain",
                &Value::Null,
            )
            .await
            .unwrap_err();
        assert_eq!((error.status(), error.outcome_unknown()), (status, unknown));
    }
    assert_eq!(asked.lock().len(), 5);
}

#[tokio::test(start_paused = true)]
async fn a_list_of_any_kind_that_fails_leaves_the_view_incomplete() {
    for plural in ["services", "configmaps", "events"] {
        let watch = Watch::start(
            &scripted_for(plural, vec![(500, json!({"message": "etcd is down"})); 9]).0,
        );
        watch.synced().await;
        let health = watch.health();
        assert!(!health.complete && health.problem.unwrap().contains(plural));
        assert!(watch.cache().is_current(Kind::Pod, "shop"));
    }
}

#[tokio::test(start_paused = true)]
async fn a_custom_kind_is_listed_once_for_many_namespaces() {
    let widget = |namespace: &str| json!({"apiVersion": "example.com/v1", "kind": "Widget", "metadata": {"namespace": namespace, "name": "w"}, "status": {"phase": "Failed"}});
    let fake = Fake::new([widget("a"), widget("elsewhere")]);
    let watch = Watch::start(
        &fake
            .cluster
            .with_namespaces(&["a", "b", "c"].map(String::from)),
    );
    watch.synced().await;
    assert!(
        fake.requests()
            .iter()
            .all(|request| !request.contains("/namespaces/a/widgets"))
    );
    let cache = watch.cache();
    let held: Vec<&str> = cache
        .namespaces()
        .filter(|(_, it)| it.custom().next().is_some())
        .map(|(name, _)| name)
        .collect();
    assert_eq!(held, ["a"]);
}

#[derive(Default)]
struct Notes(Mutex<Vec<String>>);

impl Observer for Notes {
    fn wants(&self, resource: &Resource) -> bool {
        resource.kind == "ResourceQuota"
    }

    fn see(&self, _: &Resource, _: &str, sighting: Sighting<'_>) {
        self.0.lock().push(match sighting {
            Sighting::Listed(object) => format!("listed {} {}", object["kind"], object["spec"]),
            Sighting::Changed(object) => format!("changed {}", object["spec"]),
            Sighting::Deleted(_) => "deleted".into(),
            other => format!("{other:?}"),
        });
    }
}

#[tokio::test(start_paused = true)]
async fn an_observer_gets_whole_objects_of_a_kind_that_the_cache_does_not_keep() {
    let quota = |spec: u8| json!({"kind": "ResourceQuota", "metadata": {"namespace": "shop", "name": "q"}, "spec": spec});
    let (fake, notes) = (Fake::new([quota(1), pod("a")]), Arc::new(Notes::default()));
    let watch = Watch::start_observed(&fake.cluster, notes.clone());
    watch.synced().await;
    fake.put(quota(2));
    fake.remove(&quota(2));
    idle().await;
    assert_eq!(
        *notes.0.lock(),
        [
            "ListBegan",
            "listed \"ResourceQuota\" 1",
            "ListEnded",
            "changed 2",
            "deleted"
        ]
    );
}
