//! What the console shows of an object on request: its description, its YAML and its events.

use serde_json::{Value, json};

use super::render::{self, pod_spec, pod_status};
use super::{Failure, Sources, Toolbox, get_logs, get_usage};
use crate::cluster::{Reader, Scope};
use crate::incident::Target;
use crate::telemetry::Telemetry;
use crate::text::{self, Clean, Json};

/// The same text that an investigator would be shown, followed by the object's events.
pub async fn describe(reader: &Reader, target: &Target) -> Clean {
    let tool = match target.kind.as_str() {
        "Pod" => "describe_pod",
        "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet" | "Job" | "CronJob" => {
            "get_workload"
        }
        "Service" => "get_service",
        "Node" => "get_nodes",
        "PersistentVolumeClaim" => "get_claims",
        _ => "get_object",
    };
    let (description, events) = tokio::join!(call(reader, tool, target), events(reader, target));
    Clean::new(&format!("{description}\n\n{events}"))
}

pub async fn events(reader: &Reader, target: &Target) -> Clean {
    call(reader, "get_events", target).await
}

pub async fn yaml(reader: &Reader, target: &Target) -> Clean {
    let object = sources(reader)
        .fetch(target)
        .await
        .map_err(|failure| failure.to_string());
    let yaml = object
        .and_then(|object| serde_saphyr::to_string(&object).map_err(|error| error.to_string()));
    Clean::new(&yaml.unwrap_or_else(|problem| problem))
}

/// Whose log to show for an object: its most telling pod, the named or else the failing
/// container, and all of that pod's containers. The error is a sentence for the operator.
pub async fn log_target(
    reader: &Reader,
    target: &Target,
    container: Option<&str>,
) -> Result<(String, String, Vec<String>), String> {
    let choose = async {
        let pods = reader
            .pods_of(&sources(reader).fetch(target).await?)
            .await?;
        let pod = pods.iter().min_by_key(|pod| pod_status::rank(pod));
        let pod =
            pod.ok_or_else(|| Failure::Absent(format!("{target} has no pods, and so no logs")))?;
        let (container, _) = get_logs::choose_container(pod, container.map(String::from))?;
        let all =
            pod_spec::containers(pod.at("/spec")).map(|(_, one)| text::clean(one.text("/name")));
        Ok((
            text::clean(render::name(pod)),
            text::clean(container),
            all.collect(),
        ))
    };
    choose
        .await
        .map_err(|failure: Failure| text::clean(&failure.to_string()))
}

/// The bytes in use, and the limit, of the container in a pod that is nearest its memory limit.
pub async fn memory_now(reader: &Reader, namespace: &str, pod: &str) -> Option<(f64, Option<f64>)> {
    let sources = sources(reader);
    get_usage::fullest_memory(&sources, &sources.get("Pod", namespace, pod).await.ok()?).await
}

/// The scope limits investigators; here the operator names the object.
fn sources(reader: &Reader) -> Sources {
    Sources {
        reader: reader.clone(),
        scope: Scope::All,
        telemetry: Telemetry::default(),
    }
}

async fn call(reader: &Reader, tool: &str, target: &Target) -> Clean {
    let Target {
        namespace,
        kind,
        name,
        ..
    } = target;
    let both = Value::from(target.to_string());
    let arguments = json!({"namespace": namespace, "kind": kind, "name": name, "workload": both, "object": both});
    Toolbox {
        sources: sources(reader),
    }
    .call(tool, &arguments)
    .await
    .result
}
