//! An action's whole life: facts for policy, the preview, the journal, the write, recovery, verification and undo.
//! What any one action writes and checks is in `actions`.
//!
//! Only `writer` changes a cluster. Proposing, checking and recovering send nothing but GETs.

mod access;
mod assess;
mod commit;
mod events;
mod execute;
mod facts;
mod grounds;
mod look;
mod managers;
mod ownership;
mod pauses;
mod planning;
mod preview;
mod propose;
mod reading;
mod recover;
mod sending;
mod standing;
mod subject;
mod symptoms;
#[cfg(test)]
mod tests;
mod tidy;
mod turns;
mod verify;
mod writer;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use parking_lot::Mutex;

pub use self::access::{Need, permissions};
pub use self::commit::Decided;
use self::writer::Writer;
use crate::actions::common::pod::elapsed;
use crate::cluster::{self, Cluster, Reader};
use crate::incident::{Action, ActionId, ActionState};
use crate::policy::{Mode, Nodes, Settings};
use crate::store::{self, Store};
use crate::telemetry::{Silencer, Telemetry};
use crate::text;
use crate::wording;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error("{0}")]
    WrongState(String),
    #[error("another Watchstand process has been acting on this cluster for {}; try again when it is done", wording::span(*.0))]
    Busy(Duration),
    #[error(
        "{what} WAS WRITTEN to the cluster, but that could not be recorded: {cause}. Do not repeat it: once the store works, the next scan records it, and it can be undone"
    )]
    Unrecorded { what: String, cause: String },
}

/// A cheap handle. Clones share their pacing and their turn to act.
#[derive(Clone)]
pub struct Remedy {
    cluster: Cluster,
    store: Store,
    settings: Arc<Settings>,
    telemetry: Option<Telemetry>,
    /// What proposals are read through. A keystroke always reads afresh.
    proposing: Reader,
    can_silence: bool,
    /// None in observe mode and on a snapshot.
    writer: Option<Writer>,
    memory: Arc<Memory>,
}

#[derive(Default)]
struct Memory {
    /// This process's half of [`store::Turn`], and all of it for a store with no folder.
    turn: tokio::sync::Mutex<()>,
    last_done: Mutex<HashMap<Chore, Instant>>,
    nodes: Mutex<Option<(Instant, Nodes)>>,
}

/// Work that recurs, and is not done on every call.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Chore {
    Expire,
    Look(ActionId),
    Settle(ActionId),
    Tidy(ActionId),
    Pause(ActionId),
    Reconsider(ActionId),
}

impl Remedy {
    pub fn new(
        cluster: Cluster,
        store: Store,
        settings: Settings,
        silencer: Option<Silencer>,
    ) -> Self {
        let can_silence = silencer.is_some();
        let writer = (settings.mode != Mode::Observe)
            .then(|| Writer::new(&cluster, silencer))
            .flatten();
        Self {
            proposing: cluster.reader(),
            telemetry: None,
            cluster,
            store,
            settings: Arc::new(settings),
            can_silence,
            writer,
            memory: Arc::default(),
        }
    }

    /// The same, able to ask whether an alert has cleared.
    pub fn with_telemetry(self, telemetry: Telemetry) -> Self {
        Self {
            telemetry: Some(telemetry),
            ..self
        }
    }

    /// The same, with its proposals read through a pass's shared reader.
    pub fn reading(&self, reader: &Reader) -> Self {
        Self {
            proposing: reader.clone(),
            ..self.clone()
        }
    }

    /// How many silences the action made, and how many of them are still in force.
    async fn silences_of(&self, action: &Action) -> Result<(usize, usize), String> {
        let writer = self
            .writer
            .as_ref()
            .ok_or("observe mode has no line to Alertmanager's silences")?;
        let silences = writer
            .silences_of(action)
            .await
            .map_err(|failure| failure.message)?;
        Ok((
            silences.len(),
            silences.iter().filter(|it| it.active).count(),
        ))
    }

    fn now(&self) -> Timestamp {
        self.cluster.now()
    }

    fn since(&self, then: Timestamp) -> Duration {
        elapsed(then, self.now())
    }

    /// Moves the action to `state`, and journals why.
    fn record(
        &self,
        mut action: Action,
        state: ActionState,
        outcome: &str,
    ) -> Result<Action, Error> {
        (action.state, action.outcome) = (state, text::clean(outcome));
        self.save(action)
    }

    fn save(&self, action: Action) -> Result<Action, Error> {
        Ok(self.store.update_action(action, self.now())?)
    }

    /// Whether `chore` was last done longer than `every` ago. If so, it counts as done now.
    fn is_due(&self, chore: Chore, every: Duration) -> bool {
        const LONGEST_PAUSE: Duration = Duration::from_secs(60);
        let mut last_done = self.memory.last_done.lock();
        last_done.retain(|_, at| at.elapsed() < LONGEST_PAUSE);
        let due = last_done.get(&chore).is_none_or(|at| at.elapsed() >= every);
        if due {
            last_done.insert(chore, Instant::now());
        }
        due
    }
}

/// A change that another process beat us to is theirs to report.
fn unless_raced(saved: Result<Option<Action>, Error>) -> Result<Option<Action>, Error> {
    match saved {
        Err(Error::Store(store::Error::Conflict(_))) => Ok(None),
        other => other,
    }
}

/// The server's words, for a fact that could not be read.
fn unread(error: cluster::Error) -> String {
    error.message()
}
