//! What a pod uses, beside its limits.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::render::{self, pod, pod_spec};
use super::{Failure, Field, Page, Sources, Tool, query_metrics};
use crate::incident::Series;
use crate::json::Json;
use crate::k8s::core::Pod;
use crate::k8s::{self, Meta};
use crate::telemetry::{Source, quoted};
use crate::text;

const HISTORY: Duration = Duration::from_secs(3600);

#[derive(Debug, Clone)]
pub struct Usage {
    pub containers: Vec<ContainerUse>,
    pub volumes: Vec<VolumeUse>,
}

/// Cores and bytes.
#[derive(Debug, Clone)]
pub struct ContainerUse {
    pub name: String,
    pub cpu: Option<f64>,
    pub memory: Option<f64>,
    /// The share of its CPU periods in which it was throttled, since it started.
    pub throttled: Option<f64>,
}

#[derive(Debug, Clone)]
pub struct VolumeUse {
    pub name: String,
    pub used: f64,
    pub capacity: f64,
    pub inodes_free: Option<i64>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct GetUsage {
    pub namespace: String,
    pub pod: String,
}

impl GetUsage {
    pub fn new(namespace: &str, pod: &str) -> Self {
        Self {
            namespace: namespace.to_owned(),
            pod: pod.to_owned(),
        }
    }
}

impl Tool for GetUsage {
    type Output = Usage;

    const NAME: &str = "get_usage";
    const DESCRIPTION: &str = "A pod's CPU, memory and volume use against its limits.";

    async fn run(&self, sources: &Sources, page: &mut Page) -> Result<Self::Output, Failure> {
        let pod = sources.get(&self.namespace, &self.pod).await?;
        let (measured, stats, history) = tokio::join!(
            from_metrics_api(sources, &pod),
            from_kubelet(sources, &pod),
            memory_history(sources, &pod)
        );
        let volumes = stats.as_ref().map(volumes).unwrap_or_default();
        let mut containers = match (measured, stats) {
            (Some(containers), Ok(_)) => containers,
            (None, Ok(stats)) => containers(&stats),
            (None, Err(failure)) if history.is_empty() => return Err(failure),
            (measured, Err(failure)) => {
                page.unread("The kubelet's figures, which cover volumes,", &failure);
                measured.unwrap_or_default()
            }
        };
        let unread = add_throttling(sources, &pod, &mut containers).await.err();
        if containers.is_empty() {
            page.line(format!(
                "No container of {} is being measured: none has run for long enough",
                render::title(&pod)
            ));
        }
        for container in &containers {
            describe_container(page, &pod, container);
        }
        match unread {
            // Many roles lack `nodes/proxy`, and the use above says nearly as much.
            Some(failure) if failure.is_forbidden() => page.line("Throttling may not be read"),
            Some(failure) => page.unread("Throttling", &failure),
            None => {}
        }
        for volume in &volumes {
            page.show(Field::VolumeUse(&volume.name), volume_line(&pod, volume));
        }
        for (index, series) in history.into_iter().enumerate() {
            page.show(
                Field::Item(index),
                format!("{} {}", series.label, query_metrics::course(&series)),
            );
            page.chart(series);
        }
        let memory = containers
            .iter()
            .filter_map(|container| container.memory)
            .reduce(|sum, more| sum + more);
        let headline = memory.map_or("not measured".into(), |bytes| {
            format!("memory {}", k8s::bytes_quantity(bytes))
        });
        page.headline(headline);
        Ok(Usage {
            containers,
            volumes,
        })
    }
}

pub(super) async fn fullest_memory(sources: &Sources, pod: &Pod) -> Option<(f64, Option<f64>)> {
    let containers = match from_metrics_api(sources, pod).await {
        Some(containers) => containers,
        None => containers(&from_kubelet(sources, pod).await.ok()?),
    };
    let with_limit = |container: &ContainerUse| {
        Some((
            container.memory?,
            k8s::quantity(limit(pod, &container.name, "memory")),
        ))
    };
    let fullness = |(used, limit): &(f64, Option<f64>)| {
        (
            limit.map_or(0, |limit| (used / limit * 1e6) as u64),
            *used as u64,
        )
    };
    containers
        .iter()
        .filter_map(with_limit)
        .max_by_key(fullness)
}

async fn from_metrics_api(sources: &Sources, pod: &Pod) -> Option<Vec<ContainerUse>> {
    let (namespace, name) = (render::text(&pod.metadata.namespace), pod.name());
    let path = format!("/apis/metrics.k8s.io/v1beta1/namespaces/{namespace}/pods/{name}");
    let answer = sources.reader.get_path(&path).await.ok()?;
    let read = |container: &Value| ContainerUse {
        name: text::clean(container.text("/name")),
        cpu: k8s::quantity(container.text("/usage/cpu")),
        memory: k8s::quantity(container.text("/usage/memory")),
        throttled: None,
    };
    Some(
        answer
            .get("containers")?
            .list("")
            .iter()
            .map(read)
            .collect(),
    )
}

/// The pod's own part of its node's summary, or null.
async fn from_kubelet(sources: &Sources, pod: &Pod) -> Result<Value, Failure> {
    let node = pod::node(pod);
    if node.is_empty() {
        return Ok(Value::Null);
    }
    let summary = sources
        .reader
        .get_path(&format!("/api/v1/nodes/{node}/proxy/stats/summary"))
        .await?;
    let is_ours = |stats: &&Value| {
        let own = [
            ("name", &pod.metadata.name),
            ("namespace", &pod.metadata.namespace),
            ("uid", &pod.metadata.uid),
        ];
        own.iter()
            .all(|(key, value)| stats["podRef"][key].as_str() == value.as_deref())
    };
    Ok(summary
        .list("/pods")
        .iter()
        .find(is_ours)
        .cloned()
        .unwrap_or_default())
}

/// The kubelet's page is large, so it is read only for a container that has a CPU limit and is not idle.
async fn add_throttling(
    sources: &Sources,
    pod: &Pod,
    containers: &mut [ContainerUse],
) -> Result<(), Failure> {
    let is_busy = |container: &ContainerUse| {
        let limit = k8s::quantity(limit(pod, &container.name, "cpu"));
        container
            .cpu
            .zip(limit)
            .is_some_and(|(used, limit)| used >= limit / 20.0)
    };
    if !containers.iter().any(is_busy) {
        return Ok(());
    }
    let mut counts = sources.reader.throttling(pod::node(pod)).await?;
    counts.retain(|one| {
        one.namespace == pod.namespace() && one.pod == pod.name() && one.periods > 0.0
    });
    for container in containers {
        let own = counts.iter().find(|one| one.container == container.name);
        container.throttled = own.map(|own| own.throttled / own.periods);
    }
    Ok(())
}

fn containers(stats: &Value) -> Vec<ContainerUse> {
    let read = |container: &Value| ContainerUse {
        name: text::clean(container.text("/name")),
        cpu: container
            .at("/cpu/usageNanoCores")
            .as_f64()
            .map(|nanocores| nanocores / 1e9),
        memory: container.at("/memory/workingSetBytes").as_f64(),
        throttled: None,
    };
    stats.list("/containers").iter().map(read).collect()
}

fn volumes(stats: &Value) -> Vec<VolumeUse> {
    let read = |volume: &Value| {
        Some(VolumeUse {
            name: text::clean(volume.text("/name")),
            used: volume.at("/usedBytes").as_f64()?,
            capacity: volume.at("/capacityBytes").as_f64()?,
            inodes_free: volume
                .int("/inodesFree")
                .filter(|_| volume.int("/inodes") > Some(0)),
        })
    };
    stats
        .list("/volume")
        .iter()
        .filter_map(read)
        .filter(|volume| !volume.name.starts_with("kube-api-access-"))
        .collect()
}

/// Each container's memory over the last hour, where Prometheus has it.
async fn memory_history(sources: &Sources, pod: &Pod) -> Vec<Series> {
    if !sources.telemetry.has(Source::Prometheus) {
        return Vec::new();
    }
    let (namespace, name) = (
        quoted(render::text(&pod.metadata.namespace)),
        quoted(pod.name()),
    );
    let query = format!(
        r#"max by (container) (container_memory_working_set_bytes{{namespace={namespace},pod={name},container!="",container!="POD"}})"#
    );
    let answer = sources
        .telemetry
        .query(&query, Some(sources.window(HISTORY)));
    let metrics = answer.await.map(|answer| answer.found).unwrap_or_default();
    let charted = metrics.iter().filter_map(|metric| {
        let container = metric.labels.get("container")?;
        Some(Series {
            label: format!("container {container} memory"),
            points: metric.finite_points(),
            limit: k8s::quantity(limit(pod, container, "memory")),
            bytes: true,
        })
    });
    charted.filter(|series| !series.points.is_empty()).collect()
}

fn limit<'a>(pod: &'a Pod, container: &str, resource: &str) -> &'a str {
    let spec = pod
        .spec
        .iter()
        .flat_map(pod_spec::containers)
        .find(|(_, spec)| spec.name == container);
    let limit = spec.and_then(|(_, spec)| spec.resources.as_ref()?.limits.as_ref()?.get(resource));
    limit.map_or("", |limit| &limit.0)
}

