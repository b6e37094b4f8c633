//! Issues with their source lines, as rustc prints them.

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};

use crate::lint::{FileReport, Issue, Report, Verdict};
use crate::wording;

/// A longer line is data rather than prose, and is only pointed at.
const MAX_LINE_BYTES: usize = 4000;

impl FileReport {
    /// Without colour.
    pub fn diagnostics(&self) -> String {
        self.diagnostics_by(&Renderer::plain())
    }

    fn diagnostics_by(&self, renderer: &Renderer) -> String {
        let lines: Vec<_> = self.source.lines().collect();
        let one = |issue: &Issue| {
            let line = lines
                .get(issue.line.saturating_sub(1))
                .filter(|line| line.len() <= MAX_LINE_BYTES);
            diagnostic(&self.path, issue, line.copied(), renderer) + "\n\n"
        };
        self.issues.iter().map(one).collect()
    }
}

fn diagnostic(path: &str, issue: &Issue, line: Option<&str>, renderer: &Renderer) -> String {
    let level = if issue.severity == Verdict::Block {
        Level::ERROR
    } else {
        Level::WARNING
    };
    let title = level
        .with_name(issue.severity.to_string())
        .primary_title(&issue.message)
        .id(issue.rule.to_string());
    let group = match line {
        Some(line) => {
            let byte = |column: usize| {
                line.char_indices()
                    .nth(column.saturating_sub(1))
                    .map_or(line.len(), |(at, _)| at)
            };
            let marked =
                AnnotationKind::Primary.span(byte(issue.column)..byte(issue.column + issue.width));
            title.element(
                Snippet::source(line)
                    .line_start(issue.line)
                    .path(path)
                    .annotation(marked),
            )
        }
        None => title.element(
            Origin::path(path)
                .line(issue.line)
                .char_column(issue.column),
        ),
    };
    renderer.render(&[group.element(Level::HELP.message(&issue.fix))])
}

impl Report {
    /// Every diagnostic, then a line for each file, then the totals.
    pub fn to_text(&self, colour: bool) -> String {
        let renderer = if colour {
            Renderer::styled()
        } else {
            Renderer::plain()
        };
        let diagnostics = self.files.iter().map(|file| file.diagnostics_by(&renderer));
        let verdicts = self
            .files
            .iter()
            .map(|file| format!("{:<5}  {}\n", file.verdict, file.path));
        let fixable = self
            .files
            .iter()
            .flat_map(|file| &file.issues)
            .filter(|issue| issue.fixable)
            .count();
        let offer = (fixable > 0).then(|| {
            format!(
                "`--fix` repairs {}; add `--dry-run` to see how.\n",
                wording::count(fixable, "issue")
            )
        });
        diagnostics
            .chain(verdicts)
            .chain([self.totals() + "\n"])
            .chain(offer)
            .collect()
    }

    pub fn totals(&self) -> String {
        let counts = [Verdict::Block, Verdict::Warn, Verdict::Ok]
            .map(|verdict| (self.count(verdict), verdict));
        let counts: Vec<_> = counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, verdict)| format!("{count} {verdict}"))
            .collect();
        match self.files.len() {
            0 => "No prompts were found.".to_owned(),
            files => format!(
                "{} checked: {}.",
                wording::count(files, "file"),
                counts.join(", ")
            ),
        }
    }
}
