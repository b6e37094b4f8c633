//! Whether a NetworkPolicy blocks a path that a program fails on. A policy alone is never a fault.

use crate::diagnose::StepResult;
use crate::diagnose::prelude::*;
use crate::k8s::IntOrString;
use crate::k8s::core::{Namespace, Pod};
use crate::k8s::networking::{NetworkPolicy, NetworkPolicyPeer, NetworkPolicyPort};
use crate::k8s::selector::selects;
use crate::logs::Address;
use crate::tools::ServiceView;

const DNS_PORT: u16 = 53;

#[derive(Clone, Copy, PartialEq, strum::Display)]
enum Direction {
    Ingress,
    Egress,
}

type Rule<'a> = (&'a [NetworkPolicyPeer], &'a [NetworkPolicyPort]);

/// The policies that isolate one pod in one direction.
struct Isolation {
    all: StepResult<Vec<NetworkPolicy>>,
    isolating: Vec<NetworkPolicy>,
    direction: Direction,
}

pub async fn between(
    cx: &ContainerContext<'_>,
    address: &Address,
    service: &StepResult<ServiceView>,
) -> Option<Diagnosis> {
    let view = service.value()?;
    let (client, server) = (cx.pod.pod, view.pods.as_ref()?.first()?);
    let ports = items(&view.service.spec.as_ref()?.ports);
    let called = ports
        .iter()
        .find(|it| Some(it.port) == address.port.map(i32::from))
        .or(ports.first().filter(|_| ports.len() == 1));
    let port = called.and_then(|it| {
        number(
            it.target_port
                .as_ref()
                .unwrap_or(&IntOrString::Int(it.port)),
            Some(server),
        )
    });
    let (outward, inward) = tokio::join!(
        Isolation::of(cx, client, Direction::Egress),
        Isolation::of(cx, server, Direction::Ingress)
    );
    for (isolation, subject, peer) in [(outward, client, server), (inward, server, client)] {
        let Some(isolation) = isolation else { continue };
        let home = cx.inquiry.get::<Namespace>("", peer.namespace()).await;
        let allows = |(peers, ports): Rule| {
            allows_port(ports, port, Some(server))
                && allows_peer(peers, subject, peer, home.value())
        };
        if !isolation.rules().any(allows) {
            let is_generated = |key: &str| {
                [
                    "hash",
                    "controller-uid",
                    "job-name",
                    "pod-name",
                    "pod-index",
                ]
                .iter()
                .any(|end| key.ends_with(end))
            };
            let labels = client.labels().iter().filter(|(key, _)| !is_generated(key));
            let hypothesis = format!(
                "its pods are Ready, but the NetworkPolicy {} allows no {} to them from a pod labelled {}{}.",
                isolation.names(),
                isolation.direction.to_string().to_lowercase(),
                listed(labels.map(|(key, value)| format!("{key}={value}"))),
                port.map(|port| format!(" on port {port}"))
                    .unwrap_or_default(),
            );
            return Some(
                isolation
                    .blocks(Proof::Strong, hypothesis)
                    .citing([service.cite(Field::Status)]),
            );
        }
    }
    cx.inquiry.rule_out(format!(
        "A NetworkPolicy: none blocks the way to {address}."
    ));
    None
}

/// A policy that lets the pod reach nothing outside the cluster.
pub async fn of_egress(cx: &ContainerContext<'_>, address: &Address) -> Option<Diagnosis> {
    require(!address.is_local())?;
    let isolation = Isolation::of(cx, cx.pod.pod, Direction::Egress).await?;
    let leads_outside = |(peers, ports): Rule| {
        allows_port(ports, address.port, None)
            && (peers.is_empty() || peers.iter().any(|it| it.ip_block.is_some()))
    };
    require(!isolation.rules().any(leads_outside))?;
    Some(isolation.blocks(
        Proof::Likely,
        format!(
            "the NetworkPolicy {} allows no egress to it.",
            isolation.names()
        ),
    ))
}

