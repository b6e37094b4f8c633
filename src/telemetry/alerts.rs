//! Alerts, as Alertmanager lists them and as it posts them.

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{Error, Labels, Source, Telemetry, labels_of, quoted};
use crate::incident::Alert;
use crate::text::{self, Json};

/// A longer expression is dropped, because a part of one would query something else.
const LONGEST_EXPRESSION: usize = 8_000;

impl Telemetry {
    /// Every alert that is firing, and is neither silenced nor inhibited.
    pub async fn alerts(&self) -> Result<Vec<Alert>, Error> {
        let backend = self.backend(Source::Alertmanager)?;
        let mut parameters = vec![
            ("silenced", "false".to_owned()),
            ("inhibited", "false".to_owned()),
        ];
        let filters = self
            .alert_labels
            .iter()
            .map(|(name, value)| format!("{name}={}", quoted(value)));
        parameters.extend(filters.map(|filter| ("filter", filter)));
        let alerts = backend
            .request("/api/v2/alerts", &parameters)
            .await
            .and_then(|answer| {
                let listed = answer
                    .as_array()
                    .ok_or(Error::Malformed(Source::Alertmanager))?;
                Ok(listed.iter().filter_map(read_alert).collect())
            });
        // This request is always the same, so any failure is the source's.
        backend.record(alerts.as_ref().err());
        alerts
    }
}

/// `None` for what has no labels.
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
        given => text::clip(&text::clean(given), 64),
    };
    Some(Alert {
        fingerprint,
        name,
        firing: raw.text("/status") != "resolved",
        since: raw
            .time("/startsAt")
            .filter(|at| at.as_second() > 0)
            .unwrap_or_else(jiff::Timestamp::now),
        labels,
        annotations: labels_of(raw.at("/annotations")),
        expression: expression_in(raw.text("/generatorURL")),
    })
}

fn fingerprint_of(labels: &Labels) -> String {
    let digest = Sha256::digest(format!("{labels:?}"));
    digest
        .iter()
        .take(8)
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

/// The address itself is never requested: whoever sent the alert chose it.
fn expression_in(generator_url: &str) -> Option<String> {
    let (_, query) = generator_url.split_once('?')?;
    let (_, expression) =
        url::form_urlencoded::parse(query.as_bytes()).find(|(name, _)| name == "g0.expr")?;
    (expression.len() <= LONGEST_EXPRESSION).then(|| text::clean(&expression))
}
