//! Cordons a node and evicts its pods, within their disruption budgets.

use super::prelude::*;
use super::{Change, CordonNode, Evictee, PROTECTED_LABEL, Pod};
use crate::k8s::Meta;
use crate::wording;

pub const SPEC: ActionSpec = ActionSpec {
    does: "cordon a node and evict its pods, within disruption budgets",
    kinds: &["Node"],
    undo: Some("uncordon the node; evictions stand"),
    tier: Tier::High,
    class: Class::Stop,
};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DrainNode {}

/// A static pod, or a DaemonSet's, would come straight back.
fn belongs_to_node(pod: &Pod) -> bool {
    pod.annotation("kubernetes.io/config.mirror").is_some()
        || pod
            .controller()
            .is_some_and(|owner| owner.qualified_kind.starts_with("DaemonSet"))
}

fn why_kept(state: &TargetState, pod: &Pod) -> Option<&'static str> {
    let mut namespaces = state.list("Namespace").unwrap_or_default().iter();
    let own = namespaces.find(|it| it.text("/metadata/name") == pod.namespace());
    let is_protected = pod.label(PROTECTED_LABEL).is_some()
        || own.is_some_and(|it| it.at("/metadata/labels").get(PROTECTED_LABEL).is_some())
        || state
            .protected_namespaces
            .iter()
            .any(|it| it == pod.namespace());
    if is_protected {
        Some("protected")
    } else {
        pod.controller()
            .is_none()
            .then_some("no controller would replace it")
    }
}

impl Act for DrainNode {
    fn reads(&self, _: &Target) -> Reads {
        Reads {
            pods: true,
            lists: &["Namespace"],
            ..Reads::default()
        }
    }

    fn preparation(&self, state: &TargetState) -> Option<Change> {
        (!state.object.flag("/spec/unschedulable")).then_some(Change::CordonNode(CordonNode {}))
    }

    fn write(&self, state: &TargetState) -> Result<Write, String> {
        state
            .pods
            .as_ref()
            .map_err(|why| format!("its pods could not be listed: {why}"))?;
        state
            .list("Namespace")
            .map_err(|why| format!("it is not known which namespaces are protected: {why}"))?;
        let movable = state
            .live_pods()
            .filter(|pod| !belongs_to_node(pod) && why_kept(state, pod).is_none());
        let evictees: Vec<Evictee> = movable
            .map(|pod| Evictee {
                pod: pod.target(),
                uid: pod.uid().to_owned(),
            })
            .collect();
        if evictees.is_empty() {
            return Err(format!(
                "{} runs no pod that may be evicted; cordon_node keeps new ones off it",
                state.target
            ));
        }
        Ok(Write::Drain(evictees))
    }

    fn risks(&self, state: &TargetState) -> Vec<PreviewRisk> {
        let pods = || state.live_pods().filter(|pod| !belongs_to_node(pod));
        let evicted = pods().filter(|pod| why_kept(state, pod).is_none()).count();
        let eviction = PreviewRisk::new(
            Tier::High,
            format!(
                "It evicts {}, and the undo only uncordons the node.",
                wording::count(evicted, "pod")
            ),
            "Check that the other nodes have room.",
        );
        let kept = pods().filter_map(|pod| {
            Some(format!(
                "{} ({})",
                pod.target().qualified(),
                why_kept(state, pod)?
            ))
        });
        let kept = kept.collect::<Vec<_>>().join(", ");
        let risk = PreviewRisk::new(
            Tier::Medium,
            format!("These pods stay on the node: {kept}."),
            "Move them yourself if the node must be empty.",
        );
        let risks = [
            (evicted > 0).then_some(eviction),
            (!kept.is_empty()).then_some(risk),
        ];
        risks.into_iter().flatten().collect()
    }

    fn changes_what_is_declared(&self) -> bool {
        false
    }

    fn expected(&self, _: &Target, _: &str) -> String {
        "The node is cordoned, and the evicted pods are gone from it.".into()
    }

    fn check(&self, sight: &Sight) -> Look {
        let Write::Drain(evicted) = sight.write else {
            return Look::Blind("its record lists no pods".into());
        };
        let remains = |it: &&Evictee| sight.pods.iter().any(|pod| pod.uid() == it.uid);
        match evicted.iter().filter(remains).count() {
            0 => Look::Healthy(format!(
                "the node has lost its {}",
                wording::count(evicted.len(), "evicted pod")
            )),
            left => Look::Waiting(format!(
                "{left} of {} still shutting down",
                wording::count(evicted.len(), "pod")
            )),
        }
    }
}
