//! Alertmanager, Prometheus, Loki and Tempo, by URL or through the API server.
//!
//! [`Telemetry`] can only read, and is what tools hold. [`Silencer`] alone writes.

mod alert_state;
mod alerts;
mod backend;
pub mod charts;
mod error;
mod http;
mod in_cluster;
mod loki;
mod measures;
mod memo;
mod own_cluster;
mod prometheus;
mod recorded;
mod rules;
mod selectors;
mod silences;
mod tempo;
#[cfg(test)]
pub(crate) mod tests;
mod webhook;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use jiff::Timestamp;
use serde_json::Value;

pub use self::alert_state::AlertState;
use self::backend::Backend;
pub use self::backend::Proxy;
pub use self::error::Error;
pub use self::in_cluster::Inventory;
pub use self::measures::{Call, Measure, Measured, Measures, Names};
pub use self::own_cluster::PodNames;
pub use self::prometheus::{Answer, Metric};
use self::recorded::Recorded;
pub use self::silences::{Silence, Silencer};
pub use self::tempo::Span;
pub use self::webhook::Webhook;
use crate::config;
use crate::wording;

pub type Labels = BTreeMap<String, String>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum Source {
    Alertmanager,
    Prometheus,
    #[strum(serialize = "The ruler")]
    Ruler,
    Loki,
    Tempo,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Health {
    pub source: Source,
    /// Why it is degraded, if its last request failed.
    pub problem: Option<String>,
}

/// The time that a query covers.
#[derive(Debug, Clone, Copy)]
pub struct Window {
    start: i64,
    end: i64,
}

impl Window {
    pub const LONGEST: Duration = Duration::from_secs(7 * 86_400);

    pub fn ending(end: Timestamp, length: Duration) -> Self {
        let seconds = length.min(Self::LONGEST).as_secs().max(1);
        Self {
            start: end.as_second().saturating_sub_unsigned(seconds),
            end: end.as_second(),
        }
    }

    fn last_hour(self) -> Self {
        let start = self.end - 3600;
        Self { start, ..self }
    }

    fn parameters(self) -> Vec<(&'static str, String)> {
        vec![
            ("start", self.start.to_string()),
            ("end", self.end.to_string()),
        ]
    }

    /// The seconds between samples that give about as many points as a chart has columns.
    fn step(self) -> i64 {
        const POINTS: i64 = 120;
        ((self.end - self.start) / POINTS).max(1)
    }

    /// Samples count from the start, and the last must fall on the end to show the present.
    fn first_sample(self) -> i64 {
        self.end - (self.end - self.start) / self.step() * self.step()
    }

    fn sampled(self) -> Vec<(&'static str, String)> {
        let start = self.first_sample();
        let mut parameters = Self { start, ..self }.parameters();
        parameters.push(("step", self.step().to_string()));
        parameters
    }
}

/// The configured sources. The default has none. Clones share their health.
#[derive(Clone, Default)]
pub struct Telemetry {
    backends: Arc<Vec<Backend>>,
    alert_labels: Arc<Labels>,
    pod_names: Option<PodNames>,
    /// A snapshot's alerts and measures, which stand in for the sources.
    recorded: Option<Arc<Recorded>>,
    known: Arc<Known>,
}

/// What the sources said lately.
#[derive(Default)]
struct Known {
    cluster: tokio::sync::OnceCell<Labels>,
    alerts: parking_lot::Mutex<alerts::LastListed>,
    loki_labels: memo::Memo<(), Vec<String>>,
    measures: measures::Memos,
}

impl Telemetry {
    pub fn new(settings: &config::Telemetry, proxy: Proxy) -> Self {
        let endpoints = [
            (Source::Alertmanager, &settings.alertmanager),
            (Source::Prometheus, &settings.prometheus),
            (Source::Ruler, &settings.ruler),
            (Source::Loki, &settings.loki),
            (Source::Tempo, &settings.tempo),
        ];
        let backends = endpoints.into_iter().filter_map(|(source, endpoint)| {
            Some(Backend::new(
                source,
                endpoint.as_ref()?,
                settings.timeout,
                &proxy,
            ))
        });
        Self {
            backends: Arc::new(backends.collect()),
            alert_labels: Arc::new(settings.alert_labels.clone()),
            ..Self::default()
        }
    }

    pub fn has(&self, source: Source) -> bool {
        self.backend(source).is_ok()
    }

    pub fn has_alertmanager(&self) -> bool {
        self.has(Source::Alertmanager) || self.recorded_alerts().is_some()
    }

    /// How each configured source last answered. It makes no request.
    pub fn health(&self) -> Vec<Health> {
        self.backends.iter().map(Backend::health).collect()
    }

    /// Asks each configured source something cheap.
    pub async fn probe(&self) -> Vec<Health> {
        let probes = self.backends.iter().map(|backend| async move {
            let (path, field) = match backend.source {
                Source::Alertmanager => ("/api/v2/status", "versionInfo"),
                Source::Prometheus => ("/api/v1/query?query=1", "data"),
                Source::Ruler => ("/api/v1/rules?type=alert", "data"),
                Source::Loki => ("/loki/api/v1/labels", "status"),
                Source::Tempo => ("/api/search?limit=1", "metrics"),
            };
            let answer = backend.request(path, &[]).await;
            let answer = answer.and_then(|answer| match answer.get(field) {
                Some(_) => Ok(()),
                None => Err(Error::Malformed(backend.source)),
            });
            Health {
                source: backend.source,
                problem: answer.err().map(|error| error.to_string()),
            }
        });
        join_all(probes).await
    }

    fn backend(&self, source: Source) -> Result<&Backend, Error> {
        let configured = self
            .backends
            .iter()
            .find(|backend| backend.source == source);
        configured.ok_or(Error::NotConfigured(source))
    }
}

/// A string literal of PromQL, LogQL or TraceQL that holds exactly this text.
pub fn quoted(text: &str) -> String {
    // All three take Go's escapes, of which JSON's are a subset.
    Value::from(text).to_string()
}

/// The Kubernetes namespaces that a series, a stream or an alert names.
pub fn namespaces_in(labels: &Labels) -> impl Iterator<Item = &str> {
    const SPELLINGS: [&str; 5] = [
        "exported_namespace",
        "namespace",
        "k8s_namespace_name",
        "kubernetes_namespace",
        "destination_workload_namespace",
    ];
    let named = SPELLINGS.iter().filter_map(|label| labels.get(*label));
    named.map(String::as_str).filter(|name| !name.is_empty())
}

/// A JSON object of strings, cleaned and of bounded size.
fn labels_of(object: &Value) -> Labels {
    const MOST_LABELS: usize = 100;
    const LONGEST_VALUE: usize = 2_000;
    let mut object = object.clone();
    crate::k8s::clean_object(&mut object);
    let entries = object.as_object().into_iter().flatten().take(MOST_LABELS);
    entries
        .filter_map(|(name, value)| {
            Some((
                wording::clip(name, LONGEST_VALUE),
                wording::clip(value.as_str()?, LONGEST_VALUE),
            ))
        })
        .collect()
}
