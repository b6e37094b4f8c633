//! What the console shows of an object on request: its description, its YAML and its events.

use serde_json::{Value, json};

use super::render::{pod, pod_spec};
use super::sources::{spelled, typed};
use super::{Failure, Sources, Toolbox, get_logs, get_usage};
use crate::cluster::Reader;
use crate::k8s::core::Pod;
use crate::k8s::{Meta, Target};
use crate::text::{self, Clean};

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
    let object = Sources::unscoped(reader)
        .object(target)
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
    let moment = reader.moment();
    let choose = async {
        let pods = reader
            .pods_of(&Sources::unscoped(reader).object(target).await?)
            .await?;
        let pods: Vec<Pod> = typed(pods)?;
        let pod = pods.iter().min_by_key(|one| pod::rank(one, moment));
        let pod =
            pod.ok_or_else(|| Failure::Absent(format!("{target} has no pods, and so no logs")))?;
        let (container, _) = get_logs::choose_container(pod, container, moment)?;
        let all = pod
            .spec
            .iter()
            .flat_map(pod_spec::containers)
            .map(|(_, one)| one.name.clone());
        Ok((pod.name().to_owned(), container.to_owned(), all.collect()))
    };
    choose
        .await
        .map_err(|failure: Failure| text::clean(&failure.to_string()))
}

/// The bytes in use, and the limit, of the container in a pod that is nearest its memory limit.
pub async fn memory_now(reader: &Reader, namespace: &str, pod: &str) -> Option<(f64, Option<f64>)> {
    let sources = Sources::unscoped(reader);
    get_usage::fullest_memory(&sources, &sources.get(namespace, pod).await.ok()?).await
}

async fn call(reader: &Reader, tool: &str, target: &Target) -> Clean {
    let Target {
        namespace, name, ..
    } = target;
    let both = Value::from(spelled(target));
    let arguments = json!({"namespace": namespace, "kind": target.api_kind(), "name": name, "workload": both, "object": both});
    Toolbox {
        sources: Sources::unscoped(reader),
    }
    .call(tool, &arguments)
    .await
    .text
}
