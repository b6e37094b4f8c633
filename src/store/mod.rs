//! Incidents, actions and the journal, in one SQLite file that several processes can share. It decides nothing.

mod actions;
mod alerts;
mod file;
mod incidents;
mod retention;
mod schema;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use rusqlite::{Connection, Transaction, TransactionBehavior};
use serde::de::DeserializeOwned;

pub use self::actions::Turn;
use crate::incident::{ActionId, IncidentId};

const STOP_FILE: &str = "stopped";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the store failed: {0}; check the free space and permissions of the state folder")]
    Sqlite(#[from] rusqlite::Error),
    #[error("cannot write {}: {source}; free some space, or set WATCHSTAND_STATE_DIR to a writable folder", path.display())]
    Io {
        path: PathBuf,
        source: std::io::Error,
    },
    #[error("the store holds a record that cannot be read: {0}")]
    Record(#[from] serde_json::Error),
    #[error("the store has format {0}, and this Watchstand reads up to {latest}; upgrade Watchstand", latest = schema::VERSION)]
    Newer(i64),
    #[error("nothing can be journalled, so nothing is changed: {0}")]
    NoJournal(String),
    #[error("there is no incident {0}; `watchstand incidents` lists them")]
    NoIncident(IncidentId),
    #[error("there is no action {0}; `watchstand incidents` lists them")]
    NoAction(ActionId),
    #[error(
        "action {action} belongs to another cluster, that of context {context}; pass --context {context}"
    )]
    OtherCluster { action: ActionId, context: String },
    #[error("someone else has just changed action {0}; look at it again")]
    Conflict(ActionId),
}

/// A cheap handle. It sees every cluster until [`Store::for_cluster`] narrows it.
#[derive(Clone)]
pub struct Store {
    shared: Arc<Shared>,
    cluster: Option<Arc<str>>,
}

struct Shared {
    connection: Mutex<Connection>,
    folder: Option<PathBuf>,
    /// Why nothing reaches the disk, though it should.
    fault: Option<String>,
    /// Where a corrupt store was moved.
    set_aside: Option<PathBuf>,
    /// The stop switch, where it cannot be a file.
    stopped: AtomicBool,
}

impl Store {
    /// Opens the store in `folder`. If that cannot be written, it goes on in memory and refuses to journal an action.
    pub fn open(folder: &Path) -> Result<Self, Error> {
        let (connection, set_aside, fault) = match file::open(folder) {
            Ok((connection, set_aside)) => (connection, set_aside, None),
            Err(newer @ Error::Newer(_)) => return Err(newer),
            Err(error) => (
                file::copy_into_memory(folder)?,
                None,
                Some(error.to_string()),
            ),
        };
        Ok(Self::new(Shared {
            connection: connection.into(),
            folder: Some(folder.to_owned()),
            fault,
            set_aside,
            stopped: false.into(),
        }))
    }

    /// A store that ends with the process, for the demo.
    pub fn in_memory() -> Result<Self, Error> {
        let connection = file::memory()?.into();
        Ok(Self::new(Shared {
            connection,
            folder: None,
            fault: None,
            set_aside: None,
            stopped: false.into(),
        }))
    }

    fn new(shared: Shared) -> Self {
        Self {
            shared: Arc::new(shared),
            cluster: None,
        }
    }

    pub fn for_cluster(&self, key: &str) -> Self {
        Self {
            shared: self.shared.clone(),
            cluster: Some(key.into()),
        }
    }

    /// Why an action could not be journalled, if that is already known.
    pub fn fault(&self) -> Option<&str> {
        self.shared.fault.as_deref()
    }

    /// What the operator should know about how it opened.
    pub fn warnings(&self) -> Vec<String> {
        let fault = self
            .fault()
            .map(|why| format!("Nothing is saved and acting is off: {why}"));
        let moved = self.shared.set_aside.as_ref().map(|path| {
            format!(
                "The store was corrupt, and is set aside as {}",
                path.display()
            )
        });
        fault.into_iter().chain(moved).collect()
    }

    /// Whether the stop key is down. It is a file of its own, so that it holds for every cluster and outlives a corrupt store.
    pub fn is_stopped(&self) -> bool {
        self.shared.stopped.load(Ordering::SeqCst)
            || self
                .shared
                .folder
                .as_ref()
                .is_some_and(|folder| folder.join(STOP_FILE).exists())
    }

    /// Even when it fails, this process is stopped.
    pub fn set_stopped(&self, stopped: bool) -> Result<(), Error> {
        self.shared.stopped.store(stopped, Ordering::SeqCst);
        let Some(path) = self
            .shared
            .folder
            .as_ref()
            .map(|folder| folder.join(STOP_FILE))
        else {
            return Ok(());
        };
        let written = match (stopped, path.exists()) {
            (true, false) => std::fs::File::create(&path).and_then(|file| file.sync_all()),
            (false, true) => std::fs::remove_file(&path),
            _ => Ok(()),
        };
        written.map_err(|source| Error::Io { path, source })?;
        self.shared.stopped.store(false, Ordering::SeqCst);
        Ok(())
    }

    /// Makes a write that changes nothing, to learn whether one can be made.
    pub fn try_writing(&self) -> Result<(), Error> {
        self.write(Durability::Flushed, |transaction| {
            Ok(transaction.pragma_update(None, "user_version", schema::VERSION)?)
        })
    }

    /// Runs `work` as one transaction, with other processes locked out from its start.
    fn write<T>(
        &self,
        durability: Durability,
        work: impl FnOnce(&Transaction) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut connection = self.shared.connection.lock();
        let level = match durability {
            Durability::Flushed => "FULL",
            Durability::Lazy => "NORMAL",
        };
        connection.pragma_update(None, "synchronous", level)?;
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let result = work(&transaction)?;
        transaction.commit()?;
        Ok(result)
    }

    fn read<T>(&self, work: impl FnOnce(&Connection) -> Result<T, Error>) -> Result<T, Error> {
        work(&self.shared.connection.lock())
    }
}

#[derive(Clone, Copy)]
enum Durability {
    /// On the disk before the call returns.
    Flushed,
    /// Survives a kill, but perhaps not a power cut.
    Lazy,
}

/// The JSON in the first column of each row.
fn bodies<T: DeserializeOwned>(
    connection: &Connection,
    sql: &str,
    parameters: impl rusqlite::Params,
) -> Result<Vec<T>, Error> {
    let mut statement = connection.prepare_cached(sql)?;
    let rows = statement.query_map(parameters, |row| row.get::<_, String>(0))?;
    rows.map(|body| Ok(serde_json::from_str(&body?)?)).collect()
}
