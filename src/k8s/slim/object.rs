//! What every slim record has, and how one is made from JSON.

use std::sync::Arc;

use serde_json::Value;

use super::{
    Autoscaler, Claim, Condition, Ingress, Kind, Labels, Name, Node, Owner, Pod, Pool, Seconds,
    Service, Warning, Workload,
};
use crate::json::Json;
use crate::k8s::{Conditions, Destination, destinations_in};
use crate::wording;

const MESSAGE_CHARS: usize = 1_000;

#[derive(Debug, PartialEq)]
pub struct Object {
    pub kind: Kind,
    pub name: Name,
    pub uid: Box<str>,
    pub generation: i64,
    pub created: Seconds,
    /// When its spec or metadata was last written, as far as the object tells.
    pub edited: Seconds,
    /// When it should have been gone: for a pod, the end of its grace period.
    pub deleted: Option<Seconds>,
    /// Kept only while it is being deleted.
    pub finalizers: Box<[Name]>,
    pub owner: Option<Arc<Owner>>,
    pub detail: Detail,
}

#[derive(Debug, PartialEq)]
pub enum Detail {
    Pod(Box<Pod>),
    Workload(Box<Workload>),
    Service(Box<Service>),
    Ingress(Box<Ingress>),
    Autoscaler(Box<Autoscaler>),
    Claim(Box<Claim>),
    Warning(Box<Warning>),
    Node(Box<Node>),
    /// Kept only if it holds addresses.
    ConfigMap(Box<[Destination]>),
    StorageClass {
        waits_for_consumer: bool,
    },
    None,
}

impl Object {
    /// Nothing if the object is of no use to detection. Pods have a decoder of their own.
    pub fn from_json(kind: Kind, object: &Value, pool: &mut Pool) -> Option<Self> {
        let deleted = seconds(object, "/metadata/deletionTimestamp");
        let owner = pool.owner(Owner::of(object));
        let in_deployment = owner
            .as_ref()
            .is_some_and(|owner| owner.watched == Some(Kind::Deployment));
        let retired = in_deployment
            && object.int("/spec/replicas") == Some(0)
            && object.int("/status/replicas").unwrap_or(0) == 0;
        let detail = match kind {
            Kind::PersistentVolume if deleted.is_none() => return None,
            Kind::ConfigMap => {
                let data = object.at("/data").as_object().into_iter().flatten();
                let found =
                    destinations_in(data.map(|(key, value)| (key.as_str(), value.text(""))));
                (!found.is_empty() || deleted.is_some()).then_some(Detail::ConfigMap(found))?
            }
            Kind::ReplicaSet if retired && deleted.is_none() => return None,
            _ if Kind::WORKLOADS.contains(&kind) => {
                Detail::Workload(Workload::from_json(kind, object, pool).into())
            }
            Kind::Service => Detail::Service(Service::from_json(object, pool).into()),
            Kind::Ingress => Detail::Ingress(Ingress::from_json(object, pool).into()),
            Kind::HorizontalPodAutoscaler => {
                Detail::Autoscaler(Autoscaler::from_json(object, pool).into())
            }
            Kind::PersistentVolumeClaim => Detail::Claim(Claim::from_json(object, pool).into()),
            Kind::Event => Detail::Warning(Warning::from_json(object, pool)?.into()),
            Kind::Node => Detail::Node(Node::from_json(object, pool).into()),
            Kind::StorageClass => Detail::StorageClass {
                waits_for_consumer: object.text("/volumeBindingMode") == "WaitForFirstConsumer",
            },
            _ => Detail::None,
        };
        let created = seconds(object, "/metadata/creationTimestamp").unwrap_or(0);
        // A kubelet rewrites its node's entry with every heartbeat.
        let edited = if kind == Kind::Node {
            None
        } else {
            last_write(object, "")
        };
        let finalizers = object
            .list("/metadata/finalizers")
            .iter()
            .chain(object.list("/spec/finalizers"));
        Some(Self {
            kind,
            name: object.text("/metadata/name").into(),
            uid: object.text("/metadata/uid").into(),
            generation: object.int("/metadata/generation").unwrap_or(0),
            created,
            edited: edited.unwrap_or(created),
            deleted,
            finalizers: finalizers
                .filter(|_| deleted.is_some())
                .filter_map(Value::as_str)
                .map(|name| pool.name(name))
                .collect(),
            owner,
            detail,
        })
    }

    /// Takes over what only the earlier record of the same object can know.
    pub fn succeed(&mut self, earlier: &Self, now: Seconds) {
        // Not every write stamps a time, and the controller must be given its moment.
        if self.workload().is_some_and(|workload| workload.ignored) {
            let is_new_spec = self.generation != earlier.generation;
            self.edited = self
                .edited
                .max(if is_new_spec { now } else { earlier.edited });
        }
        if let (Detail::Pod(pod), Some(before)) = (&mut self.detail, earlier.pod())
            && self.uid == earlier.uid
        {
            pod.succeed(before);
        }
    }

    /// Of a pod that was fetched whole.
    pub fn of_pod(pod: &impl serde::Serialize) -> Option<Self> {
        let wire = crate::k8s::typed(&serde_json::to_value(pod).ok()?)?;
        Some(Self::from_pod(&wire, &mut Pool::default()))
    }

    pub fn is_owned_by(&self, kind: Kind) -> bool {
        self.owner
            .as_ref()
            .is_some_and(|owner| owner.watched == Some(kind))
    }

    pub fn pod(&self) -> Option<&Pod> {
        if let Detail::Pod(pod) = &self.detail {
            Some(pod)
        } else {
            None
        }
    }

    pub fn workload(&self) -> Option<&Workload> {
        if let Detail::Workload(workload) = &self.detail {
            Some(workload)
        } else {
            None
        }
    }

    /// The addresses in a ConfigMap.
    pub fn destinations(&self) -> &[Destination] {
        match &self.detail {
            Detail::ConfigMap(destinations) => destinations,
            _ => &[],
        }
    }

    pub fn service(&self) -> Option<&Service> {
        if let Detail::Service(service) = &self.detail {
            Some(service)
        } else {
            None
        }
    }
}

pub fn seconds(object: &Value, pointer: &str) -> Option<Seconds> {
    object.time(pointer).map(|time| time.as_second())
}

pub(super) fn count(object: &Value, pointer: &str) -> Option<u32> {
    object.int(pointer)?.try_into().ok()
}

pub(super) fn message(text: &str) -> Box<str> {
    wording::clip(text, MESSAGE_CHARS).into()
}

/// When the object, or one of its subresources, was last written.
pub fn last_write(object: &Value, subresource: &str) -> Option<Seconds> {
    let entries = object.list("/metadata/managedFields").iter();
    entries
        .filter(|entry| entry.text("/subresource") == subresource)
        .filter_map(|entry| seconds(entry, "/time"))
        .max()
}

pub(super) fn labels(map: &Value, pool: &mut Pool) -> Labels {
    let pairs = map.as_object().into_iter().flatten();
    pool.labels(pairs.filter_map(|(key, value)| Some((key.as_str(), value.as_str()?))))
}

/// The conditions that `telling` picks by name and status.
pub(super) fn conditions(
    object: &Value,
    pool: &mut Pool,
    telling: impl Fn(&str, Option<bool>) -> bool,
) -> Box<[Condition]> {
    let all = object.conditions().into_iter();
    all.filter(|condition| telling(&condition.name, condition.holds))
        .map(|condition| Condition {
            name: pool.name(&condition.name),
            reason: pool.name(&condition.reason),
            message: message(&condition.message),
            ..condition
        })
        .collect()
}
