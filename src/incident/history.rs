//! The change history's records. All of their text is redacted.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use strum::Display;

use super::{PreviewRisk, Target};
use crate::k8s::{FieldChange, fields};

pub type ChangeId = i64;

/// What one change did to one object.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ObjectChange {
    /// The objects of one Helm upgrade or sync share it. 0 when the store does not have it.
    pub id: ChangeId,
    pub at: Timestamp,
    /// It was made at some time after `at`.
    pub is_undated: bool,
    pub target: Target,
    /// The field manager that wrote it, such as `helm` or `kubectl-edit`.
    pub manager: Option<String>,
    /// What that tool was deploying, such as `Helm release shop`.
    pub release: Option<String>,
    pub source: ChangeSource,
    /// What an inferred change is known from.
    pub basis: String,
    /// What changed, in one line.
    pub summary: String,
    /// A creation or a deletion is one field with an empty path.
    pub fields: Vec<FieldChange>,
    /// No field's `before` is known, and not all of the fields need have changed.
    pub is_before_unknown: bool,
    /// The revisions of a pod template, from and to.
    pub revisions: Option<(i64, i64)>,
    /// As the diff rules rate it, worst first.
    pub risks: Vec<PreviewRisk>,
    /// The store has the values that it replaced.
    pub can_revert: bool,
}

impl ObjectChange {
    pub fn is_creation(&self) -> bool {
        matches!(&self.fields[..], [whole] if whole.path.is_empty() && whole.before.is_none())
    }

    pub fn is_deletion(&self) -> bool {
        matches!(&self.fields[..], [whole] if whole.path.is_empty() && whole.after.is_none())
    }

    /// As `-o json` shows it.
    pub fn to_json(&self) -> Value {
        let field = |field: &FieldChange| json!({"path": fields::label(&field.path), "before": field.before, "after": field.after});
        json!({
            "id": (self.id != 0).then(|| self.id.to_string()),
            "at": Timestamp::from_second(self.at.as_second()).ok(),
            "undated": self.is_undated,
            "namespace": self.target.namespace,
            "target": self.target.to_string(),
            "manager": self.manager,
            "release": self.release,
            "source": self.source,
            "basis": Some(&self.basis).filter(|basis| !basis.is_empty()),
            "summary": self.summary,
            "fields": self.fields.iter().map(field).collect::<Value>(),
            "before_known": !self.is_before_unknown,
            "revision": self.revisions.map(|(_, to)| to),
            "risks": self.risks,
            "can_revert": self.can_revert,
        })
    }

    /// `Helm release shop`, `kubectl-edit`, or nothing.
    pub fn author(&self) -> &str {
        let known = self.release.as_ref().or(self.manager.as_ref());
        known.map_or("", String::as_str)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ChangeSource {
    Observed,
    /// It was made while nothing was watching.
    #[default]
    Inferred,
}

/// A stretch of time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Period {
    pub from: Timestamp,
    pub until: Timestamp,
}

/// What is known of the changes in some period.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Changes {
    /// Newest first, with the objects of one change side by side.
    pub changes: Vec<ObjectChange>,
    /// When nothing was watching, newest first. What changed then may be missing.
    pub gaps: Vec<Period>,
    /// What could not be read, a sentence each.
    pub unread: Vec<String>,
    /// All was read that the user has the right to.
    pub complete: bool,
}
