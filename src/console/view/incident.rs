//! The Incidents tab: the queue, and beside it the selected incident.

use ratatui::layout::Rect;

use super::panel::{Panel, columns_in, share, stack};
use super::{actions, findings, queue, steps, timeline, words};
use crate::console::keymap::Verb;
use crate::console::sheet::{Anchor, Row};
use crate::console::state::{Pane, State};
use crate::console::theme::Role;
use crate::engine::Link;
use crate::incident::{Incident, RULES};
use crate::text;

/// From this width on, two panels fit side by side.
const TWO_COLUMNS: u16 = 96;
/// The fewest spare lines in which a timeline is worth showing.
const TIMELINE_LINES: u16 = 5;

pub fn panels(state: &State, area: Rect) -> Vec<Panel<'_>> {
    if state.queue.incidents.is_empty() {
        return vec![Panel::of_rows(state, Pane::Queue, "Incidents", nothing(state)).at(area)];
    }
    let width = (u32::from(area.width) * 3 / 10).clamp(28, 46) as u16;
    let right = Rect {
        x: width,
        width: area.width.saturating_sub(width),
        ..area
    };
    let columns = |own| columns_in(if state.zoomed { area.width } else { own });
    let mut panels = vec![queue::panel(state, columns(width)).at(Rect { width, ..area })];
    match state.selected_incident() {
        Some(incident) => panels.extend(detail(state, incident, right, columns(right.width))),
        None => panels.push(
            Panel::of_rows(state, Pane::Findings, "No incident selected", Vec::new()).at(right),
        ),
    }
    panels
}

fn detail<'a>(
    state: &'a State,
    incident: &'a Incident,
    area: Rect,
    columns: usize,
) -> Vec<Panel<'a>> {
    let title = incident.signal.target.qualified();
    let steps = Panel::of_rows(
        state,
        Pane::Steps,
        title,
        steps::rows(state, incident, columns),
    )
    .noting(Role::Text, incident.signal.kind.to_string())
    .noting(
        Role::Muted,
        if area.width >= TWO_COLUMNS {
            impact(state, incident)
        } else {
            String::new()
        },
    )
    .anchored(Anchor::End);
    let proposals = actions::panel(state, incident);
    let (findings, rival) = findings_panels(state, incident);
    let is_streaming = state
        .queue
        .live
        .get(&incident.id)
        .is_some_and(|live| live.spent.is_some());
    let least_steps = if is_streaming { 6 } else { 3 };
    let rival = match rival {
        Some(rival) if area.width < TWO_COLUMNS => {
            let least_steps = if area.height < 30 { 1 } else { least_steps };
            return stack(
                area,
                vec![
                    (steps, least_steps),
                    (findings, 8),
                    (rival, 8),
                    (proposals, 4),
                ],
                1,
            );
        }
        rival => rival,
    };

    let (left, right) = halves(area, area.width / 2);
    let room = area.height.saturating_sub(4);
    let findings_wanted = match &rival {
        Some(rival) => findings
            .wanted(left.width, room)
            .max(rival.wanted(right.width, room)),
        None => findings.wanted(area.width, room),
    };
    let wanted = [
        steps.wanted(area.width, room),
        findings_wanted,
        proposals.wanted(area.width, room),
    ];
    let spare = room.saturating_sub(wanted.iter().sum());
    let spare = if spare > TIMELINE_LINES { spare } else { 0 };
    let heights = share(
        room - spare,
        &wanted,
        &[least_steps, room / 2, (room / 3).max(5)],
        1,
    );

    let mut y = area.y;
    let mut next = |lines: u16| {
        y += lines + 1;
        Rect {
            y: y - lines - 1,
            height: lines + 2,
            ..area
        }
    };
    let mut panels = vec![steps.at(next(heights[0]))];
    let middle = next(heights[1]);
    let (left, right) = halves(middle, middle.width / 2);
    match rival {
        Some(rival) => panels.extend([findings.at(left), rival.at(right)]),
        None => panels.push(findings.at(middle)),
    }
    panels.push(proposals.at(next(heights[2])));
    if spare > 0 {
        panels.extend(history(state, incident, next(spare - 1)));
    }
    panels
}

/// Side by side, sharing the border between them.
fn halves(area: Rect, left: u16) -> (Rect, Rect) {
    (
        Rect {
            width: left + 1,
            ..area
        },
        Rect {
            x: area.x + left,
            width: area.width - left,
            ..area
        },
    )
}

fn findings_panels<'a>(state: &'a State, incident: &'a Incident) -> (Panel<'a>, Option<Panel<'a>>) {
    let findings = Panel::of_rows(
        state,
        Pane::Findings,
        "Findings",
        findings::rows(state, incident),
    );
    let by = incident
        .standing()
        .map_or("", |standing| &standing.investigator);
    let by = if by == RULES && state.status.model.is_none() {
        ""
    } else {
        by
    };
    let rules = incident.rules.as_ref().filter(|_| incident.is_disputed());
    let rival = rules.map(|rules| {
        Panel::of_rows(
            state,
            Pane::Rival,
            "Findings",
            findings::conclusion(state, rules, RULES),
        )
        .noting(Role::Warning, "≠ the rules disagree")
    });
    (findings.noting(Role::Muted, by), rival)
}

fn history<'a>(state: &'a State, incident: &'a Incident, area: Rect) -> Vec<Panel<'a>> {
    let moments = Panel::of_rows(
        state,
        Pane::Timeline,
        "Timeline",
        timeline::moments(state, incident),
    );
    let moments = moments.anchored(Anchor::End);
    let (left, right) = halves(area, area.width - area.width / 3);
    let lines = usize::from(area.height - 2);
    let charts = timeline::trends(state, incident, columns_in(right.width), lines);
    if charts.is_empty() || area.width < TWO_COLUMNS {
        return vec![moments.at(area)];
    }
    vec![
        moments.at(left),
        Panel::of_rows(state, Pane::Trends, "Trends", charts).at(right),
    ]
}

pub fn impact(state: &State, incident: &Incident) -> String {
    let impact = incident.signal.impact;
    let parts = [
        Some(words::age(state, incident.signal.since)),
        (impact.failing > 0).then(|| {
            format!(
                "{} of {} failing",
                impact.failing,
                impact.desired.max(impact.failing)
            )
        }),
        (impact.restarts > 0).then(|| text::count(impact.restarts as usize, "restart")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

fn nothing(state: &State) -> Vec<Row> {
    let status = &state.status;
    let key = |verb| state.keymap.key(verb);
    let pods = text::count(status.pods, "pod");
    let browse = format!(
        ":investigate KIND/NAME looks into any object, and {} lists past incidents.",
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
            let mut rows = words::message(Role::Danger, "✗ No cluster", cause);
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
            let next = format!("{} shows what is missing. {browse}", key(Verb::Warnings));
            words::message(Role::Warning, "No incidents in what can be seen", next)
        }
        _ => words::message(Role::Good, format!("✓ No incidents among {pods}"), browse),
    }
}
