//! Alerts, measures and calls as a snapshot holds them.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::alerts::read_listed;
use super::{Call, Measured, Telemetry};
use crate::cluster;
use crate::incident::{Alert, Muted};

pub(super) struct Recorded {
    alerts: Option<Vec<Alert>>,
    pub series: Option<Vec<Measured>>,
    pub calls: Vec<Call>,
}

impl Telemetry {
    /// Answers from a snapshot's fields, and asks no server.
    pub fn replaying(file: &cluster::Recorded) -> Self {
        let alerts = |listed| {
            readable::<Value>(listed)
                .iter()
                .filter_map(read_listed)
                .collect()
        };
        let recorded = Recorded {
            alerts: file.alerts.as_deref().map(alerts),
            series: file.series.as_deref().map(readable),
            calls: file.calls.as_deref().map(readable).unwrap_or_default(),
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
}

/// In the form of Alertmanager's list.
pub(super) fn as_listed(alert: &Alert) -> Value {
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
fn readable<T: DeserializeOwned>(list: &[Box<RawValue>]) -> Vec<T> {
    let entries = list.iter().map(|entry| serde_json::from_str(entry.get()));
    entries.flatten().collect()
}
