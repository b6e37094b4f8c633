//! The store's format. A released migration is never edited: a change is a new one at the end.

use rusqlite::{Connection, TransactionBehavior};

use super::Error;

pub const VERSION: i64 = MIGRATIONS.len() as i64;

/// Records are JSON in `body`. The other columns exist to find them.
const MIGRATIONS: &[&str] = &[include_str!("format-1.sql"), include_str!("format-2.sql")];

/// The format of the database, if this release can read it.
pub fn version(connection: &Connection, database: &str) -> Result<i64, Error> {
    match connection.pragma_query_value(Some(database), "user_version", |row| row.get(0))? {
        newer if newer > VERSION => Err(Error::Newer(newer)),
        version => Ok(version),
    }
}

/// Brings the database up to the format `to`.
pub fn migrate(connection: &mut Connection, to: i64) -> Result<(), Error> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let done = version(&transaction, "main")?;
    for (version, migration) in (1..=to)
        .zip(MIGRATIONS)
        .filter(|(version, _)| *version > done)
    {
        transaction.execute_batch(migration)?;
        if version == 2 {
            super::action_steps::migrate(&transaction)?;
        }
        transaction.pragma_update(None, "user_version", version)?;
    }
    Ok(transaction.commit()?)
}
