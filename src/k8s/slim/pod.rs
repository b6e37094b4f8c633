//! The slim record of a pod: a few hundred bytes, most of them shared with its siblings.

use std::sync::Arc;

use super::object::message;
use super::pod_wire::{self as wire, seconds};
use super::{Detail, Kind, Labels, Name, Object, Owner, Pool, Seconds};

/// Losses of readiness that lie further apart than this are not one series.
const LONGEST_GAP: Seconds = 300;
/// The reason of a pod whose node can never give it the size that it was changed to.
pub const INFEASIBLE: &str = "Infeasible";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Pending,
    Running,
    Succeeded,
    Failed,
}

#[derive(Debug, PartialEq)]
pub struct Pod {
    pub phase: Phase,
    pub node: Name,
    pub labels: Labels,
    pub ready: bool,
    /// When it last became Ready, or stopped being so.
    pub ready_changed: Seconds,
    /// When it was given a node.
    pub scheduled: Option<Seconds>,
    /// Why it has no node, why it cannot be resized, or why it was ended from outside, as in `Evicted`.
    pub reason: Name,
    pub message: Box<str>,
    /// Init containers first.
    pub containers: Box<[Container]>,
    pub ports: Arc<[Port]>,
    pub claims: Box<[Name]>,
    pub readiness_drops: Option<Drops>,
}

/// The latest series of times that we saw a pod lose readiness while its containers ran on.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Drops {
    pub first: Seconds,
    pub last: Seconds,
    pub count: u32,
}

/// A port that a container declares, or that a probe checks. The latter has no name.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Port {
    pub name: Name,
    pub number: u16,
    pub protocol: Protocol,
    pub probed: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, strum::Display, strum::EnumString)]
#[strum(serialize_all = "UPPERCASE")]
pub enum Protocol {
    #[default]
    Tcp,
    Udp,
    Sctp,
}

#[derive(Debug, PartialEq)]
pub struct Container {
    pub name: Name,
    pub init: bool,
    /// Whether it is meant to keep running, so that even exit code 0 is a failure.
    pub long_running: bool,
    pub ready: bool,
    /// Whether it has passed its startup probe.
    pub started: bool,
    pub restarts: u32,
    pub state: State,
    pub last_exit: Option<Box<Exit>>,
    /// How long its startup probe may take.
    pub startup_allowance: u32,
    /// How long its readiness probe takes to pass at the soonest.
    pub readiness_delay: u32,
    /// The time between two readiness probes that fail.
    pub readiness_interval: u32,
}

#[derive(Debug, PartialEq)]
pub enum State {
    Waiting { reason: Name, message: Box<str> },
    Running { since: Seconds },
    Exited(Box<Exit>),
}

#[derive(Debug, PartialEq)]
pub struct Exit {
    pub code: i32,
    pub reason: Name,
    pub at: Seconds,
    /// How long it had run.
    pub after: Seconds,
}

impl Pod {
    pub fn is_finished(&self) -> bool {
        matches!(self.phase, Phase::Succeeded | Phase::Failed)
    }

    pub fn restarts(&self) -> u32 {
        self.containers
            .iter()
            .fold(0, |sum, container| sum.saturating_add(container.restarts))
    }

    pub(super) fn succeed(&mut self, earlier: &Self) {
        let running = |container: &Container| {
            !container.long_running || matches!(container.state, State::Running { .. })
        };
        let dropped = earlier.ready
            && !self.ready
            && self.restarts() == earlier.restarts()
            && self.containers.iter().all(running);
        let at = self.ready_changed;
        let series = earlier
            .readiness_drops
            .filter(|drops| at - drops.last <= LONGEST_GAP);
        self.readiness_drops = match series {
            Some(drops) if dropped => Some(Drops {
                last: at,
                count: drops.count.saturating_add(1),
                ..drops
            }),
            None if dropped => Some(Drops {
                first: at,
                last: at,
                count: 1,
            }),
            unchanged => unchanged,
        };
    }
}

impl Object {
    pub fn from_pod(pod: &wire::Pod, pool: &mut Pool) -> Self {
        let metadata = &pod.metadata;
        let created = seconds(metadata.creation_timestamp).unwrap_or(0);
        let deleted = seconds(metadata.deletion_timestamp);
        let owner = metadata
            .owner_references
            .iter()
            .find(|owner| owner.controller);
        Self {
            kind: Kind::Pod,
            name: metadata.name.as_str().into(),
            uid: metadata.uid.as_str().into(),
            generation: 0,
            created,
            edited: created,
            deleted,
            finalizers: metadata
                .finalizers
                .iter()
                .filter(|_| deleted.is_some())
                .map(|name| pool.name(name))
                .collect(),
            owner: pool.owner(owner.and_then(|owner| {
                Owner::new(&owner.kind, &owner.api_version, &owner.name, &owner.uid)
            })),
            detail: Detail::Pod(Box::new(slim(pod, created, pool))),
        }
    }
}