/// A policy that lets the pod ask no name server.
pub async fn of_dns(cx: &ContainerContext<'_>) -> Option<Diagnosis> {
    let isolation = Isolation::of(cx, cx.pod.pod, Direction::Egress).await?;
    let leaves_namespace =
        |peer: &NetworkPolicyPeer| peer.ip_block.is_some() || peer.namespace_selector.is_some();
    let allows = |(peers, ports): Rule| {
        allows_port(ports, Some(DNS_PORT), None)
            && (peers.is_empty() || peers.iter().any(leaves_namespace))
    };
    require(!isolation.rules().any(allows))?;
    let hypothesis = format!(
        "The NetworkPolicy {} allows the pod no egress to DNS on port 53.",
        isolation.names()
    );
    Some(isolation.blocks(Proof::Strong, hypothesis))
}

impl Isolation {
    async fn of(cx: &ContainerContext<'_>, pod: &Pod, direction: Direction) -> Option<Self> {
        let all = cx.inquiry.list::<NetworkPolicy>(pod.namespace()).await;
        let applies = |policy: &&NetworkPolicy| {
            policy.spec.as_ref().is_some_and(|spec| {
                let types = items(&spec.policy_types);
                let has_direction = types.contains(&direction.to_string())
                    || types.is_empty() && direction == Direction::Ingress;
                has_direction
                    && Option::from(&spec.pod_selector).is_none_or(|it| selects(it, pod.labels()))
            })
        };
        let isolating: Vec<_> = all.items().iter().filter(applies).cloned().collect();
        (!isolating.is_empty()).then_some(Self {
            all,
            isolating,
            direction,
        })
    }

    fn rules(&self) -> impl Iterator<Item = Rule<'_>> {
        self.isolating
            .iter()
            .flat_map(|it| &it.spec)
            .flat_map(|spec| match self.direction {
                Direction::Ingress => Vec::from_iter(
                    items(&spec.ingress)
                        .iter()
                        .map(|it| (items(&it.from), items(&it.ports))),
                ),
                Direction::Egress => Vec::from_iter(
                    items(&spec.egress)
                        .iter()
                        .map(|it| (items(&it.to), items(&it.ports))),
                ),
            })
    }

    fn names(&self) -> String {
        listed(self.isolating.iter().map(Meta::name))
    }

    fn blocks(&self, proof: Proof, hypothesis: String) -> Diagnosis {
        Diagnosis::new(Category::Config, proof, hypothesis)
            .brief(format!("blocked by NetworkPolicy {}", self.names()))
            .citing(self.isolating.iter().map(|it| self.all.cite_of(&it.metadata, Field::Summary)))
            .advising("Allow this path in a NetworkPolicy, or give the pod the label that the policy expects.")
            .suspecting([Suspect::Field("metadata.labels")])
    }
}

fn number(port: &IntOrString, server: Option<&Pod>) -> Option<u16> {
    match port {
        IntOrString::Int(number) => u16::try_from(*number).ok(),
        named => Container::all_of(server?).find_map(|container| container.port_number(named)),
    }
}

/// What is unknown counts as allowed, so that a policy is blamed only when it surely blocks.
fn allows_port(allowed: &[NetworkPolicyPort], port: Option<u16>, server: Option<&Pod>) -> bool {
    let covers = |allowed: &NetworkPolicyPort| match (
        allowed.port.as_ref().and_then(|it| number(it, server)),
        port,
    ) {
        (Some(first), Some(port)) => {
            (first.into()..=allowed.end_port.unwrap_or(first.into())).contains(&i32::from(port))
        }
        _ => true,
    };
    allowed.is_empty() || allowed.iter().any(covers)
}

fn allows_peer(
    allowed: &[NetworkPolicyPeer],
    subject: &Pod,
    peer: &Pod,
    home: Option<&Namespace>,
) -> bool {
    let admits = |entry: &NetworkPolicyPeer| {
        let is_in_namespace = match &entry.namespace_selector {
            Some(selector) => home.is_none_or(|home| selects(selector, home.labels())),
            None => peer.namespace() == subject.namespace(),
        };
        entry.ip_block.is_some()
            || is_in_namespace
                && entry
                    .pod_selector
                    .as_ref()
                    .is_none_or(|it| selects(it, peer.labels()))
    };
    allowed.is_empty() || allowed.iter().any(admits)
}
