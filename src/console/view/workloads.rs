//! The Workloads tab: every workload, and below it the selected one's pods and map.

use ratatui::layout::Rect;

use super::panel::{Panel, columns_in, halves, list_lines, split};
use super::{map, pods, queue, words};
use crate::console::sheet::{Row, Sheet, cut, cut_start, width};
use crate::console::state::{Involved, Item, Pane, State};
use crate::console::theme::Role;
use crate::engine::{Link, WorkloadRow};
use crate::handover;
use crate::incident::{Effect, IncidentKind};

/// From this width on, the map stands beside the pods.
pub const TWO_COLUMNS: u16 = 130;
/// The columns after the name.
const FIGURES: usize = 45;
const KIND: usize = 12;
const LONGEST_CONTEXT: usize = 12;

#[derive(Clone, Copy)]
struct Widths {
    context: usize,
    name: usize,
    kind: usize,
}

pub fn panels(state: &State, area: Rect) -> Vec<Panel<'_>> {
    let list = list(state, columns_in(area.width));
    let Some(row) = state.workload().filter(|_| list.selected.is_some()) else {
        return vec![list.at(area)];
    };
    let lines = match state.pane {
        Pane::Workloads => list.sheet.len().min(usize::from(area.height / 2)),
        _ => list_lines(area, list.sheet.len(), false),
    };
    let (above, below) = split(area, lines + list.heading.iter().len());
    let (place, is_wide) = (&row.place, area.width >= TWO_COLUMNS);
    let (left, right) = if is_wide {
        halves(below, below.width / 5 * 3)
    } else {
        (below, below)
    };
    let mut rows = pods::rows(state, place, state.pane != Pane::Workloads || is_wide);
    let mut panels = vec![list.at(above)];
    if is_wide {
        panels.push(Panel::of_rows(state, Pane::Map, "Map", map::rows(state, place)).at(right));
    } else {
        rows.extend(words::labelled("Map", map::rows(state, place)));
    }
    let context = if state.has_several_clusters() {
        &place.context
    } else {
        ""
    };
    panels.push(
        Panel::of_rows(state, Pane::Pods, place.target.qualified(), rows)
            .noting(Role::Accent, context)
            .at(left),
    );
    panels
}

fn list(state: &State, columns: usize) -> Panel<'_> {
    let (rows, involved) = (state.workloads(), state.involved());
    let all = state.workloads.rows.as_ref().map_or(0, |rows| rows.len());
    let title = if rows.len() == all {
        format!("Workloads {all}")
    } else {
        format!("Workloads {} of {all}", rows.len())
    };
    if rows.is_empty() {
        return Panel::of_rows(state, Pane::Workloads, title, nothing(state, all)).listed();
    }
    let contexts = state
        .clusters
        .iter()
        .filter(|_| state.has_several_clusters());
    let context = contexts
        .map(|it| width(&it.context).min(LONGEST_CONTEXT) + 1)
        .max()
        .unwrap_or(0);
    // Names are ASCII, so their lengths are their widths.
    let longest = rows
        .iter()
        .map(|row| row.place.target.namespace.len() + row.place.target.name.len() + 1)
        .max()
        .unwrap_or(0)
        .max(4);
    let room = columns.saturating_sub(FIGURES + context);
    let kind = if room >= longest.min(40) + KIND {
        KIND
    } else {
        0
    };
    let widths = Widths {
        context,
        name: longest.min(room - kind),
        kind,
    };
    let heading = format!(
        "{}{}{} {:11} {:>7} {:>8} {:>6} {:>8}",
        cut("CLUSTER", context),
        cut("NAME", widths.name),
        cut(" KIND", kind),
        "HEALTH",
        "READY",
        "RESTARTS",
        "ERRORS",
        "CHANGED"
    );
    let items = rows
        .iter()
        .map(|row| Some(Item::Workload(row.place.clone())))
        .collect();
    let sheet = Sheet::List(
        items,
        Box::new(move |index| line(state, rows[index], &involved, widths)),
    );
    let is_loading = state.clusters.iter().any(|it| it.link == Link::Loading);
    let mut panel = Panel::new(state, Pane::Workloads, title, sheet)
        .noting(Role::Accent, if is_loading { "loading" } else { "" });
    panel.heading = Some(Row::new(Role::Muted, heading).cut());
    panel.listed()
}

fn nothing(state: &State, all: usize) -> Vec<Row> {
    match &state.status().link {
        _ if all > 0 => words::no_match(),
        Link::Failed(cause) => words::message(Role::Danger, "✗ No cluster", cause),
        Link::Live | Link::Recording | Link::Stale { .. } if state.workloads.rows.is_some() => {
            words::message(
                Role::Muted,
                "No workload can be seen in this scope.",
                ":ns NAME watches another namespace.",
            )
        }
        _ => words::message(Role::Accent, "Reading the cluster…", ""),
    }
}

fn line(state: &State, row: &WorkloadRow, involved: &Involved, widths: Widths) -> Row {
    let target = &row.place.target;
    let incident = involved.get(&row.place.context, target);
    // Where there is an incident, its verdict stands, since it rests on logs and alerts too.
    let (role, health) = match incident {
        Some(it) if it.signal.target != *target => (Role::Warning, "affected".into()),
        Some(it) if it.only_victims || it.signal.kind == IncidentKind::Requested => {
            (Role::Danger, "cause".into())
        }
        Some(it) if it.signal.effect == Effect::None && !handover::is_stuck_rollout(it) => {
            (Role::Info, row.condition.to_string())
        }
        Some(it) => (queue::impact(it).0, queue::impact(it).1.to_lowercase()),
        None => (pods::role(row.condition), row.condition.to_string()),
    };
    let ready = row.desired.map_or(format!("{}", row.ready), |desired| {
        format!("{}/{desired}", row.ready)
    });
    let (error_role, errors) = match state.error_ratio(&row.place, incident) {
        Some(ratio @ 0.01..) => (Role::Danger, format!("{:.0}%", ratio * 100.0)),
        Some(ratio) if ratio > 0.0 => (Role::Text, "<1%".into()),
        Some(_) => (Role::Muted, "0%".into()),
        None => (Role::Muted, "-".into()),
    };
    let changed = row.changed.map_or("-".into(), |at| words::age(state, at));
    let context = cut_start(&row.place.context, widths.context.saturating_sub(1));
    Row::new(
        Role::Accent,
        if widths.context > 0 {
            cut(&context, widths.context)
        } else {
            String::new()
        },
    )
    .text(cut(
        &cut_start(&words::short_name(target), widths.name),
        widths.name,
    ))
    .muted(cut(&format!(" {}", target.kind), widths.kind))
    .then(role, format!(" {health:11}"))
    .text(format!(" {ready:>7}"))
    .then(
        if row.restarts > 0 {
            Role::Warning
        } else {
            Role::Muted
        },
        format!(" {:>8}", row.restarts),
    )
    .then(error_role, format!(" {errors:>6}"))
    .muted(format!(" {changed:>8}"))
    .cut()
}