fn describe_container(page: &mut Page, pod: &Pod, container: &ContainerUse) {
    let mut show = |resource: &str, used: f64, shown: String| {
        let limit = limit(pod, &container.name, resource);
        let against = match k8s::quantity(limit).filter(|limit| *limit > 0.0) {
            Some(ceiling) => format!("of its {limit} limit ({:.0}%)", used / ceiling * 100.0),
            None => "with no limit".to_owned(),
        };
        let line = format!(
            "container {} uses {resource} {shown} {against}",
            container.name
        );
        page.show(Field::Usage(&container.name, resource), line);
    };
    if let Some(bytes) = container.memory {
        show("memory", bytes, k8s::bytes_quantity(bytes));
    }
    if let Some(cores) = container.cpu {
        show("cpu", cores, format!("{:.0}m", cores * 1000.0));
    }
    if let Some(share) = container.throttled {
        let (name, percent) = (&container.name, share * 100.0);
        let line = format!(
            "container {name} was throttled in {percent:.0}% of its CPU periods since it started"
        );
        page.show(Field::Usage(name, "throttling"), line);
    }
}

fn volume_line(pod: &Pod, volume: &VolumeUse) -> String {
    // The kubelet gives an emptyDir the size of the whole disk, whatever its own limit.
    let spec = pod
        .spec
        .iter()
        .flat_map(|spec| render::items(&spec.volumes))
        .find(|spec| spec.name == volume.name);
    let size = spec
        .and_then(|spec| k8s::quantity(&spec.empty_dir.as_ref()?.size_limit.as_ref()?.0))
        .unwrap_or(volume.capacity);
    format!(
        "volume {} uses {} of {} ({:.0}%){}",
        volume.name,
        k8s::bytes_quantity(volume.used),
        k8s::bytes_quantity(size),
        volume.used / size.max(1.0) * 100.0,
        if volume.inodes_free == Some(0) {
            ", and has no inodes left"
        } else {
            ""
        },
    )
}
