//! Where a disturbance starts, and by what: a CPU limit, a dependency, the network or a node.

use std::collections::BTreeSet;

use super::Movements;
use super::suspects::{Suspect, Suspects, Topology};
use crate::k8s::Target;
use crate::telemetry::Measure;

/// A suspect with this share of the first one's weight needs explaining too.
const RIVAL: f64 = 0.5;
/// The share of what an explanation predicts to slow down that must have.
const FIT: f64 = 0.6;
const FULL: f64 = 0.9;
/// Both ends of a lossy link retransmit, and the bad node many times more than its peers.
const STANDS_OUT: f64 = 3.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mechanism {
    /// Its CPU limit holds it back.
    Throttled,
    /// It computes much more than before.
    Busy,
    /// It is slow, uses no more CPU, and nothing measured below it is slow.
    Waiting,
    /// It and all that it calls slowed together.
    OwnNetwork,
    /// It is slow, and its CPU is not measured.
    Slow,
    /// It fails requests, and is no slower.
    Failing,
    /// It has no latency measure, and its callers slowed together.
    SharedDependency,
    NodeLoss,
    NodeDelay,
    NodeCpu,
    NodeMemory,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Origin {
    pub target: Target,
    pub mechanism: Mechanism,
    /// The other workloads that got worse, the worst first.
    pub affected: Vec<Target>,
    /// One that moved nearly as far, and that this does not explain.
    pub rival: Option<Target>,
}

pub fn origin(movements: &Movements, topology: &Topology) -> Option<Origin> {
    let suspects = Suspects::rank(movements, topology);
    let first = suspects.deepest.first();
    let heavy = |one: &&Suspect| first.is_some_and(|first| one.weight >= RIVAL * first.weight);
    let search = Search {
        movements,
        topology,
        leaders: suspects.deepest.iter().filter(heavy).collect(),
        suspects: &suspects,
    };
    let common = || {
        let is_open = search.leaders.len() > 1 && first.is_some_and(|one| !one.is_throttled);
        is_open.then(|| search.common_cause()).flatten()
    };
    let (target, mechanism, rival) = match search.strained_node().or_else(common) {
        Some((target, mechanism)) => (target, mechanism, None),
        None => {
            let first = first?;
            let rival = search.leaders.iter().skip(1).map(|one| one.target);
            let mut rival = rival.filter(|rival| !topology.is_called(first.target, rival));
            (
                first.target.clone(),
                search.own_mechanism(first),
                rival.next().cloned(),
            )
        }
    };
    let affected = suspects.moved.iter().map(|one| one.target);
    Some(Origin {
        affected: affected.filter(|one| **one != target).cloned().collect(),
        target,
        mechanism,
        rival,
    })
}

struct Search<'a> {
    movements: &'a Movements,
    topology: &'a Topology,
    suspects: &'a Suspects<'a>,
    /// The deepest suspects that any answer must explain, the heaviest first.
    leaders: Vec<&'a Suspect<'a>>,
}

impl Search<'_> {
    /// A node whose own measures went bad under the first suspect.
    fn strained_node(&self) -> Option<(Target, Mechanism)> {
        let first = self.leaders.first();
        if first.is_some_and(|first| first.is_throttled) {
            return None;
        }
        let risen = || self.movements.all.iter().filter(|one| one.rose());
        risen().find_map(|node| {
            let mut peers =
                risen().filter(|one| one.measure == node.measure && one.target != node.target);
            let mechanism = match node.measure {
                Measure::TcpRetransmits
                    if peers.all(|peer| node.during >= STANDS_OUT * peer.during) =>
                {
                    Mechanism::NodeLoss
                }
                Measure::CpuRatio if node.during >= FULL => Mechanism::NodeCpu,
                Measure::MemoryRatio if node.during >= FULL => Mechanism::NodeMemory,
                _ => return None,
            };
            let is_under = first.is_none_or(|first| self.touches(first.target, &node.target.name));
            is_under.then(|| (node.target.clone(), mechanism))
        })
    }

    /// One thing that several suspects share, where the others that share it slowed too.
    fn common_cause(&self) -> Option<(Target, Mechanism)> {
        let topology = self.topology;
        let all = |holds: &dyn Fn(&Target) -> bool| {
            self.leaders
                .iter()
                .all(|one| one.is_slow && holds(one.target))
        };
        let first = self.leaders.first()?.target;
        let nodes: BTreeSet<&String> = topology.placement.values().flatten().collect();
        let nodes = nodes.into_iter().filter_map(|node| {
            let on_it = |one: &&Target| topology.runs_on(one, node);
            let workloads = || topology.placement.keys();
            let slowed_here = workloads()
                .filter(on_it)
                .filter(|one| self.suspects.has(one));
            // With nothing well elsewhere, the node is only where everything happens to run.
            let is_contrast = self
                .fit(workloads().filter(|one| !on_it(one)))
                .is_some_and(|fit| fit < 1.0);
            let holds =
                is_contrast && slowed_here.count() > 1 && all(&|one| self.touches(one, node));
            let fit = self.fit(workloads().filter(on_it)).filter(|_| holds)?;
            Some((fit, Target::new("", "Node", node), Mechanism::NodeDelay))
        });
        let dependencies = topology.callees(first).filter_map(|shared| {
            let holds = self.movements.latency(shared).is_none()
                && all(&|one| topology.is_called(one, shared));
            let fit = self.fit(topology.callers(shared)).filter(|_| holds)?;
            Some((fit, shared.clone(), Mechanism::SharedDependency))
        });
        // A server's clock runs while a request is still arriving, so a caller's slow link shows in its callees.
        let callers = self.suspects.moved.iter().filter_map(|caller| {
            let caller = caller.target;
            let holds = all(&|one| one == caller || topology.is_called(caller, one));
            let fit = self.fit(topology.callees(caller)).filter(|_| holds)?;
            Some((fit, caller.clone(), Mechanism::OwnNetwork))
        });
        // Of equals the last wins, and one workload is a smaller claim than a node.
        let fitting = nodes
            .chain(dependencies)
            .chain(callers)
            .filter(|(fit, ..)| *fit >= FIT);
        let (_, target, mechanism) = fitting.max_by(|one, other| one.0.total_cmp(&other.0))?;
        Some((target, mechanism))
    }

    fn own_mechanism(&self, suspect: &Suspect) -> Mechanism {
        match self.movements.of(suspect.target, Measure::CpuCores) {
            _ if suspect.is_throttled => Mechanism::Throttled,
            _ if !suspect.is_slow => Mechanism::Failing,
            Some(cpu) if cpu.rose() => Mechanism::Busy,
            Some(cpu) if cpu.before.is_some() => Mechanism::Waiting,
            _ => Mechanism::Slow,
        }
    }

    /// It runs on the node, or a suspect that runs there calls it.
    fn touches(&self, workload: &Target, node: &str) -> bool {
        let mut callers = self.topology.callers(workload);
        self.topology.runs_on(workload, node)
            || callers
                .any(|caller| self.suspects.has(caller) && self.topology.runs_on(caller, node))
    }

    /// The share that slowed down, of those whose latency is measured.
    fn fit<'t>(&self, predicted: impl Iterator<Item = &'t Target>) -> Option<f64> {
        let latencies: Vec<_> = predicted
            .filter_map(|one| self.movements.latency(one))
            .collect();
        let slowed = latencies.iter().filter(|latency| latency.rose()).count();
        (!latencies.is_empty()).then(|| slowed as f64 / latencies.len() as f64)
    }
}
