//! Everything that the operator sees before committing. All text in it is already clean.

use super::{Action, Intent, Ruling, Tier};
pub use crate::actions::PreviewRisk;

#[derive(Debug, Clone, PartialEq)]
pub struct Review {
    pub action: Action,
    pub intent: Intent,
    pub context: String,
    /// Policy's word just now.
    pub ruling: Ruling,
    /// The field diff: lines that begin with `+`, `-` or a space.
    pub diff: String,
    pub risks: Vec<PreviewRisk>,
    /// What the server's dry run said.
    pub dry_run: Result<String, String>,
    /// False on a snapshot, which nothing can change.
    pub can_write: bool,
    pub pods: Vec<String>,
    /// The same change as a `kubectl` command.
    pub command: String,
    /// What makes the change last where Helm or GitOps owns the target: a command, or a patch for Git.
    pub lasting_fix: Option<String>,
}

impl Review {
    /// A high risk makes the operator type the target's name.
    pub fn needs_typed_name(&self) -> bool {
        self.risks.iter().any(|risk| risk.level == Tier::High)
    }
}
