//! Alerts against a scripted Prometheus. The causes that rest on measures are tested on snapshots, in the suite.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::cluster::Fake;
use crate::diagnose::{self, Case, Notebook};
use crate::incident::{Alert, Category, IncidentKind, Investigation, Signal, Target};
use crate::telemetry::tests::Mock;
use crate::tools::Toolbox;

/// Far enough ahead that a stalled test still sees a current series.
const CURRENT: i64 = -3600;

/// An alert about the queue `mail`, when Prometheus gives `answer`. The rule of its name is `depth > 6`.
async fn investigate(expression: Option<&str>, answer: Value) -> Investigation {
    let alert = Alert {
        name: "Backlog".into(),
        labels: [("queue".into(), "mail".into())].into(),
        expression: expression.map(str::to_owned),
        ..Alert::default()
    };
    let signal = Signal {
        target: Target::new("", "Alert", "Backlog"),
        kind: IncidentKind::Alert,
        alerts: vec![alert],
        ..Signal::default()
    };
    let server = Mock::answering(answer).await;
    let rule = json!({"name": "Backlog", "query": "depth > 6"});
    server.on("/rules", json!({"data": {"groups": [{"rules": [rule]}]}}));
    let tools = Toolbox::new(&Fake::new([]).cluster, server.serving_as("prometheus"));
    let case = Case {
        signal,
        ..Case::default()
    };
    diagnose::investigate(&case, &Notebook::new(tools, Vec::new(), |_| {})).await
}

fn queues(depths: &[(&str, &str)], seconds_ago: i64) -> Value {
    let at = Timestamp::now().as_second() - seconds_ago;
    let series = |(queue, depth): &(&str, &str)| json!({"metric": {"queue": queue}, "values": [[at, depth]]});
    json!({"data": {"resultType": "matrix", "result": depths.iter().map(series).collect::<Value>()}})
}

#[track_caller]
fn says(found: &Investigation, words: &str) {
    assert!(found.summary.contains(words), "{}", found.summary);
}

#[tokio::test]
async fn the_alerts_own_series_is_quoted_and_a_symptom_is_no_cause() {
    let found = investigate(
        Some("depth > 5"),
        queues(&[("sms", "99"), ("mail", "7")], CURRENT),
    )
    .await;
    let [finding] = found.findings.as_slice() else {
        panic!("{found:#?}")
    };
    assert_eq!(finding.evidence[0].excerpt, r#"{queue="mail"} is 7"#);
    assert_eq!(finding.category, Category::Unknown);
    assert!(found.plan.proposals.is_empty());
}

#[tokio::test]
async fn an_alert_with_no_expression_is_looked_up_by_name() {
    says(
        &investigate(None, queues(&[("mail", "7")], CURRENT)).await,
        "“depth > 6” holds",
    );
}

#[tokio::test]
async fn use_against_a_ceiling_is_a_resource_limit_while_it_lasts() {
    let expression = Some("rate(container_cpu_cfs_throttled_periods_total[5m]) > 0.25");
    let lasting = investigate(expression, queues(&[("mail", "0.8")], CURRENT)).await;
    assert_eq!(lasting.findings[0].category, Category::ResourceLimit);
    says(
        &investigate(expression, queues(&[("mail", "0.8")], 900)).await,
        "is clearing",
    );
}

#[tokio::test]
async fn what_cannot_be_shown_is_said() {
    let expression = Some("depth > 5");
    says(
        &investigate(expression, queues(&[("sms", "99")], CURRENT)).await,
        "has no series of it",
    );
    says(
        &investigate(expression, json!("not Prometheus")).await,
        "could not be read",
    );
}

#[tokio::test]
async fn a_partial_answer_is_neither_false_nor_clearing() {
    for mut answer in [queues(&[], 0), queues(&[("mail", "7")], 900)] {
        answer["warnings"] = json!(["store 10.0.0.7 is down"]);
        let found = investigate(Some("depth > 5"), answer).await;
        says(&found, "answered only in part");
        assert!(
            found.partial[0].contains("store 10.0.0.7 is down"),
            "{:?}",
            found.partial
        );
        assert!(!format!("{:?}", found.findings).contains("is false"));
    }
}
