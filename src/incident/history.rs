//! One entry of the change history.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::Display;

use super::{FieldChange, Target};

pub type ChangeId = i64;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ObjectChange {
    /// 0 until the store has it.
    pub id: ChangeId,
    pub at: Timestamp,
    pub target: Target,
    /// The field manager that wrote it, such as `helm` or `kubectl-edit`.
    pub manager: Option<String>,
    pub source: ChangeSource,
    /// What changed, in one clean line.
    pub summary: String,
    pub fields: Vec<FieldChange>,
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
