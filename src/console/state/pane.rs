//! The tabs and panes, and the operator's place in each.

use std::sync::{Arc, LazyLock};

use jiff::Timestamp;

use crate::console::sheet::{Query, Spot};
use crate::engine::Place;
use crate::incident::{ActionId, ActionState, ActionType, ChangeId, Evidence, IncidentId, Target};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Tab {
    #[default]
    Incidents,
    Diff,
    Lint,
    Journal,
    Workloads,
    Changes,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Pane {
    Queue,
    Answer,
    /// A model's tool calls and words, while it works.
    Stream,
    Timeline,
    Charts,
    Workloads,
    Pods,
    Map,
    Changes,
    Change,
    Risks,
    Diff,
    Files,
    Issues,
    Source,
    Journal,
    /// By its depth in the stack of pages.
    Page(usize),
}

/// Something that can be selected. It is named by what it is, never by its row, so it holds still as data arrives.
#[derive(Debug, Clone, PartialEq)]
pub enum Item {
    Incident(IncidentId),
    Step(String),
    /// The folded tool calls.
    Steps,
    Link(String),
    Workload(Arc<Place>),
    /// A pod, or an object on the map. The number tells apart two mentions of it.
    Object(Target, usize),
    Container(Target, String),
    Change(ChangeId, Timestamp, Target),
    /// `owner` tells apart the same quote under two findings.
    Evidence {
        owner: String,
        evidence: Evidence,
    },
    Action(ActionId),
    Choice(ActionType, Target),
    /// A diff's headline, where it is cut until it is selected.
    Summary,
    Risk(usize),
    File(String),
    Issue(usize),
    Entry(ActionId, Timestamp, ActionState, usize),
}

#[derive(Debug, Default)]
pub struct Cursor {
    /// `None` until the operator scrolls, and again when they return to the end of a pane that follows its end.
    pub top: Option<Spot>,
    pub shift: usize,
    pub selected: Option<Item>,
    pub query: Query,
    /// The row of the current match.
    pub hit: Option<usize>,
}

pub(super) static UNTOUCHED: LazyLock<Cursor> = LazyLock::new(Cursor::default);

impl Tab {
    pub fn first_pane(self) -> Pane {
        match self {
            Self::Incidents => Pane::Queue,
            Self::Diff => Pane::Risks,
            Self::Lint => Pane::Files,
            Self::Journal => Pane::Journal,
            Self::Workloads => Pane::Workloads,
            Self::Changes => Pane::Changes,
        }
    }
}

impl Pane {
    pub(super) fn tab(self) -> Tab {
        match self {
            Self::Risks | Self::Diff => Tab::Diff,
            Self::Files | Self::Issues | Self::Source => Tab::Lint,
            Self::Journal => Tab::Journal,
            Self::Workloads | Self::Pods | Self::Map => Tab::Workloads,
            Self::Changes | Self::Change => Tab::Changes,
            _ => Tab::Incidents,
        }
    }

    /// The panes that show what is selected in this one.
    pub(super) fn dependents(self) -> &'static [Self] {
        match self {
            Self::Queue => &[Self::Answer, Self::Stream, Self::Timeline, Self::Charts],
            Self::Workloads => &[Self::Pods, Self::Map],
            Self::Changes => &[Self::Change],
            Self::Risks => &[Self::Diff],
            Self::Files => &[Self::Issues, Self::Source],
            Self::Issues => &[Self::Source],
            _ => &[],
        }
    }
}
