use jiff::Timestamp;

use super::*;
use crate::telemetry::tests::Mock;

/// Calls a tool with the scope `shop`, and gives the request that the source received too.
async fn ask(source: &str, answer: Value, tool: &str, arguments: Value) -> (ToolResult, String) {
    let server = Mock::answering(answer).await;
    let cluster = Fake::new([crashing_pod()])
        .cluster
        .with_namespaces(&["shop".into()]);
    let seen = Toolbox::new(&cluster, server.serving_as(source))
        .call(tool, &arguments)
        .await;
    (seen, server.last_request())
}

/// A series with a sample a minute, the last of them `ended` minutes ago.
fn series(labels: Value, values: &[&str], ended: i64) -> Value {
    let first = Timestamp::now().as_second() - 60 * (ended + values.len() as i64 - 1);
    let points = values
        .iter()
        .zip((first..).step_by(60))
        .map(|(value, at)| json!([at, value]));
    json!({"metric": labels, "values": points.collect::<Value>()})
}

fn matrix(result: Value) -> Value {
    json!({"data": {"resultType": "matrix", "result": result}})
}

#[tokio::test]
async fn series_are_digested_charted_and_kept_within_the_scope() {
    let answer = matrix(json!([
        series(json!({"queue": "b"}), &["90", "90"], 120),
        series(
            json!({"__name__": "depth", "queue": "a"}),
            &["1", "NaN", "7.123456"],
            0
        ),
        series(json!({"queue": "c"}), &["NaN"], 0),
        series(json!({"namespace": "bank"}), &["5"], 0),
    ]));
    let arguments = json!({"query": "depth > 0.5", "range": "24h", "prefer": "queue=a"});
    let (seen, _) = ask("prometheus", answer, "query_metrics", arguments).await;
    assert_says(
        &seen,
        &[
            r#"depth{queue="a"} is 7.123, rising from 1 over 2m (min 1, max 7.123)"#,
            r#"{queue="b"} is 90, steady for 1m; that was 2h ago"#,
            r#"{queue="c"} is NaN"#,
            "[1 series outside the scope omitted]",
        ],
    );
    let chart = &seen.series()[0];
    assert_eq!(
        (chart.label.as_str(), chart.points.len(), chart.limit),
        (r#"depth{queue="a"}"#, 2, Some(0.5))
    );
}

#[tokio::test]
async fn memory_is_charted_against_its_limit() {
    let answer = matrix(json!([series(
        json!({"container": "app"}),
        &["12582912", "49283072"],
        0
    )]));
    let (seen, request) = ask("prometheus", answer, "get_usage", json!({"pod": "web-1"})).await;
    assert_says(&seen, &["container app memory is 47Mi, rising from 12Mi"]);
    assert_eq!(seen.series()[0].limit, Some(48.0 * 1024.0 * 1024.0));
    assert!(
        request.contains(r#"namespace="shop",pod="web-1""#),
        "{request}"
    );
}

#[tokio::test]
async fn a_metric_name_is_escaped() {
    let (seen, request) = ask(
        "prometheus",
        json!({"data": ["job"]}),
        "list_metrics",
        json!({"metric": "a\"}"}),
    )
    .await;
    assert_says(&seen, &["1 label name", "\njob"]);
    assert!(
        request.contains(r#"match[]={__name__="a\"}",namespace=~"shop|"}"#),
        "{request}"
    );
}

#[tokio::test]
async fn loki_lines_are_merged_in_time_and_cleaned() {
    let stream = |namespace: &str, values: Value| json!({"stream": {"namespace": namespace}, "values": values});
    let answer = json!({"data": {"resultType": "streams", "result": [
        stream("shop", json!([["3000000000", "panic: boom"], ["1000000000", "password=hunter2"]])),
        stream("bank", json!([["2000000000", "not ours"]])),
    ]}});
    let (seen, request) = ask(
        "loki",
        answer,
        "query_logs",
        json!({"query": "{app=\"web\"}"}),
    )
    .await;
    assert_says(
        &seen,
        &[
            "label namespace: shop",
            "[00:00:01Z] password=<REDACTED>\n[00:00:03Z] panic: boom",
            "1 more out-of-scope line omitted",
        ],
    );
    assert!(request.starts_with("GET /loki/api/v1/query_range?") && request.contains("limit=1000"));
}

#[tokio::test]
async fn traces_are_found_and_their_failed_span_is_named() {
    let found = json!({"traces": [{"traceID": "2f3e", "rootServiceName": "web", "rootTraceName": "GET /", "durationMs": 557}]});
    let (seen, request) = ask(
        "tempo",
        found,
        "search_traces",
        json!({"service": "w\"eb", "errors": true}),
    )
    .await;
    assert_says(&seen, &["trace 2f3e: web GET / took 557 ms"]);
    assert!(
        request.contains(r#"q={ resource.service.name = "w\"eb" && status = error }"#),
        "{request}"
    );

    let batch = |service: &str, span: Value| {
        json!({
            "resource": {"attributes": [{"key": "service.name", "value": {"stringValue": service}}]},
            "scopeSpans": [{"spans": [span]}],
        })
    };
    let trace = json!({"batches": [
        batch("web", json!({"spanId": "YQ==", "name": "GET /"})),
        batch("db", json!({
            "parentSpanId": "YQ==", "name": "SELECT", "startTimeUnixNano": "1000000", "endTimeUnixNano": "31000000",
            "status": {"code": "STATUS_CODE_ERROR", "message": "too many connections"},
        })),
    ]});
    let (seen, _) = ask("tempo", trace, "get_trace", json!({"id": "2f3e"})).await;
    assert_says(
        &seen,
        &["db SELECT, called by web GET /, took 30 ms and failed: too many connections"],
    );
}
