//! The limits that teammates were last known to have set. They hold while the cluster cannot be asked.

use super::{Durability, Error, Store, bodies};
use crate::incident::TeamLimits;

impl Store {
    /// `None` for a cluster that has no team.
    pub fn team_limits(&self) -> Result<Option<TeamLimits>, Error> {
        self.read(|connection| Ok(bodies(connection, "teams", "cluster = ?1", [self.key()])?.pop()))
    }

    pub fn knows_any_team(&self) -> bool {
        self.read(|connection| Ok(connection.prepare("SELECT 1 FROM teams")?.exists([])?))
            .unwrap_or(false)
    }

    pub fn set_team_limits(&self, limits: Option<&TeamLimits>) -> Result<(), Error> {
        if self.team_limits()?.as_ref() == limits {
            return Ok(());
        }
        self.write(Durability::Lazy, |transaction| {
            transaction.execute("DELETE FROM teams WHERE cluster = ?1", [self.key()])?;
            if let Some(limits) = limits {
                transaction.execute(
                    "INSERT INTO teams (cluster, body) VALUES (?1, ?2)",
                    [self.key(), &serde_json::to_string(limits)?],
                )?;
            }
            Ok(())
        })
    }
}
