//! Reads a cluster into a recording. Everything is redacted before it is written.

use std::collections::BTreeSet;

use futures::StreamExt;
use serde_json::Value;
use serde_json::value::to_raw_value;

use super::{Log, MAX_BYTES, Recorded, Recording, Unread, split_timestamp};
use crate::cluster::family::{MAX_OWNER_DEPTH, qualified_kind};
use crate::cluster::{Cluster, Error, LogQuery, Reader, Resource, Scope, Selector, controller_of};
use crate::text::{self, Json};

const PARALLEL_READS: usize = 8;
const MAX_LOGS: usize = 1_000;
const MAX_LOG_BYTES: usize = 256 << 10;
const TROUBLED_TAIL: u32 = 1_000;
const HEALTHY_TAIL: u32 = 400;
const MAX_NODE_STATISTICS: usize = 50;

/// A snapshot file's bytes, and what went into them.
pub struct Captured {
    pub bytes: Vec<u8>,
    pub objects: usize,
    pub logs: usize,
    /// One line for each thing that was left out.
    pub gaps: Vec<String>,
}

struct Capture {
    reader: Reader,
    scope: Scope,
    recording: Recording,
    gaps: Vec<String>,
    /// Logs to fetch, and whether their pod shows any trouble.
    wanted_logs: Vec<(bool, Log)>,
    nodes: Vec<String>,
    /// Controllers of kinds that are not built in, as kind, namespace and name.
    custom_owners: BTreeSet<(String, String, String)>,
}

/// Records the cluster's scope: objects, events, logs and resource usage. It never asks for a Secret.
pub async fn record(cluster: &Cluster, telemetry: Recorded) -> Result<Captured, Error> {
    let mut capture = Capture {
        reader: cluster.reader(),
        scope: cluster.scope().clone(),
        recording: Recording {
            alerts: telemetry.alerts,
            series: telemetry.series,
            calls: telemetry.calls,
            ..Recording::new(cluster.context(), cluster.now())
        },
        gaps: Vec::new(),
        wanted_logs: Vec::new(),
        nodes: Vec::new(),
        custom_owners: BTreeSet::new(),
    };
    if let Scope::Namespaces(names) = cluster.scope() {
        capture.recording.namespaces.clone_from(names);
    }
    for resource in Resource::all_built_in() {
        let parts = if resource.namespaced {
            cluster.scope().parts()
        } else {
            vec![None]
        };
        for namespace in parts {
            capture.kind(&resource, namespace).await?;
        }
        if resource.kind == "Pod" {
            // Hold times are measured against the moment when the pods were seen.
            capture.recording.recorded_at = cluster.now();
            capture.logs().await;
        }
    }
    capture.owners().await;
    capture.statistics().await;
    let Capture {
        mut recording,
        gaps,
        ..
    } = capture;
    redact(&mut recording).map_err(unsaved)?;
    Ok(Captured {
        bytes: recording.encode().map_err(unsaved)?,
        objects: recording.objects.len(),
        logs: recording
            .logs
            .iter()
            .filter(|log| log.refused_with.is_none())
            .count(),
        gaps,
    })
}

fn unsaved(cause: impl std::fmt::Display) -> Error {
    Error::BadRequest(format!("cannot save the recording: {cause}"))
}

/// It comes last, so that a secret learnt from any object is masked in all the others, and in the logs.
fn redact(recording: &mut Recording) -> serde_json::Result<()> {
    for raw in &mut recording.objects {
        let mut object = serde_json::from_str(raw.get())?;
        text::clean_object(&mut object);
        *raw = to_raw_value(&object)?;
    }
    for log in recording
        .logs
        .iter_mut()
        .filter(|log| log.refused_with.is_none())
    {
        log.text = redacted_tail(&log.text);
    }
    Ok(())
}

impl Capture {
    async fn kind(&mut self, resource: &Resource, namespace: Option<&str>) -> Result<(), Error> {
        let (reader, everything) = (self.reader.clone(), Selector::default());
        match reader
            .list_pages(resource, namespace, &everything, MAX_BYTES, |object| {
                self.keep(object)
            })
            .await
        {
            Err(error) if error.is_forbidden() => {
                self.gaps.push(error.message());
                self.recording.unread.push(Unread {
                    kind: resource.kind.clone(),
                    namespace: namespace.unwrap_or_default().to_owned(),
                    reason: error.message(),
                });
                Ok(())
            }
            // A server that lacks the kind has no such objects.
            Err(error) if error.is_not_found() => Ok(()),
            other => other,
        }
    }

    fn keep(&mut self, object: Value) {
        let name = object.text("/metadata/name");
        match object.text("/kind") {
            "Namespace" if !self.scope.contains(name) => return,
            "Node" => self.nodes.push(name.to_owned()),
            "Pod" => self.wanted_logs.extend(logs_of(&object)),
            _ => {}
        }
        if let Some(owner) = controller_of(&object) {
            let kind = qualified_kind(owner.text("/kind"), owner.text("/apiVersion"));
            if Resource::built_in(&kind).is_none() && object.text("/kind") != "ConfigMap" {
                let namespace = object.text("/metadata/namespace");
                self.custom_owners
                    .insert((kind, namespace.into(), owner.text("/name").into()));
            }
        }
        text::remember_secrets(&object);
        self.recording.objects.extend(to_raw_value(&object));
    }

