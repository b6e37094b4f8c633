//! Reads a cluster into a recording. Everything is redacted before it is written.

use std::collections::BTreeSet;

use futures::StreamExt;
use serde_json::Value;
use serde_json::value::to_raw_value;

use super::logs::{fetch_log, logs_of};
use super::redaction::redact;
use super::{Log, MAX_BYTES, Recorded, Recording, Unread};
use crate::cluster::{Cluster, Error, Reader, Resource, Scope, Selector};
use crate::json::Json;
use crate::k8s::{self, MAX_OWNER_DEPTH, controller_of, qualified_kind};
use crate::text;
use crate::wording;

const PARALLEL_READS: usize = 8;
const MAX_LOGS: usize = 1_000;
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
    /// A custom resource may be reached by its list and as an owner.
    custom_kept: BTreeSet<String>,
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
        custom_kept: BTreeSet::new(),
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
    capture.custom_resources().await;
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
                self.mark_unread(resource, namespace, &error);
                Ok(())
            }
            // A server that lacks the kind has no such objects.
            Err(error) if error.is_not_found() => Ok(()),
            other => other,
        }
    }

    fn keep(&mut self, object: Value) {
        let name = object.text("/metadata/name");
        let is_custom = Resource::built_in(object.text("/kind")).is_none();
        if is_custom
            && !self.custom_kept.insert(format!(
                "{}/{}/{name}",
                object.text("/kind"),
                object.text("/metadata/namespace")
            ))
        {
            return;
        }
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
        k8s::remember_secrets(&object);
        self.recording.objects.extend(to_raw_value(&object));
    }

    /// Those that detection judges. One broken API must not cost the recording.
    async fn custom_resources(&mut self) {
        let kinds = self.reader.custom_kinds().await.unwrap_or_else(|error| {
            self.gaps
                .push(format!("custom resources: {}", error.message()));
            Vec::new()
        });
        let (reader, scope, everything) = (
            self.reader.clone(),
            self.scope.clone(),
            &Selector::default(),
        );
        let wanted = kinds
            .iter()
            .filter(|kind| kind.namespaced || scope == Scope::All);
        let places =
            wanted.flat_map(|kind| scope.parts().into_iter().map(move |part| (kind, part)));
        let reader = &reader;
        let lists: Vec<_> = places
            .map(|(kind, namespace)| async move {
                let mut objects = Vec::new();
                let listed = reader.list_pages(kind, namespace, everything, MAX_BYTES, |one| {
                    objects.push(one)
                });
                (kind, namespace, listed.await.map(|()| objects))
            })
            .collect();
        let mut lists = futures::stream::iter(lists).buffered(PARALLEL_READS);
        let mut unread = Vec::new();
        while let Some((kind, namespace, listed)) = lists.next().await {
            match listed {
                Ok(objects) => objects.into_iter().for_each(|object| self.keep(object)),
                Err(error) if error.is_not_found() => {}
                Err(error) => {
                    self.mark_unread(kind, namespace, &error);
                    unread.push(kind.kind.as_str());
                }
            }
        }
        if !unread.is_empty() {
            let names = wording::clip(&text::clean(&unread.join(", ")), 200);
            self.gaps.push(format!(
                "custom resources that could not be listed: {names}"
            ));
        }
    }

    fn mark_unread(&mut self, resource: &Resource, namespace: Option<&str>, error: &Error) {
        self.recording.unread.push(Unread {
            kind: resource.kind.clone(),
            namespace: namespace.unwrap_or_default().to_owned(),
            reason: error.message(),
        });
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
            let left_out = wording::count(wanted.len() - MAX_LOGS, "log");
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
