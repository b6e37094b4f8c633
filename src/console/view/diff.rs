//! The Diff risk tab: the risks, and the diff at the selected one's line.

use ratatui::layout::Rect;

use super::panel::{Panel, stack};
use super::{document, words};
use crate::console::sheet::{Anchor, Row, Sheet, Spot};
use crate::console::state::{Item, Pane, State};
use crate::console::theme::Role;
use crate::diff::{Level, Origin, Report, Risk};
use crate::incident::Tier;
use crate::wording;

/// Narrower than this, the risks go above the diff, since neither could be read in half.
const SIDE_BY_SIDE: u16 = 100;

pub fn panels(state: &State, area: Rect) -> Vec<Panel<'_>> {
    let Some(report) = state.diff_report() else {
        return vec![Panel::of_rows(state, Pane::Risks, "Diff risk", nothing(state)).at(area)];
    };
    let is_stacked = area.width < SIDE_BY_SIDE;
    let (width, diff) = ((area.width / 5 * 2).max(48), diff(state, report));
    let (columns, lines) = match (state.zoomed, is_stacked) {
        (true, _) => (area.width, area.height.saturating_sub(2)),
        (false, true) => (
            area.width,
            area.height
                .saturating_sub(3 + diff.wanted(area.width, area.height / 3)),
        ),
        (false, false) => (width, area.height.saturating_sub(2)),
    };
    // Nothing is cut while there is room for all of it.
    let whole = Some(report)
        .filter(|it| it.risks.len() <= usize::from(lines))
        .map(|it| risks(state, it, false, true));
    let whole = whole.filter(|panel| panel.wanted(columns, lines + 1) <= lines);
    let risks = whole.unwrap_or_else(|| risks(state, report, is_stacked && !state.zoomed, false));
    if is_stacked {
        return stack(area, vec![(risks, area.height), (diff, area.height / 3)], 1);
    }
    vec![
        risks.at(Rect { width, ..area }),
        diff.at(Rect {
            x: width,
            width: area.width - width,
            ..area
        }),
    ]
}

fn nothing(state: &State) -> Vec<Row> {
    let ways = "Paste one here, type :diff FILE, or type :diff to run the command in the config. It reads helm diff, helmfile diff, kubectl diff and argocd app diff.";
    match &state.diff.report {
        _ if state.diff.loading => words::message(Role::Accent, "Reading the diff…", ""),
        Some(Err(error)) => {
            let mut rows = words::message(
                Role::Danger,
                format!(
                    "✗ {} was not rated, so nothing is known of its risks.",
                    state.diff.source
                ),
                error,
            );
            rows.extend([Row::blank(), Row::new(Role::Muted, ways)]);
            rows
        }
        _ => words::message(Role::Muted, "No diff is loaded.", ways),
    }
}

fn badge(level: Level) -> words::Badge {
    words::tier_badge(match level {
        Level::High => Tier::High,
        Level::Medium => Tier::Medium,
        Level::Low => Tier::Low,
    })
}

fn risks<'a>(state: &'a State, report: &'a Report, is_tight: bool, has_room: bool) -> Panel<'a> {
    let is_folded = is_tight && state.risk().is_some();
    let is_on_summary = is_folded && state.cursor(Pane::Risks).selected == Some(Item::Summary);
    let mut summary = Row::new(Role::Text, &report.summary).cut_if(is_folded && !is_on_summary);
    summary.item = is_folded.then_some(Item::Summary);
    let mut rows = vec![summary];
    rows.extend(
        report
            .problems
            .iter()
            .map(|problem| Row::lead(Role::Danger, "✗ ").then(Role::Danger, problem)),
    );
    let notes = report.notes_on_the_model().into_iter();
    rows.extend(notes.map(|note| Row::new(Role::Muted, note).cut_if(is_folded && !is_on_summary)));
    let selected = state
        .risk()
        .map(|(index, _)| index)
        .filter(|_| !is_on_summary);
    let mut any = false;
    for (index, risk) in state.risks() {
        any = true;
        rows.extend(
            risk_rows(risk, selected == Some(index), has_room)
                .into_iter()
                .map(|row| row.item(Item::Risk(index))),
        );
    }
    if !report.risks.is_empty() && !any {
        rows = words::no_match();
    } else if !any && report.complete {
        rows.push(Row::new(Role::Good, "✓ No risks found."));
    }
    let mut panel = Panel::of_rows(state, Pane::Risks, "Risks", rows).noting(
        Role::Danger,
        if report.complete { "" } else { "incomplete" },
    );
    for level in [Level::High, Level::Medium, Level::Low] {
        let count = report
            .risks
            .iter()
            .filter(|risk| risk.level == level && risk.waived.is_none())
            .count();
        if count > 0 {
            panel = panel.noting(badge(level).role, format!("{count} {level}"));
        }
    }
    panel.selected = selected.map(Item::Risk).or(panel.selected);
    panel.listed()
}

