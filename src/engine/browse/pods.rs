//! The pods of an object, from the cache.

use jiff::Timestamp;

use super::Condition;
use crate::cluster::Cache;
use crate::cluster::cache::{Container, Exit, Kind, Object, Pod, State};
use crate::incident::Target;
use crate::k8s::health::{self, ContainerHealth, Moment};
use crate::text;

#[derive(Debug, Clone, PartialEq)]
pub struct PodRow {
    pub target: Target,
    pub condition: Condition,
    /// Why it is failing.
    pub fault: String,
    pub node: String,
    pub created: Timestamp,
    pub containers: Vec<ContainerRow>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct ContainerRow {
    pub name: String,
    pub is_init: bool,
    pub health: ContainerHealth,
    /// Such as `running` or `CrashLoopBackOff, last exit 1`.
    pub state: String,
    pub restarts: u32,
    /// When the run whose log is on offer began. `None` if it has never started.
    pub run: Option<i64>,
    pub is_running: bool,
}

pub fn rows(cache: &Cache, target: &Target, moment: Moment) -> Vec<PodRow> {
    let service = cache.get(Kind::Service, &target.namespace, &target.name);
    let service = service.and_then(Object::service);
    let belongs = |namespace: &str, object: &Object, pod: &Pod| match target.kind.as_str() {
        "Pod" => *object.name == *target.name,
        "Node" => *pod.node == *target.name,
        "Service" => service.is_some_and(|service| service.selects(&pod.labels)),
        _ => {
            let owner = object
                .owner
                .as_ref()
                .filter(|owner| *owner.name == *target.name);
            owner.is_some_and(|owner| owner.target(namespace) == *target)
                || cache.top(namespace, object).as_ref() == Some(target)
        }
    };
    let namespaces = cache.namespaces();
    let mut rows = Vec::new();
    for (namespace, contents) in
        namespaces.filter(|(name, _)| target.kind == "Node" || *name == target.namespace)
    {
        let own = contents
            .pods()
            .filter(|(object, pod)| belongs(namespace, object, pod));
        rows.extend(own.map(|(object, pod)| row(namespace, object, pod, moment)));
    }
    // A pod that has ended comes after those that run.
    rows.sort_by_key(|pod| {
        (
            matches!(pod.condition, Condition::Failed | Condition::Complete),
            pod.condition,
        )
    });
    rows
}

fn row(namespace: &str, object: &Object, pod: &Pod, moment: Moment) -> PodRow {
    let health = health::judge_pod(object, pod, &Vec::new, moment);
    let container = |container: &Container| {
        let began = |exit: &Exit| exit.at - exit.after;
        ContainerRow {
            name: text::sanitize(&container.name).into(),
            is_init: container.init,
            health: health::judge_container(object, pod, container, moment),
            state: text::sanitize(&state(container)).into(),
            restarts: container.restarts,
            run: match &container.state {
                State::Running { since } => Some(*since),
                State::Exited(exit) => Some(began(exit)),
                State::Waiting { .. } => container.last_exit.as_deref().map(began),
            },
            is_running: matches!(container.state, State::Running { .. }),
        }
    };
    PodRow {
        target: Target::new(
            &text::sanitize(namespace),
            "Pod",
            &text::sanitize(&object.name),
        ),
        condition: Condition::of_pod(&health),
        fault: health
            .fault()
            .map(|fault| text::clean(&fault.message))
            .unwrap_or_default(),
        node: text::sanitize(&pod.node).into(),
        created: Timestamp::from_second(object.created).unwrap_or_default(),
        containers: pod.containers.iter().map(container).collect(),
    }
}

fn state(container: &Container) -> String {
    let exited = |exit: &Exit| match &*exit.reason {
        "" | "Error" | "Completed" => format!("exit {}", exit.code),
        reason => format!("exit {} ({reason})", exit.code),
    };
    let now = match &container.state {
        State::Exited(exit) => return exited(exit),
        State::Running { .. } if container.ready || !container.long_running => "running",
        State::Running { .. } => "running, not ready",
        State::Waiting { reason, .. } if reason.is_empty() => "waiting",
        State::Waiting { reason, .. } => reason,
    };
    match &container.last_exit {
        Some(exit) => format!("{now}, last {}", exited(exit)),
        None => now.to_owned(),
    }
}
