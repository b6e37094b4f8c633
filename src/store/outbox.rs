//! What each sink was told, and what waits to be sent to it.

use rusqlite::params;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Durability, Error, Store, bodies};

const OWN: &str = "cluster = ?1 AND sink = ?2";

impl Store {
    /// Applies `change` to a sink's record, with other processes locked out. It is run twice if it changes anything,
    /// so that an idle sink takes no lock.
    pub fn change_outbox<T, R>(&self, sink: &str, change: impl Fn(&mut T) -> R) -> Result<R, Error>
    where
        T: Default + Clone + PartialEq + Serialize + DeserializeOwned,
    {
        let own = params![self.key(), sink];
        let stored = self.read(|connection| bodies::<T>(connection, "outbox", OWN, own))?;
        let before = stored.into_iter().next().unwrap_or_default();
        let mut after = before.clone();
        let result = change(&mut after);
        if after == before {
            return Ok(result);
        }
        self.write(Durability::Flushed, |transaction| {
            let mut record: T = bodies(transaction, "outbox", OWN, own)?
                .pop()
                .unwrap_or_default();
            let result = change(&mut record);
            transaction.execute(
                "INSERT OR REPLACE INTO outbox (cluster, sink, body) VALUES (?1, ?2, ?3)",
                params![self.key(), sink, serde_json::to_string(&record)?],
            )?;
            Ok(result)
        })
    }
}
