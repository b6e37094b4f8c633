//! Who calls whom, by the metrics of a mesh or of traces.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::telemetry::{Error, Labels, Source, Telemetry, quoted};

const LIFE: Duration = Duration::from_secs(60);

/// Each name is that of a workload or of its Service, as the metric gives it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Call {
    pub from_namespace: String,
    pub from: String,
    pub to_namespace: String,
    pub to: String,
}

/// A counter, and its labels for the caller's namespace and name, then the server's.
const COUNTERS: [(&str, [&str; 4]); 5] = [
    ("istio_requests_total", ISTIO),
    ("istio_tcp_sent_bytes_total", ISTIO),
    (
        "response_total",
        ["namespace", "deployment", "dst_namespace", "dst_deployment"],
    ),
    (
        "response_total",
        [
            "namespace",
            "deployment",
            "dst_namespace",
            "dst_statefulset",
        ],
    ),
    (
        "traces_service_graph_request_total",
        [
            "client_k8s_namespace_name",
            "client",
            "server_k8s_namespace_name",
            "server",
        ],
    ),
];
const ISTIO: [&str; 4] = [
    "source_workload_namespace",
    "source_workload",
    "destination_workload_namespace",
    "destination_workload",
];

impl Telemetry {
    /// The calls of the last hour from or to a namespace. Without Prometheus there are none.
    pub async fn calls(&self, namespace: &str) -> Result<Arc<Vec<Call>>, Error> {
        if !self.has(Source::Prometheus) {
            let recorded = self.recorded.iter().flat_map(|all| &all.calls);
            let own =
                recorded.filter(|c| c.from_namespace == namespace || c.to_namespace == namespace);
            return Ok(Arc::new(own.cloned().collect()));
        }
        let read = async {
            let answer = self.query(&query(namespace), None).await?;
            let series = answer.found.iter();
            let mut calls: Vec<_> = series
                .filter_map(|one| call(&one.labels, namespace))
                .collect();
            calls.sort();
            calls.dedup();
            Ok(calls)
        };
        let memo = &self.known.measures.calls;
        memo.get(namespace.to_owned(), LIFE, read).await
    }
}

fn query(namespace: &str) -> String {
    let own_or_none = quoted(&format!("{}|", regex::escape(namespace)));
    let parts = COUNTERS.map(|(metric, labels @ [from, _, to, server])| {
        let sides = [
            format!("{from}=~{own_or_none}"),
            format!("{to}={}", quoted(namespace)),
        ];
        let rates = sides.map(|side| format!(r#"rate({metric}{{{side},{server}!=""}}[1h])"#));
        format!("sum by ({}) ({})>0", labels.join(","), rates.join(" or "))
    });
    parts.join(" or ")
}

/// Traces often name no namespace. Their names then count where such workloads exist.
fn call(series: &Labels, namespace: &str) -> Option<Call> {
    COUNTERS
        .iter()
        .find_map(|(_, [from_namespace, from, to_namespace, to])| {
            let name = |label: &str| series.get(label).filter(|name| *name != "unknown").cloned();
            Some(Call {
                from: name(from)?,
                to: name(to)?,
                from_namespace: name(from_namespace).unwrap_or_else(|| namespace.to_owned()),
                to_namespace: name(to_namespace).unwrap_or_else(|| namespace.to_owned()),
            })
        })
}
