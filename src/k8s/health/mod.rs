//! The one verdict on a container, a pod or a workload, for detection, diagnosis, tools and verification.
//!
//! The logic reads slim records. A fetched object is slimmed first, so both get the same answer. Hold times
//! are measured from the objects' own timestamps, so one look agrees with hours of watching.

mod crashes;
mod fetched;
mod pod;
mod readiness;
mod workload;

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::Display;

pub use self::fetched::{of_container, of_pod, of_workload};
pub use self::pod::{judge_container, judge_pod};
pub use self::workload::{judge_controller, refusal};
use super::slim::{Name, Seconds};

pub const MINUTE: Seconds = 60;
pub const HOUR: Seconds = 60 * MINUTE;
/// The default of the setting `detection.hold`.
pub const HOLD: Duration = Duration::from_secs(60);

/// When a verdict is given, and how long what may be an ordinary start must last to be a fault.
#[derive(Debug, Clone, Copy)]
pub struct Moment {
    pub now: Seconds,
    pub hold: Seconds,
}

impl Moment {
    pub fn new(now: Timestamp, hold: Duration) -> Self {
        Self {
            now: now.as_second(),
            hold: i32::try_from(hold.as_secs()).unwrap_or(i32::MAX).into(),
        }
    }

    /// With the default hold time.
    #[cfg(test)]
    pub fn at(now: Timestamp) -> Self {
        Self::new(now, HOLD)
    }

    pub fn age(self, since: Seconds) -> Seconds {
        self.now - since
    }

    /// Whether it has lasted too long to be an ordinary start or rollout.
    pub fn has_held(self, since: Seconds) -> bool {
        self.age(since) >= self.hold
    }

    /// For what is plainly wrong, unless the rest of the same `kubectl apply` is still on its way.
    pub fn has_settled(self, since: Seconds) -> bool {
        self.age(since) >= self.hold / 4
    }
}

/// Of a pod or a workload.
#[derive(Debug, Clone, PartialEq)]
pub enum Health {
    /// Ready, and not only for the moment between two crashes.
    Healthy,
    /// Not Ready, and within the time that a start or a rollout may take. It is no fault, and no recovery.
    Starting,
    /// It should be running, and something is wrong.
    Failing(Fault),
    /// It has ended in failure. Its controller, if it has one, replaces it or reports that.
    Failed(Fault),
    Succeeded,
    Terminating,
}

impl Health {
    pub fn fault(&self) -> Option<&Fault> {
        match self {
            Self::Failing(fault) | Self::Failed(fault) => Some(fault),
            _ => None,
        }
    }

    pub fn is_healthy(&self) -> bool {
        *self == Self::Healthy
    }

    pub fn is_failing(&self) -> bool {
        matches!(self, Self::Failing(_))
    }
}

/// What users feel, worst last.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Effect {
    /// Such as a stuck rollout whose old pods serve.
    None,
    #[default]
    Degraded,
    Down,
}

/// Worst last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ContainerHealth {
    /// Running and ready, or finished as it should.
    Healthy,
    /// It has restarted, and has run well since.
    Recovered,
    /// It waits for its pod's node, volumes, network or init containers.
    Waiting,
    Unready,
    /// It cannot start, has exited when it should not have, or is between two crashes.
    Failing,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Fault {
    pub failure: Failure,
    pub since: Seconds,
    /// The container at fault, where it is one.
    pub container: Option<Name>,
    /// Not yet cleaned. It does not change while the failure stays the same.
    pub message: String,
}

/// The most specific last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Failure {
    /// Its node cannot give it its new size. It runs on at the old one.
    Resize,
    RolloutStalled,
    NotReady,
    Unschedulable,
    /// A container that is not started again has exited in failure.
    Exited,
    CrashLoop,
    /// The controller cannot create pods.
    PodCreation,
    Evicted,
    Mount,
    ContainerCreation,
    ImagePull,
    OutOfMemory,
}

impl Fault {
    fn new(failure: Failure, since: Seconds, message: impl Into<String>) -> Self {
        Self {
            failure,
            since,
            container: None,
            message: message.into(),
        }
    }

    fn in_container(self, name: &Name) -> Self {
        Self {
            container: Some(name.clone()),
            ..self
        }
    }

    pub fn onset(&self) -> Timestamp {
        Timestamp::from_second(self.since).unwrap_or_default()
    }
}
