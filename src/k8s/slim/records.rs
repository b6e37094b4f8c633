//! Slim records of the kinds around workloads.

use std::fmt;

use serde_json::Value;

use super::object::{conditions, count, labels, message, seconds};
use super::{Condition, Labels, Name, Object, Pool, Port, Protocol, Seconds};
use crate::json::Json;

/// The reasons of the events that detection reads.
const TELLING_REASONS: [&str; 8] = [
    "Evicted",
    "FailedAttachVolume",
    "FailedCreate",
    "FailedCreatePodSandBox",
    "FailedMapVolume",
    "FailedMount",
    "ProvisioningFailed",
    "Unhealthy",
];
const REMOVAL_TAINTS: [&str; 3] = [
    "ToBeDeletedByClusterAutoscaler",
    "karpenter.sh/disrupted",
    "karpenter.sh/disruption",
];

#[derive(Debug, Clone, PartialEq)]
pub enum PortRef {
    Number(u16),
    Named(Name),
}

impl PortRef {
    pub fn names(&self, port: &Port) -> bool {
        match self {
            Self::Number(number) => port.number == *number,
            Self::Named(name) => port.name == *name,
        }
    }

    fn from_json(port: &Value, pool: &mut Pool) -> Option<Self> {
        match port {
            Value::String(name) => Some(Self::Named(pool.name(name))),
            number => number.as_u64()?.try_into().ok().map(Self::Number),
        }
    }
}

impl fmt::Display for PortRef {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(formatter, "{number}"),
            Self::Named(name) => write!(formatter, "\"{name}\""),
        }
    }
}

#[derive(Debug, PartialEq)]
pub struct Service {
    /// Empty where the endpoints are managed by hand, or the Service is an `ExternalName`.
    pub selector: Labels,
    pub ports: Box<[ServicePort]>,
    pub headless: bool,
    pub external_name: bool,
    pub load_balancer: bool,
    /// It is a load balancer or a node port, so its callers may be outside the cluster.
    pub exposed: bool,
    /// Whether its load balancer has an address.
    pub published: bool,
    pub cluster_ip: Name,
    /// What an `ExternalName` stands for.
    pub alias_of: Name,
    /// Its `internalTrafficPolicy` keeps callers to the pods on their own node.
    pub node_local: bool,
}

#[derive(Debug, PartialEq)]
pub struct ServicePort {
    pub name: Name,
    pub number: u16,
    pub target: PortRef,
    pub protocol: Protocol,
}

impl Service {
    pub fn of(service: &crate::k8s::core::Service) -> Self {
        Self::from_json(
            &serde_json::to_value(service).unwrap_or_default(),
            &mut Pool::default(),
        )
    }

    /// Whether it has this port of its own, as an Ingress or a route names it.
    pub fn offers(&self, port: &PortRef) -> bool {
        self.external_name
            || self.ports.iter().any(|offered| match port {
                PortRef::Number(number) => offered.number == *number,
                PortRef::Named(name) => offered.name == *name,
            })
    }

    pub fn selects(&self, labels: &Labels) -> bool {
        !self.selector.is_empty() && self.selector.iter().all(|pair| labels.contains(pair))
    }

    pub(super) fn from_json(object: &Value, pool: &mut Pool) -> Self {
        let external_name = object.text("/spec/type") == "ExternalName";
        let ports = object.list("/spec/ports").iter().filter_map(|port| {
            let number = port.int("/port")?.try_into().ok()?;
            let target =
                PortRef::from_json(port.at("/targetPort"), pool).unwrap_or(PortRef::Number(number));
            Some(ServicePort {
                name: pool.name(port.text("/name")),
                number,
                target,
                protocol: port.text("/protocol").parse().unwrap_or_default(),
            })
        });
        Self {
            ports: ports.collect(),
            selector: labels(
                if external_name {
                    &Value::Null
                } else {
                    object.at("/spec/selector")
                },
                pool,
            ),
            headless: object.text("/spec/clusterIP") == "None",
            external_name,
            load_balancer: object.text("/spec/type") == "LoadBalancer",
            exposed: matches!(object.text("/spec/type"), "LoadBalancer" | "NodePort"),
            published: !object.list("/status/loadBalancer/ingress").is_empty()
                || !object.list("/spec/externalIPs").is_empty(),
            cluster_ip: object.text("/spec/clusterIP").into(),
            alias_of: pool.name(object.text("/spec/externalName")),
            node_local: object.text("/spec/internalTrafficPolicy") == "Local",
        }
    }
}

#[derive(Debug, PartialEq)]
pub struct Ingress {
    pub class: Name,
    /// Whether a controller has given it an address.
    pub admitted: bool,
    pub backends: Box<[(Name, PortRef)]>,
}

