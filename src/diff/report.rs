//! What a review of a diff concludes.

use serde::{Deserialize, Serialize};

/// Ordered from least to most serious.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Level {
    /// A remark.
    Low,
    /// Will probably hurt the rollout, or need later work.
    Medium,
    /// Stops the deploy until a person has looked.
    High,
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::EnumIter,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Category {
    DataLoss,
    Security,
    BreakingChange,
    Downtime,
    Performance,
    BestPractice,
}

/// Who raised a risk.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Origin {
    Rules,
    Model,
}

/// One finding. All of its text is redacted and free of control characters.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Risk {
    pub level: Level,
    pub category: Category,
    pub description: String,
    pub suggestion: String,
    /// `Kind/name`.
    pub resource: String,
    /// Empty for a cluster-scoped object, or when the diff does not say.
    pub namespace: String,
    /// Counted from 1, in [`Report::diff`].
    pub line: usize,
    pub rule: String,
    pub source: Origin,
    /// The waiver's reason. A waived risk is listed, and does not gate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waived: Option<String>,
}

/// The lines of [`Report::diff`] that belong to one resource.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Section {
    pub resource: String,
    pub namespace: String,
    /// Counted from 1; the first is the header.
    pub lines: std::ops::Range<usize>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    /// Two sentences at most.
    pub summary: String,
    /// Worst first.
    pub risks: Vec<Risk>,
    pub affected_resources: Vec<String>,
    /// False when part of the change could not be read; `problems` says why.
    pub complete: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub problems: Vec<String>,
    /// The input, line for line, redacted and without colour codes.
    pub diff: String,
    pub secrets_redacted: usize,
    /// The helmfile releases that the diff names.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub releases: Vec<String>,
    #[serde(skip)]
    pub sections: Vec<Section>,
}

impl Report {
    /// The level of the worst risk that is not waived.
    pub fn worst(&self) -> Option<Level> {
        self.risks
            .iter()
            .filter(|risk| risk.waived.is_none())
            .map(|risk| risk.level)
            .max()
    }

    /// Whether a person must look before this is deployed.
    pub fn has_high_risk(&self) -> bool {
        self.worst() == Some(Level::High)
    }
}
