//! The Prompt lint tab: files, the selected file's issues, and its source at the selected issue.

use std::path::Path;

use ratatui::layout::Rect;

use super::panel::{Panel, stack};
use super::{document, words};
use crate::console::keymap::Verb;
use crate::console::sheet::{Anchor, Row, Sheet, Spot};
use crate::console::state::{Item, Lines, Pane, State};
use crate::console::theme::Role;
use crate::lint::{Engine, FileReport, Verdict};

/// With more issues than this, only the selected one is shown whole.
const SPELT_OUT: usize = 3;

pub fn panels(state: &State, area: Rect) -> Vec<Panel<'_>> {
    let Some(file) = state.file() else {
        return vec![files(state).at(area)];
    };
    let width = (area.width / 3).clamp(28, 46);
    let right = Rect {
        x: width,
        width: area.width.saturating_sub(width),
        ..area
    };
    let detail = vec![
        (issues(state, file), area.height / 2),
        (source(state, file), area.height / 3),
    ];
    let mut panels = vec![files(state).at(Rect { width, ..area })];
    panels.extend(stack(right, detail, 1));
    panels
}

fn look(verdict: Verdict) -> (Role, String) {
    let (role, glyph) = match verdict {
        Verdict::Ok => (Role::Good, "✓"),
        Verdict::Warn => (Role::Warning, "!"),
        Verdict::Block => (Role::Danger, "✗"),
    };
    (role, format!(" {glyph} {:5} ", verdict.to_string()))
}

fn files(state: &State) -> Panel<'_> {
    let mut rows = Vec::new();
    let mut last_folder = None;
    for file in state.files() {
        let (folder, name) = file.path.rsplit_once('/').unwrap_or((".", &file.path));
        if last_folder.replace(folder) != Some(folder) {
            rows.push(Row::new(Role::Muted, format!("{folder}/")));
        }
        let (role, verdict) = look(file.verdict);
        rows.push(
            Row::new(role, verdict)
                .text(name)
                .cut()
                .item(Item::File(file.path.clone())),
        );
    }
    let all = state.lint.as_ref().map_or(&[][..], |files| files);
    if all.is_empty() {
        rows = words::message(Role::Accent, "Linting…", ":lint PATH adds a project.");
    } else if rows.is_empty() {
        rows = words::no_match();
    }
    let mut panel = Panel::of_rows(state, Pane::Files, format!("Files {}", all.len()), rows);
    let worst = all
        .iter()
        .map(|file| file.verdict)
        .max()
        .unwrap_or_default();
    if worst != Verdict::Ok {
        let count = all.iter().filter(|file| file.verdict == worst).count();
        panel = panel.noting(look(worst).0, format!("{count} {worst}"));
    }
    panel.listed()
}

fn issues<'a>(state: &'a State, file: &'a FileReport) -> Panel<'a> {
    let selected = state.issue().map(|(index, _)| index);
    let mut rows = Vec::new();
    for (index, issue) in state.issues() {
        let (role, severity) = look(issue.severity);
        let is_selected = selected == Some(index);
        let place = format!(" {}:{}", issue.line, issue.column);
        let mut own = vec![
            Row::blank()
                .bold(role, severity)
                .bold(Role::Text, issue.rule.to_string())
                .muted(place)
                .cut(),
            Row::lead(Role::Text, "   ")
                .text(&issue.message)
                .cut_if(!is_selected && file.issues.len() > SPELT_OUT),
        ];
        if is_selected {
            let fixable = if issue.fixable {
                format!(" {} fixes it.", state.keymap.key(Verb::Fix))
            } else {
                String::new()
            };
            own.push(
                Row::lead(Role::Accent, "   → ")
                    .text(&issue.fix)
                    .then(Role::Good, fixable),
            );
        }
        rows.extend(own.into_iter().map(|row| row.item(Item::Issue(index))));
    }
    if file.issues.is_empty() {
        rows.push(Row::new(Role::Good, "✓ No issues.").muted(" :lint PATH adds a project."));
    } else if rows.is_empty() {
        rows = words::no_match();
    }
    let variables = if file.variables.is_empty() {
        "none".into()
    } else {
        file.variables.join(", ")
    };
    let route = file.route.to_string().replace('_', " ");
    // This is of the text alone. With a variable missing, a render throws all the same.
    let syntax = match file.engine {
        Engine::Clean => "valid",
        Engine::Damaged => "garbles the text",
        Engine::Throws => "invalid",
    };
    let facts = format!(
        "Syntax: {syntax} · route: {route} · role: {} · variables: {variables}",
        file.role
    );
    rows.push(Row::new(Role::Muted, facts));
    rows.extend(file.call_sites.iter().map(|site| {
        Row::new(Role::Muted, format!("Used at {}:{}", site.path, site.line)).indent(2)
    }));
    let name = file.path.rsplit('/').next().unwrap_or_default();
    Panel::of_rows(
        state,
        Pane::Issues,
        format!("Issues {}", file.issues.len()),
        rows,
    )
    .noting(Role::Text, name)
    .listed()
}

fn source<'a>(state: &'a State, file: &'a FileReport) -> Panel<'a> {
    let lines = Lines::of(&file.source);
    let (count, chosen) = (lines.len(), state.issue().map(|(_, issue)| issue));
    let digits = count.to_string().len();
    let row = move |index: usize| {
        let (number, line) = (index + 1, document::bounded(lines.get(&file.source, index)));
        let worst = file
            .issues
            .iter()
            .filter(|issue| issue.line == number)
            .map(|issue| issue.severity)
            .max();
        let here = chosen.filter(|issue| issue.line == number);
        let gutter = format!(
            "{number:digits$}{} ",
            if here.is_some() { "▶" } else { " " }
        );
        let byte = |column: usize| {
            gutter.len()
                + line
                    .char_indices()
                    .nth(column)
                    .map_or(line.len(), |(at, _)| at)
        };
        let range = here.map(|issue| (issue.column.saturating_sub(1), issue.width.max(1)));
        let range = range.map(|(start, width)| byte(start)..byte(start + width));
        let mut row = Row::lead(
            worst.map_or(Role::Muted, |verdict| look(verdict).0),
            &gutter,
        )
        .text(&line);
        row.highlight(range.unwrap_or_default());
        row
    };
    let anchor = chosen.map_or(Anchor::Start, |issue| {
        Anchor::Around(Spot::of(issue.line.saturating_sub(1)))
    });
    Panel::new(
        state,
        Pane::Source,
        "Source",
        Sheet::Lazy(count, Box::new(row)),
    )
    .anchored(anchor)
}

pub fn fix<'a>(
    state: &'a State,
    path: &Path,
    preview: Option<&Result<String, String>>,
) -> Panel<'a> {
    let rows = match preview {
        None => words::message(
            Role::Accent,
            "Working out the fix…",
            "Nothing is changed yet.",
        ),
        Some(Err(error)) => words::message(
            Role::Danger,
            "✗ There is no fix, and nothing was changed.",
            error,
        ),
        Some(Ok(diff)) => words::diff_rows(diff).collect(),
    };
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let mut panel = Panel::of_rows(state, state.focus(), "Safe fix", rows).noting(Role::Text, name);
    if matches!(preview, Some(Ok(_))) {
        let enter = Row::blank()
            .bold(Role::Accent, "Enter")
            .text(" writes this to the file. ");
        panel
            .pinned
            .push(enter.bold(Role::Accent, "Esc").text(" changes nothing."));
    }
    panel
}
