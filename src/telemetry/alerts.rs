//! Alerts, as Alertmanager lists them and as it posts them.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::own_cluster::names_a_cluster;
use super::{Error, Labels, Source, Telemetry, labels_of, quoted};
use crate::incident::{Alert, Muted};
use crate::json::Json;
use crate::text;
use crate::wording;

/// A longer expression is dropped, because a part of one would query something else.
pub(super) const LONGEST_EXPRESSION: usize = 8_000;

/// Alertmanager keeps alerts in memory, and Prometheus sends each again within about this long.
const REFILL: SignedDuration = SignedDuration::from_secs(75);

/// The last list, and when the server that gave it was asked.
pub(super) type LastListed = (Timestamp, Vec<Alert>);

impl Telemetry {
    /// Every alert of this cluster that is firing. The silenced and the inhibited are marked as muted.
    pub async fn alerts(&self) -> Result<Vec<Alert>, Error> {
        if let Some(recorded) = self.recorded_alerts() {
            return Ok(recorded.to_vec());
        }
        let asked = Timestamp::now();
        let listed = self.listed_alerts().await?;
        let mut alerts: Vec<Alert> = listed.iter().filter_map(read_listed).collect();
        let (last_asked, mut vanished) = self.known.alerts.lock().clone();
        let present: BTreeSet<_> = alerts.iter().map(|alert| &alert.fingerprint).collect();
        vanished.retain(|alert| !present.contains(&alert.fingerprint));
        if !vanished.is_empty() && self.is_refilling_since(last_asked).await {
            alerts.append(&mut vanished);
        } else {
            *self.known.alerts.lock() = (asked, alerts.clone());
        }
        Ok(alerts)
    }

    /// As Alertmanager lists them, with `silencedUntil` added to the status of the silenced.
    pub(super) async fn listed_alerts(&self) -> Result<Vec<Value>, Error> {
        let backend = self.backend(Source::Alertmanager)?;
        let filter = |(name, value): (_, &String)| ("filter", format!("{name}={}", quoted(value)));
        let filters: Vec<_> = self.alert_labels.iter().map(filter).collect();
        let listed = match backend.request("/api/v2/alerts", &filters).await {
            Ok(Value::Array(listed)) => Ok(listed),
            Ok(_) => Err(Error::Malformed(Source::Alertmanager)),
            Err(error) => Err(error),
        };
        // This request is always the same, so any failure is the source's.
        if !matches!(listed, Err(Error::Busy(..))) {
            backend.record(listed.as_ref().err());
        }
        let mut listed = listed?;
        if listed.iter().any(|raw| names_a_cluster(raw.at("/labels"))) {
            // Without Prometheus's word, another cluster's alert is better shown than one of ours hidden.
            let _ = self.own_cluster().await;
            listed.retain(|raw| !self.is_foreign(&labels_of(raw.at("/labels"))));
        }
        let is_silenced = |raw: &Value| !raw.list("/status/silencedBy").is_empty();
        if listed.iter().any(is_silenced) {
            let silences = backend.request("/api/v2/silences", &[]).await;
            let silences = silences.unwrap_or_default();
            for raw in listed.iter_mut().filter(|raw| is_silenced(raw)) {
                let own = silences.list("").iter();
                let own = own.filter(|one| raw.list("/status/silencedBy").contains(one.at("/id")));
                let until = own.filter_map(|silence| silence.time("/endsAt")).max();
                raw["status"]["silencedUntil"] = json!(until);
            }
        }
        Ok(listed)
    }

    /// Whether a posted alert is this cluster's. Polled ones always are.
    pub fn admits(&self, alert: &Alert) -> bool {
        let mut required = self.alert_labels.iter();
        required.all(|(name, value)| alert.labels.get(name).map_or("", String::as_str) == value)
            && !self.is_foreign(&alert.labels)
    }

    /// Whether Alertmanager has started since then, too lately to have been sent every alert again.
    pub(super) async fn is_refilling_since(&self, then: Timestamp) -> bool {
        let Ok(backend) = self.backend(Source::Alertmanager) else {
            return false;
        };
        let status = backend.request("/api/v2/status", &[]).await;
        let started = status.ok().and_then(|status| status.time("/uptime"));
        started.is_some_and(|at| at > then && Timestamp::now().duration_since(at) < REFILL)
    }
}

/// An entry of Alertmanager's list.
pub(super) fn read_listed(raw: &Value) -> Option<Alert> {
    let muted = if !raw.list("/status/silencedBy").is_empty() {
        let until = raw.time("/status/silencedUntil");
        Some(Muted::Silenced { until })
    } else {
        (!raw.list("/status/inhibitedBy").is_empty()).then_some(Muted::Inhibited)
    };
    Some(Alert {
        muted,
        posted: false,
        ..read_alert(raw)?
    })
}

/// An alert of a webhook. `None` for what has no labels.
pub(super) fn read_alert(raw: &Value) -> Option<Alert> {
    let labels = labels_of(raw.at("/labels"));
    let name = labels
        .get("alertname")
        .map_or("Alert", String::as_str)
        .replace(['\n', '\t'], " ");
    if labels.is_empty() {
        return None;
    }
    let fingerprint = match raw.text("/fingerprint") {
        "" => fingerprint_of(&labels),
        given => wording::clip(&text::clean(given), 64),
    };
    Some(Alert {
        fingerprint,
        name,
        firing: raw.text("/status") != "resolved",
        since: raw
            .time("/startsAt")
            .filter(|at| at.as_second() > 0)
            .unwrap_or_else(Timestamp::now),
        labels,
        annotations: labels_of(raw.at("/annotations")),
        expression: expression_in(raw.text("/generatorURL")),
        muted: None,
        posted: true,
    })
}

fn fingerprint_of(labels: &Labels) -> String {
    let digest = Sha256::digest(format!("{labels:?}"));
    format!("{digest:.16x}")
}

/// The address itself is never requested: whoever sent the alert chose it.
fn expression_in(generator_url: &str) -> Option<String> {
    let (_, query) = generator_url.split_once('?')?;
    let (_, expression) =
        url::form_urlencoded::parse(query.as_bytes()).find(|(name, _)| name == "g0.expr")?;
    (expression.len() <= LONGEST_EXPRESSION).then(|| text::clean(&expression))
}
