//! Ranks workloads by how far their own measures moved, and sets aside those that only wait for another.

use std::collections::{BTreeMap, BTreeSet};

use super::Movements;
use crate::k8s::Target;
use crate::telemetry::Measure;

/// Beside the largest movement, one under this share of it is an echo or a coincidence.
const ECHO: f64 = 0.3;
/// Seconds a second of throttling, and their share of the CPU time, under which healthy pods live.
const THROTTLED: f64 = 0.05;
const THROTTLED_SHARE: f64 = 0.25;

/// Who calls whom, and where each runs. Either may be incomplete.
#[derive(Debug, Clone, Default)]
pub struct Topology {
    pub calls: BTreeSet<(Target, Target)>,
    pub placement: BTreeMap<Target, BTreeSet<String>>,
}

impl Topology {
    pub fn callees<'a>(&'a self, of: &'a Target) -> impl Iterator<Item = &'a Target> {
        let own = self
            .calls
            .iter()
            .filter(move |(from, to)| from == of && to != of);
        own.map(|(_, to)| to)
    }

    pub fn callers<'a>(&'a self, of: &'a Target) -> impl Iterator<Item = &'a Target> {
        let own = self
            .calls
            .iter()
            .filter(move |(from, to)| to == of && from != of);
        own.map(|(from, _)| from)
    }

    pub fn is_called(&self, from: &Target, to: &Target) -> bool {
        self.callees(from).any(|callee| callee == to)
    }

    pub fn runs_on(&self, workload: &Target, node: &str) -> bool {
        self.placement
            .get(workload)
            .is_some_and(|nodes| nodes.contains(node))
    }

    /// Whether any call from or to it is known.
    pub fn knows(&self, workload: &Target) -> bool {
        self.calls
            .iter()
            .any(|(from, to)| from == workload || to == workload)
    }

    /// Whether calls join the two, in whichever directions.
    pub fn are_connected(&self, one: &Target, other: &Target) -> bool {
        let (mut reached, mut next) = (BTreeSet::from([one]), vec![one]);
        while let Some(workload) = next.pop() {
            let neighbours = self.callees(workload).chain(self.callers(workload));
            next.extend(neighbours.filter(|neighbour| reached.insert(*neighbour)));
        }
        reached.contains(other)
    }

    /// The shortest chain of calls, with both ends.
    pub fn path(&self, from: &Target, to: &Target) -> Option<Vec<Target>> {
        let mut paths = std::collections::VecDeque::from([vec![from]]);
        let mut seen = BTreeSet::from([from]);
        while let Some(path) = paths.pop_front() {
            let last = *path.last()?;
            if last == to {
                return Some(path.into_iter().cloned().collect());
            }
            let next = self.callees(last).filter(|callee| seen.insert(*callee));
            paths.extend(next.map(|callee| [path.as_slice(), &[callee]].concat()));
        }
        None
    }
}

/// A workload whose requests or CPU got worse.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Suspect<'a> {
    pub target: &'a Target,
    pub weight: f64,
    pub is_slow: bool,
    pub is_throttled: bool,
    /// Most of its requests are slow, as at the origin. Further up, only those that pass through the origin are.
    is_mostly_slow: bool,
}

pub(super) struct Suspects<'a> {
    /// The heaviest first.
    pub moved: Vec<Suspect<'a>>,
    /// Those that nothing they call explains.
    pub deepest: Vec<Suspect<'a>>,
}

impl<'a> Suspects<'a> {
    pub(super) fn rank(movements: &'a Movements, topology: &Topology) -> Self {
        let risen = movements.all.iter().filter(|one| one.rose());
        let targets: BTreeSet<_> = risen.map(|one| &one.target).collect();
        let mut moved: Vec<_> = targets
            .into_iter()
            .map(|target| weigh(target, movements))
            .collect();
        moved.sort_by(|one, other| other.weight.total_cmp(&one.weight));
        let heaviest = moved.first().map_or(0.0, |first| first.weight);
        moved.retain(|one| one.weight > ECHO * heaviest);

        let waits = |caller: &Suspect| {
            let explains = |callee: &Suspect| {
                let needed = if caller.is_mostly_slow && !callee.is_mostly_slow {
                    0.75
                } else {
                    0.5
                };
                callee.target != caller.target
                    && callee.weight >= needed * caller.weight
                    && topology.path(caller.target, callee.target).is_some()
                    // In a ring of calls, the heavier is the deeper.
                    && (callee.weight > caller.weight
                        || topology.path(callee.target, caller.target).is_none())
            };
            !caller.is_throttled && moved.iter().any(explains)
        };
        let deepest = moved.iter().filter(|one| !waits(one)).cloned().collect();
        Self { moved, deepest }
    }

    pub(super) fn has(&self, target: &Target) -> bool {
        self.moved.iter().any(|one| one.target == target)
    }
}

fn weigh<'a>(target: &'a Target, movements: &Movements) -> Suspect<'a> {
    use Measure::*;
    let first = |measures: &[Measure]| {
        let mut known = measures.iter().filter_map(|one| movements.of(target, *one));
        known.next().map(|one| one.rise)
    };
    let median = first(&[LatencyP50, LatencyMean]);
    let tail = first(&[LatencyP90, LatencyP95, LatencyMean]).unwrap_or_default();
    // The last hundredth moves on a few slow requests.
    let tail = tail.max(first(&[LatencyP99]).unwrap_or_default() / 2.0);
    let latency = (median.unwrap_or(tail) + tail) / 2.0;
    let cores = movements.of(target, CpuCores).map_or(0.0, |cpu| cpu.during);
    let throttled = movements.of(target, CpuThrottled).and_then(|one| {
        let (level, rise) = match one.rose() {
            true => (one.during, one.rise),
            // The kubelet's figures lag behind a server's own.
            false => one.beginning.filter(|_| latency > 0.0)?,
        };
        // A backlog brings some throttling with it, which cannot account for a far larger slowdown.
        (level >= THROTTLED.max(THROTTLED_SHARE * cores) && rise >= latency / 3.0).then_some(rise)
    });
    let throttled = throttled.unwrap_or_default();
    Suspect {
        target,
        weight: latency + throttled + first(&[ErrorRatio]).unwrap_or_default() / 2.0,
        is_slow: latency > 0.0,
        is_throttled: throttled > 0.0,
        is_mostly_slow: median.is_some_and(|median| median > tail / 3.0),
    }
}
