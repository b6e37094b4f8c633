//! The tools of one cluster, called by name.

use std::time::Duration;

use futures::future::join_all;
use serde_json::Value;

use super::tool::Entry;
use super::{Failure, Sources, TOOLS, Tool, ToolResult, ToolSpec};
use crate::cluster::{Cache, Cluster, Reader, Selector, Source};
use crate::history::History;
use crate::k8s::Target;
use crate::telemetry::Telemetry;

const DEADLINE: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct Toolbox {
    pub(super) sources: Sources,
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

    /// Without it, changes are inferred and have no ids.
    pub fn with_history(mut self, history: History) -> Self {
        self.sources.history = history;
        self
    }

    /// The reads that would otherwise wait for the workload to be fetched, since the watch's cache knows its selector
    /// and its ConfigMaps. Run it beside the investigation, on tools that share their requests.
    pub fn head_start(&self, cache: &Cache, target: &Target) -> impl Future<Output = ()> + use<> {
        let cached = || {
            cache
                .get(target.kind.parse().ok()?, &target.namespace, &target.name)?
                .workload()
        };
        let (mut lists, mut maps, mut selector) = (Vec::new(), Vec::new(), Selector::default());
        if let Some(workload) = cached().filter(|workload| !workload.selector.is_empty()) {
            selector = Selector::labels(&*workload.selector);
            lists.extend(match target.kind.as_str() {
                "Deployment" => vec!["Pod", "ReplicaSet"],
                "StatefulSet" | "DaemonSet" => vec!["Pod", "ControllerRevision"],
                _ => vec!["Pod"],
            });
            maps = super::get_changes::config_maps(&workload.references, target);
        }
        let (reader, namespace) = (self.sources.reader.clone(), target.namespace.clone());
        async move {
            let lists: Vec<_> = lists
                .into_iter()
                .map(|kind| reader.list_shared(kind, Some(&namespace), &selector))
                .collect();
            let maps: Vec<_> = maps
                .iter()
                .map(|map| reader.get(&map.kind, &namespace, &map.name))
                .collect();
            // A failure is met again, and reported, by the tool that needs the answer.
            tokio::join!(join_all(lists), join_all(maps));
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
