//! Each way in which an alert can look gone and not be.

use super::*;
use crate::incident::Alert;

fn listed(pod: &str, status: Value) -> Value {
    let labels = json!({"alertname": "Errors", "namespace": "shop", "pod": pod, "instance": pod});
    json!({"fingerprint": pod, "labels": labels, "status": status, "startsAt": "2026-01-01T00:00:00Z"})
}

/// Alertmanager and Prometheus in one server, and the alerts of an incident on `web`.
async fn firing() -> (Mock, Telemetry, Vec<Alert>) {
    let server = Mock::answering(vector(&[])).await;
    server.on(
        "/v2/alerts",
        json!([listed("web-7d9f8b6c5d-x2x4z", json!({}))]),
    );
    let more = format!("prometheus.url = '{}'", server.url);
    let telemetry = direct(&server.settings("alertmanager", &more));
    let own = telemetry.alerts().await.unwrap();
    (server, telemetry, own)
}

#[tokio::test]
async fn a_silenced_alert_has_not_cleared() {
    let (server, telemetry, own) = firing().await;
    server.on(
        "/v2/alerts",
        json!([listed(
            "web-7d9f8b6c5d-x2x4z",
            json!({"silencedBy": ["s1"]})
        )]),
    );
    let silence = |id, end| json!({"id": id, "endsAt": end});
    server.on(
        "/silences",
        json!([
            silence("s1", "2027-03-01T04:30:00Z"),
            silence("s2", "2028-01-01T00:00:00Z")
        ]),
    );
    let state = telemetry.alert_state(&own, &[]).await;
    assert_eq!(state.to_string(), "silenced until 2027-03-01 04:30 UTC");
    assert_eq!(
        AlertState::among(&own, &telemetry.alerts().await.unwrap()),
        state
    );
}

#[tokio::test]
async fn an_alert_follows_its_workload_to_a_new_pod_and_no_further() {
    let (server, telemetry, own) = firing().await;
    server.on(
        "/v2/alerts",
        json!([listed("web-5c6b7d8f9g-q7w8r", json!({}))]),
    );
    assert!(matches!(
        telemetry.alert_state(&own, &[]).await,
        AlertState::Firing(_)
    ));
    server.on("/v2/alerts", json!([listed("web-cache-0", json!({}))]));
    assert_eq!(telemetry.alert_state(&own, &[]).await, AlertState::Gone);
}

#[tokio::test]
async fn prometheus_is_asked_too() {
    let (server, telemetry, own) = firing().await;
    server.on("/v2/alerts", json!([]));
    let pending =
        json!({"alertname": "Errors", "alertstate": "pending", "pod": "web-5c6b7d8f9g-q7w8r"});
    server.on("ALERTS", vector(&[(pending, 1)]));
    assert!(matches!(
        telemetry.alert_state(&own, &[]).await,
        AlertState::Firing(_)
    ));
    let mut partial = vector(&[]);
    partial["warnings"] = json!(["a store is down"]);
    for answer in [partial, json!("not Prometheus")] {
        server.on("ALERTS", answer);
        assert!(matches!(
            telemetry.alert_state(&own, &[]).await,
            AlertState::Unknown(_)
        ));
    }
}

#[tokio::test]
async fn an_alertmanager_that_restarted_has_only_forgotten() {
    let (server, telemetry, own) = firing().await;
    server.on("/v2/alerts", json!([]));
    server.on(
        "/status",
        json!({"uptime": Timestamp::now() + Duration::from_secs(3600)}),
    );
    assert_eq!(telemetry.alerts().await.unwrap(), own);
    let later_command = server.serving_as("alertmanager");
    assert!(matches!(
        later_command.alert_state(&own, &[]).await,
        AlertState::Unknown(_)
    ));
    server.on("/status", json!({"uptime": "2025-01-01T00:00:00Z"}));
    assert_eq!(telemetry.alerts().await.unwrap(), []);
}

#[tokio::test]
async fn without_alertmanager_only_a_posted_alert_can_clear() {
    let (_server, _, polled) = firing().await;
    let posted = [Alert {
        posted: true,
        ..polled[0].clone()
    }];
    let none = Telemetry::default();
    assert!(matches!(
        none.alert_state(&polled, &[]).await,
        AlertState::Unknown(_)
    ));
    assert!(matches!(
        none.alert_state(&posted, &posted).await,
        AlertState::Firing(_)
    ));
    assert_eq!(none.alert_state(&posted, &[]).await, AlertState::Gone);
}
