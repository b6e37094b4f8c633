//! What the console asks for, and the answers that it gets.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use crate::actions::Form;
use crate::engine::{AlertChart, Document, Map, Place, PodRow, Tail, TailRequest, WorkloadRow};
use crate::incident::{
    ActionId, ActionType, Changes, Incident, IncidentId, Intent, ObjectChange, Review, Target,
};
use crate::text::Clean;
use crate::{diff, lint};

#[derive(Debug, Clone, PartialEq)]
pub enum Command {
    /// With several clusters, a command about an object names its context.
    In(String, Box<Command>),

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
    /// Answered by [`Answer::Form`].
    Form(ActionType, Target),
    /// Stops all acting, or enables it again.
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
    Close(IncidentId, String),
    Note(IncidentId, String),
    Feedback {
        incident: IncidentId,
        right: bool,
        note: String,
    },
    /// Writes the postmortem to a file, and says where in a notice.
    WriteReport(IncidentId),
    /// Searches every stored incident. Answered by [`Answer::Found`].
    Search(String),
    /// The operator is looking at this incident. Answered by [`Answer::Earlier`], and by [`Answer::Chart`] again and again.
    Select(IncidentId),

    /// Answered by [`Answer::Document`].
    Fetch(Document),
    /// Starts a log tail, in place of any other. Answered by [`Answer::Log`].
    Tail(TailRequest),
    StopTail,
    /// Starts or stops [`Answer::Workloads`] and [`Answer::ErrorRatios`].
    Survey(bool),
    /// Starts [`Answer::Pods`] and [`Answer::Map`] for this object, in place of any other.
    Inspect(Option<Arc<Place>>),
    /// Answered by [`Answer::Changes`] for each cluster. With `infer`, a second time after each kind has been listed.
    Changes {
        within: Duration,
        infer: bool,
    },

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

impl Command {
    /// It names an object, which may be in any of the clusters.
    pub fn needs_context(&self) -> bool {
        matches!(
            self,
            Self::Propose { .. }
                | Self::Form(..)
                | Self::LiftQuarantine(_)
                | Self::Investigate(_)
                | Self::Fetch(_)
                | Self::Tail(_)
        )
    }

    /// It only keeps the screen current, and nobody waits for it.
    pub fn is_upkeep(&self) -> bool {
        matches!(
            self,
            Self::Select(_) | Self::Survey(_) | Self::Inspect(_) | Self::Changes { .. }
        )
    }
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
    /// The question has been answered, or will not be.
    Asked(IncidentId, String),
    Form(ActionType, Target, Form),
    Chart(IncidentId, Result<AlertChart, String>),
    /// Those of all clusters, worst first.
    Workloads(Arc<[WorkloadRow]>),
    /// By context and namespace.
    ErrorRatios(String, String, BTreeMap<Target, f64>),
    /// With the object's last change.
    Pods(Arc<Place>, Vec<PodRow>, Option<ObjectChange>),
    Map(Arc<Place>, Map),
    /// `inferred` says that the cluster was read, and not only the store.
    Changes {
        context: String,
        changes: Changes,
        inferred: bool,
    },
    Diff {
        source: String,
        report: Result<Arc<diff::Report>, String>,
    },
    /// Every file in the pane: each project's first, then our own prompts.
    Lint(Arc<Vec<lint::FileReport>>),
    /// A unified diff of the safe fixes for this file.
    FixPreview(PathBuf, Result<String, String>),
}