/// Only the selected risk has its suggestion, so that the list can be taken in at a glance.
fn risk_rows(risk: &Risk, is_selected: bool, has_room: bool) -> Vec<Row> {
    let badge = badge(risk.level);
    let (role, waived) = if risk.waived.is_some() {
        (Role::Muted, " waived")
    } else {
        (badge.role, "")
    };
    let by = if risk.source == Origin::Model {
        " · model"
    } else {
        ""
    };
    let first = (Row::new(Role::Text, " ").bold(role, format!("{:8}{waived} ", badge.text())))
        .bold(Role::Text, &risk.resource)
        .muted(format!(" · {}{by}", risk.category));
    let indented = || Row::lead(Role::Text, "   ");
    let mut rows = vec![
        first.indent(3).cut_if(!is_selected && !has_room),
        indented()
            .text(&risk.description)
            .cut_if(!is_selected && !has_room),
    ];
    if is_selected {
        rows.push(
            Row::lead(Role::Accent, "   → ")
                .text(&risk.suggestion)
                .muted(format!(" [{}]", risk.rule)),
        );
        rows.extend(
            risk.waived
                .iter()
                .map(|reason| indented().muted(format!("Waived: {reason}"))),
        );
    }
    rows
}

fn diff<'a>(state: &'a State, report: &'a Report) -> Panel<'a> {
    let lines = &state.diff.lines;
    let chosen = state.risk().map(|(_, risk)| risk.line);
    let digits = lines.len().to_string().len();
    let row = move |index: usize| {
        let (number, line) = (index + 1, document::bounded(lines.get(&report.diff, index)));
        let risk = state.diff.levels.get(&number).copied().map(badge);
        let (glyph, role) = risk.map_or((" ", Role::Text), |badge| (badge.glyph, badge.role));
        let gutter = match chosen == Some(number) {
            true => Row::new(Role::Highlight, format!("{number:digits$}▶")),
            false => Row::new(Role::Muted, format!("{number:digits$} ")),
        };
        let row = gutter.bold(role, glyph).text(" ").indent(digits + 7);
        let is_header = report
            .sections
            .binary_search_by_key(&number, |section| section.lines.start)
            .is_ok();
        match (is_header, words::diff_role(&line)) {
            (true, _) => row.bold(Role::Accent, line),
            (false, role) if chosen == Some(number) => row.bold(role, line),
            (false, role) => row.then(role, line),
        }
    };
    let anchor = chosen.map_or(Anchor::Start, |line| {
        Anchor::Around(Spot::of(line.saturating_sub(1)))
    });
    let redacted = Some(report.secrets_redacted).filter(|count| *count > 0);
    Panel::new(
        state,
        Pane::Diff,
        "Diff",
        Sheet::Lazy(lines.len(), Box::new(row)),
    )
    .noting(
        Role::Accent,
        if state.diff.loading { "reading…" } else { "" },
    )
    .noting(Role::Text, &state.diff.source)
    .noting(
        Role::Muted,
        redacted
            .map(|count| wording::count(count, "secret") + " redacted")
            .unwrap_or_default(),
    )
    .anchored(anchor)
}
