//! What a review of a diff concludes.

use std::{cmp::Reverse, collections::HashMap};

use serde::{Deserialize, Serialize};

use super::{Error, Waiver, rules::some_of, summary};
use crate::text::clean;

/// The `rule` of every risk that a model raises.
pub(super) const MODEL_RULE: &str = "model-review";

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
    /// The other resources that have the very same change.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<String>,
    #[serde(skip)]
    pub detail: RiskDetail,
}

/// What a rule knew beside its sentences. It is not redacted, and never shown.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct RiskDetail {
    /// Equal for one change that is made to several containers.
    pub(super) same_as: Option<String>,
    pub is_removal: bool,
    pub lost_keys: Vec<String>,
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
    /// Present if a model was asked.
    #[serde(flatten)]
    pub opinion: Option<Opinion>,
    /// The first sentence of the summary.
    #[serde(skip)]
    pub changes: String,
}

/// How a model's review went. Its risks are among the report's.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Opinion {
    pub model: String,
    /// It has not answered yet.
    #[serde(skip)]
    pub pending: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model_summary: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub llm_error: Option<String>,
    /// The resources that it saw in part, or not at all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub model_unseen: Vec<String>,
    /// Each of its risks that was dropped, and why.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub model_dropped: Vec<String>,
}

impl Report {
    /// Adds a model's risks to those of the rules, which stay as they are.
    pub fn add_opinion(&mut self, opinion: Opinion, risks: Vec<Risk>, waivers: &[Waiver]) {
        self.opinion = Some(opinion);
        self.risks.extend(risks.into_iter().map(|risk| Risk {
            rule: MODEL_RULE.into(),
            source: Origin::Model,
            ..risk
        }));
        self.settle(waivers);
    }

    /// One image in eight workloads is one risk. Each high one stays, since each gates by itself.
    fn merge_repeats(&mut self) {
        let mut first_at = HashMap::new();
        let mut merged: Vec<Risk> = Vec::new();
        for mut risk in std::mem::take(&mut self.risks) {
            let change = risk
                .detail
                .same_as
                .take()
                .filter(|_| risk.level < Level::High);
            let key = change.map(|what| {
                (
                    what,
                    risk.rule.clone(),
                    risk.level,
                    risk.suggestion.clone(),
                    risk.waived.clone(),
                )
            });
            let first = key.map(|key| *first_at.entry(key).or_insert(merged.len()));
            match first.and_then(|at| merged.get_mut(at)) {
                Some(first) if first.also.last().unwrap_or(&first.resource) == &risk.resource => {}
                Some(first) => first.also.push(risk.resource),
                None => merged.push(risk),
            }
        }
        for at in first_at.into_values() {
            let Risk {
                also, description, ..
            } = &mut merged[at];
            if !also.is_empty() {
                *description += &clean(&format!(" The same goes for {}.", some_of(also)));
            }
        }
        self.risks = merged;
    }

    /// Applies the waivers, puts the worst first, and writes the summary.
    pub fn settle(&mut self, waivers: &[Waiver]) {
        waivers
            .iter()
            .for_each(|waiver| waiver.apply(&mut self.risks));
        self.merge_repeats();
        self.risks.sort_by_key(|risk| {
            (
                risk.waived.is_some(),
                Reverse(risk.level),
                risk.category,
                risk.line,
            )
        });
        self.summary = summary::headline(self);
    }

    pub(super) fn unreadable(error: &Error) -> Self {
        let mut report = Self {
            problems: vec![error.to_string()],
            ..Self::default()
        };
        report.settle(&[]);
        report
    }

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
