//! Turns findings into a file's report: lines and columns, the verdict, the fix, and masked source.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;

use super::assess::shown_path;
use super::project::File;
use super::rules::{self, Finding};
use super::{CallSite, Delimiters, Engine, FileReport, Fix, Issue, Role, Route, Rule, Settings};
use crate::text;

/// The gravest are kept; a file with more than this needs no more telling.
const MAX_ISSUES: usize = 500;

#[derive(Default)]
pub struct Draft {
    pub findings: Vec<Finding>,
    pub variables: BTreeSet<String>,
    pub engine: Engine,
    pub routes: BTreeSet<Route>,
    pub roles: BTreeSet<Role>,
    pub call_sites: BTreeSet<CallSite>,
    /// To be masked, beyond those that show in the file's own text.
    pub secrets: Vec<Range<usize>>,
    /// The delimiters with which the file is surely rendered, if it is.
    pub repair_with: Option<Delimiters>,
}

impl Draft {
    pub fn of(finding: Finding) -> Self {
        Self {
            findings: vec![finding],
            ..Self::default()
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.findings.extend(other.findings);
        self.variables.extend(other.variables);
        self.engine = self.engine.max(other.engine);
        self.routes.extend(other.routes);
        self.roles.extend(other.roles);
        self.call_sites.extend(other.call_sites);
        self.secrets.extend(other.secrets);
    }

    /// Repairing these would give the file its first variables, and with them no new repairs.
    pub fn only_misspells_variables(&self) -> bool {
        self.findings
            .iter()
            .all(|finding| finding.edit.is_none() || finding.rule == Rule::DoubleBrace)
    }

    pub fn finish(
        mut self,
        file: &File,
        text: &str,
        secrets: &[Range<usize>],
        settings: &Settings,
    ) -> FileReport {
        let mut findings = self.findings;
        findings.retain(|finding| settings.enables(finding.rule, &file.full_path));
        findings
            .sort_by_key(|finding| (finding.span.start, finding.rule, Reverse(finding.severity)));
        findings.dedup_by(|next, kept| {
            (next.rule, &next.span) == (kept.rule, &kept.span)
                && (!next.span.is_empty() && next.rule != Rule::GhostKey
                    || next.message == kept.message)
        });
        if findings.len() >= MAX_ISSUES {
            // Half a repair would leave work for a second run.
            self.repair_with = None;
            findings.sort_by_key(|finding| Reverse(finding.severity));
            findings.truncate(MAX_ISSUES);
            findings.sort_by_key(|finding| finding.span.start);
        }
        let fix = self
            .repair_with
            .and_then(|delimiters| Fix::new(file, text, &findings, delimiters));
        let mut cursor = Cursor::new(text);
        let issues: Vec<_> = findings
            .into_iter()
            .map(|finding| cursor.issue(finding, fix.is_some()))
            .collect();
        self.secrets.extend_from_slice(secrets);
        FileReport {
            path: shown_path(file),
            location: file.location.clone(),
            verdict: issues
                .iter()
                .map(|issue| issue.severity)
                .max()
                .unwrap_or_default(),
            variables: self.variables.into_iter().collect(),
            engine: self.engine,
            route: [Route::Rendered, Route::Unknown, Route::NotRendered]
                .into_iter()
                .find(|route| self.routes.contains(route))
                .unwrap_or(Route::Unknown),
            role: self.roles.first().copied().unwrap_or(Role::Unknown),
            call_sites: self.call_sites.into_iter().collect(),
            issues,
            source: masked(text, self.secrets),
            fix,
        }
    }
}

pub fn line_of(text: &str, at: usize) -> usize {
    memchr::memchr_iter(b'\n', text.as_bytes().get(..at).unwrap_or_default()).count() + 1
}

/// A text that is safe to show.
pub fn shown(text: &str) -> String {
    masked(text, rules::find_secrets(text))
}

/// A star for each character of a secret keeps the columns after it true.
fn masked(text: &str, mut secrets: Vec<Range<usize>>) -> String {
    secrets.sort_by_key(|secret| Reverse(secret.start));
    let mut is_secret = |at: usize| {
        while secrets.pop_if(|secret| secret.end <= at).is_some() {}
        secrets.last().is_some_and(|secret| secret.start <= at)
    };
    let starred: String = text
        .char_indices()
        .map(|(at, c)| if is_secret(at) && c != '\n' { '*' } else { c })
        .collect();
    match text::sanitize(&starred) {
        // Dropping hidden characters can join the halves of a secret.
        visible if visible.len() + starred.matches('\r').count() < starred.len() => {
            text::redact(&visible).text
        }
        visible => visible.into_owned(),
    }
}

/// Finds the lines and columns of findings that come in order, in one pass.
struct Cursor<'t> {
    text: &'t str,
    at: usize,
    line: usize,
    column: usize,
}

impl<'t> Cursor<'t> {
    fn new(text: &'t str) -> Self {
        Self {
            text,
            at: 0,
            line: 1,
            column: 1,
        }
    }

    fn issue(&mut self, finding: Finding, has_fix: bool) -> Issue {
        let start = self
            .text
            .floor_char_boundary(finding.span.start)
            .max(self.at);
        for c in self.text.get(self.at..start).unwrap_or_default().chars() {
            (self.line, self.column) = if c == '\n' {
                (self.line + 1, 1)
            } else {
                (self.line, self.column + 1)
            };
        }
        self.at = start;
        let covered = self
            .text
            .get(start..self.text.ceil_char_boundary(finding.span.end))
            .unwrap_or_default();
        Issue {
            line: self.line,
            column: self.column,
            width: covered
                .lines()
                .next()
                .unwrap_or_default()
                .chars()
                .count()
                .max(1),
            rule: finding.rule,
            severity: finding.severity,
            message: finding.message,
            fix: finding.fix,
            fixable: has_fix && finding.edit.is_some(),
        }
    }
}
