//! The bottom of the screen: the keys that work right now, the prompt, and the latest notice.

use ratatui::layout::Rect;

use super::paint::Canvas;
use super::prompt;
use crate::console::keymap::{Entry, Scope, Verb};
use crate::console::sheet::{Row, width};
use crate::console::state::{Content, Item, Pane, State};
use crate::console::theme::Role;
use crate::engine::{Document, Notice};
use crate::incident::ActionState;

const NOTICE_LINES: usize = 5;

fn notice(state: &State) -> Option<(Row, u16)> {
    let row = match &state.notice.as_ref()?.0 {
        Notice::Done(text) => Row::lead(Role::Good, " ✓ ").then(Role::Good, text),
        Notice::Failed(text) => Row::lead(Role::Danger, " ✗ ").then(Role::Danger, text),
    };
    let lines = row.height(state.size.width.into());
    Some((row.cut_if(lines == 1), lines.min(NOTICE_LINES) as u16))
}

fn keys_height(state: &State) -> u16 {
    state
        .prompt
        .as_ref()
        .map_or(1, |open| prompt::height(state, open))
}

/// A notice's first line lies on the panes' bottom border, so a short one moves nothing.
pub fn height(state: &State) -> u16 {
    keys_height(state) + notice(state).map_or(0, |(_, lines)| lines - 1)
}

pub fn draw(state: &State, canvas: &mut Canvas) {
    let height = keys_height(state);
    let area = Rect::new(0, state.size.height - height, state.size.width, height);
    if let Some((row, lines)) = notice(state) {
        let area = Rect {
            y: area.y - lines,
            height: lines,
            ..area
        };
        canvas.clear(area, Role::Text);
        canvas.rows(area, &[row], None);
    }
    match &state.prompt {
        Some(open) => prompt::draw(state, open, area, canvas),
        None => canvas.rows(area, &[hints(offered(state))], None),
    }
}

