//! Sources that serve several clusters.

use super::*;
use crate::incident::Alert;

/// A Prometheus of `eu` and `us`, which have so many of this cluster's two pods.
async fn shared(eu: u32, us: u32) -> (Mock, Telemetry) {
    let counts = |eu, us| {
        vector(&[
            (json!({"cluster": "eu"}), eu),
            (json!({"cluster": "us"}), us),
        ])
    };
    let server = Mock::answering(vector(&[])).await;
    server.on(WHICH_CLUSTERS, counts(50, 90));
    server.on("db\\\\-0|web", counts(eu, us));
    let more = format!("alertmanager.url = '{}'", server.url);
    let pods: PodNames = Arc::new(|| async { vec!["db-0".into(), "web-x2x4z".into()] }.boxed());
    let telemetry = direct(&server.settings("prometheus", &more)).knowing_pods(pods);
    (server, telemetry)
}

#[tokio::test]
async fn this_cluster_is_known_by_its_pods() {
    let (server, telemetry) = shared(2, 1).await;
    telemetry
        .query("sum(memory{pod='db-0'})", None)
        .await
        .unwrap();
    assert!(
        server
            .last_request()
            .contains(r#"sum(memory{cluster="eu",pod='db-0'})"#)
    );

    let alert = |labels| json!({"labels": labels});
    let listed = [
        json!({"cluster": "us"}),
        json!({"cluster": "eu"}),
        json!({"job": "a"}),
    ];
    server.on("/v2/alerts", json!(listed.map(alert)));
    assert_eq!(telemetry.alerts().await.unwrap().len(), 2);
}

#[tokio::test]
async fn clusters_that_cannot_be_told_apart_are_not_mixed() {
    let (_server, telemetry) = shared(1, 1).await;
    let error = telemetry.query("up", None).await.unwrap_err().to_string();
    assert!(
        error.contains("cluster=eu, cluster=us") && error.contains("alert_labels"),
        "{error}"
    );
}

#[tokio::test]
async fn alert_labels_restrict_queries_and_posted_alerts() {
    let server = Mock::answering(vector(&[])).await;
    let telemetry = direct(&server.settings("prometheus", "alert_labels.site = 'a.b'"));
    telemetry.query("up", None).await.unwrap();
    assert!(server.last_request().contains(r#"up{site=~"a\\.b|"}"#));
    let admits = |name: &str, value: &str| {
        let labels = [(name.into(), value.into())].into();
        telemetry.admits(&Alert {
            labels,
            ..Alert::default()
        })
    };
    assert!(admits("site", "a.b") && !admits("site", "c") && !admits("job", "a.b"));
}
