//! Which logs to read next, within the budget.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::is_proxy;
use crate::cluster::Cache;
use crate::k8s::Target;
use crate::k8s::slim::{Object, Pod, Seconds, State};
use crate::symptoms::status::owners::top;

const MOST_PODS: usize = 3;
const MOST_CONTAINERS: usize = 3;
const LATELY: Seconds = 15 * 60;

/// What the operator's attention is on.
#[derive(Debug, Clone, Default)]
pub struct Focus {
    /// What alerts, what was asked about, and the targets and victims of open incidents.
    pub targets: HashSet<Target>,
    /// The pods whose logs showed the open incidents' symptoms.
    pub pods: HashSet<String>,
    /// Nothing else is read, since one object was asked about.
    pub only: bool,
}

/// Why a log is read, the most pressing first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reason {
    Suspect,
    Changed,
    Neighbour,
    Turn,
}

impl Reason {
    /// The least time between two reads of a workload.
    fn interval(self) -> Seconds {
        match self {
            Self::Suspect => 15,
            Self::Changed => 30,
            Self::Neighbour | Self::Turn => 60,
        }
    }
}

/// One container to read.
#[derive(Debug, Clone)]
pub(super) struct Read {
    pub workload: Target,
    pub uid: String,
    pub generation: i64,
    pub pod: String,
    pub container: String,
    pub started: Seconds,
}

#[derive(Debug, Default)]
pub struct Plan {
    pub(super) reads: Vec<Read>,
}

/// What earlier reads found of one workload.
pub(super) struct Past<'a> {
    /// When each of its pods was last read, and whether something was wrong.
    pub pods: HashMap<&'a str, (Seconds, bool)>,
}

pub(super) struct Candidate<'a> {
    pub workload: Target,
    uid: &'a str,
    generation: i64,
    pub pods: Vec<(&'a Object, &'a Pod)>,
}

/// Every workload that has Ready pods.
pub(super) fn candidates(cache: &Cache) -> Vec<Candidate<'_>> {
    let mut all = Vec::new();
    for (namespace, contents) in cache
        .namespaces()
        .filter(|(name, _)| cache.scope().contains(name))
    {
        let mut by_top: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (object, pod) in contents
            .pods()
            .filter(|(object, pod)| pod.ready && object.deleted.is_none())
        {
            if let Some(top) = top(cache, namespace, object) {
                by_top.entry(top).or_default().push((object, pod));
            }
        }
        all.extend(by_top.into_iter().map(|(top, pods)| Candidate {
            workload: top.target(namespace),
            uid: top.uid,
            generation: top.generation,
            pods,
        }));
    }
    all
}

/// One pod of every workload comes before a second of any, except of a suspect.
pub(super) fn choose<'a>(
    candidates: &[Candidate],
    past: impl Fn(&Target) -> Past<'a>,
    focus: &Focus,
    now: Seconds,
    allowance: usize,
) -> Plan {
    let troubled: HashSet<&str> = focus
        .targets
        .iter()
        .map(|it| it.namespace.as_str())
        .collect();
    let mut due = Vec::new();
    for candidate in candidates {
        if focus.only && !focus.targets.contains(&candidate.workload) {
            continue;
        }
        let past = past(&candidate.workload).pods;
        let reason = if focus.targets.contains(&candidate.workload) || past.values().any(|it| it.1)
        {
            Reason::Suspect
        } else if candidate
            .pods
            .iter()
            .any(|(_, pod)| now - pod.ready_changed < LATELY)
        {
            Reason::Changed
        } else if troubled.contains(candidate.workload.namespace.as_str()) {
            Reason::Neighbour
        } else {
            Reason::Turn
        };
        let last = past.values().map(|it| it.0).max();
        if last.is_some_and(|last| (0..reason.interval()).contains(&(now - last))) {
            continue;
        }
        let mut pods: Vec<_> = candidate.pods.iter().collect();
        pods.sort_by_key(|(object, _)| {
            let known = past.get(&*object.name);
            let by_last_read = known.map_or((true, 0), |(at, failing)| (!failing, *at));
            (!focus.pods.contains(&*object.name), by_last_read)
        });
        for (round, pod) in pods.into_iter().take(MOST_PODS).enumerate() {
            let is_extra = round > 0 && reason != Reason::Suspect;
            due.push(((is_extra, reason, round, last), candidate, *pod));
        }
    }
    due.sort_by_key(|(order, ..)| *order);
    // A third of the budget goes to those that have waited longest, so that an outage does not blind us to the rest.
    let pressing = due.len().min(allowance - allowance / 3);
    due[pressing..]
        .sort_by_key(|((is_extra, reason, round, last), ..)| (*is_extra, *last, *reason, *round));
    let reads = due
        .into_iter()
        .flat_map(|(_, candidate, pod)| reads_of(candidate, pod));
    Plan {
        reads: reads.take(allowance).collect(),
    }
}

fn reads_of(candidate: &Candidate, (object, pod): (&Object, &Pod)) -> Vec<Read> {
    // Sidecars that are init containers come first, and matter least.
    let containers = pod.containers.iter().rev().filter(|it| !is_proxy(&it.name));
    let running = containers.filter_map(|container| match container.state {
        State::Running { since } => Some(Read {
            workload: candidate.workload.clone(),
            uid: candidate.uid.to_owned(),
            generation: candidate.generation,
            pod: object.name.to_string(),
            container: container.name.to_string(),
            started: since,
        }),
        _ => None,
    });
    running.take(MOST_CONTAINERS).collect()
}
