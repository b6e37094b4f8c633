//! Long texts: a step's result, describe, YAML, events and prompts.

use super::panel::Panel;
use super::{chart, steps, words};

use crate::console::sheet::{Anchor, Row, Sheet, Spot};
use crate::console::state::{Lines, State};
use crate::console::theme::Role;
use crate::engine::Document;
use crate::incident::{Evidence, Step};
use crate::text::Clean;
use crate::wording;

const LONGEST_LINE: usize = 16_384;
const CHART_LINES: usize = 5;

pub fn step<'a>(
    state: &'a State,
    step: &Step,
    evidence: Option<&Evidence>,
    columns: usize,
) -> Panel<'a> {
    let mut rows = Vec::new();
    for series in &step.series {
        rows.extend(chart::rows(
            state,
            series,
            columns.min(100),
            CHART_LINES,
            &chart::Marks::default(),
        ));
        rows.push(Row::blank());
    }
    let quote = evidence
        .and_then(|evidence| evidence.locate(&step.result))
        .unwrap_or_default();
    let mut anchor = Anchor::Start;
    let mut offset = 0;
    for line in step.result.split_inclusive('\n') {
        let mut row = Row::new(Role::Text, line.trim_end_matches('\n')).indent(indent(line) + 2);
        let (start, end) = (
            quote.start.saturating_sub(offset),
            quote.end.saturating_sub(offset),
        );
        if !quote.is_empty() && quote.start >= offset && start < line.len() {
            let before = Row::new(Role::Text, &line[..start]).indent(indent(line) + 2);
            anchor = Anchor::Around(Spot {
                row: rows.len(),
                part: before.height(columns) - 1,
            });
        }
        row.highlight(start..end);
        rows.push(row);
        offset += line.len();
    }
    let mut panel = Panel::of_rows(
        state,
        state.focus(),
        format!("{} {}", step.id, step.tool),
        rows,
    )
    .noting(Role::Text, steps::subject(step))
    .noting(Role::Danger, if step.failed { "failed" } else { "" })
    .anchored(anchor);
    // Spelt out as well, for the terminal that shows no highlight.
    panel.pinned.extend(evidence.map(|evidence| {
        match quote.is_empty() {
            true => Row::new(Role::Warning, "▲ The quote is not in this result."),
            false => Row::new(Role::Good, "✓ Quoted: ")
                .text(&evidence.excerpt)
                .cut(),
        }
    }));
    panel
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

/// A line of a text whose length nobody has bounded.
pub fn bounded(line: &str) -> String {
    wording::clip(line, LONGEST_LINE)
}

pub fn fetched<'a>(
    state: &'a State,
    document: &Document,
    body: Option<&'a Result<(Clean, Lines), String>>,
    wrap: bool,
) -> Panel<'a> {
    let (title, about, row): (_, _, fn(&str) -> Row) = match document {
        Document::Describe(target) => ("Describe", target.qualified(), field),
        Document::Yaml(target) => ("YAML", target.qualified(), field),
        Document::Events(target) => ("Events", target.qualified(), by_severity),
        Document::Prompts(_) => ("What the model is told", String::new(), prose),
    };
    let sheet = match body {
        None => Sheet::Rows(words::message(Role::Accent, "Reading…", "")),
        Some(Err(error)) => Sheet::Rows(words::message(
            Role::Danger,
            "✗ It could not be read.",
            error,
        )),
        Some(Ok((text, lines))) => Sheet::Lazy(
            lines.len(),
            Box::new(move |index| {
                let line = bounded(lines.get(text, index));
                row(&line).cut_if(!wrap)
            }),
        ),
    };
    Panel::new(state, state.focus(), title, sheet).noting(Role::Text, about)
}

fn field(line: &str) -> Row {
    let is_key = |key: &str| key.len() - indent(key) < 48 && key.split_whitespace().count() <= 3;
    let key = line.find(": ").or(line.strip_suffix(':').map(str::len));
    let row = match key.map(|end| line.split_at(end + 1)) {
        _ if line.trim_start().starts_with("Warning ") => Row::new(Role::Warning, line),
        Some((key, value)) if is_key(key) => Row::new(Role::Accent, key).text(value),
        _ => Row::new(Role::Text, line),
    };
    row.indent(indent(line) + 2)
}

fn prose(line: &str) -> Row {
    if line.starts_with(['#', '=']) {
        Row::heading(line)
    } else {
        Row::new(Role::Text, line).indent(indent(line))
    }
}

fn by_severity(line: &str) -> Row {
    Row::new(severity(line), line).indent(2)
}

/// By the first level that the start of the line names.
pub fn severity(line: &str) -> Role {
    let head = &line[..line.floor_char_boundary(96)];
    let level = |word: &str| {
        let is_one_of = |names: &[&str]| names.iter().any(|name| word.eq_ignore_ascii_case(name));
        if is_one_of(&["error", "fatal", "panic", "critical", "exception"]) {
            Some(Role::Danger)
        } else if is_one_of(&["warn", "warning"]) {
            Some(Role::Warning)
        } else {
            is_one_of(&["info", "debug", "normal"]).then_some(Role::Text)
        }
    };
    let role = head
        .split(|c: char| !c.is_ascii_alphabetic())
        .find_map(level);
    role.unwrap_or_default()
}
