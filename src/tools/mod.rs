//! The read-only tools that both investigators call, one a file.
//!
//! A result is a typed value, and text in which each fact stands on a line that knows its [`Field`].

mod arguments;
pub mod browse;
mod describe_pod;
mod field;
mod get_alert_rule;
mod get_changes;
mod get_claims;
mod get_events;
mod get_graph;
mod get_logs;
mod get_measures;
mod get_nodes;
mod get_object;
mod get_rollout_history;
mod get_service;
mod get_trace;
mod get_usage;
mod get_workload;
mod list_metrics;
mod list_objects;
mod list_pods;
mod page;
mod query_logs;
mod query_metrics;
mod render;
mod result;
mod search_logs;
mod search_traces;
mod sources;
#[cfg(test)]
mod tests;
mod tool;

use std::time::Duration;

use serde_json::Value;

pub use self::arguments::without_empty;
pub use self::describe_pod::DescribePod;
pub use self::field::{Cited, Field, Part};
pub use self::get_alert_rule::GetAlertRule;
pub use self::get_changes::GetChanges;
pub use self::get_claims::{Claims, GetClaims};
pub use self::get_events::{GetEvents, last_seen};
pub use self::get_graph::GetGraph;
pub use self::get_logs::{GetLogs, Log};
pub use self::get_measures::{Disturbance, GetMeasures};
pub use self::get_nodes::GetNodes;
pub use self::get_object::GetObject;
pub use self::get_rollout_history::{GetRolloutHistory, Revision};
pub use self::get_service::{GetService, ServiceView};
pub use self::get_usage::{ContainerUse, GetUsage, Usage, VolumeUse};
pub use self::get_workload::GetWorkload;
pub use self::list_objects::ListObjects;
pub use self::list_pods::ListPods;
pub use self::page::Page;
pub use self::query_logs::QueryLogs;
pub use self::query_metrics::{MetricLine, Metrics, QueryMetrics};
pub use self::result::{Outcome, ToolResult};
pub use self::search_logs::SearchLogs;
pub use self::sources::{Object, Sources, kind_of, parse};
use self::tool::Entry;
pub use self::tool::{Failure, Tool, ToolSpec};
use crate::cluster::{Cluster, Reader, Source};
use crate::telemetry::Telemetry;

const DEADLINE: Duration = Duration::from_secs(30);

const TOOLS: &[Entry] = &[
    Entry::of::<ListPods>(),
    Entry::of::<DescribePod>(),
    Entry::of::<GetLogs>(),
    Entry::of::<SearchLogs>(),
    Entry::of::<GetGraph>(),
    Entry::of::<GetEvents>(),
    Entry::of::<GetWorkload>(),
    Entry::of::<GetRolloutHistory>(),
    Entry::of::<GetChanges>(),
    Entry::of::<GetService>(),
    Entry::of::<GetNodes>(),
    Entry::of::<GetClaims>(),
    Entry::of::<GetObject>(),
    Entry::of::<ListObjects>(),
    Entry::of::<GetUsage>(),
    Entry::of::<GetMeasures>(),
    Entry::of::<QueryMetrics>(),
    Entry::of::<GetAlertRule>(),
    Entry::of::<list_metrics::ListMetrics>(),
    Entry::of::<QueryLogs>(),
    Entry::of::<search_traces::SearchTraces>(),
    Entry::of::<get_trace::GetTrace>(),
];

#[derive(Clone)]
pub struct Toolbox {
    sources: Sources,
}

impl Toolbox {
    /// Keeps only the cluster's reader and its scope.
    pub fn new(cluster: &Cluster, telemetry: Telemetry) -> Self {
        Self {
            sources: Sources {
                scope: cluster.scope().clone(),
                telemetry,
                recorded: cluster.source() != Source::Live,
                ..Sources::unscoped(&cluster.reader())
            },
        }
    }

    /// The same tools for one pass of investigations, in which identical requests are made once.
    pub fn sharing(&self) -> Self {
        let mut tools = self.clone();
        tools.sources.reader = self.sources.reader.sharing();
        tools
    }

    /// It shares its requests with the tools.
    pub fn reader(&self) -> &Reader {
        &self.sources.reader
    }

    pub fn offers<T: Tool>(&self) -> bool {
        T::offered(&self.sources)
    }

    pub fn sources(&self) -> &Sources {
        &self.sources
    }

    pub fn specs(&self) -> Vec<ToolSpec> {
        self.offered().map(Entry::spec).collect()
    }

    pub async fn call(&self, name: &str, arguments: &Value) -> ToolResult {
        let sources = &self.sources;
        let failure = match self.offered().find(|tool| tool.name == name) {
            Some(tool) => {
                match tokio::time::timeout(DEADLINE, (tool.run)(sources, arguments)).await {
                    Ok(Ok(result)) => return result,
                    Ok(Err(failure)) => failure,
                    Err(_) => Failure::TimedOut(DEADLINE),
                }
            }
            None => {
                let names: Vec<&str> = self.offered().map(|tool| tool.name).collect();
                Failure::Usage(format!(
                    "there is no tool {name:?}; the tools are {}",
                    names.join(", ")
                ))
            }
        };
        ToolResult::of_failure(sources, &failure)
    }

    fn offered(&self) -> impl Iterator<Item = &'static Entry> {
        TOOLS.iter().filter(|tool| (tool.offered)(&self.sources))
    }
}
