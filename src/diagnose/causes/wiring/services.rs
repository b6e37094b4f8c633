//! A Service with its pods, as the causes about Services need it.

use crate::diagnose::StepResult;
use crate::diagnose::prelude::*;
use crate::k8s::core::{Pod, Service};
use crate::k8s::wiring::{self, PortFault};
use crate::k8s::{Workload, health, slim};
use crate::tools::{GetService, ServiceView};

pub struct Selection {
    pub seen: StepResult<ServiceView>,
    pub service: slim::Service,
    /// The selected pods that have not ended.
    pub members: Vec<Member>,
}

pub struct Member {
    pub pod: Pod,
    pub is_healthy: bool,
    record: slim::Object,
    /// The pod as its own template.
    program: Workload,
}

impl Member {
    pub fn of(pod: &Pod, inquiry: &Inquiry<'_>) -> Option<Self> {
        let record = slim::Object::of_pod(pod)
            .filter(|record| record.pod().is_some_and(|it| !it.is_finished()))?;
        Some(Self {
            is_healthy: health::of_pod(pod, &[], inquiry.moment()).is_healthy(),
            program: Workload::new(serde_json::to_value(pod).ok()?),
            pod: pod.clone(),
            record,
        })
    }

    pub fn slim(&self) -> Option<(&slim::Pod, &slim::Workload)> {
        Some((self.record.pod()?, &self.program.state))
    }

    /// Its controller, or that of its ReplicaSet, whose name is the controller's and a hash.
    pub fn workload(&self) -> Target {
        let Some(owner) = self.pod.controller() else {
            return self.pod.target();
        };
        let hashes = [
            ("pod-template-hash", "Deployment"),
            ("rollouts-pod-template-hash", "Rollout.argoproj.io"),
        ];
        let above = hashes.into_iter().find_map(|(label, kind)| {
            let name = owner
                .name
                .strip_suffix(self.pod.label(label)?)?
                .strip_suffix('-')?;
            Some(Target::new(self.pod.namespace(), kind, name))
        });
        above.unwrap_or_else(|| owner.target(self.pod.namespace()))
    }
}

impl Selection {
    /// Nothing unless the examined object is a Service with a selector, and its pods could be read.
    pub async fn read(cx: &ObjectContext<'_>) -> Option<Self> {
        let service = slim::Service::of(&super::examined::<Service>(cx)?);
        require(!service.selector.is_empty())?;
        let seen = cx
            .inquiry
            .ask(GetService::new(&cx.target.namespace, &cx.target.name))
            .await;
        let pods = seen.value()?.pods.as_ref()?;
        cx.inquiry
            .checked(format!("the pods and ports behind {}", cx.target));
        let members = pods
            .iter()
            .filter_map(|pod| Member::of(pod, cx.inquiry))
            .collect();
        Some(Self {
            seen,
            service,
            members,
        })
    }

    pub fn healthy(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| member.is_healthy)
    }

    pub fn port_fault(&self, name: &str) -> Option<PortFault> {
        self.healthy().next()?;
        let (pods, workloads): (Vec<_>, Vec<_>) =
            self.members.iter().filter_map(Member::slim).unzip();
        wiring::port_fault(name, &self.service, &pods, &workloads)
    }

    pub fn cite_pod(&self, member: &Member) -> Evidence {
        self.seen.cite_of(&member.pod.metadata, Field::Summary)
    }

    pub fn selector_text(&self) -> String {
        let pairs = self
            .service
            .selector
            .iter()
            .map(|(key, value)| format!("{key}={value}"));
        pairs.collect::<Vec<_>>().join(",")
    }
}
