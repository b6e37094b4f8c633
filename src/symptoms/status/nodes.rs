//! Nodes that are down or under pressure. Each is one signal, however many pods it takes with it.

use std::collections::{BTreeMap, BTreeSet};

use super::fault::{Fault, Faults, Moment, NAMED_PODS};
use super::owners::Top;
use super::survey::Survey;
use crate::cluster::cache::{Condition, Detail, Kind, Node, Object};
use crate::cluster::{Cache, Scope};
use crate::incident::{Impact, IncidentKind, Signal, Target};
use crate::text;

pub(super) struct Nodes<'a> {
    troubled: BTreeMap<&'a str, Troubled<'a>>,
    moment: Moment,
    whole_cluster: bool,
}

struct Troubled<'a> {
    object: &'a Object,
    node: &'a Node,
    condition: &'a Condition,
    down: bool,
    /// Its pods within the scope, and whether any of them is not a DaemonSet's.
    pods: Vec<&'a str>,
    in_use: bool,
    dependents: BTreeSet<Target>,
}

impl<'a> Nodes<'a> {
    pub fn new(cache: &'a Cache, moment: Moment) -> Self {
        let troubled = cache.global(Kind::Node).filter_map(|object| {
            let Detail::Node(node) = &object.detail else {
                return None;
            };
            let down = node
                .troubles
                .iter()
                .find(|condition| &*condition.name == "Ready");
            let condition = down.or(node.troubles.first())?;
            let down = down.is_some() || &*condition.name == "NetworkUnavailable";
            Some((
                &*object.name,
                Troubled {
                    object,
                    node,
                    condition,
                    down,
                    pods: Vec::new(),
                    in_use: false,
                    dependents: BTreeSet::new(),
                },
            ))
        });
        Self {
            troubled: troubled.collect(),
            moment,
            whole_cluster: *cache.scope() == Scope::All,
        }
    }

    /// Takes the faults that a troubled node explains away from their workloads, and hangs those under the node.
    pub fn take_the_blame(&mut self, survey: &Survey<'a>, faults: &mut Faults<'a>) {
        if self.troubled.is_empty() {
            return;
        }
        let mut stranded = BTreeSet::new();
        for (object, pod) in survey.contents.pods() {
            let (Some(node), Some(top)) = (self.troubled.get_mut(&*pod.node), survey.top(object))
            else {
                continue;
            };
            let evicted = &*pod.reason == "Evicted" && !pod.message.contains("limit");
            if !pod.is_finished() || evicted {
                node.pods.push(&object.name);
                node.in_use |= !object.is_owned_by(Kind::DaemonSet);
            }
            if (node.down && !pod.is_finished())
                || (evicted && pod.ready_changed >= node.condition.since - self.moment.hold)
            {
                node.dependents.insert(top.target(survey.namespace));
                stranded.insert(top);
            }
        }
        faults.by_top.retain(|top, faults| {
            faults.retain(|fault| !(stranded.contains(top) && self.explains(fault)));
            !faults.is_empty()
        });
    }

    /// For a workload with a pod on a troubled node. Its pods elsewhere may still fail for reasons of their own.
    fn explains(&self, fault: &Fault<'_>) -> bool {
        match fault
            .pod
            .and_then(Object::pod)
            .filter(|pod| !pod.node.is_empty())
        {
            Some(pod) => match self.troubled.get(&*pod.node) {
                Some(node) => node.down || fault.kind == IncidentKind::Evicted,
                // A replacement waits for the volume that is still attached to the dead node.
                None => {
                    fault.kind == IncidentKind::FailedMount
                        && fault.message.contains("Multi-Attach")
                }
            },
            None => matches!(
                fault.kind,
                IncidentKind::NotReady | IncidentKind::RolloutStalled | IncidentKind::Unschedulable
            ),
        }
    }

    pub fn into_signals(self) -> impl Iterator<Item = Signal> {
        let due = self.troubled.into_values().filter(move |troubled| {
            let node = troubled.node;
            let planned = (node.cordoned || node.retiring || troubled.object.deleted.is_some())
                && !troubled.in_use;
            let concerns_us = self.whole_cluster || !troubled.pods.is_empty();
            concerns_us
                && !planned
                && (!troubled.down || self.moment.has_held(troubled.condition.since))
        });
        due.map(Troubled::into_signal)
    }
}

impl Troubled<'_> {
    fn into_signal(self) -> Signal {
        let Condition {
            name,
            since,
            message,
            ..
        } = self.condition;
        let (kind, state) = match &**name {
            "Ready" => (IncidentKind::NodeNotReady, "is not Ready".to_owned()),
            "NetworkUnavailable" => (IncidentKind::NodeNotReady, "has no network".to_owned()),
            pressure => (IncidentKind::NodePressure, format!("reports {pressure}")),
        };
        let count = |count: usize| u32::try_from(count).unwrap_or(u32::MAX).max(1);
        let failing = count(if self.down {
            self.pods.len()
        } else {
            self.dependents.len()
        });
        Signal {
            impact: Impact {
                failing,
                desired: count(self.pods.len()),
                restarts: 0,
            },
            pods: self
                .pods
                .iter()
                .take(NAMED_PODS)
                .map(|name| text::sanitize(name).into_owned())
                .collect(),
            dependents: self.dependents.into_iter().collect(),
            ..Fault::new(kind, *since, format!("the node {state}: {message}"))
                .into_signal("", Top::itself(self.object))
        }
    }
}
