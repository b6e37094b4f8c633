//! The workloads whose pods hold a value of a ConfigMap that is about to change.

use jiff::Timestamp;

use super::pod::{Pod, last_start};
use super::write::Write;
use crate::k8s::core::{Container, KeyToPath, PodSpec};
use crate::k8s::selector::SelectorExt;
use crate::k8s::{self, Meta, Target, Workload, fields};

/// Those of `workloads` that must be restarted for `write` to take effect. A container that has
/// run since before `wrong_since` never saw the wrong value, and is left alone.
pub fn to_restart(
    config_map: &str,
    write: &Write,
    wrong_since: Option<Timestamp>,
    workloads: &[Workload],
    pods: &[Pod],
) -> Vec<Target> {
    let keys: Vec<String> = (write.fields().iter())
        .filter(|field| !field.path.starts_with("/metadata"))
        .filter_map(|field| fields::keys(&field.path).nth(1))
        .collect();
    let changes = |key: &str| matches!(write, Write::Create(_)) || keys.iter().any(|it| it == key);
    let holds_old_value = |pod: &&Pod| {
        k8s::containers(pod).any(|container| {
            let started = container.status.and_then(last_start);
            // Kubernetes stamps a start in whole seconds.
            started.is_some_and(|at| {
                wrong_since.is_none_or(|since| at.as_second() >= since.as_second())
            }) && (pod.spec.iter()).any(|spec| reads(spec, container.spec, config_map, &changes))
        })
    };
    if keys.is_empty() && !matches!(write, Write::Create(_)) {
        return Vec::new();
    }
    let stale: Vec<&Pod> = pods
        .iter()
        .filter(|pod| pod.is_live())
        .filter(holds_old_value)
        .collect();
    let runs_one = |workload: &&Workload| {
        let selects = |pod: &&Pod| {
            workload
                .selector
                .as_ref()
                .is_some_and(|it| it.matches(pod.labels()))
        };
        let may_own = |pod: &&Pod| {
            pod.controller()
                .is_some_and(|it| it.name.starts_with(workload.name()))
        };
        stale.iter().any(|pod| selects(pod) && may_own(pod))
    };
    workloads
        .iter()
        .filter(runs_one)
        .map(Meta::target)
        .collect()
}

fn reads(
    spec: &PodSpec,
    container: &Container,
    name: &str,
    changes: &dyn Fn(&str) -> bool,
) -> bool {
    let mut whole = k8s::items(&container.env_from)
        .iter()
        .filter_map(|it| it.config_map_ref.as_ref());
    let mut variables = (k8s::items(&container.env).iter())
        .filter_map(|it| it.value_from.as_ref()?.config_map_key_ref.as_ref());
    let shows = |items: &Option<Vec<KeyToPath>>, file: &str| match k8s::items(items) {
        [] => file.is_empty() || changes(file),
        items => items
            .iter()
            .any(|it| changes(&it.key) && (file.is_empty() || it.path.starts_with(file))),
    };
    let mounted = k8s::items(&container.volume_mounts).iter().any(|mount| {
        let file = k8s::text(&mount.sub_path);
        let mut volumes = k8s::items(&spec.volumes)
            .iter()
            .filter(|it| it.name == mount.name);
        volumes.any(|volume| {
            let sources = volume
                .projected
                .iter()
                .flat_map(|it| k8s::items(&it.sources));
            let mut projected = sources.filter_map(|source| source.config_map.as_ref());
            (volume.config_map.iter()).any(|it| it.name == name && shows(&it.items, file))
                || projected.any(|it| it.name == name && shows(&it.items, file))
        })
    });
    mounted
        || whole.any(|it| it.name == name)
        || variables.any(|it| it.name == name && changes(&it.key))
}
