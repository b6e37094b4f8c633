//! What the engine tells its client unasked. All text in an event is already clean.

use std::sync::Arc;

use jiff::Timestamp;
use tokio::sync::mpsc;

use crate::incident::{
    Calibration, Incident, IncidentId, JournalEntry, PausedSync, Progress, Quarantine,
};
use crate::policy::Mode;
use crate::symptoms::logs::Coverage;

/// Hears every event, and must not block.
pub type Listener = Arc<dyn Fn(Event) + Send + Sync>;

/// A client that falls behind gets only the newest event on each subject.
pub type Events = mpsc::Receiver<Event>;

#[derive(Debug, Clone)]
pub enum Event {
    /// One cluster's, named by its context. Sent first, and on each change.
    Status(Status),
    /// Other contexts or another scope begin: forget every status and incident.
    Reset,
    /// A new or changed incident, whole, with its actions. One with a `parent` is a victim of that one.
    Incident(Arc<Incident>),
    /// It left the queue, and is now only in the store.
    Forget(IncidentId),
    /// A step may finish here before an [`Event::Incident`] holds it.
    Progress(IncidentId, Progress),
    /// An investigator is now at work on it, or none is. Progress that was not finished ends with this.
    Working(IncidentId, Option<Work>),
    /// The newest entries of all the clusters, newest first. Each replaces the last.
    Journal(Vec<JournalEntry>),
    /// The change history of this context has grown.
    History(String),
    Calibration(Calibration),
    Notice(Notice),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Work {
    Rules,
    /// Waiting for its turn with the model.
    Queued,
    Model,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Notice {
    Done(String),
    Failed(String),
}

impl Notice {
    pub fn failed(error: impl ToString) -> Self {
        Self::Failed(crate::text::clean(&error.to_string()))
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Status {
    pub context: String,
    pub production: bool,
    /// Empty means every namespace.
    pub scope: Vec<String>,
    pub link: Link,
    pub pods: usize,
    /// How many of the Ready workloads have had a log read.
    pub logs: Coverage,
    pub mode: Mode,
    pub stopped: bool,
    /// Who stopped it for the whole team.
    pub stopped_by: Option<String>,
    /// `None` with the rules only.
    pub model: Option<String>,
    /// What is forbidden or degraded, a sentence each.
    pub warnings: Vec<String>,
    pub quarantines: Vec<Quarantine>,
    pub paused: Vec<PausedSync>,
    /// Add this to the wall clock to get the cluster's time, which differs in a recording.
    pub clock_offset: jiff::SignedDuration,
    /// For completion.
    pub contexts: Vec<String>,
    pub namespaces: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Link {
    #[default]
    Connecting,
    /// Connected, and still listing.
    Loading,
    Live,
    /// The watch is lost, and the data is from this time. Approval is locked.
    Stale {
        since: Timestamp,
        cause: String,
    },
    /// A snapshot or the demo.
    Recording,
    /// No cluster: the cause and the next step. The diff and lint panes still work.
    Failed(String),
}
