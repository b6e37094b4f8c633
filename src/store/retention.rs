//! Letting old incidents go.

use jiff::Timestamp;

use super::{Durability, Error, Store, incidents};
use crate::incident::{Action, ActionState};

impl Store {
    /// Deletes the incidents untouched since `cutoff`, with their actions and journal lines, and says how many.
    /// One stays while any of its actions can be undone or has an unknown outcome.
    pub fn forget_before(&self, cutoff: Timestamp) -> Result<usize, Error> {
        let matters = |action: &Action| {
            action.can_undo()
                || matches!(action.state, ActionState::Executing | ActionState::Unknown)
        };
        self.write(Durability::Lazy, |transaction| {
            let mut old = incidents::load(transaction, "saved_at < ?1", [cutoff.as_second()])?;
            old.retain(|incident| !incident.actions.iter().any(matters));
            for incident in &old {
                transaction.execute("DELETE FROM journal WHERE incident = ?1", [incident.id])?;
                transaction.execute("DELETE FROM actions WHERE incident = ?1", [incident.id])?;
                transaction.execute("DELETE FROM incidents WHERE id = ?1", [incident.id])?;
            }
            transaction.execute(
                "DELETE FROM alerts WHERE received_at < ?1",
                [cutoff.as_second()],
            )?;
            Ok(old.len())
        })
    }
}
