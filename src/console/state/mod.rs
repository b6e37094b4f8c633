//! Everything that the console knows. Only `update` changes it, and `view` draws it.

mod changes;
mod clusters;
mod files;
mod log;
mod offer;
mod page;
mod pane;
mod prompt;
mod queue;
mod subject;
mod workloads;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use ratatui::layout::Size;

pub use changes::{ChangeList, Listed, change_item};
pub use files::{DiffState, Lines};
pub use log::Log;
pub use page::{Content, Page, ReviewPage};
pub use pane::{Cursor, Item, Pane, Tab};
pub use prompt::{Prompt, Purpose};
pub use queue::{Group, Live, Placed, Queue, is_grave};
pub use workloads::{Involved, Workloads};

use super::keymap::Keymap;
use crate::engine::{Notice, Place, Status};
use crate::incident::{Calibration, IncidentId, JournalEntry};
use crate::lint::FileReport;

pub const MIN_SIZE: Size = Size::new(80, 24);

pub struct State {
    pub size: Size,
    pub clock: Clock,
    pub keymap: Keymap,
    /// The names that `:theme` completes.
    pub themes: Vec<String>,
    /// What `~` stands for in a typed path.
    pub home: Option<PathBuf>,

    /// One for each context in the queue, and never none.
    pub clusters: Vec<Status>,
    pub workloads: Workloads,
    pub changes: ChangeList,
    pub queue: Queue,
    pub journal: Vec<JournalEntry>,
    pub calibration: Calibration,
    pub diff: DiffState,
    /// `None` until the first lint is done.
    pub lint: Option<Arc<Vec<FileReport>>>,
    /// A project was asked for, and has not come yet.
    pub lint_requested: bool,

    /// The pane of the tab that has the keys while no page is open.
    pub pane: Pane,
    pub zoomed: bool,
    /// Pages cover the tab, the last one on top.
    pub pages: Vec<Page>,
    pub prompt: Option<Prompt>,
    pub cursors: HashMap<Pane, Cursor>,
    pub notice: Option<(Notice, Timestamp)>,
    pub command_history: Vec<String>,
    pub guard: Guard,
    pub write: Write,
    pub announced: Announced,
}

pub struct Clock {
    pub wall: Timestamp,
    pub zone: TimeZone,
}

/// What keeps an Enter that was not meant for a review from committing it.
#[derive(Default)]
pub struct Guard {
    /// The review was on the screen, as it is now, before the next key was read.
    pub drawn: bool,
    /// When Enter was pressed, if it was the last key.
    pub last_enter: Option<Timestamp>,
}

/// Whether a commit is still waiting for the engine's answer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Write {
    None,
    UnderWay,
    /// The operator has asked to quit, which waits so that the write is not cut short.
    ThenQuit,
}

/// What the terminal and the engine were last told, so that nothing is said twice.
#[derive(Default)]
pub struct Announced {
    pub title: String,
    pub selection: Option<IncidentId>,
    pub survey: bool,
    pub inspected: Option<Arc<Place>>,
    pub bell: Option<Timestamp>,
}

impl State {
    pub fn new(size: Size, clock: Clock, keymap: Keymap, tab: Tab) -> Self {
        Self {
            size,
            clock,
            keymap,
            themes: Vec::new(),
            home: None,
            clusters: vec![Status::default()],
            workloads: Workloads::default(),
            changes: ChangeList::default(),
            queue: Queue::default(),
            journal: Vec::new(),
            calibration: Calibration::default(),
            diff: DiffState::default(),
            lint: None,
            lint_requested: false,
            pane: tab.first_pane(),
            zoomed: false,
            pages: Vec::new(),
            prompt: None,
            cursors: HashMap::new(),
            notice: None,
            command_history: Vec::new(),
            guard: Guard::default(),
            write: Write::None,
            announced: Announced::default(),
        }
    }

    /// The cluster's time, which differs from the wall's in a recording.
    pub fn now(&self) -> Timestamp {
        let wall = self.clock.wall;
        wall.checked_add(self.clusters[0].clock_offset)
            .unwrap_or(wall)
    }

    pub fn is_too_small(&self) -> bool {
        self.size.width < MIN_SIZE.width || self.size.height < MIN_SIZE.height
    }

    pub fn tab(&self) -> Tab {
        self.pane.tab()
    }

    pub fn focus(&self) -> Pane {
        self.pages
            .len()
            .checked_sub(1)
            .map_or(self.pane, Pane::Page)
    }

    pub fn cursor(&self, pane: Pane) -> &Cursor {
        self.cursors.get(&pane).unwrap_or(&pane::UNTOUCHED)
    }

    pub fn cursor_mut(&mut self, pane: Pane) -> &mut Cursor {
        self.cursors.entry(pane).or_default()
    }

    /// Selects an item, and lets the panes that show it start afresh.
    pub fn select(&mut self, pane: Pane, item: Option<Item>) {
        if self.cursor(pane).selected != item {
            self.cursor_mut(pane).selected = item;
            for dependent in pane.dependents() {
                self.cursors.remove(dependent);
            }
        }
    }

    pub fn content(&self) -> Option<&Content> {
        self.pages.last().map(|page| &page.content)
    }

    pub fn content_mut(&mut self) -> Option<&mut Content> {
        self.pages.last_mut().map(|page| &mut page.content)
    }

    pub fn say(&mut self, text: impl Into<String>) {
        self.notice = Some((Notice::Done(text.into()), self.clock.wall));
    }

    pub fn complain(&mut self, text: impl Into<String>) {
        self.notice = Some((Notice::Failed(text.into()), self.clock.wall));
    }
}
