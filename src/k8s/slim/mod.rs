//! What detection needs to know about an object, and no more. Its text is raw: clean it before showing it.

mod custom;
mod object;
mod pod;
mod pod_wire;
mod pool;
mod records;
mod workload;

use std::sync::Arc;

use strum::{EnumCount, EnumIter, EnumString, IntoStaticStr};

pub use self::custom::Custom;
pub use self::object::{Detail, Object};
pub(super) use self::object::{last_write, seconds};
pub use self::pod::{Container, Exit, INFEASIBLE, Phase, Pod, Port, Protocol, State};
pub use self::pod_wire::Pod as WirePod;
pub use self::pool::Pool;
pub use self::records::{Autoscaler, Claim, Ingress, Node, PortRef, Service, ServicePort, Warning};
pub use self::workload::{Dns, Workload};
pub use super::{Condition, Owner};

/// A string shared by every record that has the same one.
pub type Name = Arc<str>;
/// Sorted by key, and shared like names.
pub type Labels = Arc<[(Name, Name)]>;
/// Since the Unix epoch, which is all the precision that Kubernetes keeps.
pub type Seconds = i64;

/// The kinds that are watched.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    EnumCount,
    EnumIter,
    EnumString,
    IntoStaticStr,
)]
pub enum Kind {
    Pod,
    Deployment,
    StatefulSet,
    DaemonSet,
    ReplicaSet,
    Job,
    CronJob,
    Service,
    Ingress,
    HorizontalPodAutoscaler,
    PersistentVolumeClaim,
    ConfigMap,
    Event,
    Node,
    Namespace,
    PersistentVolume,
    StorageClass,
    IngressClass,
}

impl Kind {
    pub const WORKLOADS: [Self; 6] = [
        Self::Deployment,
        Self::StatefulSet,
        Self::DaemonSet,
        Self::ReplicaSet,
        Self::Job,
        Self::CronJob,
    ];

    pub fn name(self) -> &'static str {
        self.into()
    }
}
