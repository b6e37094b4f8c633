//! One workload: its incident, its last change, and its pods with their containers.

use super::words::{field, labelled};
use super::{changes, words};
use crate::console::sheet::Row;
use crate::console::state::{Item, State, change_item};
use crate::console::theme::Role;
use crate::engine::{Condition, ContainerRow, Place, PodRow};
use crate::handover;
use crate::k8s::health::ContainerHealth;
use crate::wording;

/// While the list has the keys, the map must stay in view.
const PODS_AT_A_GLANCE: usize = 2;

pub fn role(condition: Condition) -> Role {
    match condition {
        Condition::Failing | Condition::Failed => Role::Danger,
        Condition::Starting | Condition::Terminating => Role::Warning,
        Condition::Ready | Condition::Running => Role::Good,
        Condition::Scheduled
        | Condition::Suspended
        | Condition::ScaledToZero
        | Condition::Complete => Role::Muted,
    }
}

pub fn rows(state: &State, place: &Place, is_whole: bool) -> Vec<Row> {
    let Some((pods, change)) = state.pods_of(place) else {
        return vec![field("Pods").muted("Reading…")];
    };
    let most = if is_whole {
        usize::MAX
    } else {
        PODS_AT_A_GLANCE
    };
    let mut listed = Vec::new();
    for pod in pods.iter().take(most) {
        listed.push(pod_row(state, pod));
        if is_whole {
            listed.extend((!pod.fault.is_empty()).then(|| {
                Row::lead(Role::Text, "  ")
                    .then(Role::Danger, &pod.fault)
                    .item(Item::Object(pod.target.clone(), 0))
            }));
            listed.extend(
                pod.containers
                    .iter()
                    .map(|container| container_row(pod, container)),
            );
        }
    }
    match pods.len() {
        0 => listed.push(Row::new(Role::Muted, "None.")),
        all if all > most => listed.push(Row::new(Role::Muted, format!("and {} more", all - most))),
        _ => {}
    }
    let incident = state
        .involved()
        .get(&place.context, &place.target)
        .map(|incident| {
            let cause = Some(&incident.signal.target).filter(|cause| **cause != place.target);
            let cause = cause.map(|cause| {
                format!(
                    "because of {}: ",
                    words::neighbour(cause, &place.target.namespace)
                )
            });
            Row::new(
                Role::Danger,
                cause.unwrap_or_default() + handover::brief(incident),
            )
            .cut_if(!is_whole)
        });
    let mut rows = labelled("Incident", incident);
    rows.extend(labelled("Pods", listed));
    rows.extend(labelled(
        "Changed",
        change.map(|it| {
            changes::sentence(state, it, None)
                .cut_if(!is_whole)
                .item(change_item(it))
        }),
    ));
    rows
}

fn pod_row(state: &State, pod: &PodRow) -> Row {
    let restarts: usize = pod.containers.iter().map(|it| it.restarts as usize).sum();
    let restarts = if restarts > 0 {
        format!(" · {}", wording::count(restarts, "restart"))
    } else {
        String::new()
    };
    let node = if pod.node.is_empty() {
        String::new()
    } else {
        format!(" · on {}", pod.node)
    };
    Row::new(Role::Text, &pod.target.name)
        .then(role(pod.condition), format!(" {}", pod.condition))
        .then(Role::Warning, restarts)
        .muted(format!(" · {}{node}", words::age(state, pod.created)))
        .cut()
        .item(Item::Object(pod.target.clone(), 0))
}

fn container_row(pod: &PodRow, container: &ContainerRow) -> Row {
    let role = match container.health {
        ContainerHealth::Healthy | ContainerHealth::Recovered => Role::Muted,
        ContainerHealth::Waiting | ContainerHealth::Unready => Role::Warning,
        ContainerHealth::Failing => Role::Danger,
    };
    Row::new(Role::Muted, "  ↳ ")
        .text(&container.name)
        .muted(if container.is_init { " (init)" } else { "" })
        .then(role, format!(" {}", container.state))
        .cut()
        .item(Item::Container(pod.target.clone(), container.name.clone()))
}
