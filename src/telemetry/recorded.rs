//! Alerts, measures and calls as a snapshot holds them.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::alerts::read_listed;
use super::{Call, Error, Measured, Telemetry};
use crate::incident::{Alert, Muted};
use crate::text::{self, Json};

pub(super) struct Recorded {
    alerts: Option<Vec<Alert>>,
    pub series: Option<Vec<Measured>>,
    pub calls: Vec<Call>,
}

impl Telemetry {
    /// Answers from a snapshot's fields, and asks no server.
    pub fn replaying(
        alerts: Option<&Value>,
        series: Option<&Value>,
        calls: Option<&Value>,
    ) -> Self {
        let read_alerts = |listed: &Value| listed.list("").iter().filter_map(read_listed).collect();
        let recorded = Recorded {
            alerts: alerts.map(read_alerts),
            series: series.map(readable),
            calls: calls.map(readable).unwrap_or_default(),
        };
        Self {
            recorded: Some(Arc::new(recorded)),
            ..Self::default()
        }
    }

    pub fn is_recording(&self) -> bool {
        self.recorded.is_some()
    }

    pub(super) fn recorded_alerts(&self) -> Option<&[Alert]> {
        self.recorded.as_ref()?.alerts.as_deref()
    }

    /// The alerts that are `wanted`, cleaned, in the form of Alertmanager's list.
    pub async fn record_alerts(&self, wanted: impl Fn(&Alert) -> bool) -> Result<Value, Error> {
        let alerts = self.alerts().await?;
        Ok(alerts
            .iter()
            .filter(|alert| wanted(alert))
            .map(as_listed)
            .collect())
    }
}

fn as_listed(alert: &Alert) -> Value {
    let status = match alert.muted {
        None => json!({"state": "active"}),
        Some(Muted::Inhibited) => json!({"state": "suppressed", "inhibitedBy": ["recorded"]}),
        Some(Muted::Silenced { until }) => {
            json!({"state": "suppressed", "silencedBy": ["recorded"], "silencedUntil": until})
        }
    };
    let link = alert.expression.as_ref().map(|expression| {
        let mut query = url::form_urlencoded::Serializer::new(String::new());
        format!(
            "/graph?{}",
            query.append_pair("g0.expr", expression).finish()
        )
    });
    json!({
        "labels": alert.labels, "annotations": alert.annotations, "startsAt": alert.since,
        "fingerprint": alert.fingerprint, "status": status, "generatorURL": link,
    })
}

/// A later release may record measures that this one does not know.
fn readable<T: DeserializeOwned>(list: &Value) -> Vec<T> {
    let read = |entry: &Value| {
        let mut entry = entry.clone();
        text::clean_object(&mut entry);
        serde_json::from_value(entry).ok()
    };
    list.list("").iter().filter_map(read).collect()
}
