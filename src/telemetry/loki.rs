//! LogQL log queries.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;

use super::prometheus::warning_in;
use super::{Answer, Error, Labels, Source, Telemetry, Window, labels_of, quoted, selectors};
use crate::json::Json;
use crate::text;

/// As Promtail and Alloy name them, and as OpenTelemetry does.
const NAMESPACE_LABELS: [&str; 2] = ["namespace", "k8s_namespace_name"];
const POD_LABELS: [&str; 2] = ["pod", "k8s_pod_name"];
const CONTAINER_LABELS: [&str; 2] = ["container", "k8s_container_name"];
const LABELS_LIFE: Duration = Duration::from_secs(600);

#[derive(Debug, Clone, PartialEq)]
pub struct LogEntry {
    pub at: Timestamp,
    pub stream: Arc<Labels>,
    pub line: String,
}

impl LogEntry {
    pub fn pod(&self) -> Option<&str> {
        self.label(POD_LABELS)
    }

    pub fn container(&self) -> Option<&str> {
        self.label(CONTAINER_LABELS)
    }

    fn label(&self, spellings: [&str; 2]) -> Option<&str> {
        let found = spellings.iter().find_map(|name| self.stream.get(*name));
        found.map(String::as_str)
    }
}

impl Telemetry {
    /// The newest lines of a namespace's containers or of one pod's, whichever labels this Loki gives them.
    pub async fn container_logs(
        &self,
        namespace: &str,
        pod: Option<&str>,
        window: Window,
        limit: usize,
    ) -> Result<Answer<LogEntry>, Error> {
        let list = async {
            let loki = self.backend(Source::Loki)?;
            let answer = loki.query("/loki/api/v1/labels", &[]).await?;
            let names = answer.list("/data").iter();
            Ok(names.map(|name| name.text("").to_owned()).collect())
        };
        let known = self.known.loki_labels.get((), LABELS_LIFE, list).await?;
        let matcher = |spellings: [&str; 2], value: &str| {
            let label = spellings
                .iter()
                .find(|name| known.iter().any(|has| has == *name));
            let label = label.ok_or(Error::BadRequest(
                "Loki's streams have no labels for namespace and pod",
            ))?;
            Ok::<_, Error>(format!("{label}={}", quoted(value)))
        };
        let mut matchers = vec![matcher(NAMESPACE_LABELS, namespace)?];
        matchers.extend(pod.map(|pod| matcher(POD_LABELS, pod)).transpose()?);
        self.query_logs(&format!("{{{}}}", matchers.join(",")), window, limit)
            .await
    }

    /// The newest `limit` lines that match, oldest first.
    pub async fn query_logs(
        &self,
        query: &str,
        window: Window,
        limit: usize,
    ) -> Result<Answer<LogEntry>, Error> {
        let query = selectors::in_logql(query, &self.log_matchers().await);
        let nanoseconds = |(name, seconds)| (name, format!("{seconds}000000000"));
        let mut parameters: Vec<_> = window.parameters().into_iter().map(nanoseconds).collect();
        parameters.extend([
            ("query", query),
            ("limit", limit.to_string()),
            ("direction", "backward".to_owned()),
        ]);
        let answer = self
            .backend(Source::Loki)?
            .query("/loki/api/v1/query_range", &parameters)
            .await?;
        match answer.text("/data/resultType") {
            "streams" => {}
            "" => return Err(Error::Malformed(Source::Loki)),
            _ => {
                return Err(Error::BadRequest(
                    "that query gives numbers; write one that selects log lines",
                ));
            }
        }
        let mut entries = Vec::new();
        for stream in answer.list("/data/result") {
            let labels = Arc::new(labels_of(stream.at("/stream")));
            entries.extend(stream.list("/values").iter().filter_map(|entry| {
                Some(LogEntry {
                    at: Timestamp::from_nanosecond(entry.text("/0").parse::<i64>().ok()?.into())
                        .ok()?,
                    stream: labels.clone(),
                    line: text::clean(entry.text("/1")),
                })
            }));
        }
        entries.sort_by_key(|entry| entry.at);
        Ok(Answer {
            found: entries,
            partial: warning_in(&answer),
        })
    }
}
