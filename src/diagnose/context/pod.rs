//! One pod of a workload.

use super::container::Container;
use super::workload::{WorkloadContext, latest};
use crate::actions::RestartPod;
use crate::diagnose::diagnosis::Cure;
use crate::diagnose::inquiry::Inquiry;
use crate::incident::{Change, Evidence, Target};
use crate::k8s::core::{Event, Pod, PodSpec, PodStatus};
use crate::k8s::health::ContainerHealth;
use crate::k8s::{self, Meta};
use crate::tools::Field;

pub struct PodContext<'a> {
    pub inquiry: &'a Inquiry<'a>,
    pub workload: &'a WorkloadContext<'a>,
    /// The workload's.
    pub target: &'a Target,
    pub pod: &'a Pod,
    pub spec: &'a PodSpec,
    pub status: &'a PodStatus,
    /// The pod's own, oldest first.
    pub events: Vec<&'a Event>,
}

/// The ending that the name of the pod's ReplicaSet or ControllerRevision has.
pub fn revision_hash(pod: &Pod) -> &str {
    crate::k8s::HASH_LABELS
        .iter()
        .find_map(|key| pod.label(key))
        .unwrap_or_default()
}

impl<'a> PodContext<'a> {
    pub fn new(workload: &'a WorkloadContext<'a>, pod: &'a Pod) -> Option<Self> {
        Some(Self {
            inquiry: workload.inquiry,
            workload,
            target: workload.target,
            pod,
            spec: pod.spec.as_ref()?,
            status: pod.status.as_ref()?,
            events: workload.events_of(pod),
        })
    }

    pub fn namespace(&self) -> &'a str {
        self.pod.namespace()
    }

    /// Empty until it is scheduled.
    pub fn node(&self) -> &'a str {
        k8s::text(&self.spec.node_name)
    }

    pub fn phase(&self) -> &'a str {
        k8s::text(&self.status.phase)
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.phase(), "Succeeded" | "Failed")
    }

    pub fn is_unscheduled(&self) -> bool {
        self.node().is_empty() && self.phase() == "Pending"
    }

    /// It has a node, and no container has been started or refused.
    pub fn is_being_set_up(&self) -> bool {
        let waits = |one: Container| one.health(self.inquiry.moment()) == ContainerHealth::Waiting;
        !self.node().is_empty() && !self.has_ended() && self.containers().all(waits)
    }

    pub fn containers(&self) -> impl Iterator<Item = Container<'a>> + use<'a> {
        Container::all_of(self.pod)
    }

    pub fn event(&self, reasons: &[&str]) -> Option<&'a Event> {
        latest(self.events.iter().copied(), reasons)
    }

    pub fn cite(&self, field: Field<'_>) -> Evidence {
        self.workload.pod_list.cite_of(&self.pod.metadata, field)
    }

    pub fn cite_event(&self, event: &Event) -> Evidence {
        self.workload.cite_event(event)
    }

    /// What would be lost with the pod and may be of worth, as a phrase.
    pub fn data_at_stake(&self) -> Option<String> {
        self.containers().find_map(|container| {
            let mount = container
                .mounts()
                .find(|mount| mount.may_hold_data(&container))?;
            Some(format!("{mount}, mounted at {}", mount.path()))
        })
    }

    /// Replacing the pod, if something would make a new one and nothing of worth goes with this one.
    pub fn replacement(&self, reason: String) -> Option<Cure> {
        if self.pod.controller().is_none() || self.has_ended() {
            return None;
        }
        if let Some(data) = self.data_at_stake() {
            self.inquiry.rule_out(format!(
                "Replacing the pod: {data}, may hold the only copy of its data."
            ));
            return None;
        }
        Some(Cure {
            change: Change::RestartPod(RestartPod {}),
            target: self.pod.target(),
            reason,
            predicted_effect: "A new pod becomes Ready and stays so without a restart.".to_owned(),
        })
    }
}
