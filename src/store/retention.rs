//! Letting old incidents go, by a time that a wrong clock cannot move far.

use std::time::Duration;

use jiff::Timestamp;
use rusqlite::Connection;

use super::{Durability, Error, Store, incidents};
use crate::incident::{Action, ActionState, IncidentId};

/// The most that the store's time moves at once on this machine's word alone.
const LONGEST_STEP_SECONDS: i64 = 24 * 3600;

/// The time to put on a record, in SQL. A slow clock must not make a new one look old.
pub(super) const SAVED_AT: &str = "(SELECT MAX(unixepoch(), trusted) FROM clock)";

impl Store {
    /// Advances the store's time and gives it. `confirmed` is the time by an API server's clock.
    pub fn trusted_time(
        &self,
        wall: Timestamp,
        confirmed: Option<Timestamp>,
    ) -> Result<Timestamp, Error> {
        self.write(Durability::Lazy, |transaction| {
            let (last_wall, last_trusted): (i64, i64) =
                transaction.query_row("SELECT wall, trusted FROM clock", [], |row| {
                    Ok((row.get(0)?, row.get(1)?))
                })?;
            let wall = wall.as_second();
            let stepped = last_trusted.saturating_add(
                wall.saturating_sub(last_wall)
                    .clamp(0, LONGEST_STEP_SECONDS),
            );
            let trusted = confirmed.map_or(stepped, Timestamp::as_second).min(wall);
            transaction.execute(
                "UPDATE clock SET wall = ?1, trusted = MAX(trusted, ?2)",
                [wall, trusted],
            )?;
            Ok(Timestamp::from_second(trusted).unwrap_or_default())
        })
    }

    /// Deletes the incidents untouched for `retention` before `now`, with their actions and journal lines, and says how many.
    /// One stays while it is `in_use`, or any of its actions can be undone or has an unknown outcome.
    pub fn forget(
        &self,
        retention: Duration,
        now: Timestamp,
        in_use: impl Fn(IncidentId) -> bool,
    ) -> Result<usize, Error> {
        let cutoff = now
            .checked_sub(retention)
            .unwrap_or(Timestamp::MIN)
            .as_second();
        let matters = |action: &Action| {
            action.can_undo()
                || matches!(action.state, ActionState::Executing | ActionState::Unknown)
        };
        self.write(Durability::Lazy, |transaction| {
            let mut old = incidents::load(transaction, "saved_at < ?1", [cutoff])?;
            old.retain(|incident| !in_use(incident.id) && !incident.actions.iter().any(matters));
            for incident in &old {
                delete(transaction, incident.id)?;
            }
            transaction.execute("DELETE FROM alerts WHERE received_at < ?1", [cutoff])?;
            Ok(old.len())
        })
    }
}

fn delete(connection: &Connection, id: IncidentId) -> Result<(), Error> {
    for sql in [
        "DELETE FROM journal WHERE incident = ?1",
        "DELETE FROM actions WHERE incident = ?1",
        "DELETE FROM incidents WHERE id = ?1",
    ] {
        connection.prepare_cached(sql)?.execute([id])?;
    }
    Ok(())
}
