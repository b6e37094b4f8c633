//! The top of the screen: where we are, the tabs, and whatever is wrong with our own view of the cluster.

use ratatui::layout::{Position, Rect};

use super::paint::Canvas;
use super::{warnings, words};
use crate::console::keymap::Verb;
use crate::console::sheet::{Row, cut_start, width};
use crate::console::state::{State, Tab};
use crate::console::theme::Role;
use crate::engine::{Link, Status};
use crate::policy::Mode;
use crate::wording;

const TABS: [(Tab, Verb, &str); 6] = [
    (Tab::Incidents, Verb::IncidentsTab, "Incidents"),
    (Tab::Diff, Verb::DiffTab, "Diff risk"),
    (Tab::Lint, Verb::LintTab, "Prompt lint"),
    (Tab::Journal, Verb::JournalTab, "Journal"),
    (Tab::Workloads, Verb::WorkloadsTab, "Workloads"),
    (Tab::Changes, Verb::ChangesTab, "Changes"),
];

pub fn height(state: &State) -> u16 {
    2 + warnings::all(state).len().min(most_warnings(state)) as u16
}

fn most_warnings(state: &State) -> usize {
    if state.size.height < 32 { 1 } else { 3 }
}

pub fn draw(state: &State, canvas: &mut Canvas) {
    let line = |y| Rect::new(0, y, state.size.width - 1, 1);
    let banner = state.status().production.then_some(Role::Banner);
    canvas.clear(
        Rect::new(0, 0, state.size.width, 1),
        banner.unwrap_or_default(),
    );
    canvas.rows(line(0), &[situation(state)], banner);
    canvas.rows(line(1), &[tabs(state)], None);

    let warnings = warnings::all(state);
    let shown = warnings.len().min(most_warnings(state));
    let key = state.keymap.key(Verb::Warnings);
    for (index, (role, warning)) in warnings.iter().take(shown).enumerate() {
        let more = match warnings.len() - shown {
            _ if index + 1 < shown => String::new(),
            0 => format!("{key} details"),
            others => format!("{key} for {others} more"),
        };
        let row = Row::new(*role, format!(" ▲ {warning}")).right(Role::Muted, more);
        canvas.rows(line(2 + index as u16), &[row], None);
    }
}

fn link(state: &State) -> (Role, String) {
    let is_seen = |status: &&Status| matches!(status.link, Link::Live | Link::Recording);
    let (seen, all) = (
        state.clusters.iter().filter(is_seen).count(),
        state.clusters.len(),
    );
    match &state.status().link {
        _ if all > 1 && seen < all => (Role::Warning, format!("▲ {seen} of {all} live")),
        _ if all > 1 => (Role::Good, format!("● {all} live")),
        Link::Connecting => (Role::Muted, "○ connecting".into()),
        Link::Loading => (Role::Accent, "○ loading".into()),
        Link::Live => (Role::Good, "● live".into()),
        Link::Recording => (Role::Info, "◆ recording".into()),
        Link::Stale { since, .. } => (
            Role::Danger,
            format!("▲ stale {}", words::age(state, *since)),
        ),
        Link::Failed(_) => (Role::Danger, "✗ no cluster".into()),
    }
}

/// Where it is narrow, what matters least goes first, and the context is cut last, at its start: its end names the cluster.
fn situation(state: &State) -> Row {
    let status = state.status();
    let (link_role, link) = link(state);
    let awaiting = match state.queue.awaiting() {
        0 => String::new(),
        count => format!(" · {count} awaiting you"),
    };
    let name = if status.production {
        " PRODUCTION  "
    } else {
        " watchstand  "
    };
    let scope = match &status.scope[..] {
        [] => (0, Role::Text, "all namespaces".into()),
        [only] => (3, Role::Accent, format!("ns {only}")),
        several => (3, Role::Accent, wording::count(several.len(), "namespace")),
    };
    let mode = match status.mode {
        _ if status.stopped => (4, Role::Danger, "STOPPED".into()),
        Mode::Auto => (4, Role::Warning, "mode auto".into()),
        mode => (4, Role::Text, mode.to_string()),
    };
    let model = (
        1,
        Role::Text,
        status.model.clone().unwrap_or("rules".into()),
    );
    let mut parts = vec![
        scope,
        (2, Role::Text, wording::count(status.pods, "pod")),
        mode,
        model,
    ];
    if matches!(status.link, Link::Connecting | Link::Failed(_)) {
        parts.clear();
    }

    let room = usize::from(state.size.width)
        .saturating_sub(width(name) + width(&link) + width(&awaiting) + 2);
    let used =
        |parts: &[(u8, Role, String)]| parts.iter().map(|part| width(&part.2) + 3).sum::<usize>();
    for (least, context) in [(0, usize::MAX), (1, usize::MAX), (2, usize::MAX), (3, 12)] {
        if used(&parts) + width(&status.context).min(context) > room {
            parts.retain(|part| part.0 > least);
        }
    }
    let context = cut_start(&status.context, room.saturating_sub(used(&parts)));
    let row = Row::blank()
        .bold(Role::Accent, name)
        .bold(Role::Text, context);
    (parts.into_iter())
        .fold(row, |row, (_, role, text)| {
            row.muted(" · ").then(role, text)
        })
        .right(link_role, link)
        .right(Role::Warning, awaiting)
}

fn labels(state: &State) -> impl Iterator<Item = (Tab, String)> {
    (TABS.into_iter())
        .map(|(tab, verb, name)| (tab, format!(" {} {name} ", state.keymap.key(verb))))
}

fn tabs(state: &State) -> Row {
    let row = labels(state).fold(Row::blank(), |row, (tab, label)| match tab == state.tab() {
        true => row.bold(Role::Selection, label),
        false => row.muted(label),
    });
    row.cut()
}

pub fn tab_at(state: &State, at: Position) -> Option<Tab> {
    let mut end = 0;
    let mut tabs = labels(state).filter(|_| at.y == 1);
    tabs.find_map(|(tab, label)| {
        end += width(&label);
        (usize::from(at.x) < end).then_some(tab)
    })
}