    async fn owners(&mut self) {
        let mut asked = BTreeSet::new();
        for _ in 0..MAX_OWNER_DEPTH {
            for owner in std::mem::take(&mut self.custom_owners) {
                if asked.insert(owner.clone())
                    && let Ok(object) = self.reader.get(&owner.0, &owner.1, &owner.2).await
                {
                    self.keep(object);
                }
            }
        }
    }

    async fn logs(&mut self) {
        let mut wanted = std::mem::take(&mut self.wanted_logs);
        wanted.sort_by_key(|(troubled, _)| !troubled);
        if wanted.len() > MAX_LOGS {
            let left_out = text::count(wanted.len() - MAX_LOGS, "log");
            self.gaps.push(format!(
                "{left_out} past the limit of {MAX_LOGS}; failing pods' logs came first"
            ));
            wanted.truncate(MAX_LOGS);
        }
        let reader = &self.reader;
        let fetches: Vec<_> = wanted
            .into_iter()
            .map(|(troubled, log)| fetch_log(reader, log, troubled))
            .collect();
        self.recording.logs = futures::stream::iter(fetches)
            .buffered(PARALLEL_READS)
            .collect()
            .await;
        let forbidden = self
            .recording
            .logs
            .iter()
            .find(|log| log.refused_with == Some(403));
        self.gaps.extend(forbidden.map(|log| log.text.clone()));
    }

    /// Usage is a bonus: many clusters have no metrics API, and many users may not ask the kubelet.
    async fn statistics(&mut self) {
        let nodes = self.nodes.iter().take(MAX_NODE_STATISTICS);
        let reader = &self.reader;
        let fetches: Vec<_> = nodes
            .map(|node| async move {
                let path = format!("/api/v1/nodes/{node}/proxy/stats/summary");
                let answers = tokio::join!(reader.get_path(&path), reader.throttling(node));
                (answers, node, path)
            })
            .collect();
        let mut answers = futures::stream::iter(fetches).buffered(PARALLEL_READS);
        while let Some(((answer, throttling), node, path)) = answers.next().await {
            if let Ok(mut counts) = throttling {
                counts.retain(|one| self.scope.contains(&one.namespace));
                self.recording.throttling.insert(node.clone(), counts);
            }
            let Ok(mut summary) = answer else { continue };
            if let Some(Value::Array(pods)) = summary.get_mut("pods") {
                pods.retain(|pod| self.scope.contains(pod.text("/podRef/namespace")));
            }
            self.recording.paths.insert(path, summary);
        }
    }
}

fn logs_of(pod: &Value) -> Vec<(bool, Log)> {
    let statuses = || {
        ["/status/initContainerStatuses", "/status/containerStatuses"]
            .into_iter()
            .flat_map(|list| pod.list(list))
    };
    let restarted = |status: &Value| status.int("/restartCount") > Some(0);
    let troubled = pod.text("/status/phase") != "Succeeded"
        && statuses().any(|status| !status.flag("/ready") || restarted(status));
    let runs = statuses().flat_map(|status| {
        let previous = restarted(status).then_some((status, true));
        std::iter::once((status, false)).chain(previous)
    });
    runs.map(|(status, previous)| {
        let log = Log {
            namespace: pod.text("/metadata/namespace").into(),
            pod: pod.text("/metadata/name").into(),
            container: status.text("/name").into(),
            previous,
            ..Log::default()
        };
        (troubled, log)
    })
    .collect()
}

async fn fetch_log(reader: &Reader, log: Log, troubled: bool) -> Log {
    let query = LogQuery {
        container: Some(log.container.clone()),
        previous: log.previous,
        tail: Some(if troubled {
            TROUBLED_TAIL
        } else {
            HEALTHY_TAIL
        }),
        since: None,
        timestamps: true,
    };
    match reader.logs(&log.namespace, &log.pod, &query).await {
        Ok(text) => Log { text, ..log },
        Err(error) => Log {
            text: error.message(),
            refused_with: Some(error.status().unwrap_or(400)),
            ..log
        },
    }
}

/// Timestamps are set aside while redacting, since they would break up a secret that spans lines.
fn redacted_tail(raw: &str) -> String {
    let sanitised: Vec<_> = raw
        .lines()
        .map(split_timestamp)
        .map(|(time, line)| (time, text::sanitize(line).replace('\n', " ")))
        .collect();
    let joined: String = sanitised
        .iter()
        .flat_map(|(_, line)| [line.as_str(), "\n"])
        .collect();
    let redacted = text::redact(&joined).text;
    let mut room = MAX_LOG_BYTES;
    let lines: Vec<String> = sanitised
        .iter()
        .zip(redacted.lines())
        .map(|((time, _), line)| {
            time.map_or_else(|| format!("{line}\n"), |time| format!("{time} {line}\n"))
        })
        .collect();
    let fitting = lines.iter().rev().take_while(|line| {
        room.checked_sub(line.len())
            .map(|left| room = left)
            .is_some()
    });
    let dropped = lines.len() - fitting.count();
    let mark = (dropped > 0).then(|| format!("[{dropped} earlier lines were not recorded]\n"));
    mark.into_iter()
        .chain(lines.into_iter().skip(dropped))
        .collect()
}
