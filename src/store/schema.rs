//! The store's format. A released migration is never edited: a change is a new one at the end.

use rusqlite::{Connection, TransactionBehavior};

use super::Error;

pub const VERSION: i64 = MIGRATIONS.len() as i64;

/// Records are JSON in `body`. The other columns exist to find them.
const MIGRATIONS: &[&str] = &["
    CREATE TABLE incidents (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        cluster TEXT NOT NULL,
        target TEXT NOT NULL,
        revision INTEGER NOT NULL,
        recovered_at INTEGER,
        saved_at INTEGER NOT NULL,
        words TEXT NOT NULL,
        body TEXT NOT NULL
    );
    CREATE INDEX incidents_by_target ON incidents (cluster, target);
    CREATE INDEX incidents_by_revision ON incidents (revision);
    CREATE TABLE actions (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        cluster TEXT NOT NULL,
        incident INTEGER NOT NULL,
        version INTEGER NOT NULL,
        state TEXT NOT NULL,
        executed_at INTEGER,
        in_progress INTEGER NOT NULL DEFAULT 0,
        body TEXT NOT NULL
    );
    CREATE INDEX actions_by_incident ON actions (incident);
    CREATE INDEX actions_in_progress ON actions (cluster) WHERE in_progress;
    CREATE INDEX actions_by_state ON actions (state);
    CREATE TABLE journal (id INTEGER PRIMARY KEY, cluster TEXT NOT NULL, incident INTEGER NOT NULL, body TEXT NOT NULL);
    CREATE TABLE feedback (incident INTEGER, investigator TEXT, body TEXT NOT NULL, PRIMARY KEY (incident, investigator));
    CREATE TABLE alerts (cluster TEXT, fingerprint TEXT, received_at INTEGER NOT NULL, body TEXT NOT NULL, PRIMARY KEY (cluster, fingerprint));
"];

pub const TABLES: &[&str] = &["incidents", "actions", "journal", "feedback", "alerts"];

/// The format of the database, if this release can read it.
pub fn version(connection: &Connection, database: &str) -> Result<i64, Error> {
    match connection.pragma_query_value(Some(database), "user_version", |row| row.get(0))? {
        newer if newer > VERSION => Err(Error::Newer(newer)),
        version => Ok(version),
    }
}

pub fn migrate(connection: &mut Connection) -> Result<(), Error> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let done = version(&transaction, "main")?;
    for (version, migration) in (1..).zip(MIGRATIONS).filter(|(version, _)| *version > done) {
        transaction.execute_batch(migration)?;
        transaction.pragma_update(None, "user_version", version)?;
    }
    Ok(transaction.commit()?)
}
