//! Serves recorded logs with the options, and the refusals, of a real kubelet.

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::{Query, Refusal};
use crate::cluster::recording::{Log, split_timestamp};
use crate::json::Json;

pub(super) fn read(
    logs: &[Log],
    pod: &Value,
    query: &Query,
    now: Timestamp,
) -> Result<String, Refusal> {
    let name = pod.text("/metadata/name");
    let container = match (query.get("container"), pod.list("/spec/containers")) {
        (Some(named), _) => named.as_str(),
        (None, [only]) => only.text("/name"),
        (None, _) => {
            return Err((
                400,
                format!("a container name must be specified for pod {name}"),
            ));
        }
    };
    let previous = query.contains_key("previous");
    let wanted = (pod.text("/metadata/namespace"), name, container, previous);
    let log = logs.iter().rfind(|log| {
        (
            log.namespace.as_str(),
            log.pod.as_str(),
            log.container.as_str(),
            log.previous,
        ) == wanted
    });
    let Some(log) = log else {
        let message = if previous {
            format!("previous terminated container \"{container}\" in pod \"{name}\" not found")
        } else {
            format!("the recording has no log of container \"{container}\" in pod \"{name}\"")
        };
        return Err((400, message));
    };
    if let Some(status) = log.refused_with {
        return Err((status, log.text.clone()));
    }
    let window = query
        .get("sinceSeconds")
        .and_then(|seconds| seconds.parse().ok())
        .map(SignedDuration::from_secs);
    let lines: Vec<&str> = log
        .text
        .lines()
        .filter_map(|whole| {
            let (time, bare) = split_timestamp(whole);
            let too_old = time
                .zip(window)
                .is_some_and(|(time, window)| now.duration_since(time) > window);
            (!too_old).then_some(if query.contains_key("timestamps") {
                whole
            } else {
                bare
            })
        })
        .collect();
    let tail = query
        .get("tailLines")
        .and_then(|count| count.parse().ok())
        .unwrap_or(usize::MAX);
    Ok(lines
        .iter()
        .skip(lines.len().saturating_sub(tail))
        .flat_map(|line| [line, "\n"])
        .collect())
}