impl Ingress {
    pub(super) fn from_json(object: &Value, pool: &mut Pool) -> Self {
        let paths = object
            .list("/spec/rules")
            .iter()
            .flat_map(|rule| rule.list("/http/paths"));
        let services = paths
            .map(|path| path.at("/backend/service"))
            .chain([object.at("/spec/defaultBackend/service")]);
        let backends = services.filter_map(|service| {
            let port = service.at("/port");
            Some((
                pool.name(service.text("/name")),
                PortRef::from_json(port.get("number").or(port.get("name"))?, pool)?,
            ))
        });
        Self {
            backends: backends.collect(),
            class: pool.name(object.text("/spec/ingressClassName")),
            admitted: !object.list("/status/loadBalancer/ingress").is_empty(),
        }
    }
}

#[derive(Debug, PartialEq)]
pub struct Autoscaler {
    pub target_kind: Name,
    pub target_name: Name,
    pub min: u32,
    pub max: u32,
    pub current: u32,
    /// Only those that tell of trouble.
    pub conditions: Box<[Condition]>,
}

impl Autoscaler {
    pub(super) fn from_json(object: &Value, pool: &mut Pool) -> Self {
        Self {
            target_kind: pool.name(object.text("/spec/scaleTargetRef/kind")),
            target_name: pool.name(object.text("/spec/scaleTargetRef/name")),
            min: count(object, "/spec/minReplicas").unwrap_or(1),
            max: count(object, "/spec/maxReplicas").unwrap_or(0),
            current: count(object, "/status/currentReplicas").unwrap_or(0),
            conditions: conditions(object, pool, |name, holds| {
                holds == Some(name == "ScalingLimited")
            }),
        }
    }
}

#[derive(Debug, PartialEq)]
pub struct Claim {
    pub phase: Name,
    pub class: Name,
}

impl Claim {
    pub(super) fn from_json(object: &Value, pool: &mut Pool) -> Self {
        Self {
            phase: pool.name(object.text("/status/phase")),
            class: pool.name(object.text("/spec/storageClassName")),
        }
    }
}

#[derive(Debug, PartialEq)]
pub struct Node {
    /// `Ready` when it does not hold, and the pressures that do. Other conditions are not ours to judge.
    pub troubles: Box<[Condition]>,
    pub cordoned: bool,
    /// An autoscaler is taking it away.
    pub retiring: bool,
}

impl Node {
    pub(super) fn from_json(object: &Value, pool: &mut Pool) -> Self {
        Self {
            troubles: conditions(object, pool, |name, holds| match name {
                "Ready" => holds != Some(true),
                "MemoryPressure" | "DiskPressure" | "PIDPressure" | "NetworkUnavailable" => {
                    holds == Some(true)
                }
                _ => false,
            }),
            cordoned: object.flag("/spec/unschedulable"),
            retiring: object
                .list("/spec/taints")
                .iter()
                .any(|taint| REMOVAL_TAINTS.contains(&taint.text("/key"))),
        }
    }
}

/// A warning event.
#[derive(Debug, PartialEq)]
pub struct Warning {
    pub about_kind: Name,
    pub about_name: Name,
    pub about_uid: Box<str>,
    pub reason: Name,
    pub message: Box<str>,
    pub count: u32,
    pub first: Seconds,
    pub last: Seconds,
}

impl Warning {
    /// This very object, not an earlier one of the same name.
    pub fn is_about(&self, object: &Object) -> bool {
        &*self.about_kind == object.kind.name()
            && self.about_name == object.name
            && (self.about_uid == object.uid || self.about_uid.is_empty())
    }

    /// The latest with one of these reasons.
    pub fn latest<'a>(warnings: &[&'a Self], reasons: &[&str]) -> Option<&'a Self> {
        let fitting = warnings.iter().filter(|it| reasons.contains(&&*it.reason));
        fitting.max_by_key(|warning| warning.last).copied()
    }

    pub fn from_json(event: &Value, pool: &mut Pool) -> Option<Self> {
        // Each load balancer controller has reasons of its own.
        let is_telling = TELLING_REASONS.contains(&event.text("/reason"))
            || event.text("/involvedObject/kind") == "Service";
        if event.text("/type") != "Warning" || !is_telling {
            return None;
        }
        let earliest_of = |pointers: [&str; 3]| {
            pointers
                .into_iter()
                .find_map(|pointer| seconds(event, pointer))
        };
        let first = earliest_of([
            "/firstTimestamp",
            "/eventTime",
            "/metadata/creationTimestamp",
        ])
        .or(seconds(event, "/lastTimestamp"))?;
        Some(Self {
            about_kind: pool.name(event.text("/involvedObject/kind")),
            about_name: pool.name(event.text("/involvedObject/name")),
            about_uid: event.text("/involvedObject/uid").into(),
            reason: pool.name(event.text("/reason")),
            message: message(event.text("/message")),
            count: count(event, "/series/count")
                .or(count(event, "/count"))
                .unwrap_or(1),
            first,
            last: seconds(event, "/series/lastObservedTime")
                .or(seconds(event, "/lastTimestamp"))
                .unwrap_or(first),
        })
    }
}
