//! What goes with a pod when it is replaced or removed.

use std::collections::BTreeSet;

use super::pod::Pod;
use crate::actions::{PreviewRisk, Tier};
use crate::k8s::core::Volume;
use crate::k8s::{self, Meta};

/// A volume that lives and dies with its pod, as `the emptyDir data (at /data)`, and whether the pod's own settings point into it.
fn local_volume(pod: &Pod, volume: &Volume) -> Option<(String, bool)> {
    let sort = match (&volume.empty_dir, &volume.ephemeral) {
        (Some(_), _) => "emptyDir",
        (_, Some(_)) => "ephemeral volume",
        _ => return None,
    };
    let containers = || k8s::containers(pod).map(|container| container.spec);
    let mut mounts = containers().flat_map(|container| k8s::items(&container.volume_mounts));
    let path = &mounts.find(|mount| mount.name == volume.name)?.mount_path;
    let is_scratch = path
        .split('/')
        .any(|part| matches!(part, "tmp" | "run" | "shm" | "cache" | "log" | "logs"));
    let is_named = containers()
        .flat_map(|it| k8s::items(&it.env))
        .any(|it| k8s::text(&it.value).starts_with(path));
    let is_stateful = pod
        .controller()
        .is_some_and(|owner| owner.qualified_kind.starts_with("StatefulSet"));
    let may_be_data = !is_scratch && (is_named || is_stateful || path.starts_with("/var/lib/"));
    Some((
        format!("the {sort} {} (at {path})", volume.name),
        may_be_data,
    ))
}

pub fn of(pods: &[&Pod]) -> Option<PreviewRisk> {
    let volumes: BTreeSet<(String, bool)> = (pods.iter())
        .flat_map(|pod| {
            let volumes = pod.spec.iter().flat_map(|spec| k8s::items(&spec.volumes));
            volumes.filter_map(|volume| local_volume(pod, volume))
        })
        .collect();
    let (whose, their) = match pods {
        [] => return None,
        [_] => ("the pod", "its"),
        _ => ("the pods", "their"),
    };
    let mut lost: Vec<String> = volumes
        .iter()
        .map(|(name, _)| format!("everything in {name}"))
        .collect();
    lost.push(format!(
        "{their} logs, {their} memory, and files written outside volumes"
    ));
    let description = format!("Lost with {whose}: {}.", lost.join("; "));
    Some(if volumes.iter().any(|(_, may_be_data)| *may_be_data) {
        PreviewRisk::new(
            Tier::High,
            description,
            "That may be the only copy of its data. Copy it out first, with kubectl cp or the program's own dump.",
        )
    } else {
        PreviewRisk::new(Tier::Low, description, "Claims are kept.")
    })
}
