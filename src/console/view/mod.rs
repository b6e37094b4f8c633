//! Draws the state. Each pane's file only says what its rows are.

mod actions;
mod alerts;
mod answer;
mod changes;
mod chart;
mod choices;
mod diff;
mod document;
mod findings;
mod footer;
mod header;
mod help;
mod incident;
mod journal;
mod lint;
mod log;
mod map;
mod pages;
mod paint;
mod panel;
mod past;
mod pods;
mod prompt;
mod queue;
mod reliability;
mod review;
mod steps;
mod timeline;
mod warnings;
mod words;
mod workloads;

use std::time::Duration;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

pub use header::tab_at;
pub use panel::Panel;
pub use past::status_update;

use self::paint::Canvas;
use super::sheet::Row;
use super::state::{MIN_SIZE, Pane, State, Tab};
use super::theme::{self, Role, Theme};
use crate::engine::Link;

/// How long a spinner shows each of its frames.
pub const FRAME: Duration = Duration::from_millis(125);

pub fn draw(state: &State, theme: &Theme, ascii: bool, buffer: &mut Buffer) {
    let mut canvas = Canvas { buffer, theme };
    canvas.clear(canvas.buffer.area, Role::Text);
    if state.is_too_small() {
        let (size, least) = (state.size, MIN_SIZE);
        let text = format!("The terminal is too small: {size}. Watchstand needs {least}.");
        canvas.rows(canvas.buffer.area, &[Row::new(Role::Text, text)], None);
    } else {
        header::draw(state, &mut canvas);
        canvas.panels(&panels(state), state.focus());
        footer::draw(state, &mut canvas);
    }
    if ascii {
        for cell in &mut buffer.content {
            if let Some(plain) = theme::to_ascii(cell.symbol()) {
                cell.set_symbol(plain);
            }
        }
    }
}

fn body(state: &State) -> Rect {
    let top = header::height(state);
    let height = state
        .size
        .height
        .saturating_sub(top + footer::height(state));
    Rect::new(0, top, state.size.width, height)
}

/// Every panel that is on the screen.
pub fn panels(state: &State) -> Vec<Panel<'_>> {
    let area = body(state);
    if let Some(page) = state.pages.last() {
        return vec![pages::panel(state, page, panel::columns_in(area.width)).at(area)];
    }
    let mut panels = match state.tab() {
        Tab::Incidents => incident::panels(state, area),
        Tab::Diff => diff::panels(state, area),
        Tab::Lint => lint::panels(state, area),
        Tab::Journal => vec![journal::panel(state).at(area)],
        Tab::Workloads => workloads::panels(state, area),
        Tab::Changes => changes::panels(state, area),
    };
    if state.zoomed {
        panels.retain(|panel| panel.pane == state.pane);
        return panels.into_iter().map(|panel| panel.at(area)).collect();
    }
    panels
}

pub fn panel(state: &State, pane: Pane) -> Option<Panel<'_>> {
    panels(state).into_iter().find(|panel| panel.pane == pane)
}

/// The panes of the tab that can have the keys, in the order of Tab.
pub fn panes(state: &State) -> &'static [Pane] {
    use Pane::*;
    match (state.tab(), state.selected_incident()) {
        (Tab::Incidents, None) => &[Queue],
        (Tab::Incidents, Some(one)) if incident::is_streaming(state, one) => {
            &[Queue, Answer, Stream]
        }
        (Tab::Incidents, Some(_)) => &[Queue, Answer],
        (Tab::Workloads, _) if state.workload().is_none() => &[Workloads],
        (Tab::Workloads, _) if state.size.width < workloads::TWO_COLUMNS => &[Workloads, Pods],
        (Tab::Workloads, _) => &[Workloads, Pods, Map],
        (Tab::Changes, _) if state.selected_change().is_some() => &[Changes, Change],
        (Tab::Changes, _) => &[Changes],
        (Tab::Diff, _) if state.diff_report().is_some() => &[Risks, Diff],
        (Tab::Diff, _) => &[Risks],
        (Tab::Lint, _) if state.file().is_some() => &[Files, Issues, Source],
        (Tab::Lint, _) => &[Files],
        (Tab::Journal, _) => &[Journal],
    }
}

fn shows_incidents(state: &State) -> bool {
    state.pages.is_empty() && state.tab() == Tab::Incidents && !state.is_too_small()
}

/// Only the selected incident's spinner turns, so work out of sight costs no frames.
pub fn is_animated(state: &State) -> bool {
    let live = state
        .selected_incident()
        .and_then(|one| state.queue.live.get(&one.id));
    shows_incidents(state) && live.is_some()
}

/// Whether an age on the screen is still counted in seconds.
pub fn counts_seconds(state: &State) -> bool {
    let is_young = |since| state.now().duration_since(since).as_secs().abs() <= 60;
    let mut starts = state
        .queue
        .incidents
        .values()
        .map(|incident| incident.signal.since);
    state
        .clusters
        .iter()
        .any(|it| matches!(it.link, Link::Stale { since, .. } if is_young(since)))
        || (state.tab() == Tab::Workloads
            && state
                .workloads
                .rows
                .iter()
                .flat_map(|rows| rows.iter())
                .filter_map(|row| row.changed)
                .any(is_young))
        || (shows_incidents(state) && starts.any(is_young))
}
