//! A NetworkPolicy blocks a path that the program complains of. A policy alone is never a fault.

use serde_json::Value;

use super::upstream::Upstream;
use crate::diagnose::container::Container;
use crate::diagnose::diagnosis::{Diagnosis, LIKELY, STRONG, Suspect};
use crate::diagnose::inquiry::{Inquiry, Seen};
use crate::diagnose::objects::{entries, listed, name, selects};
use crate::diagnose::patient::Patient;
use crate::diagnose::reading::address::Address;
use crate::incident::Category;
use crate::text::Json;

#[derive(Clone, Copy)]
enum Direction {
    Ingress,
    Egress,
}

pub async fn diagnose(
    inquiry: &Inquiry<'_>,
    patient: &Patient<'_>,
    address: &Address,
    upstream: &Upstream,
) -> Option<Diagnosis> {
    let seen = upstream.service.as_ref()?.data();
    let (client, server) = (patient.pod(), seen.list("/pods").first()?);
    let ports = seen.list("/service/spec/ports");
    let called = ports
        .iter()
        .find(|port| port.int("/port") == address.port)
        .or(ports.first().filter(|_| ports.len() == 1));
    let port = called.and_then(|called| {
        Container::all_of(server)
            .find_map(|container| container.port_number(called.at("/targetPort")))
    });
    for (direction, subject, peer) in [
        (Direction::Egress, client, server),
        (Direction::Ingress, server, client),
    ] {
        let policies = inquiry.list_kind("NetworkPolicy", namespace(subject)).await;
        let isolating = isolating(&policies, direction, subject);
        if isolating.is_empty() {
            continue;
        }
        let home = inquiry.object("Namespace", "", namespace(peer)).await;
        let allows = |rule: &Value| {
            allows_port(rule, port, server)
                && allows_peer(rule, direction, subject, peer, home.data())
        };
        if !isolating
            .iter()
            .flat_map(|policy| rules(policy, direction))
            .any(allows)
        {
            let names = listed(isolating.iter().map(|policy| name(policy)));
            let way = match direction {
                Direction::Ingress => "ingress to them from",
                Direction::Egress => "egress to them from",
            };
            let on_port = port
                .map(|port| format!(" on port {port}"))
                .unwrap_or_default();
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
            let chosen =
                entries(client.at("/metadata/labels")).filter(|(key, _)| !is_generated(key));
            let labels = listed(chosen.map(|(key, value)| format!("{key}={value}")));
            let hypothesis = format!(
                "its pods are Ready, but the NetworkPolicy {names} allows no {way} a pod labelled {labels}{on_port}."
            );
            return Some(
                blocked(hypothesis, STRONG, &policies, &isolating)
                    .citing(upstream.diagnosis.evidence.iter().cloned().map(Some)),
            );
        }
    }
    inquiry.rule_out(format!(
        "A NetworkPolicy: none blocks the way to {address}."
    ));
    None
}

/// A policy that lets the pod reach nothing outside the cluster.
pub async fn of_egress(
    inquiry: &Inquiry<'_>,
    patient: &Patient<'_>,
    address: &Address,
) -> Option<Diagnosis> {
    if address.is_local() {
        return None;
    }
    let policies = inquiry
        .list_kind("NetworkPolicy", patient.namespace())
        .await;
    let isolating = isolating(&policies, Direction::Egress, patient.pod());
    let leads_outside = |rule: &Value| {
        let peers = rule.list("/to");
        allows_port(rule, address.port, &Value::Null)
            && (peers.is_empty() || peers.iter().any(|peer| peer.get("ipBlock").is_some()))
    };
    let is_closed = !isolating.is_empty()
        && !isolating
            .iter()
            .flat_map(|policy| rules(policy, Direction::Egress))
            .any(leads_outside);
    let names = listed(isolating.iter().map(|policy| name(policy)));
    is_closed.then(|| {
        blocked(
            format!("the NetworkPolicy {names} allows no egress to it."),
            LIKELY,
            &policies,
            &isolating,
        )
    })
}

fn blocked(
    hypothesis: String,
    confidence: crate::diagnose::diagnosis::Proof,
    policies: &Seen,
    isolating: &[&Value],
) -> Diagnosis {
    Diagnosis::new(Category::Config, confidence, hypothesis)
        .citing(isolating.iter().map(|policy| policies.quote(&[name(policy)])))
        .advising("Allow this path in a NetworkPolicy, or give the pod the label that the policy expects.")
        .suspecting([Suspect::Field("metadata.labels")])
}

fn namespace(object: &Value) -> &str {
    object.text("/metadata/namespace")
}

fn isolating<'a>(policies: &'a Seen, direction: Direction, pod: &Value) -> Vec<&'a Value> {
    let applies = |policy: &&Value| {
        let types = policy.list("/spec/policyTypes");
        let has_direction = match direction {
            Direction::Ingress => types.is_empty() || types.iter().any(|kind| kind == "Ingress"),
            Direction::Egress => types.iter().any(|kind| kind == "Egress"),
        };
        has_direction && selects(policy.at("/spec/podSelector"), pod.at("/metadata/labels"))
    };
    policies.items().iter().filter(applies).collect()
}

fn rules(policy: &Value, direction: Direction) -> &[Value] {
    policy.list(match direction {
        Direction::Ingress => "/spec/ingress",
        Direction::Egress => "/spec/egress",
    })
}

/// What is unknown counts as allowed, so that a policy is blamed only when it surely blocks.
fn allows_port(rule: &Value, port: Option<i64>, server: &Value) -> bool {
    let covers = |allowed: &Value| {
        let named = || {
            Container::all_of(server)
                .find_map(|container| container.port_number(allowed.at("/port")))
        };
        match (allowed.int("/port").or_else(named), port) {
            (Some(first), Some(port)) => {
                (first..=allowed.int("/endPort").unwrap_or(first)).contains(&port)
            }
            _ => true,
        }
    };
    rule.list("/ports").is_empty() || rule.list("/ports").iter().any(covers)
}

fn allows_peer(
    rule: &Value,
    direction: Direction,
    subject: &Value,
    peer: &Value,
    peer_namespace: &Value,
) -> bool {
    let entries = rule.list(match direction {
        Direction::Ingress => "/from",
        Direction::Egress => "/to",
    });
    let admits = |entry: &Value| {
        let is_in_namespace = match (
            entry.get("namespaceSelector"),
            peer_namespace.pointer("/metadata/labels"),
        ) {
            (Some(selector), Some(labels)) => selects(selector, labels),
            (Some(_), None) => true,
            (None, _) => namespace(peer) == namespace(subject),
        };
        entry.get("ipBlock").is_some()
            || is_in_namespace && selects(entry.at("/podSelector"), peer.at("/metadata/labels"))
    };
    entries.is_empty() || entries.iter().any(admits)
}
