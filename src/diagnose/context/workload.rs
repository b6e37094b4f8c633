//! A workload with its pods and their events.

use serde_json::Value;

use super::container::Container;
use super::pod::revision_hash;
use crate::diagnose::StepResult;
use crate::diagnose::diagnosis::Cure;
use crate::diagnose::inquiry::Inquiry;
use crate::incident::{Change, Evidence, Target};
use crate::k8s::core::{Event, Pod, PodSpec};
use crate::k8s::health::{self, ContainerHealth, Health};
use crate::k8s::{self, Conditions, Meta, Workload};
use crate::tools::Field;

pub struct WorkloadContext<'a> {
    pub inquiry: &'a Inquiry<'a>,
    pub target: &'a Target,
    pub object: &'a Workload,
    pub pods: &'a [Pod],
    /// Those of the workload, its ReplicaSets or Jobs, and its pods, oldest first.
    pub events: &'a [Event],
    pub seen: &'a StepResult<Workload>,
    pub pod_list: &'a StepResult<Vec<Pod>>,
    pub event_list: &'a StepResult<Vec<Event>>,
    /// The verdict on each of `pods`.
    verdicts: Vec<Health>,
}

/// The latest of the events with one of these reasons.
pub fn latest<'a>(
    events: impl IntoIterator<Item = &'a Event, IntoIter: DoubleEndedIterator>,
    reasons: &[&str],
) -> Option<&'a Event> {
    let mut events = events.into_iter();
    events.rfind(|event| reasons.contains(&k8s::text(&event.reason)))
}

impl<'a> WorkloadContext<'a> {
    /// Nothing if the workload itself was not read.
    pub fn new(
        inquiry: &'a Inquiry<'a>,
        seen: &'a StepResult<Workload>,
        pod_list: &'a StepResult<Vec<Pod>>,
        event_list: &'a StepResult<Vec<Event>>,
    ) -> Option<Self> {
        let (pods, events) = (pod_list.items(), event_list.items());
        let judge = |pod: &Pod| {
            let own = events.iter().filter(|event| is_about(event, pod));
            health::of_pod(pod, &own.cloned().collect::<Vec<_>>(), inquiry.moment())
        };
        Some(Self {
            inquiry,
            target: &inquiry.subject,
            object: seen.value()?,
            pods,
            events,
            seen,
            pod_list,
            event_list,
            verdicts: pods.iter().map(judge).collect(),
        })
    }

    pub fn template(&self) -> Option<&'a PodSpec> {
        self.object.pod_spec()
    }

    /// How many pods it should have, for the kinds that keep a number.
    pub fn desired(&self) -> Option<usize> {
        self.object.desired().map(|desired| desired as usize)
    }

    pub fn judged(&self) -> impl Iterator<Item = (&'a Pod, &Health)> {
        self.pods.iter().zip(&self.verdicts)
    }

    pub fn healthy_pods(&self) -> impl Iterator<Item = &'a Pod> {
        let healthy = self.judged().filter(|(_, health)| health.is_healthy());
        healthy.map(|(pod, _)| pod)
    }

    pub fn ready(&self) -> usize {
        self.healthy_pods().count()
    }

    /// The pods that have not ended, those on their way out included.
    pub fn live(&self) -> usize {
        let has_ended = |health: &&Health| matches!(health, Health::Succeeded | Health::Failed(_));
        self.pods.len() - self.verdicts.iter().filter(has_ended).count()
    }

    pub fn events_of(&self, pod: &Pod) -> Vec<&'a Event> {
        let own = self.events.iter().filter(|event| is_about(event, pod));
        own.collect()
    }

    pub fn event(&self, reasons: &[&str]) -> Option<&'a Event> {
        latest(self.events, reasons)
    }

    /// The pod that shows a present failure best.
    pub fn failing_pod(&self) -> Option<&'a Pod> {
        if self.object.holds("Complete") || self.target.kind == "CronJob" {
            return None;
        }
        let rated = self.judged().filter_map(|(pod, health)| {
            let failure = match health {
                Health::Failing(fault) => Some(fault.failure),
                // A controller that keeps replicas replaces such a pod, and then it is history.
                Health::Failed(fault) if self.desired().is_none() => Some(fault.failure),
                // Detection has watched for longer than this one look, and may know better.
                Health::Starting if self.inquiry.has_status_symptom() => None,
                _ => return None,
            };
            let worst = Container::all_of(pod).map(|one| one.health(self.inquiry.moment()));
            Some((
                (failure.is_some(), worst.max(), failure, pod.created()),
                pod,
            ))
        });
        rated.max_by_key(|(rank, _)| *rank).map(|(_, pod)| pod)
    }

    /// A pod that failed and was replaced, or has restarted and runs again. What is over explains a fault that
    /// still shows and that no present failure explains, but not a whole workload that was asked about.
    pub fn once_failed_pod(&self) -> Option<&'a Pod> {
        let is_short = self.ready() < self.desired()?;
        if !(is_short || self.inquiry.has_status_symptom())
            || self.verdicts.iter().any(Health::is_failing)
        {
            return None;
        }
        let has_restarted = |pod| Container::all_of(pod).any(|one| one.restarts() > 0);
        let failed = self.judged().filter(|(pod, health)| match health {
            Health::Failed(_) => true,
            Health::Healthy => !is_short && has_restarted(pod),
            _ => false,
        });
        failed.map(|(pod, _)| pod).max_by_key(|pod| pod.created())
    }

    /// Another pod of the same revision that is Ready, which clears everything that the two share.
    pub fn ready_twin(&self, pod: &Pod) -> Option<&'a Pod> {
        let is_proven = |other| {
            Container::all_of(other).any(|one| one.spec.readiness_probe.is_some())
                || Container::all_of(other)
                    .all(|one| one.health(self.inquiry.moment()) != ContainerHealth::Recovered)
        };
        self.healthy_pods().find(|other| {
            other.name() != pod.name()
                && revision_hash(other) == revision_hash(pod)
                && is_proven(other)
        })
    }

    pub fn cite(&self, field: Field<'_>) -> Evidence {
        self.seen.cite(field)
    }

    pub fn cite_event(&self, event: &Event) -> Evidence {
        self.event_list.cite(Field::Event(event))
    }

    /// Sets one field of the pod template, by its path below the pod's spec.
    pub fn edit(&self, path: &str, value: impl Into<Value>, reason: String) -> Option<Cure> {
        let template = k8s::template_pointer(&self.target.kind).replace('/', ".");
        let path = format!("{}.spec.{path}", template.trim_start_matches('.'));
        Some(Cure {
            change: Change::edit(&self.target.kind, [(path, value.into())])?,
            target: self.target.clone(),
            reason,
            predicted_effect: format!("The new pods of {} become Ready and stay so.", self.target),
        })
    }
}

fn is_about(event: &Event, pod: &Pod) -> bool {
    let about = &event.involved_object;
    k8s::text(&about.name) == pod.name()
        && k8s::text(&about.kind) == "Pod"
        && ["", pod.uid()].contains(&k8s::text(&about.uid))
}
