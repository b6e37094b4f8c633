//! The clients against scripted servers, which answer as each API's documentation says.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::Request;
use axum::http::StatusCode;
use futures::FutureExt;
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::*;

/// A server on loopback that gives every request the same answer, and keeps what it was asked.
pub(crate) struct Mock {
    url: String,
    answer: Arc<Mutex<(u16, String)>>,
    requests: Arc<Mutex<Vec<String>>>,
}

/// The status that makes a [`Mock`] never answer.
const HANGS: u16 = 0;

impl Mock {
    pub(crate) async fn answering(body: Value) -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let mock = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            answer: Arc::new(Mutex::new((200, body.to_string()))),
            requests: Arc::default(),
        };
        let (answer, requests) = (mock.answer.clone(), mock.requests.clone());
        let respond = move |request: Request| async move {
            let (head, body) = request.into_parts();
            let body = axum::body::to_bytes(body, usize::MAX).await.unwrap();
            let target = head.uri.to_string().replace('+', " ");
            let target = percent_encoding::percent_decode_str(&target).decode_utf8_lossy();
            let body = String::from_utf8_lossy(&body);
            requests.lock().push(format!(
                "{} {target} {:?} {body}",
                head.method, head.headers
            ));
            let (status, body) = answer.lock().clone();
            if status == HANGS {
                std::future::pending::<()>().await;
            }
            (StatusCode::from_u16(status).unwrap(), body)
        };
        tokio::spawn(axum::serve(listener, axum::Router::new().fallback(respond)).into_future());
        mock
    }

    fn set(&self, status: u16, body: &str) {
        *self.answer.lock() = (status, body.to_owned());
    }

    fn settings(&self, source: &str, more: &str) -> config::Telemetry {
        let written = format!("timeout = '60s'\n{source}.url = '{}'\n{more}", self.url);
        toml::from_str(&written).unwrap()
    }

    pub(crate) fn serving_as(&self, source: &str) -> Telemetry {
        direct(&self.settings(source, ""))
    }

    pub(crate) fn last_request(&self) -> String {
        self.requests.lock().last().cloned().unwrap()
    }
}

fn direct(settings: &config::Telemetry) -> Telemetry {
    Telemetry::new(settings, Arc::new(|_| unreachable!("a URL needs no proxy")))
}

fn hour() -> Window {
    Window::ending(
        Timestamp::from_second(7200).unwrap(),
        Duration::from_secs(3600),
    )
}

fn posted(status: &str) -> Value {
    json!({"version": "4", "alerts": [{"status": status, "labels": {"alertname": "Slow"}}]})
}

