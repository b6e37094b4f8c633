//! What a front end can ask of the engine, and what it hears back. All text in an event is already clean.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;
use tokio::sync::mpsc;

use crate::incident::{
    ActionId, Calibration, Incident, IncidentId, Intent, JournalEntry, Progress, Quarantine,
    Review, Target,
};

use crate::policy::Mode;
use crate::text::Clean;
use crate::{diff, lint};

/// Dropping it stops the engine.
pub struct Handle {
    pub commands: mpsc::Sender<Command>,
    pub events: mpsc::Receiver<Event>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Command {
    /// Answered by [`Event::Review`].
    Review(ActionId, Intent),
    /// Applies or undoes. Policy runs again first.
    Commit(ActionId, Intent),
    Refuse {
        action: ActionId,
        reason: String,
    },
    /// Replaces a proposal with one of the operator's. Answered by [`Event::Review`] for the new action.
    Edit {
        action: ActionId,
        arguments: Value,
    },
    /// The operator's own action. Answered by [`Event::Review`].
    Propose {
        kind: String,
        target: Target,
        arguments: Value,
        reason: String,
    },
    /// Stops all acting, or arms it again.
    SetStopped(bool),
    LiftQuarantine(Target),

    /// Answered by [`Event::Focus`].
    Investigate(Target),
    Rerun(IncidentId),
    Cancel(IncidentId),
    Ask {
        incident: IncidentId,
        question: String,
    },
    Acknowledge(IncidentId),
    Snooze(IncidentId, Duration),
    Close(IncidentId),
    Feedback {
        incident: IncidentId,
        right: bool,
        note: String,
    },
    /// Writes the postmortem to a file, and says where in a notice.
    WriteReport(IncidentId),
    /// Searches every stored incident. Answered by [`Event::Found`].
    Search(String),
    /// The operator is looking at this incident. Answered by [`Event::Earlier`].
    Select(IncidentId),

    /// Answered by [`Event::Document`].
    Fetch(Document),
    /// Starts a log tail, in place of any other. Answered by [`Event::Log`].
    Tail(TailRequest),
    StopTail,

    SwitchContext(String),
    /// Empty means every namespace.
    SwitchNamespaces(Vec<String>),

    /// Answered by [`Event::Diff`], and again whenever a file source changes.
    LoadDiff(DiffInput),
    /// Adds a project to the lint pane. Answered by [`Event::Lint`], and again whenever a file changes.
    LoadLint(PathBuf),
    /// Answered by [`Event::FixPreview`].
    PreviewFix(PathBuf),
    /// Applies the fix that was last previewed for this file, unless the file has changed since.
    ApplyFix(PathBuf),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Document {
    Describe(Target),
    Yaml(Target),
    Events(Target),
    /// Exactly what the model is told for this incident.
    Prompts(IncidentId),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TailRequest {
    /// A pod, or a workload whose most telling pod is taken.
    pub target: Target,
    /// `None` picks the container that fails.
    pub container: Option<String>,
    pub previous: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum DiffInput {
    File(PathBuf),
    Pasted(String),
    /// The command in the config.
    Configured,
}

#[derive(Debug, Clone)]
pub enum Event {
    /// Sent first, and on each change.
    Status(Status),
    /// Another context or scope begins: forget every incident, review and document.
    Reset,
    /// A new or changed incident, whole, with its actions. One with a `parent` hangs under that one.
    Incident(Arc<Incident>),
    /// It left the queue, and is now only in the store.
    Forget(IncidentId),
    /// A step may finish here before an [`Event::Incident`] holds it.
    Progress(IncidentId, Progress),
    /// An investigator is now at work on it, or none is. Progress that was not finished ends with this.
    Working(IncidentId, Option<Work>),
    Focus(IncidentId),
    Review(Result<Box<Review>, String>),
    /// The newest entries, newest first. Each replaces the last.
    Journal(Vec<JournalEntry>),
    Calibration(Calibration),
    Found(Vec<Arc<Incident>>),
    /// Other incidents on the same workload, newest first.
    Earlier(IncidentId, Vec<Arc<Incident>>),
    Document(Document, Result<Clean, String>),
    Log(TailRequest, Tail),
    Diff {
        source: String,
        report: Result<Arc<diff::Report>, String>,
    },
    /// Every file in the pane: our own prompts first, then each project's.
    Lint(Arc<Vec<lint::FileReport>>),
    /// A unified diff of the safe fixes for this file.
    FixPreview(PathBuf, Result<String, String>),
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
pub enum Tail {
    Opened {
        pod: String,
        container: String,
        containers: Vec<String>,
    },
    /// A few batches a second at most. `skipped` lines before these came too fast to show.
    Lines { lines: Vec<String>, skipped: usize },
    /// Why no more will come.
    Ended(String),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Notice {
    Done(String),
    Failed(String),
}

impl Notice {
    pub(super) fn failed(error: impl ToString) -> Self {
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
    pub mode: Mode,
    pub stopped: bool,
    /// `None` with the rules only.
    pub model: Option<String>,
    /// What is forbidden or degraded, a sentence each.
    pub warnings: Vec<String>,
    pub quarantines: Vec<Quarantine>,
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
