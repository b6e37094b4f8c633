//! What a pod uses, beside its limits.

use std::time::Duration;

use serde::Serialize;
use serde_json::{Value, json};

use super::page::Page;
use super::render::{self, pod_spec};
use super::tool::{Failure, NAMESPACE, Outcome, Parameter, Tool};
use super::{Arguments, Sources};
use super::{Observation, query_metrics};
use crate::incident::Series;
use crate::telemetry::{Source, quoted};
use crate::text::{self, Json};

pub(super) const TOOL: Tool = Tool {
    name: "get_usage",
    description: "A pod's CPU, memory and volume use against its limits.",
    parameters: &[NAMESPACE, Parameter::text("pod").required()],
    needs: None,
    run: |sources, arguments| Box::pin(run(sources, arguments)),
};

const HISTORY: Duration = Duration::from_secs(3600);

/// Cores and bytes.
#[derive(Serialize)]
struct ContainerUse {
    name: String,
    cpu: Option<f64>,
    memory: Option<f64>,
}

#[derive(Serialize)]
struct VolumeUse {
    name: String,
    used: f64,
    capacity: f64,
    inodes_free: Option<i64>,
}

async fn run(sources: &Sources, arguments: Arguments<'_>) -> Outcome {
    let pod = sources
        .get(
            "Pod",
            &sources.namespace(arguments)?,
            &arguments.name("pod")?,
        )
        .await?;
    let (measured, stats, history) = tokio::join!(
        from_metrics_api(sources, &pod),
        from_kubelet(sources, &pod),
        memory_history(sources, &pod)
    );
    let volumes = stats.as_ref().map(volumes).unwrap_or_default();
    let mut page = Page::default();
    let containers = match (measured, stats) {
        (Some(containers), Ok(_)) => containers,
        (None, Ok(stats)) => containers(&stats),
        (None, Err(failure)) if history.is_empty() => return Err(failure),
        (measured, Err(failure)) => {
            page.line(format!(
                "The kubelet's figures, which cover volumes, could not be read: {failure}"
            ));
            measured.unwrap_or_default()
        }
    };
    if containers.is_empty() {
        page.line(format!(
            "No container of {} is being measured: none has run for long enough",
            render::title(&pod)
        ));
    }
    page.lines(
        containers
            .iter()
            .flat_map(|container| container_lines(&pod, container)),
    );
    page.lines(volumes.iter().map(|volume| volume_line(&pod, volume)));
    page.lines(
        history
            .iter()
            .map(|series| format!("{} {}", series.label, query_metrics::course(series))),
    );
    let memory = containers
        .iter()
        .filter_map(|container| container.memory)
        .reduce(|sum, more| sum + more);
    let headline = memory.map_or("not measured".into(), |bytes| {
        format!("memory {}", text::bytes_quantity(bytes))
    });
    Ok(Observation {
        series: history,
        ..page.finish(
            headline,
            json!({"containers": containers, "volumes": volumes}),
        )
    })
}

