//! Alerts: what their own expressions show, and what that adds to a diagnosis.

use std::time::Duration;

use futures::future::join_all;
use serde_json::{Value, json};

use super::diagnosis::{Diagnosis, LIKELY, WEAK, quoted};
use super::inquiry::{Inquiry, Seen};
use crate::incident::{Alert, Category, Evidence};
use crate::text::{self, Json};

const MOST_ALERTS: usize = 3;
/// A chart begins this long before its alert did.
const LEAD_IN: Duration = Duration::from_secs(30 * 60);
const LONGEST_RANGE: Duration = Duration::from_secs(24 * 3600);

/// Parts of metric names that measure use against a ceiling, and what that ceiling is.
const CEILINGS: [(&str, &str); 7] = [
    ("cpu_cfs_throttled", "CPU limit"),
    ("container_spec_memory_limit", "memory limit"),
    ("container_resource_limits", "resource limit"),
    ("volume_stats_", "volume's size"),
    ("node_filesystem_", "node's disk"),
    ("kube_resourcequota", "quota"),
    ("autoscaler_spec_max_replicas", "autoscaler's maximum"),
];

/// An alert, and what its expression returned if that could be asked.
pub struct Reading<'a> {
    alert: &'a Alert,
    seen: Option<Seen>,
}

/// Queries the expression of each of the incident's first alerts.
pub async fn measure<'a>(inquiry: &Inquiry<'a>) -> Vec<Reading<'a>> {
    let case = inquiry.case;
    let can_query = || {
        inquiry
            .notebook
            .specs()
            .iter()
            .any(|tool| tool.name == "query_metrics")
    };
    let read = |alert: &'a Alert| async move {
        let Some(query) = alert.expression.as_ref().filter(|_| can_query()) else {
            return Reading { alert, seen: None };
        };
        let age: Duration = case
            .now
            .duration_since(alert.since)
            .try_into()
            .unwrap_or_default();
        let own = alert
            .labels
            .iter()
            .filter(|(label, value)| *label != "alertname" && value.len() < 100);
        let prefer: Vec<String> = own
            .take(30)
            .map(|(label, value)| format!("{label}={value}"))
            .collect();
        let range = text::span((age + LEAD_IN).min(LONGEST_RANGE));
        let arguments = json!({"query": query, "range": range, "prefer": prefer.join(",")});
        Reading {
            alert,
            seen: Some(inquiry.call("query_metrics", arguments).await),
        }
    };
    join_all(case.signal.alerts.iter().take(MOST_ALERTS).map(read)).await
}

pub async fn diagnose(inquiry: &Inquiry<'_>) -> Option<Diagnosis> {
    let readings = measure(inquiry).await;
    let mut of_alerts: Vec<Diagnosis> = readings.iter().map(Reading::diagnose).collect();
    of_alerts.sort_by_key(|one| (!one.is_explained(), one.evidence.is_empty()));
    let mut of_alerts = of_alerts.into_iter();
    let first = (inquiry.case.signal.impact.failing == 0).then(|| of_alerts.next());
    of_alerts
        .filter(|aside| !aside.evidence.is_empty())
        .for_each(|aside| inquiry.note(aside));
    first.flatten()
}

