//! The Incidents tab: the queue, and below it the answer for the selected incident.

use ratatui::layout::Rect;

use super::panel::{Panel, columns_in, halves, list_lines, split};
use super::{answer, chart, queue, steps, timeline, words};
use crate::console::keymap::Verb;
use crate::console::sheet::{Anchor, Row};
use crate::console::state::{Pane, State};
use crate::console::theme::Role;
use crate::engine::{Link, Work};
use crate::handover;
use crate::incident::Incident;
use crate::wording;

/// From this width on, the charts and the timeline stand beside the answer.
const TWO_COLUMNS: u16 = 130;
const TALL: u16 = 30;

pub fn panels(state: &State, area: Rect) -> Vec<Panel<'_>> {
    if state.queue.incidents.is_empty() {
        return vec![Panel::of_rows(state, Pane::Queue, "Incidents", nothing(state)).at(area)];
    }
    let queue = queue::panel(state, columns_in(area.width));
    let Some(incident) = state.selected_incident() else {
        return vec![queue.at(area)];
    };
    let is_streaming = is_streaming(state, incident);
    let has_room = state.pane == Pane::Queue && !is_streaming;
    // On a small screen, what is closed or muted takes no room from the answer.
    let loud = state
        .queue
        .count(|it| !(it.state.is_over() || it.state.is_muted()));
    let wanted = if area.height < TALL {
        (loud + 1).max(3)
    } else {
        usize::MAX
    };
    let (above, mut below) = split(
        area,
        list_lines(area, queue.sheet.len().min(wanted), has_room),
    );
    let mut panels = vec![queue.at(above)];

    let is_wide = area.width >= TWO_COLUMNS && !state.zoomed;
    if is_wide {
        let (left, right) = halves(below, below.width / 5 * 3);
        panels.extend(beside(state, incident, right));
        below = left;
    }
    if is_streaming {
        let (upper, lower) = split(below, usize::from(below.height.saturating_sub(3)) * 3 / 5);
        let columns = columns_in(if state.zoomed {
            area.width
        } else {
            lower.width
        });
        panels.push(steps::stream(state, incident, columns).at(lower));
        below = upper;
    }
    let room = answer::Room {
        columns: columns_in(below.width),
        lines: (state.pane != Pane::Answer).then(|| below.height.saturating_sub(2).into()),
        has_chart: !is_wide,
    };
    let rows = answer::rows(state, incident, room);
    panels.push(
        titled(
            state,
            incident,
            Panel::of_rows(
                state,
                Pane::Answer,
                incident.signal.target.qualified(),
                rows,
            ),
        )
        .at(below),
    );
    panels
}

/// The rules take less than a second, so only their first look is worth a pane.
pub fn is_streaming(state: &State, incident: &Incident) -> bool {
    let live = state.queue.live.get(&incident.id);
    live.is_some_and(|live| live.work != Work::Rules || incident.standing().is_none())
}

pub fn titled<'a>(state: &State, incident: &Incident, panel: Panel<'a>) -> Panel<'a> {
    let context = if state.has_several_clusters() {
        &incident.context
    } else {
        ""
    };
    let panel = panel.noting(Role::Accent, context);
    match handover::gravest_alert(incident) {
        Some(alert) => {
            let severity = alert
                .severity()
                .map(|it| (queue::severity_role(it), it.to_string()));
            let (role, severity) = severity.unwrap_or_default();
            panel
                .noting(role, severity)
                .noting(Role::Text, format!("\"{}\"", handover::headline(alert)))
        }
        None => {
            let harm = handover::harm(incident).filter(|_| !incident.state.is_over());
            panel
                .noting(Role::Muted, incident.signal.kind.to_string())
                .noting(Role::Text, harm.unwrap_or_default())
        }
    }
}

fn beside<'a>(state: &'a State, incident: &'a Incident, area: Rect) -> Vec<Panel<'a>> {
    let moments = Panel::of_rows(
        state,
        Pane::Timeline,
        "Timeline",
        timeline::moments(state, incident, true),
    );
    let moments = moments.anchored(Anchor::End);
    let charts = chart::all(
        state,
        incident,
        columns_in(area.width),
        usize::from(area.height / 2),
    );
    if charts.is_empty() {
        return vec![moments.at(area)];
    }
    let (upper, lower) = split(area, charts.len().min(usize::from(area.height / 2)));
    vec![
        Panel::of_rows(state, Pane::Charts, "Trends", charts).at(upper),
        moments.at(lower),
    ]
}

fn nothing(state: &State) -> Vec<Row> {
    // The cluster of which least is known speaks for all.
    let is_seen = |link: &Link| matches!(link, Link::Live | Link::Recording);
    let status = state
        .clusters
        .iter()
        .min_by_key(|it| (is_seen(&it.link), it.warnings.is_empty()));
    let status = status.unwrap_or(state.status());
    let key = |verb| state.keymap.key(verb);
    let pods = wording::count(state.clusters.iter().map(|it| it.pods).sum(), "pod");
    let logs = match status.logs.read < status.logs.workloads {
        true => format!("{} so far.\n\n", status.logs),
        false => String::new(),
    };
    let browse = format!(
        "{logs}{} lists the workloads, {} what changed, and {} past incidents.",
        key(Verb::WorkloadsTab),
        key(Verb::ChangesTab),
        key(Verb::History)
    );
    match &status.link {
        Link::Connecting => words::message(
            Role::Accent,
            "Connecting to the cluster…",
            "An answer, or the reason for none, comes within a few seconds.",
        ),
        Link::Loading => words::message(
            Role::Accent,
            "Reading the cluster…",
            format!("{pods} so far. Incidents appear as they are found."),
        ),
        Link::Failed(cause) => {
            let (diff, lint) = (key(Verb::DiffTab), key(Verb::LintTab));
            let mut rows = words::message(
                Role::Danger,
                if state.has_several_clusters() {
                    format!("✗ No answer from {}", status.context)
                } else {
                    "✗ No cluster".into()
                },
                cause,
            );
            let next = format!(
                ":ctx NAME tries a context. Diff risk ({diff}) and Prompt lint ({lint}) work without one."
            );
            rows.extend([Row::blank(), Row::new(Role::Muted, next)]);
            rows
        }
        Link::Stale { since, .. } => {
            let what = format!("▲ No incidents as of {} ago", words::age(state, *since));
            words::message(
                Role::Warning,
                what,
                "The watch is lost, so anything since is unknown. It reconnects by itself.",
            )
        }
        _ if !status.warnings.is_empty() => {
            let next = format!("{} shows what is missing.\n\n{browse}", key(Verb::Warnings));
            words::message(Role::Warning, "No incidents in what can be seen", next)
        }
        _ => words::message(Role::Good, format!("✓ No incidents among {pods}"), browse),
    }
}
