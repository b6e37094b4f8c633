//! What is true of an action whatever its arguments. Policy, prompts and menus read this.

use serde::{Deserialize, Serialize};
use strum::Display;

use super::{ActionType, Change};

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Tier {
    Low,
    Medium,
    #[default]
    High,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PreviewRisk {
    pub level: Tier,
    pub description: String,
    pub suggestion: String,
}

impl PreviewRisk {
    pub fn new(level: Tier, description: impl AsRef<str>, suggestion: &str) -> Self {
        Self {
            level,
            description: crate::text::clean(description.as_ref()),
            suggestion: suggestion.into(),
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct ActionSpec {
    pub does: &'static str,
    /// The kinds that it can target. Empty means any.
    pub kinds: &'static [&'static str],
    /// How it is undone, if it can be.
    pub undo: Option<&'static str>,
    pub tier: Tier,
    pub class: Class,
}

/// What sort of thing an action does, which decides how it is paced and verified.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// Replaces pods with the same again.
    Restart,
    /// Returns to an earlier revision, so its undo is the one that was failing.
    Rollback,
    /// Sets an amount, which a person may reach in several tries.
    Resize,
    /// Runs another image.
    Release,
    /// Writes values of the proposer's choice. It always needs a person, who may correct it.
    Edit,
    /// Lets something run again.
    Restore,
    /// Stops its target, for the sake of what that harms.
    Stop,
    /// Changes what happens next, and claims to fix nothing.
    Control,
}

impl Class {
    /// Whether it aims to make its target healthy, as against containing the damage.
    pub fn is_cure(self) -> bool {
        !matches!(self, Self::Stop | Self::Control)
    }
}

impl ActionType {
    pub fn is_restart(self) -> bool {
        self.spec().class == Class::Restart
    }

    pub fn is_rollback(self) -> bool {
        self.spec().class == Class::Rollback
    }
}

impl Change {
    /// Its type's class, unless its arguments make it a stop.
    pub fn class(&self) -> Class {
        if self.act().stops() {
            Class::Stop
        } else {
            self.kind().spec().class
        }
    }
}

pub(super) const WORKLOADS: &[&str] = &["Deployment", "StatefulSet", "DaemonSet"];
pub(super) const TEMPLATED: &[&str] = &["Deployment", "StatefulSet", "DaemonSet", "CronJob"];
pub(super) const SYNCED: &[&str] = &["Application", "Kustomization", "HelmRelease"];
