//! The read-only tools that both investigators call, one a file.
//!
//! A result is text in which each fact stands on a line that can be quoted by itself, and the
//! cleaned objects behind that text.

mod arguments;
pub mod browse;
mod describe_pod;
mod get_changes;
mod get_claims;
mod get_events;
mod get_logs;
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
mod search_traces;
mod sources;
#[cfg(test)]
mod tests;
mod tool;

use std::time::Duration;

use serde_json::{Value, json};

use self::arguments::Arguments;
use self::sources::Sources;
pub use self::sources::connect_telemetry;
use self::tool::{Failure, Tool};
use crate::cluster::Cluster;
use crate::incident::Series;
use crate::telemetry::Telemetry;
use crate::text::{self, Clean};

const DEADLINE: Duration = Duration::from_secs(30);

const TOOLS: &[Tool] = &[
    list_pods::TOOL,
    describe_pod::TOOL,
    get_logs::TOOL,
    get_events::TOOL,
    get_workload::TOOL,
    get_rollout_history::TOOL,
    get_changes::TOOL,
    get_service::TOOL,
    get_nodes::TOOL,
    get_claims::TOOL,
    get_object::TOOL,
    list_objects::TOOL,
    get_usage::TOOL,
    query_metrics::TOOL,
    list_metrics::TOOL,
    query_logs::TOOL,
    search_traces::TOOL,
    get_trace::TOOL,
];

/// What a model is told about a tool.
#[derive(Debug, Clone, PartialEq)]
pub struct ToolSpec {
    pub name: &'static str,
    pub description: &'static str,
    pub schema: Value,
}

#[derive(Debug, Clone, Default)]
pub struct Observation {
    pub result: Clean,
    /// The result in a few words.
    pub headline: String,
    /// The result is an error, and so no evidence. An object's absence is a fact, not an error.
    pub failed: bool,
    /// The cleaned objects behind the text.
    pub data: Value,
    pub series: Vec<Series>,
}

#[derive(Clone)]
pub struct Toolbox {
    sources: Sources,
}

impl Toolbox {
    /// Keeps only the cluster's reader and its scope.
    pub fn new(cluster: &Cluster, telemetry: Telemetry) -> Self {
        Self {
            sources: Sources {
                reader: cluster.reader(),
                scope: cluster.scope().clone(),
                telemetry,
            },
        }
    }

    pub fn specs(&self) -> Vec<ToolSpec> {
        self.offered().map(Tool::spec).collect()
    }

    pub async fn call(&self, name: &str, arguments: &Value) -> Observation {
        let outcome = match self.offered().find(|tool| tool.name == name) {
            Some(tool) => {
                tokio::time::timeout(DEADLINE, (tool.run)(&self.sources, Arguments(arguments)))
                    .await
                    .unwrap_or(Err(Failure::TimedOut(DEADLINE)))
            }
            None => {
                let names: Vec<&str> = self.offered().map(|tool| tool.name).collect();
                Err(Failure::Usage(format!(
                    "there is no tool {name:?}; the tools are {}",
                    names.join(", ")
                )))
            }
        };
        outcome.unwrap_or_else(observe_failure)
    }

    fn offered(&self) -> impl Iterator<Item = &'static Tool> {
        TOOLS.iter().filter(|tool| {
            tool.needs
                .is_none_or(|source| self.sources.telemetry.has(source))
        })
    }
}

fn observe_failure(failure: Failure) -> Observation {
    let mut page = page::Page::default();
    page.line(failure.to_string());
    if let Failure::Absent(_) = failure {
        return page.finish("does not exist", json!({"not_found": true}));
    }
    let data = match &failure {
        Failure::Cluster(error) => {
            json!({"not_found": error.is_not_found(), "forbidden": error.is_forbidden()})
        }
        Failure::OutOfScope { .. } => json!({"forbidden": true}),
        _ => json!({}),
    };
    Observation {
        failed: true,
        ..page.finish(text::clean(&failure.to_string()), data)
    }
}