#[tokio::test]
async fn polled_alerts_are_cleaned_and_carry_their_expression() {
    let server = Mock::answering(json!([
        {"labels": {}},
        {
            "fingerprint": "ab12", "startsAt": "2026-01-01T00:00:00.000Z", "status": {"state": "active"},
            "labels": {"alertname": "Queue\u{1b}[2JLong"},
            "annotations": {"summary": "amqp://a:hunter2@mq is slow"},
            "generatorURL": "/graph?g0.expr=queue%7Ba%3D%22b%22%7D+%3E+5&g0.tab=1",
        },
    ]))
    .await;
    let more = "alert_labels.cluster = 'eu'\nalertmanager.headers.X-Scope-OrgID = 'team'";
    let alerts = direct(&server.settings("alertmanager", more))
        .alerts()
        .await
        .unwrap();
    let [alert] = alerts.as_slice() else {
        panic!("{alerts:?}")
    };
    assert_eq!((alert.name.as_str(), alert.firing), ("QueueLong", true));
    assert_eq!(
        alert.annotations["summary"],
        "amqp://a:<REDACTED>@mq is slow"
    );
    assert_eq!(alert.expression.as_deref(), Some(r#"queue{a="b"} > 5"#));
    let request = server.last_request();
    assert!(request.starts_with(r#"GET /api/v2/alerts?filter=cluster="eu" "#));
    assert!(request.contains(r#""x-scope-orgid": "team""#));
}

#[tokio::test]
async fn a_failing_source_is_degraded_until_it_answers_again() {
    let server = Mock::answering(Value::Null).await;
    let telemetry = server.serving_as("alertmanager");
    for (status, body) in [
        (503, "busy"),
        (404, ""),
        (302, ""),
        (200, "<html>"),
        (200, "{}"),
    ] {
        server.set(status, body);
        assert!(telemetry.alerts().await.is_err());
        assert!(telemetry.health()[0].problem.is_some(), "{status} {body}");
        assert!(
            telemetry.probe().await[0].problem.is_some(),
            "{status} {body}"
        );
        server.set(200, "[]");
        assert_eq!(telemetry.alerts().await, Ok(Vec::new()));
        assert_eq!(telemetry.health()[0].problem, None);
    }
}

#[tokio::test]
async fn a_slow_source_times_out() {
    let server = Mock::answering(Value::Null).await;
    server.set(HANGS, "");
    let timeout = Duration::from_millis(100);
    let telemetry = direct(&config::Telemetry {
        timeout,
        ..server.settings("prometheus", "")
    });
    assert_eq!(
        telemetry.metrics("up", None).await,
        Err(Error::TimedOut(Source::Prometheus, timeout))
    );
    assert!(telemetry.health()[0].problem.is_some());
}

#[tokio::test]
async fn a_bad_query_is_explained_and_degrades_nothing() {
    let server = Mock::answering(Value::Null).await;
    server.set(400, r#"{"status":"error","error":"parse error at char 3"}"#);
    let telemetry = server.serving_as("prometheus");
    let error = telemetry.metrics("up{", None).await.unwrap_err();
    assert_eq!(
        error.to_string(),
        "Prometheus answered 400: parse error at char 3"
    );
    assert_eq!(telemetry.health()[0].problem, None);
}

#[tokio::test]
async fn a_credential_that_the_server_repeats_is_masked() {
    let server = Mock::answering(Value::Null).await;
    server.set(401, "who is swordfish?");
    let telemetry =
        direct(&server.settings("loki", "loki.headers.Authorization = 'Bearer swordfish'"));
    let error = telemetry
        .logs("{}", hour(), 1)
        .await
        .unwrap_err()
        .to_string();
    assert!(error.contains("who is <REDACTED>?"), "{error}");
}

#[tokio::test]
async fn a_service_is_read_through_the_proxy() {
    let settings = toml::from_str("prometheus.service = 'obs/prom:9090'").unwrap();
    let proxy: Proxy = Arc::new(|path| {
        let series = json!([{"metric": {"path": path}, "values": [[1.5, "2"], [2, "+Inf"]]}]);
        async move { Ok(json!({"data": {"resultType": "matrix", "result": series}})) }.boxed()
    });
    let metrics = Telemetry::new(&settings, proxy)
        .metrics("a&b", Some(hour()))
        .await
        .unwrap();
    assert_eq!(metrics[0].points, [(1, 2.0), (2, f64::INFINITY)]);
    assert_eq!(
        metrics[0].labels["path"],
        "/api/v1/namespaces/obs/services/prom:9090/proxy/api/v1/query_range?start=3600&end=7200&step=30&query=a%26b"
    );
}

#[tokio::test]
async fn names_cannot_leave_their_place() {
    assert_eq!(quoted("a\"} or x{\\\n"), r#""a\"} or x{\\\n""#);
    let telemetry = Telemetry::default();
    assert!(matches!(
        telemetry.trace("../flush").await,
        Err(Error::BadRequest(_))
    ));
    let names = telemetry
        .metric_names(Some("../../admin"), None, hour())
        .await;
    assert!(matches!(names, Err(Error::BadRequest(_))));
}

#[tokio::test]
async fn a_silence_is_created_listed_and_expired() {
    let server = Mock::answering(json!({"silenceID": "s-1"})).await;
    let silencer = Silencer::new(&server.settings("alertmanager", "")).unwrap();
    let create = async |labels| {
        silencer
            .create_silence(&labels, Timestamp::UNIX_EPOCH, "ann", "why")
            .await
    };
    assert!(create(Labels::new()).await.is_err());
    assert_eq!(
        create([("job".into(), "a.*".into())].into())
            .await
            .as_deref(),
        Ok("s-1")
    );
    let sent = server.last_request();
    assert!(
        sent.starts_with("POST /api/v2/silences ") && sent.contains(r#""isRegex":false"#),
        "{sent}"
    );

    server.set(
        200,
        r#"[{"id":"s-1","comment":"why","status":{"state":"expired"}}]"#,
    );
    let expired = Silence {
        id: "s-1".into(),
        comment: "why".into(),
        active: false,
    };
    assert_eq!(silencer.silences().await, Ok(vec![expired]));

    server.set(200, "");
    silencer.expire_silence("s-1").await.unwrap();
    assert!(
        server
            .last_request()
            .starts_with("DELETE /api/v2/silence/s-1 ")
    );
}

#[tokio::test]
async fn the_webhook_answers_only_for_what_was_stored() {
    let receiver = Webhook::bind_with(([127, 0, 0, 1], 0).into(), Some("right".into()))
        .await
        .unwrap();
    let url = format!("http://{}/alerts", receiver.address());
    let stored = Arc::new(Mutex::new(Vec::new()));
    let store = stored.clone();
    tokio::spawn(receiver.serve(move |alerts| {
        let full = store.lock().len() == 2;
        if !full {
            store.lock().extend(alerts);
        }
        std::future::ready(if full {
            Err("disk full".into())
        } else {
            Ok(())
        })
    }));
    let client = reqwest::Client::builder()
        .no_proxy()
        .tls_certs_only([])
        .build()
        .unwrap();
    let post = |token: &str, body: Value| client.post(&url).bearer_auth(token).json(&body);
    for (request, status) in [
        (post("wrong", posted("firing")), 401),
        (
            post("right", posted("firing")).header("origin", "http://page.test"),
            403,
        ),
        (post("right", json!([1])), 400),
        (post("right", json!({"version": "5", "alerts": []})), 400),
        (
            post("right", "x".repeat(webhook::MAX_BODY_BYTES - 1).into()),
            413,
        ),
        (post("right", posted("firing")), 200),
        (post("right", posted("resolved")), 200),
        (post("right", posted("firing")), 503),
    ] {
        assert_eq!(request.send().await.unwrap().status(), status);
    }
    let stored = stored.lock();
    assert_eq!([stored[0].firing, stored[1].firing], [true, false]);
    assert_eq!(stored[0].fingerprint, stored[1].fingerprint);
}

#[tokio::test]
async fn the_webhook_will_not_leave_loopback_without_a_token() {
    let settings = config::Webhook {
        listen: None,
        token_env: "WATCHSTAND_TEST_UNSET".into(),
    };
    let refused = Webhook::bind(([0, 0, 0, 0], 0).into(), &settings).await;
    assert!(matches!(refused, Err(Error::NeedsToken(..))));
}

#[tokio::test]
async fn a_token_that_is_not_set_degrades_its_source_and_sends_nothing() {
    let server = Mock::answering(json!({"status": "success"})).await;
    let loki = direct(&server.settings("loki", "loki.token_env = 'NO_SUCH_VARIABLE'"));
    for health in [loki.health(), loki.probe().await] {
        let problem = health[0].problem.as_deref().unwrap();
        assert!(
            problem.ends_with("NO_SUCH_VARIABLE is not set"),
            "{problem}"
        );
    }
    assert!(server.requests.lock().is_empty());
}
