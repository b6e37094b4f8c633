//! The symptom that opened an incident. It selects the runbook.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, EnumString, IntoStaticStr};

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    EnumIter,
    IntoStaticStr,
)]
#[strum(ascii_case_insensitive)]
pub enum IncidentKind {
    #[serde(rename = "OOMKilled")]
    #[strum(serialize = "OOMKilled")]
    OomKilled,
    CrashLoopBackOff,
    ImagePullBackOff,
    /// A container cannot be created: an absent reference, or a security context.
    CreateContainerError,
    FailedMount,
    Unschedulable,
    /// The controller cannot create pods: a quota, admission, or an absent ServiceAccount.
    FailedCreate,
    Evicted,
    NotReady,
    RolloutStalled,
    JobFailed,
    CronJobMissed,
    NoEndpoints,
    IngressBroken,
    ClaimPending,
    VolumeFull,
    AutoscalerLimited,
    NodeNotReady,
    NodePressure,
    StuckTerminating,
    /// Its pods are Ready, and their logs show that work fails.
    LogErrors,
    /// An address, port or selector that cannot work.
    Miswired,
    /// A custom resource whose status says that it is broken.
    ResourceUnhealthy,
    Alert,
    /// The operator asked about this object.
    #[default]
    Requested,
}

impl IncidentKind {
    /// An open incident's kind only ever moves to a higher value.
    pub fn specificity(self) -> u8 {
        match self {
            Self::Requested => 0,
            Self::Alert | Self::LogErrors => 1,
            Self::Miswired
            | Self::ResourceUnhealthy
            | Self::NotReady
            | Self::RolloutStalled
            | Self::NoEndpoints
            | Self::AutoscalerLimited => 2,
            Self::CrashLoopBackOff | Self::JobFailed | Self::Unschedulable | Self::NodePressure => {
                3
            }
            _ => 4,
        }
    }
}
