//! What goes with a pod when it is replaced or removed.

use std::collections::BTreeSet;

use super::pod::Pod;
use crate::actions::{PreviewRisk, Tier};
use crate::k8s::core::Volume;
use crate::k8s::{self, Meta, pod_data};

/// A volume that ends with its pod, as `the emptyDir data (at /data)`, and whether it may hold data.
/// A warning costs little, so weaker signs count here than those that keep the rules from proposing a restart.
fn local_volume(pod: &Pod, volume: &Volume) -> Option<(String, bool)> {
    let sort = if volume.empty_dir.is_some() {
        "emptyDir"
    } else {
        "ephemeral volume"
    };
    let mounts = || {
        k8s::containers(pod).filter_map(|container| {
            let mut mounts = k8s::items(&container.spec.volume_mounts).iter();
            Some((
                container.spec,
                mounts.find(|mount| mount.name == volume.name)?,
            ))
        })
    };
    let is_stateful = pod
        .controller()
        .is_some_and(|owner| owner.qualified_kind.starts_with("StatefulSet"));
    let may_be_data = mounts().any(|(container, mount)| {
        let path = &mount.mount_path;
        let declared = k8s::items(&container.ports).iter();
        let ports: Vec<u16> = declared
            .filter_map(|it| it.container_port.try_into().ok())
            .collect();
        let is_named = k8s::items(&container.env)
            .iter()
            .any(|it| k8s::text(&it.value).starts_with(path));
        let is_usual_place =
            path.starts_with("/var/lib/") || path.split('/').any(|part| part == "data");
        pod_data::holds_data(container, mount, &ports)
            || !pod_data::is_scratch(mount) && (is_named || is_stateful || is_usual_place)
    });
    let path = &mounts().next()?.1.mount_path;
    pod_data::ends_with_pod(volume).then(|| {
        (
            format!("the {sort} {} (at {path})", volume.name),
            may_be_data,
        )
    })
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
        PreviewRisk::new(Tier::Low, description, "PersistentVolumeClaims are kept.")
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn losing_what_may_be_data_is_a_high_risk() {
        for (image, path, level) in [
            ("redis:7", "/srv", Tier::High),
            ("web:1", "/data", Tier::High),
            ("web:1", "/srv", Tier::Low),
            ("redis:7", "/tmp", Tier::Low),
        ] {
            let container = json!({"name": "app", "image": image, "volumeMounts": [{"name": "v", "mountPath": path}]});
            let spec =
                json!({"containers": [container], "volumes": [{"name": "v", "emptyDir": {}}]});
            let pod = k8s::typed(&json!({"metadata": {}, "spec": spec})).unwrap();
            let pod = Pod::new(pod, jiff::Timestamp::UNIX_EPOCH, k8s::health::HOLD);
            assert_eq!(of(&[&pod]).unwrap().level, level, "{image} {path}");
        }
    }
}
