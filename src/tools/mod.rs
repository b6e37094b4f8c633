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
mod toolbox;

pub use self::arguments::without_empty;
pub use self::describe_pod::DescribePod;
pub use self::field::{Cited, Field, Part};
pub use self::get_alert_rule::GetAlertRule;
pub use self::get_changes::GetChanges;
pub use self::get_claims::GetClaims;
pub use self::get_events::GetEvents;
pub use self::get_graph::GetGraph;
pub use self::get_logs::{GetLogs, Log};
pub use self::get_measures::{Disturbance, GetMeasures};
pub use self::get_nodes::GetNodes;
pub use self::get_object::GetObject;
pub use self::get_rollout_history::{GetRolloutHistory, Revision};
pub use self::get_service::{GetService, ServiceView};
pub use self::get_usage::GetUsage;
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
pub use self::toolbox::Toolbox;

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