pub fn hints<K: Into<String>>(hints: impl IntoIterator<Item = (K, &'static str)>) -> Row {
    let row = hints.into_iter().fold(Row::blank(), |row, (key, label)| {
        let gap = if row.width() == 0 { " " } else { "  " };
        row.text(gap)
            .bold(Role::Accent, key)
            .text(format!(" {label}"))
    });
    row.cut()
}

/// The most useful that fit, in the table's order, with the three that are always there.
fn offered(state: &State) -> Vec<(String, &'static str)> {
    let works = |entry: &Entry| {
        state.in_force(entry.scope) && state.hindrance(entry.scope, entry.verb).is_none()
    };
    let entries = state.keymap.entries().filter(|(entry, _)| works(entry));
    let mut hints: Vec<_> = entries
        .filter_map(|(entry, keys)| {
            Some((
                rank(state, entry),
                keys.first()?.to_string(),
                label(state, entry)?,
            ))
        })
        .enumerate()
        .collect();
    hints.sort_by_key(|(_, (rank, ..))| *rank);
    let mut used = 0;
    hints.retain(|(_, (_, key, label))| {
        used += width(key) + width(label) + 3;
        used <= state.size.width.into()
    });
    hints.sort_by_key(|(index, (rank, ..))| (*rank == 0, (*rank).min(2), *index));
    hints
        .into_iter()
        .map(|(_, (_, key, label))| (key, label))
        .collect()
}

/// Lower is kept longer.
fn rank(state: &State, entry: &Entry) -> u8 {
    let is_page = !state.pages.is_empty();
    match (entry.verb, entry.scope) {
        (Verb::Search | Verb::Command | Verb::Help | Verb::Back, _) => 0,
        (Verb::NextMatch, _) => 1,
        (Verb::Approve | Verb::Refuse | Verb::RollBack | Verb::Cancel, _) if is_page => 3,
        (Verb::Investigate, _) if is_page => 3,
        (Verb::Investigate | Verb::Revert | Verb::CopyLastingFix | Verb::OnlyErrors, _) => 1,
        (Verb::Approve | Verb::Refuse | Verb::RollBack | Verb::Cancel | Verb::Open, _) => 1,
        (_, Scope::Logs | Scope::Diff | Scope::Lint) | (Verb::Down, _) => 2,
        (Verb::Copy, _)
            if !matches!(
                state.focus(),
                Pane::Queue | Pane::Workloads | Pane::Pods | Pane::Changes
            ) =>
        {
            2
        }
        (Verb::PreviousLogs, _) if matches!(state.content(), Some(Content::Log(_))) => 1,
        (Verb::Ask | Verb::Logs, _) => 2,
        (Verb::Describe, _) => 3,
        (Verb::Timeline | Verb::Zoom | Verb::NextPane, _) => 4,
        _ => 5,
    }
}

/// What a key does here, or nothing if that is not worth the room.
fn label(state: &State, entry: &Entry) -> Option<&'static str> {
    let (focus, content) = (state.focus(), state.content());
    let is_list = matches!(
        focus,
        Pane::Queue
            | Pane::Risks
            | Pane::Files
            | Pane::Issues
            | Pane::Journal
            | Pane::Workloads
            | Pane::Changes
    ) || matches!(content, Some(Content::History(..) | Content::Choices(_)));
    let is_typing = state.name_to_type().is_some();
    let has_query = !state.cursor(focus).query.is_empty();
    let is_alone = content.is_some() || super::panes(state).len() == 1;
    Some(match (entry.verb, content) {
        (Verb::Open, _) => return enter_label(state),
        (Verb::Approve, _) if state.proposal()?.state == ActionState::Denied => "why denied",
        (Verb::Refuse, _) if state.refusable()?.state == ActionState::Executing => "stop",
        (Verb::OnlyErrors, Some(Content::Log(log))) if log.only_errors => "all lines",
        (Verb::RawLines, Some(Content::Log(log))) if log.raw => "readable",
        (Verb::Back, Some(Content::Review(_) | Content::Fix(..))) => "leave",
        (Verb::Back, _) if has_query => "clear",
        (Verb::Back, None) if !state.zoomed && focus == state.tab().first_pane() => return None,
        (Verb::Down, Some(Content::Review(_))) if !is_typing => "scroll",
        (Verb::PageDown, _) if is_typing => "scroll",
        (Verb::Copy | Verb::CopyLastingFix | Verb::NextMatch, _) if is_typing => return None,
        (Verb::Copy, Some(Content::Review(_))) => "copy command",
        (Verb::Copy, None) if is_alone && focus != Pane::Journal => return None,
        (Verb::NextPane | Verb::Zoom, _) if is_alone => return None,
        (Verb::NextMatch, _) if is_list => return None,
        (Verb::Search, _) if is_list => "filter",
        (Verb::NextObject, Some(Content::Log(_))) => "next pod",
        (Verb::NextObject, _) => "next object",
        (Verb::PreviousLogs, Some(Content::Log(log))) if log.request.previous => "current",
        (Verb::Logs, Some(Content::Log(_)))
        | (Verb::Describe, Some(Content::Document(Document::Describe(_), _)))
        | (Verb::Yaml, Some(Content::Document(Document::Yaml(_), _)))
        | (Verb::Events, Some(Content::Document(Document::Events(_), _)))
        | (Verb::Map, Some(Content::Map(_)))
        | (Verb::Timeline, Some(Content::Timeline)) => return None,
        _ => Some(entry.label).filter(|label| !label.is_empty())?,
    })
}

fn enter_label(state: &State) -> Option<&'static str> {
    match (state.content(), state.focus()) {
        (Some(Content::Review(_) | Content::Fix(..)), _) => {
            state.shows_commitment().then_some("commit")
        }
        (Some(Content::Choices(_)), _) => Some("choose"),
        (Some(Content::History(_, found)), _) => found.iter().flatten().next().map(|_| "open"),
        (_, Pane::Queue) => state.selected_incident().map(|_| "details"),
        (_, Pane::Workloads) => state.workload().map(|_| "pods"),
        (_, Pane::Changes) => state.selected_change().map(|_| "details"),
        (_, Pane::Journal) => state.subject().map(|_| "details"),
        (_, Pane::Risks) => state.diff_report().map(|_| "diff"),
        (_, Pane::Files) => state.file().map(|_| "issues"),
        (_, Pane::Issues) => Some("source"),
        (_, focus) => match state.cursor(focus).selected.as_ref()? {
            Item::Evidence { .. } => Some("open evidence"),
            Item::Action(_) => Some("details"),
            Item::Steps => Some("show"),
            Item::Link(_) => Some("copy link"),
            Item::Object(pod, _) | Item::Container(pod, _) if pod.kind == "Pod" => Some("logs"),
            _ => Some("open"),
        },
    }
}
