//! One typed observation of something wrong. An incident is fixed when all of its symptoms are gone.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{IncidentKind, Target};
pub use crate::k8s::health::Effect;
use crate::text::Clean;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Symptom {
    /// The top controller or other object that shows it, which may be only a victim.
    pub subject: Target,
    pub kind: IncidentKind,
    pub onset: Timestamp,
    pub message: Clean,
    pub observed: Observed,
}

/// Where a symptom was seen, with what is needed to look for it again.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "source", rename_all = "snake_case")]
pub enum Observed {
    Status {
        pod: Option<String>,
    },
    Log {
        pod: String,
        container: String,
        /// The error with its varying parts taken out.
        template: String,
        count: u32,
        /// The share of the work that fails, where the log shows successes too.
        share: Option<f64>,
    },
    Alert {
        fingerprint: String,
    },
}

impl Symptom {
    /// The pod whose log shows it.
    pub fn logging_pod(&self) -> Option<&str> {
        match &self.observed {
            Observed::Log { pod, .. } => Some(pod),
            _ => None,
        }
    }
}

/// What a fresh look at a symptom found.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Presence {
    Gone,
    /// With what was seen.
    Present(String),
    /// With why it cannot be told. This is never evidence of recovery.
    Unknown(String),
}
