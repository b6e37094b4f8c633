//! Alerts that arrived by webhook. Nobody can be asked for them again, so they are stored before they are answered.

use jiff::Timestamp;
use rusqlite::params;

use super::{Durability, Error, Store, bodies};
use crate::incident::Alert;

impl Store {
    /// Keeps the firing ones, and forgets the resolved.
    pub fn receive_alerts(&self, alerts: &[Alert], at: Timestamp) -> Result<(), Error> {
        self.write(Durability::Flushed, |transaction| {
            for alert in alerts {
                transaction.execute("DELETE FROM alerts WHERE cluster = ?1 AND fingerprint = ?2", [self.key(), &alert.fingerprint])?;
                if alert.firing {
                    let insert = "INSERT INTO alerts (cluster, fingerprint, received_at, body) VALUES (?1, ?2, ?3, ?4)";
                    transaction.execute(insert, params![self.key(), alert.fingerprint, at.as_second(), serde_json::to_string(alert)?])?;
                }
            }
            Ok(())
        })
    }

    pub fn alerts_received_since(&self, since: Timestamp) -> Result<Vec<Alert>, Error> {
        let filter = "cluster = ?1 AND received_at >= ?2 ORDER BY fingerprint";
        self.read(|connection| {
            bodies(
                connection,
                "alerts",
                filter,
                params![self.key(), since.as_second()],
            )
        })
    }
}