fn slim(pod: &wire::Pod, created: Seconds, pool: &mut Pool) -> Pod {
    let (spec, status) = (&pod.spec, &pod.status);
    let condition = |name: &str| {
        status
            .conditions
            .iter()
            .find(|condition| condition.r#type == name)
    };
    let changed = |name| {
        condition(name)
            .and_then(|condition| seconds(condition.last_transition_time))
            .unwrap_or(created)
    };
    let (reason, explanation) = match condition("PodScheduled") {
        Some(refusal) if refusal.status == "False" => (&refusal.reason, &refusal.message),
        _ => match condition("PodResizePending") {
            Some(resize) if resize.reason == INFEASIBLE && status.reason.is_empty() => {
                (&resize.reason, &resize.message)
            }
            _ => (&status.reason, &status.message),
        },
    };
    let init = spec.init_containers.iter().map(|init| {
        (
            init,
            &init.restart_policy,
            &status.init_container_statuses,
            false,
        )
    });
    let main = spec
        .containers
        .iter()
        .map(|main| (main, &main.restart_policy, &status.container_statuses, true));
    let containers = init
        .chain(main)
        .filter_map(|(declared, own_policy, statuses, is_main)| {
            let policy = if own_policy.is_empty() && is_main {
                &spec.restart_policy
            } else {
                own_policy
            };
            let long_running = policy == "Always" || (is_main && policy.is_empty());
            Some(container(
                declared,
                statuses
                    .iter()
                    .find(|status| status.name == declared.name)?,
                !is_main,
                long_running,
                pool,
            ))
        });
    let claims = spec
        .volumes
        .iter()
        .filter_map(|volume| volume.source.persistent_volume_claim.as_ref());
    Pod {
        containers: containers.collect(),
        phase: match status.phase.as_str() {
            "" | "Pending" => Phase::Pending,
            "Succeeded" => Phase::Succeeded,
            "Failed" => Phase::Failed,
            _ => Phase::Running,
        },
        node: pool.name(&spec.node_name),
        labels: pool.labels(
            pod.metadata
                .labels
                .iter()
                .map(|(key, value)| (key.as_str(), value.as_str())),
        ),
        ready: condition("Ready").is_some_and(|ready| ready.status == "True"),
        ready_changed: changed("Ready"),
        scheduled: (!spec.node_name.is_empty()).then(|| changed("PodScheduled")),
        reason: pool.name(reason),
        message: message(explanation),
        ports: ports(spec, pool),
        claims: claims.map(|claim| pool.name(&claim.claim_name)).collect(),
        readiness_drops: None,
    }
}

fn container(
    declared: &wire::Container,
    status: &wire::ContainerStatus,
    init: bool,
    long_running: bool,
    pool: &mut Pool,
) -> Container {
    let state = match (
        &status.state.running,
        &status.state.terminated,
        &status.state.waiting,
    ) {
        (Some(running), ..) => State::Running {
            since: seconds(running.started_at).unwrap_or(0),
        },
        (_, Some(terminated), _) => State::Exited(exit(terminated, pool)),
        (.., waiting) => State::Waiting {
            reason: pool.name(waiting.as_ref().map_or("", |waiting| &waiting.reason)),
            message: message(waiting.as_ref().map_or("", |waiting| &waiting.message)),
        },
    };
    let or = |value: i32, default: u32| {
        u32::try_from(value)
            .ok()
            .filter(|value| *value > 0)
            .unwrap_or(default)
    };
    let span = |probe: &wire::Probe, attempts: u32| {
        or(probe.period_seconds, 10)
            .saturating_mul(attempts)
            .saturating_add(or(probe.initial_delay_seconds, 0))
    };
    let (startup, readiness) = (
        declared.startup_probe.as_ref(),
        declared.readiness_probe.as_ref(),
    );
    Container {
        name: pool.name(&declared.name),
        init,
        long_running,
        ready: status.ready,
        started: status.started,
        restarts: or(status.restart_count, 0),
        state,
        last_exit: status
            .last_state
            .terminated
            .as_ref()
            .map(|terminated| exit(terminated, pool)),
        startup_allowance: startup.map_or(0, |probe| span(probe, or(probe.failure_threshold, 3))),
        readiness_delay: readiness.map_or(0, |probe| span(probe, or(probe.success_threshold, 1))),
        readiness_interval: readiness.map_or(0, |probe| {
            or(probe.period_seconds, 10).max(or(probe.timeout_seconds, 1))
        }),
    }
}

fn exit(terminated: &wire::Terminated, pool: &mut Pool) -> Box<Exit> {
    let at = seconds(terminated.finished_at).unwrap_or(0);
    Box::new(Exit {
        code: terminated.exit_code,
        reason: pool.name(&terminated.reason),
        at,
        after: seconds(terminated.started_at).map_or(0, |started| (at - started).max(0)),
    })
}

fn ports(spec: &wire::Spec, pool: &mut Pool) -> Arc<[Port]> {
    let containers = || spec.init_containers.iter().chain(&spec.containers);
    let declared = containers()
        .flat_map(|container| &container.ports)
        .map(|port| {
            (
                port.name.as_str(),
                port.container_port,
                port.protocol.parse().unwrap_or_default(),
            )
        });
    let probes = containers().flat_map(|container| {
        [
            &container.readiness_probe,
            &container.liveness_probe,
            &container.startup_probe,
        ]
    });
    let probes: Vec<wire::ProbedPort> = probes
        .flatten()
        .filter_map(|probe| probe.handler.port())
        .collect();
    let probed = probes.iter().map(|port| ("", port.number, Protocol::Tcp));
    let mut ports: Vec<Port> = Vec::new();
    for (name, number, protocol) in declared.chain(probed) {
        if let Ok(number @ 1..) = u16::try_from(number)
            && !(name.is_empty()
                && ports
                    .iter()
                    .any(|known| known.number == number && known.protocol == protocol))
        {
            ports.push(Port {
                name: pool.name(name),
                number,
                protocol,
                probed: protocol == Protocol::Tcp
                    && probes.iter().any(|port| {
                        port.number == i32::from(number) || (!name.is_empty() && port.name == name)
                    }),
            });
        }
    }
    pool.ports(&ports)
}
