use super::*;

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
        telemetry.query("up", None).await,
        Err(Error::TimedOut(Source::Prometheus, timeout))
    );
    assert!(telemetry.health()[0].problem.is_some());
}

#[tokio::test]
async fn a_bad_query_is_explained_and_degrades_nothing() {
    let server = Mock::answering(Value::Null).await;
    server.set(400, r#"{"status":"error","error":"parse error at char 3"}"#);
    let telemetry = server.serving_as("prometheus");
    let error = telemetry.query("up{", None).await.unwrap_err();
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
        .query_logs("{}", hour(), 1)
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
        .query("a&b", Some(hour()))
        .await
        .unwrap()
        .found;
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
    let names = telemetry.names(Some("../../admin"), None, hour()).await;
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

#[tokio::test]
async fn a_source_that_asks_for_time_is_left_alone() {
    let server = Mock::answering(Value::Null).await;
    let asked = || server.requests.lock().len();
    server.set(429, "0");
    let telemetry = server.serving_as("alertmanager");
    assert!(telemetry.alerts().await.is_err());
    assert_eq!(asked(), 2, "a short wait is waited out once");
    server.set(429, "Tue, 31 Dec 2999 23:59:59 GMT");
    for _ in 0..3 {
        assert!(matches!(telemetry.alerts().await, Err(Error::Busy(..))));
    }
    assert_eq!(asked(), 3);
}

#[tokio::test]
async fn a_warning_makes_an_answer_partial_and_advice_does_not() {
    let server = Mock::answering(Value::Null).await;
    for (field, said, partial) in [
        ("warnings", json!(["no StoreAPIs matched"]), true),
        ("isPartial", json!(true), true),
        (
            "warnings",
            json!(["PromQL info: metric might not be a counter"]),
            false,
        ),
    ] {
        let mut answer = vector(&[]);
        answer[field] = said;
        server.set(200, &answer.to_string());
        let answer = server.serving_as("prometheus").query("up", None).await;
        assert_eq!(answer.unwrap().partial.is_some(), partial);
    }
}

#[tokio::test]
async fn a_rule_is_found_by_its_name_and_its_labels() {
    let rule = |name, severity, query| json!({"name": name, "query": query, "labels": {"severity": severity}});
    let rules = [
        rule("Slow", "warning", "p > 1"),
        rule("Slow", "critical", "p > 5"),
        rule("Down", "critical", "up == 0"),
    ];
    let server = Mock::answering(json!({"data": {"groups": [{"rules": rules}]}})).await;
    let (ruler, labels) = (
        server.serving_as("ruler"),
        [("severity".into(), "critical".into())].into(),
    );
    assert_eq!(
        ruler.rule_of("Slow", &labels).await,
        Ok(Some("p > 5".into()))
    );
    assert_eq!(ruler.rule_of("Other", &labels).await, Ok(None));
}

#[tokio::test]
async fn a_pods_logs_are_asked_for_by_the_labels_that_loki_has() {
    let stream = json!({"stream": {"k8s_pod_name": "web-1"}, "values": [["1000000000", "up"]]});
    let server =
        Mock::answering(json!({"data": {"resultType": "streams", "result": [stream]}})).await;
    server.on(
        "/labels",
        json!({"data": ["k8s_namespace_name", "k8s_pod_name"]}),
    );
    let loki = server.serving_as("loki");
    let answer = loki.container_logs("shop", Some("web-1"), hour(), 5).await;
    assert_eq!(answer.unwrap().found[0].pod(), Some("web-1"));
    assert!(
        server
            .last_request()
            .contains(r#"{k8s_namespace_name="shop",k8s_pod_name="web-1"}"#)
    );
}
