//! What the reader asks of the server, and when. The clock is paused.

use std::convert::Infallible;
use std::time::Duration;

use axum::body::Body;
use futures::future::join_all;
use http::{Request, Response};
use k8s_openapi::api::core::v1::{ConfigMap, Event, Node, Pod, Secret};
use parking_lot::Mutex;
use tokio::time::{Instant, sleep};

use super::pace::{BURST, Pace, REQUESTS_A_SECOND};
use super::sharing::LIFETIME;
use super::*;
use crate::json::Json;

const ROUND_TRIP: Duration = Duration::from_millis(120);

fn object(kind: &str, name: &str) -> Value {
    json!({"kind": kind, "metadata": {"namespace": "shop", "name": name, "managedFields": [{"manager": "helm"}]}})
}

/// A far server. `answer` is given the number of earlier requests, and gives a status and a `Retry-After`.
fn far_server(
    answer: impl Fn(usize) -> (u16, &'static str) + Send + 'static,
) -> (Reader, Arc<Mutex<Vec<Instant>>>) {
    let times = Arc::new(Mutex::new(Vec::new()));
    let log = times.clone();
    let service = tower::service_fn(move |_: Request<kube::client::Body>| {
        let (status, pause) = answer(log.lock().len());
        log.lock().push(Instant::now());
        async move {
            sleep(ROUND_TRIP).await;
            let response = Response::builder()
                .status(status)
                .header("retry-after", pause);
            Ok::<_, Infallible>(response.body(Body::from("{}")).unwrap())
        }
    });
    let mut connection = Connection::in_process(kube::Client::new(service, "default"));
    connection.pace = Pace::capped();
    (
        Reader::new(Arc::new(connection), Clock::of_server(None)),
        times,
    )
}

#[tokio::test]
async fn typed_reads_need_no_discovery_and_reach_no_secret() {
    let node = json!({"kind": "Node", "metadata": {"name": "n"}});
    let fake = Fake::new([object("Pod", "a"), node]);
    let (reader, all) = (fake.reader(), Selector::default());
    let pods = reader.list_as::<Pod>(Some("shop"), &all).await.unwrap();
    assert_eq!(pods[0].metadata.name.as_deref(), Some("a"));
    assert_eq!(pods[0].metadata.managed_fields, None);
    reader.get_as::<Node>("shop", "n").await.unwrap();
    assert_eq!(
        reader.get_as::<Secret>("shop", "db").await,
        Err(Error::Secret)
    );
    assert_eq!(
        reader.list_as::<Secret>(None, &all).await,
        Err(Error::Secret)
    );
    assert_eq!(
        fake.requests(),
        [
            "GET /api/v1/namespaces/shop/pods?limit=500",
            "GET /api/v1/nodes/n"
        ]
    );
}

#[tokio::test(start_paused = true)]
async fn a_pass_lists_many_events_once_and_then_lets_them_go() {
    let fake = Fake::new((0..6_000).map(|number| object("Event", &format!("e{number}"))));
    let (pass, all) = (fake.reader().sharing(), Selector::default());
    let incident = async |_| {
        pass.sharing()
            .list_as::<Event>(Some("shop"), &all)
            .await
            .unwrap()
    };
    let mut lists = join_all((0..11).map(incident)).await;
    lists.push(incident(11).await);
    assert!(
        lists
            .iter()
            .all(|list| Arc::ptr_eq(list, &lists[0]) && list.len() == 6_000)
    );
    assert_eq!(fake.requests().len(), 3, "pages of 500, 5,000 and the rest");

    let held = Arc::downgrade(&lists[0]);
    drop(lists);
    sleep(LIFETIME * 2).await;
    assert!(held.upgrade().is_none());

    let held = Arc::downgrade(&incident(12).await);
    drop(pass);
    assert!(held.upgrade().is_none());
}

#[tokio::test]
async fn only_a_pass_shares_and_it_does_so_between_typed_and_dynamic_reads() {
    let fake = Fake::new([object("Pod", "a")]);
    fake.log("shop", "a", "app", false, "hello\n");
    let (pass, all) = (fake.reader().sharing(), Selector::default());
    let query = LogQuery {
        container: Some("app".into()),
        ..LogQuery::default()
    };
    for _ in 0..2 {
        pass.get_as::<Pod>("shop", "a").await.unwrap();
        assert_eq!(
            pass.get("po", "shop", "a").await.unwrap().text("/kind"),
            "Pod"
        );
        assert_eq!(pass.list_as::<Pod>(None, &all).await.unwrap().len(), 1);
        assert_eq!(pass.list("Pod", None, &all).await.unwrap().len(), 1);
        assert_eq!(pass.logs("shop", "a", &query).await.unwrap(), "hello\n");
    }
    assert_eq!(fake.requests().len(), 3);

    fake.remove(&object("Pod", "a"));
    for reader in [fake.reader(), fake.reader().sharing()] {
        assert!(
            reader
                .get("Pod", "shop", "a")
                .await
                .unwrap_err()
                .is_not_found()
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_failure_is_shared_in_flight_but_not_kept() {
    let (reader, times) = far_server(|earlier| (if earlier == 0 { 500 } else { 200 }, ""));
    let pass = reader.sharing();
    let answers = join_all((0..5).map(|_| pass.get("Pod", "shop", "a"))).await;
    assert!(answers.iter().all(Result::is_err));
    assert!(pass.get("Pod", "shop", "a").await.is_ok());
    assert_eq!(times.lock().len(), 2);
}

#[tokio::test(start_paused = true)]
async fn retry_after_is_waited_for() {
    for status in [429, 503] {
        let (reader, times) = far_server(move |earlier| {
            if earlier == 0 {
                (status, "4")
            } else {
                (200, "")
            }
        });
        reader.get("Pod", "shop", "a").await.unwrap();
        let times = times.lock();
        assert!(times[1] - times[0] >= Duration::from_secs(4));
    }
}

#[tokio::test(start_paused = true)]
async fn a_long_retry_after_holds_for_later_reads_of_that_path() {
    let (reader, times) = far_server(|earlier| if earlier == 0 { (429, "60") } else { (200, "") });
    for _ in 0..3 {
        let error = reader.get("Pod", "shop", "a").await.unwrap_err();
        assert_eq!(error.status(), Some(429));
    }
    assert_eq!(times.lock().len(), 1);
    reader.get("Pod", "shop", "other").await.unwrap();
    sleep(Duration::from_secs(60)).await;
    reader.get("Pod", "shop", "a").await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn an_outage_of_500_workloads_keeps_the_cap_fails_no_read_and_holds_up_no_review() {
    let (reader, times) = far_server(|_| (200, ""));
    let reads: tokio::task::JoinSet<_> = (0..500 * 12)
        .map(|number| {
            let pass = reader.sharing();
            async move { pass.get("Pod", "shop", &format!("p{number}")).await }
        })
        .collect();
    sleep(Duration::from_secs(5)).await;
    let began = Instant::now();
    reader.get("Deployment", "shop", "web").await.unwrap();
    assert!(began.elapsed() < ROUND_TRIP * 2);

    assert!(reads.join_all().await.iter().all(Result::is_ok));
    let times = times.lock();
    for seconds in [1, 10] {
        let allowed = (BURST + REQUESTS_A_SECOND * seconds) as usize;
        let span = Duration::from_secs(seconds.into());
        assert!(
            times
                .windows(allowed + 2)
                .all(|run| run[allowed + 1] - run[0] >= span)
        );
    }
}

#[tokio::test]
async fn masked_bytes_in_a_recording_fail_no_typed_list() {
    let mut keys = object("ConfigMap", "keys");
    keys["binaryData"] = json!({"store.jks": text::MASK});
    keys["data"] = json!({"POOL_SIZE": "20"});
    let (reader, all) = (Fake::new([keys]).reader(), Selector::default());
    let maps = reader.list_as::<ConfigMap>(None, &all).await.unwrap();
    assert_eq!(maps[0].data.as_ref().unwrap()["POOL_SIZE"], "20");
}
