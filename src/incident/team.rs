//! What people decide and do, in the form in which it is shared with teammates.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{ActionState, Moment, MomentKind, Quarantine, Target};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TeamEntry {
    pub at: Timestamp,
    pub by: String,
    /// The incident's target, or the quarantined workload.
    pub target: Target,
    #[serde(flatten)]
    pub deed: Deed,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "did", rename_all = "snake_case")]
pub enum Deed {
    Acknowledged,
    Noted {
        text: String,
    },
    Closed {
        reason: String,
    },
    /// `kind` is the action's type, and `generation` that of the target when it was refused.
    Refused {
        kind: String,
        title: String,
        reason: String,
        generation: i64,
    },
    Acted {
        title: String,
        state: ActionState,
    },
    Quarantined {
        until: Timestamp,
        reason: String,
    },
    LiftedQuarantine,
}

/// What teammates have put in the way of acting on a cluster.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TeamLimits {
    pub stopped_by: Option<String>,
    pub quarantines: Vec<Quarantine>,
}

impl TeamEntry {
    /// What was done, in words that follow the name of whoever did it.
    pub fn words(&self) -> String {
        let because = |reason: &str| {
            if reason.is_empty() {
                String::new()
            } else {
                format!(": {reason}")
            }
        };
        match &self.deed {
            Deed::Acknowledged => "acknowledged it".into(),
            Deed::Noted { text } => format!("noted: {text}"),
            Deed::Closed { reason } => format!("closed it by hand{}", because(reason)),
            Deed::Refused { title, reason, .. } => format!("refused {title}{}", because(reason)),
            Deed::Acted { title, state } => {
                format!("applied {title} ({})", state.to_string().replace('_', " "))
            }
            Deed::Quarantined { until, reason } => format!(
                "quarantined it until {}: {reason}",
                until.strftime("%F %R UTC")
            ),
            Deed::LiftedQuarantine => "lifted its quarantine".into(),
        }
    }

    pub fn moment(&self) -> Moment {
        let kind = if matches!(self.deed, Deed::Noted { .. }) {
            MomentKind::Note
        } else {
            MomentKind::Decision
        };
        Moment {
            at: self.at,
            kind,
            text: format!("{} {}", self.by, self.words()),
        }
    }
}
