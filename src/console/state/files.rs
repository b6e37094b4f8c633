//! The Diff risk and Prompt lint tabs: what is loaded, and what is selected in it.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Item, Pane, State};
use crate::console::backend::DiffInput;
use crate::diff::{Level, Report, Risk};
use crate::lint::{FileReport, Issue};

/// Where each line of a text starts, so that a huge one can be shown from anywhere.
#[derive(Default)]
pub struct Lines(Vec<usize>);

#[derive(Default)]
pub struct DiffState {
    /// What to load again. A paste is not kept.
    pub input: Option<DiffInput>,
    pub loading: bool,
    pub source: String,
    pub report: Option<Result<Arc<Report>, String>>,
    pub lines: Lines,
    /// The worst risk on each line that has one.
    pub levels: HashMap<usize, Level>,
}

impl DiffState {
    pub fn begin(&mut self, input: &DiffInput) {
        self.input = (!matches!(input, DiffInput::Pasted(_))).then(|| input.clone());
        self.loading = true;
    }

    pub fn finish(&mut self, source: String, report: Result<Arc<Report>, String>) {
        let risks = report.iter().flat_map(|report| report.risks.iter().rev());
        self.levels = risks.map(|risk| (risk.line, risk.level)).collect();
        self.lines = Lines::of(report.as_ref().map_or("", |report| &report.diff));
        (self.source, self.report, self.loading) = (source, Some(report), false);
    }
}

impl Lines {
    pub fn of(text: &str) -> Self {
        let after_newlines = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1);
        Self(
            [0].into_iter()
                .chain(after_newlines)
                .filter(|at| *at < text.len())
                .collect(),
        )
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn get<'a>(&self, text: &'a str, index: usize) -> &'a str {
        let start = |index: usize| self.0.get(index).copied().unwrap_or(text.len());
        let line = text.get(start(index)..start(index + 1));
        line.unwrap_or_default().trim_end_matches(['\n', '\r'])
    }
}

impl State {
    pub fn diff_report(&self) -> Option<&Report> {
        self.diff.report.as_ref()?.as_deref().ok()
    }

    pub fn risks(&self) -> impl Iterator<Item = (usize, &Risk)> {
        let query = &self.cursor(Pane::Risks).query;
        let risks = self.diff_report().into_iter().flat_map(|r| &r.risks);
        risks.enumerate().filter(|(_, risk)| {
            let Risk {
                level,
                category,
                namespace,
                resource,
                description,
                rule,
                ..
            } = risk;
            query.is_empty()
                || query.matches(&format!(
                    "{level} {category} {namespace}/{resource} {description} {rule}"
                ))
        })
    }

    pub fn risk(&self) -> Option<(usize, &Risk)> {
        self.chosen(Pane::Risks, self.risks(), |(index, _)| Item::Risk(*index))
    }

    pub fn files(&self) -> impl Iterator<Item = &FileReport> {
        let query = &self.cursor(Pane::Files).query;
        let files = self.lint.iter().flat_map(|files| files.iter());
        files.filter(|file| query.matches(&format!("{} {}", file.verdict, file.path)))
    }

    pub fn file(&self) -> Option<&FileReport> {
        self.chosen(Pane::Files, self.files(), |file| {
            Item::File(file.path.clone())
        })
    }

    /// The gravest first, so that the one selected at first explains the verdict.
    pub fn issues(&self) -> impl Iterator<Item = (usize, &Issue)> {
        let query = &self.cursor(Pane::Issues).query;
        let issues = self.file().into_iter().flat_map(|file| &file.issues);
        let mut issues: Vec<_> = issues.enumerate().collect();
        issues.sort_by_key(|(_, issue)| std::cmp::Reverse(issue.severity));
        issues.into_iter().filter(|(_, issue)| {
            query.matches(&format!(
                "{} {} {}",
                issue.severity, issue.rule, issue.message
            ))
        })
    }

    pub fn issue(&self) -> Option<(usize, &Issue)> {
        self.chosen(Pane::Issues, self.issues(), |(index, _)| {
            Item::Issue(*index)
        })
    }

    /// The one that is selected in a list, or else its first.
    pub(super) fn chosen<T>(
        &self,
        pane: Pane,
        mut all: impl Iterator<Item = T>,
        item: impl Fn(&T) -> Item,
    ) -> Option<T> {
        let first = all.next()?;
        match &self.cursor(pane).selected {
            Some(selected) if item(&first) != *selected => {
                all.find(|one| item(one) == *selected).or(Some(first))
            }
            _ => Some(first),
        }
    }
}
