//! Obstacles that come from what already runs on the nodes. Only the scheduler's message tells of them.

use super::{Reason, node_fit};
use crate::diagnose::causes::pods::scheduler::{Filter, last_filter};
use crate::diagnose::prelude::*;
use crate::k8s::core::PodAffinityTerm;

pub fn explain(cx: &PodContext<'_>, said: &str) -> Option<Reason> {
    let affinity = cx.spec.affinity.as_ref();
    let term = |terms: &Option<Vec<PodAffinityTerm>>| {
        let term = items(terms).first()?;
        let selector = k8s::selector::of(term.label_selector.as_ref()?)?;
        Some(format!("{selector} on the same {}", term.topology_key))
    };
    Some(match last_filter(said)? {
        Filter::Insufficient(resource) if resource == "pods" => Reason::new(
            "every node that would do runs as many pods as it may".to_owned(),
            "Add a node, or raise the kubelet's maxPods.",
            Suspect::Field("nodeSelector"),
        ),
        Filter::Insufficient(resource) => {
            let requests = node_fit::requests(cx.spec, &resource).join(" + ");
            require(!requests.is_empty())?;
            Reason::new(
                format!("it requests {requests} of {resource}, and no node has that much left"),
                "Lower the request to what the program uses, or add capacity.",
                Suspect::Raised("resources"),
            )
        }
        Filter::HostPort => {
            let ports = cx.containers().flat_map(|one| items(&one.spec.ports)).filter_map(|port| port.host_port);
            Reason::new(
                format!("its hostPort {} is taken on every node that would do", listed(ports)),
                "Drop the hostPort, or run at most one such pod a node.",
                Suspect::Field("host"),
            )
        }
        Filter::VolumeInUse => Reason::new(
            "another pod uses its ReadWriteOncePod claim".to_owned(),
            "Run one pod on that claim, with the strategy Recreate.",
            Suspect::Field(".volumes"),
        ),
        Filter::VolumeCount => Reason::new(
            "every node that would do has as many volumes attached as it can".to_owned(),
            "Add a node, or use a kind that takes more volumes.",
            Suspect::Field(".volumes"),
        ),
        Filter::Topology { lacks_label } => {
            let keys = listed(items(&cx.spec.topology_spread_constraints).iter().map(|one| &one.topology_key));
            let why = match lacks_label {
                true => format!("its topology spread constraint needs the label {keys}, which the nodes lack"),
                false => format!("its topology spread constraint over {keys} would be skewed too far"),
            };
            Reason::new(why, "Label the nodes, or relax the constraint to ScheduleAnyway.", Suspect::Field("topologySpread"))
        }
        Filter::PodAffinity => {
            let term = term(&affinity?.pod_affinity.as_ref()?.required_during_scheduling_ignored_during_execution)?;
            Reason::new(
                format!("its required pod affinity needs a pod with {term}, and there is none"),
                "Start the pod that it must run beside, or correct the affinity.",
                Suspect::Field("podAffinity"),
            )
        }
        Filter::PodAntiAffinity => {
            let term = term(&affinity?.pod_anti_affinity.as_ref()?.required_during_scheduling_ignored_during_execution)?;
            let is_rolling = cx.workload.healthy_pods().any(|old| revision_hash(old) != revision_hash(cx.pod));
            let advice = match is_rolling {
                true => "Let the rolling update remove an old pod first (maxUnavailable 1), or make the anti-affinity preferred.",
                false => "Add nodes, run fewer replicas, or make the anti-affinity preferred.",
            };
            let why = format!("its required pod anti-affinity forbids a pod with {term}, and each node has one");
            Reason::new(why, advice, Suspect::Field("podAntiAffinity"))
        }
        Filter::OthersAntiAffinity => Reason::new(
            "the required anti-affinity of pods that already run keeps it off every node that would do".to_owned(),
            "Add a node, or relax the anti-affinity of the pods that repel it.",
            Suspect::Field("labels"),
        ),
    })
}