pub(super) async fn fullest_memory(sources: &Sources, pod: &Value) -> Option<(f64, Option<f64>)> {
    let containers = match from_metrics_api(sources, pod).await {
        Some(containers) => containers,
        None => containers(&from_kubelet(sources, pod).await.ok()?),
    };
    let with_limit = |container: &ContainerUse| {
        Some((
            container.memory?,
            text::quantity(limit(pod, &container.name, "memory")),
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

async fn from_metrics_api(sources: &Sources, pod: &Value) -> Option<Vec<ContainerUse>> {
    let (namespace, name) = (pod.text("/metadata/namespace"), render::name(pod));
    let path = format!("/apis/metrics.k8s.io/v1beta1/namespaces/{namespace}/pods/{name}");
    let answer = sources.reader.get_path(&path).await.ok()?;
    let read = |container: &Value| ContainerUse {
        name: text::clean(container.text("/name")),
        cpu: text::quantity(container.text("/usage/cpu")),
        memory: text::quantity(container.text("/usage/memory")),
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
async fn from_kubelet(sources: &Sources, pod: &Value) -> Result<Value, Failure> {
    let node = pod.text("/spec/nodeName");
    if node.is_empty() {
        return Ok(Value::Null);
    }
    let summary = sources
        .reader
        .get_path(&format!("/api/v1/nodes/{node}/proxy/stats/summary"))
        .await?;
    let is_ours = |stats: &&Value| {
        ["name", "namespace", "uid"]
            .iter()
            .all(|key| stats["podRef"][key] == pod["metadata"][key])
    };
    Ok(summary
        .list("/pods")
        .iter()
        .find(is_ours)
        .cloned()
        .unwrap_or_default())
}

fn containers(stats: &Value) -> Vec<ContainerUse> {
    let read = |container: &Value| ContainerUse {
        name: text::clean(container.text("/name")),
        cpu: container
            .at("/cpu/usageNanoCores")
            .as_f64()
            .map(|nanocores| nanocores / 1e9),
        memory: container.at("/memory/workingSetBytes").as_f64(),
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
async fn memory_history(sources: &Sources, pod: &Value) -> Vec<Series> {
    if !sources.telemetry.has(Source::Prometheus) {
        return Vec::new();
    }
    let (namespace, name) = (
        quoted(pod.text("/metadata/namespace")),
        quoted(render::name(pod)),
    );
    let query = format!(
        r#"max by (container) (container_memory_working_set_bytes{{namespace={namespace},pod={name},container!="",container!="POD"}})"#
    );
    let metrics = sources
        .telemetry
        .metrics(&query, Some(sources.window(HISTORY)))
        .await
        .unwrap_or_default();
    let charted = metrics.iter().filter_map(|metric| {
        let container = metric.labels.get("container")?;
        Some(Series {
            label: format!("container {container} memory"),
            points: query_metrics::finite_points(metric),
            limit: text::quantity(limit(pod, container, "memory")),
            bytes: true,
        })
    });
    charted.filter(|series| !series.points.is_empty()).collect()
}

fn limit<'a>(pod: &'a Value, container: &str, resource: &str) -> &'a str {
    let spec =
        pod_spec::containers(pod.at("/spec")).find(|(_, spec)| spec.text("/name") == container);
    spec.map_or("", |(_, spec)| {
        spec["resources"]["limits"][resource].text("")
    })
}

fn container_lines(pod: &Value, container: &ContainerUse) -> impl Iterator<Item = String> {
    let line = |resource: &str, used: f64, shown: String| {
        let limit = limit(pod, &container.name, resource);
        let against = match text::quantity(limit).filter(|limit| *limit > 0.0) {
            Some(ceiling) => format!("of its {limit} limit ({:.0}%)", used / ceiling * 100.0),
            None => "with no limit".to_owned(),
        };
        format!(
            "container {} uses {resource} {shown} {against}",
            container.name
        )
    };
    let memory = container
        .memory
        .map(|bytes| line("memory", bytes, text::bytes_quantity(bytes)));
    let cpu = container
        .cpu
        .map(|cores| line("cpu", cores, format!("{:.0}m", cores * 1000.0)));
    memory.into_iter().chain(cpu)
}

fn volume_line(pod: &Value, volume: &VolumeUse) -> String {
    // The kubelet gives an emptyDir the size of the whole disk, whatever its own limit.
    let spec = pod
        .list("/spec/volumes")
        .iter()
        .find(|spec| spec.text("/name") == volume.name);
    let size = spec
        .and_then(|spec| text::quantity(spec.text("/emptyDir/sizeLimit")))
        .unwrap_or(volume.capacity);
    format!(
        "volume {} uses {} of {} ({:.0}%){}",
        volume.name,
        text::bytes_quantity(volume.used),
        text::bytes_quantity(size),
        volume.used / size.max(1.0) * 100.0,
        if volume.inodes_free == Some(0) {
            ", and has no inodes left"
        } else {
            ""
        },
    )
}
