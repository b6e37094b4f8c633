//! What the console asks for, and the answers that it gets.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use crate::engine::{Document, Tail, TailRequest};
use crate::incident::{ActionId, Incident, IncidentId, Intent, Review, Target};
use crate::text::Clean;
use crate::{diff, lint};

#[derive(Debug, Clone, PartialEq)]
pub enum Command {
    /// Answered by [`Answer::Review`].
    Review(ActionId, Intent),
    /// Applies or undoes. Policy runs again first.
    Commit(ActionId, Intent),
    Refuse {
        action: ActionId,
        reason: String,
    },
    /// Replaces a proposal with one of the operator's. Answered by [`Answer::Review`] for the new action.
    Edit {
        action: ActionId,
        arguments: Value,
    },
    /// The operator's own action. Answered by [`Answer::Review`].
    Propose {
        kind: String,
        target: Target,
        arguments: Value,
        reason: String,
    },
    /// Stops all acting, or arms it again.
    SetStopped(bool),
    LiftQuarantine(Target),

    /// Answered by [`Answer::Focus`].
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
    /// Searches every stored incident. Answered by [`Answer::Found`].
    Search(String),
    /// The operator is looking at this incident. Answered by [`Answer::Earlier`].
    Select(IncidentId),

    /// Answered by [`Answer::Document`].
    Fetch(Document),
    /// Starts a log tail, in place of any other. Answered by [`Answer::Log`].
    Tail(TailRequest),
    StopTail,

    SwitchContext(String),
    /// Empty means every namespace.
    SwitchNamespaces(Vec<String>),

    /// Answered by [`Answer::Diff`], and again whenever a file source changes.
    LoadDiff(DiffInput),
    /// Adds a project to the lint pane. Answered by [`Answer::Lint`], and again whenever a file changes.
    LoadLint(PathBuf),
    /// Answered by [`Answer::FixPreview`].
    PreviewFix(PathBuf),
    /// Applies the fix that was last previewed for this file, unless the file has changed since.
    ApplyFix(PathBuf),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum DiffInput {
    File(PathBuf),
    Pasted(String),
    /// The command in the config.
    Configured,
}

#[derive(Debug, Clone)]
pub enum Answer {
    Focus(IncidentId),
    Review(Result<Box<Review>, String>),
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
}
