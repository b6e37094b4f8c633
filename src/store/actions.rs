//! Actions and their journal. Each change to an action and its journal line reach the disk together, or not at all.

use std::fs::{File, TryLockError};

use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, params};

use super::incidents::NEXT_REVISION;
use super::records::why_absent;
use super::retention::SAVED_AT;
use super::{Durability, Error, Store, bodies, file};
use crate::incident::{Action, ActionId, ActionState, JournalEntry};

/// Held from before policy is asked until the write is recorded. The system releases it when its
/// holder dies, so an action that is executing while nobody has the turn was left by a crash.
pub struct Turn {
    _lock: Option<File>,
}

impl Store {
    /// Gives the action its id, and journals its `outcome`. Processes that race to propose the same thing get the same action.
    pub fn add_action(&self, mut action: Action, at: Timestamp) -> Result<Action, Error> {
        self.write(Durability::Lazy, |transaction| {
            let earlier: Vec<Action> = bodies(transaction, "actions", "incident = ?1", [action.incident])?;
            if let Some(twin) = earlier.into_iter().find(|other| action.repeats(other)) {
                return Ok(twin);
            }
            let insert = "INSERT INTO actions (id, cluster, incident, version, state, body) VALUES (?1, ?2, ?3, 0, '', '{}')";
            (action.id, action.version) = (self.next_id(transaction, "actions")?, 0);
            transaction.execute(insert, params![action.id, self.key(), action.incident])?;
            save(transaction, action, at)
        })
    }

    /// Saves the action and journals its `outcome`, unless another writer has saved it since it was read.
    pub fn update_action(&self, action: Action, at: Timestamp) -> Result<Action, Error> {
        if let (Some(fault), ActionState::Executing) = (self.fault(), action.state) {
            return Err(Error::NoJournal(fault.to_owned()));
        }
        self.write(Durability::Flushed, |transaction| {
            save(transaction, action, at)
        })
    }

    /// Refuses an action of another cluster than this handle's.
    pub fn action(&self, id: ActionId) -> Result<Action, Error> {
        let (action, cluster): (Action, String) = self.read(|connection| {
            let action = bodies(connection, "actions", "id = ?1", [id])?.pop();
            let action =
                action.ok_or_else(|| why_absent(connection, "actions", id, Error::NoAction(id)))?;
            let mut cluster =
                connection.prepare_cached("SELECT cluster FROM actions WHERE id = ?1")?;
            Ok((action, cluster.query_row([id], |row| row.get(0))?))
        })?;
        if self.cluster.as_deref().is_some_and(|own| own != cluster) {
            return Err(Error::OtherCluster {
                action: id,
                context: self.incident(action.incident)?.context,
            });
        }
        Ok(action)
    }

    /// Those written since then, oldest first.
    pub fn actions_executed_since(&self, since: Timestamp) -> Result<Vec<Action>, Error> {
        let filter = "cluster = ?1 AND executed_at >= ?2 ORDER BY executed_at, id";
        self.read(|connection| {
            bodies(
                connection,
                "actions",
                filter,
                params![self.key(), since.as_second()],
            )
        })
    }

    /// Every action on one workload, written or not.
    pub fn actions_on(&self, workload_uid: &str) -> Result<Vec<Action>, Error> {
        let filter = "cluster = ?1 AND workload_uid = ?2 ORDER BY id";
        self.read(|connection| bodies(connection, "actions", filter, [self.key(), workload_uid]))
    }

    /// Takes the turn to act on this cluster, unless another process has it.
    pub fn try_turn(&self) -> Result<Option<Turn>, Error> {
        let Some(folder) = self
            .shared
            .folder
            .as_ref()
            .filter(|_| self.fault().is_none())
        else {
            return Ok(Some(Turn { _lock: None }));
        };
        let path = folder.join(format!("acting-{}.lock", self.key()));
        let file = file::private_file(&path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Turn { _lock: Some(file) })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(source)) => Err(Error::Io { path, source }),
        }
    }

    pub fn actions_in_progress(&self) -> Result<Vec<Action>, Error> {
        let filter = "cluster = ?1 AND in_progress ORDER BY id";
        self.read(|connection| bodies(connection, "actions", filter, [self.key()]))
    }

    pub fn actions_in(&self, states: &[ActionState]) -> Result<Vec<Action>, Error> {
        let filter = "+cluster = ?1 AND state IN (SELECT value FROM json_each(?2)) ORDER BY id";
        self.read(|connection| {
            bodies(
                connection,
                "actions",
                filter,
                params![self.key(), serde_json::to_string(states)?],
            )
        })
    }

    /// Newest first.
    pub fn journal(&self, limit: u32) -> Result<Vec<JournalEntry>, Error> {
        let filter = "COALESCE(cluster = ?1, 1) ORDER BY id DESC LIMIT ?2";
        self.read(|connection| {
            bodies(
                connection,
                "journal",
                filter,
                params![self.cluster.as_deref(), limit],
            )
        })
    }
}

fn save(connection: &Connection, mut action: Action, at: Timestamp) -> Result<Action, Error> {
    action.version += 1;
    let differs = "SELECT state != ?2 OR NOT json_valid(body) OR body ->> 'outcome' IS NOT ?3 FROM actions WHERE id = ?1";
    let told = params![action.id, action.state.to_string(), action.outcome];
    let is_news = connection
        .query_row(differs, told, |row| row.get(0))
        .optional()?
        == Some(true);
    let update = "UPDATE actions SET version = ?2, state = ?3, executed_at = ?4, body = ?5, in_progress = ?6, workload_uid = ?7 WHERE id = ?1 AND version = ?2 - 1";
    let executed_at = action.executed_at.map(Timestamp::as_second);
    if connection.execute(
        update,
        params![
            action.id,
            action.version,
            action.state.to_string(),
            executed_at,
            serde_json::to_string(&action)?,
            action.is_in_progress(),
            action.workload_uid,
        ],
    )? == 0
    {
        return Err(Error::Conflict(action.id));
    }
    let namespace = &action.proposal.target.namespace;
    let entry = JournalEntry {
        at,
        incident: action.incident,
        action: action.id,
        state: action.state,
        title: if namespace.is_empty() {
            action.title()
        } else {
            format!("{} in {namespace}", action.title())
        },
        note: action.outcome.clone(),
    };
    let insert = "INSERT INTO journal (cluster, incident, body) SELECT cluster, incident, ?2 FROM actions WHERE id = ?1";
    if is_news {
        connection.execute(insert, params![action.id, serde_json::to_string(&entry)?])?;
    }
    let touch = format!(
        "UPDATE incidents SET revision = {NEXT_REVISION}, saved_at = {SAVED_AT} WHERE id = ?1"
    );
    connection.execute(&touch, [action.incident])?;
    Ok(action)
}
