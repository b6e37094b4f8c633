//! Incidents, actions and the journal, in one SQLite file that several processes can share. It decides nothing.

mod action_steps;
mod actions;
mod alerts;
mod changes;
mod export;
mod file;
mod identity;
mod ids;
mod incidents;
mod outbox;
mod records;
mod retention;
mod schema;
mod team;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use rusqlite::{Connection, Transaction, TransactionBehavior};

pub use self::actions::Turn;
pub use self::changes::NewChange;
pub use self::export::HistoryExport;
pub use self::identity::Identity;
use self::ids::Ids;
use self::records::bodies;
use crate::incident::{ActionId, IncidentId};

const STOP_FILE: &str = "stopped";
/// After this, only `check` speaks of a damaged record.
const WARN_OF_DAMAGE_FOR: SignedDuration = SignedDuration::from_hours(24);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the store failed: {0}; check the free space and permissions of the state folder")]
    Sqlite(#[from] rusqlite::Error),
    #[error("cannot write {}: {source}; free some space, or set WATCHSTAND_STATE_DIR to a writable folder", path.display())]
    Io {
        path: PathBuf,
        source: std::io::Error,
    },
    #[error("a record cannot be stored: {0}")]
    Record(#[from] serde_json::Error),
    #[error(
        "record {id} of the store's {table} is damaged; what is left of it is set aside in the store's `damaged` table"
    )]
    Damaged { table: &'static str, id: i64 },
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
    ids: Ids,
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
        Self::open_with(folder, Ids::noted_in(folder))
    }

    /// The store for what is learnt from recordings, beside the one in `folder`.
    pub fn open_for_snapshots(folder: &Path) -> Result<Self, Error> {
        Self::open_with(&folder.join("snapshots"), Ids::noted_in(folder))
    }

    fn open_with(folder: &Path, ids: Ids) -> Result<Self, Error> {
        let (connection, set_aside, fault) = match file::open(folder, &ids) {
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
            ids: if fault.is_some() { Ids::unsaved() } else { ids },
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
            ids: Ids::Above(0),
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

    /// What the operator should know about how it opened, and about records that were lately found damaged.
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
        let damage = self.damage_since(Timestamp::now() - WARN_OF_DAMAGE_FOR);
        fault.into_iter().chain(moved).chain(damage).collect()
    }

    /// Whether a teammate has stopped this cluster, or the stop key is down. That is a file of its own, so that it holds for every cluster and outlives a corrupt store.
    pub fn is_stopped(&self) -> bool {
        self.shared.stopped.load(Ordering::SeqCst)
            || self
                .team_limits()
                .is_ok_and(|team| team.is_some_and(|team| team.stopped_by.is_some()))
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

    /// The id for a new row of `table`. No id is ever given twice, even after the store is set aside.
    fn next_id(&self, transaction: &Transaction, table: &str) -> Result<i64, Error> {
        self.shared.ids.next(transaction, table)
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