impl Reading<'_> {
    fn diagnose(&self) -> Diagnosis {
        let Alert {
            name,
            expression,
            annotations,
            ..
        } = self.alert;
        let advice = match annotations.get("runbook_url") {
            Some(runbook) => format!("Follow the alert's runbook: {runbook}"),
            None => {
                "Look at what feeds the alert's metric, and at what changed when it began.".into()
            }
        };
        let unknown =
            |what: String| Diagnosis::new(Category::Unknown, WEAK, what).advising(&advice);
        let (Some(expression), Some(seen)) = (expression, &self.seen) else {
            let lacking = if expression.is_some() {
                "no Prometheus is configured"
            } else {
                "it carries no expression"
            };
            return unknown(format!(
                "{name} is firing, and its metric cannot be checked because {lacking}."
            ));
        };
        if let Some(failure) = seen.failure() {
            return unknown(format!(
                "{name} is firing, and its metric could not be read: {}.",
                quoted(failure)
            ));
        }
        let condition = quoted(expression);
        let Some((series, evidence)) = self.own_series(seen) else {
            return unknown(format!(
                "{name} is firing, but Prometheus has no series of it for {condition}."
            ))
            .citing([seen.opening()]);
        };
        let line = series.text("/line");
        let course = line.rsplit_once("} is ").map_or(line, |(_, course)| course);
        let ceiling = CEILINGS
            .iter()
            .find(|(metric, _)| expression.contains(metric));
        let diagnosis = match ceiling {
            _ if !series.flag("/current") => {
                unknown(format!("{name} is clearing: {condition} was {course}."))
            }
            Some((_, ceiling)) => {
                let hypothesis = format!(
                    "{name} fires because use is near the {ceiling}: {condition} is {course}."
                );
                Diagnosis::new(Category::ResourceLimit, LIKELY, hypothesis)
                    .advising(format!("Raise the {ceiling}, or use less of it."))
            }
            None => unknown(format!(
                "{name} fires because {condition} holds: the value is {course}."
            )),
        };
        diagnosis.citing([evidence])
    }

    /// One expression serves every alert of its rule, and only a series with this alert's labels is its own.
    fn own_series<'s>(&self, seen: &'s Seen) -> Option<(&'s Value, Option<Evidence>)> {
        let is_own = |series: &&Value| {
            let mut labels = series.at("/labels").as_object().into_iter().flatten();
            // A rule may set these itself, over the series' own.
            labels.all(|(label, value)| {
                matches!(label.as_str(), "severity" | "alertname")
                    || self
                        .alert
                        .labels
                        .get(label)
                        .is_none_or(|own| value == own.as_str())
            })
        };
        let series = seen.items().iter().find(is_own)?;
        Some((series, seen.quote(&[series.text("/line")])))
    }
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;
    use crate::cluster::Fake;
    use crate::diagnose::{self, Case, Notebook};
    use crate::incident::{IncidentKind, Investigation, Signal, Target};
    use crate::telemetry::tests::Mock;
    use crate::tools::Toolbox;

    /// An alert about the queue `mail`, when Prometheus gives `answer`.
    async fn investigate(expression: &str, answer: Value) -> Investigation {
        let alert = Alert {
            name: "Backlog".into(),
            labels: [("queue".into(), "mail".into())].into(),
            expression: Some(expression.into()),
            ..Alert::default()
        };
        let target = Target::new("", "Alert", "Backlog");
        let signal = Signal {
            target,
            kind: IncidentKind::Alert,
            alerts: vec![alert],
            ..Signal::default()
        };
        let telemetry = Mock::answering(answer).await.serving_as("prometheus");
        let notebook = Notebook::new(
            Toolbox::new(&Fake::new([]).cluster, telemetry),
            Vec::new(),
            |_| {},
        );
        diagnose::investigate(
            &Case {
                signal,
                ..Case::default()
            },
            &notebook,
        )
        .await
    }

    fn queues(depths: &[(&str, &str)], seconds_ago: i64) -> Value {
        let at = Timestamp::now().as_second() - seconds_ago;
        let series = depths
            .iter()
            .map(|(queue, depth)| json!({"metric": {"queue": queue}, "values": [[at, depth]]}));
        json!({"data": {"resultType": "matrix", "result": series.collect::<Value>()}})
    }

    /// Far enough ahead that a stalled test still sees a current series.
    const CURRENT: i64 = -3600;

    #[tokio::test]
    async fn the_alerts_own_series_is_quoted_and_a_symptom_is_no_cause() {
        let found = investigate(
            "depth > 5",
            queues(&[("sms", "99"), ("mail", "7")], CURRENT),
        )
        .await;
        assert_eq!(
            found.findings[0].evidence[0].excerpt,
            r#"{queue="mail"} is 7"#
        );
        assert_eq!(found.findings[0].category, Category::Unknown);
        assert!(found.plan.proposals.is_empty());
    }

    #[tokio::test]
    async fn use_against_a_ceiling_is_a_resource_limit_while_it_lasts() {
        let expression = "rate(container_cpu_cfs_throttled_periods_total[5m]) > 0.25";
        let lasting = investigate(expression, queues(&[("mail", "0.8")], CURRENT)).await;
        assert_eq!(lasting.findings[0].category, Category::ResourceLimit);
        let over = investigate(expression, queues(&[("mail", "0.8")], 900)).await;
        assert!(over.summary.contains("is clearing"), "{}", over.summary);
    }

    #[tokio::test]
    async fn what_cannot_be_shown_is_said() {
        let others = investigate("depth > 5", queues(&[("sms", "99")], CURRENT)).await;
        assert!(
            others.summary.contains("has no series of it"),
            "{}",
            others.summary
        );
        let unreadable = investigate("depth > 5", json!("not Prometheus")).await;
        assert!(
            unreadable.summary.contains("could not be read"),
            "{}",
            unreadable.summary
        );
    }
}
