//! An event for PagerDuty's Events API v2.

use std::time::Duration;

use serde_json::{Map, Value, json};
use url::Url;

use super::message::{Event, Message};
use crate::incident::{Effect, Severity};
use crate::wording;

/// It takes about 120 events a minute for each key.
pub const PACE: Duration = Duration::from_millis(500);
const LONGEST_SUMMARY: usize = 1_024;

/// `events` is the address of `/v2/enqueue`.
pub fn request(events: &Url, routing_key: &str, message: &Message) -> (Url, Value) {
    let report = &message.incident;
    let summary = wording::clip(&message.title(), LONGEST_SUMMARY - 1);
    let severity = match (report.impact, report.severity) {
        (Effect::Down, _) | (_, Some(Severity::Critical)) => "critical",
        (Effect::Degraded, Some(Severity::Warning)) => "warning",
        (Effect::Degraded, _) => "error",
        (Effect::None, _) => "info",
    };
    let details = message.sections().into_iter();
    let details: Map<_, _> = details
        .map(|(heading, body)| (heading.into(), body.into()))
        .collect();
    let body = match message.event {
        // A change event is recorded, and pages nobody.
        Event::Test => {
            let changes = events
                .join("change/enqueue")
                .unwrap_or_else(|_| events.clone());
            let payload = json!({"summary": summary, "source": "watchstand"});
            return (
                changes,
                json!({"routing_key": routing_key, "payload": payload}),
            );
        }
        Event::Resolved => {
            json!({"routing_key": routing_key, "event_action": "resolve", "dedup_key": message.key})
        }
        Event::Opened | Event::Escalated => json!({
            "routing_key": routing_key,
            "event_action": "trigger",
            "dedup_key": message.key,
            "payload": {
                "summary": summary,
                "source": if report.context.is_empty() { "watchstand" } else { &report.context },
                "severity": severity,
                "timestamp": report.since,
                "component": report.target,
                "group": report.namespace,
                "class": report.kind,
                "custom_details": details,
            },
        }),
    };
    (events.clone(), body)
}
