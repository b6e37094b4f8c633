//! The lines between entries: helmfile's progress, a tool's errors, and traces of a damaged diff.

use super::{Detail, Document, Entry, Line, Sign, Tool, Verb, helm};
use crate::diff::tree::split_key;
use crate::text;
use crate::wording;

/// What a tool prints merely because there were changes.
const HARMLESS: [&str; 2] = [
    "Error: identified at least one change",
    "Error: plugin \"diff\" exited with error",
];

/// How CI runners report an exit code. The tools use 1 and 2 for changes; any other is a failure.
const EXIT_REPORTS: [&str; 3] = [
    "##[error]Process completed with exit code",
    "Error: Process completed with exit code",
    "ERROR: Job failed: ",
];

const ERROR_STARTS: [&str; 13] = [
    "error:",
    "error from server",
    "error validating",
    "error when",
    "fatal:",
    "fata[",
    "erro[",
    "panic:",
    "##[error]",
    "unable to connect to the server",
    "the connection to the server",
    "failed to ",
    "rpc error:",
];

const ERROR_PARTS: [&str; 13] = [
    // helm-diff's `json` form leaves that object out, and goes on.
    "error processing report entry",
    "exited with non-zero status",
    "failed processing release",
    "level=fatal",
    "level=error",
    "\"level\":\"fatal\"",
    "\"level\":\"error\"",
    "command not found",
    "--allow-unreleased` to",
    "no releases found that matches",
    "could not deduce",
    "Failed Releases",
    "Segmentation fault",
];

const CUT_MARKS: [&str; 5] = [
    "truncated",
    "log exceeded",
    "output exceed",
    "lines omitted",
    "length greater than max",
];

/// After these nothing belongs to the entry before.
const SECTIONS: [&str; 14] = [
    "Comparing release=",
    "Affected releases are:",
    "No affected releases",
    "Identified at least one change",
    "Upgrading release=",
    "Listing releases matching",
    "Release \"",
    "NAME:",
    "in ",
    "ERROR:",
    "Plan: ",
    "======",
    "```",
    "diff ",
];

pub fn ends_entry(line: &str) -> bool {
    SECTIONS.iter().any(|start| line.starts_with(start))
        || release_outcome(line).is_some()
        || rejected_object(line).is_some()
}

/// `  NAME (CHART) UPDATED` or `DELETED`: the name, and whether it is deleted.
pub fn release_outcome(line: &str) -> Option<(&str, bool)> {
    let line = line.trim_end();
    let rest = line
        .strip_suffix(") DELETED")
        .or_else(|| line.strip_suffix(") UPDATED"))?;
    let (name, _chart) = rest.strip_prefix("  ").unwrap_or(rest).split_once(" (")?;
    (!name.is_empty() && !name.contains(' ')).then_some((name, line.ends_with("DELETED")))
}

/// `The Deployment "x" is invalid: REASON`, or `… Deployment.apps "x" is invalid: REASON`.
fn rejected_object(line: &str) -> Option<(&str, &str, &str)> {
    let (before, reason) = line.split_once("\" is invalid:")?;
    let (before, name) = before.rsplit_once(" \"")?;
    let kind = before.rsplit(' ').next()?.split('.').next()?;
    kind.starts_with(char::is_uppercase)
        .then_some((kind, name, reason.trim()))
}

#[derive(Default)]
pub struct Log<'a> {
    /// Of the release being compared.
    pub release_namespace: &'a str,
    /// Releases that helmfile says it would update.
    updated: Vec<&'a str>,
    /// The totals of `simple` output's `Plan:` lines.
    planned: Option<usize>,
    first_stray: Option<u32>,
    /// helmfile is past comparing, and prints Helm's notes and tables.
    applying: bool,
    failed: bool,
}

impl<'a> Log<'a> {
    pub fn read(&mut self, line: &'a str, number: u32, document: &mut Document<'a>) {
        if let Some(rest) = line.strip_prefix("Comparing release=") {
            document.releases.extend(rest.split(',').next());
            document.recognised = true;
            self.release_namespace = rest
                .split_once(", namespace=")
                .map_or("", |(_, namespace)| namespace.trim());
            self.applying = false;
        } else if let Some((name, is_deleted)) = release_outcome(line) {
            document.recognised = true;
            document.releases.push(name);
            if is_deleted {
                let release = Entry::new(Tool::Helm, number, ["", "Release", "", name]);
                document.entries.push(Entry {
                    verb: Verb::Removed,
                    detail: Detail::Listed,
                    ..release
                });
            } else {
                self.updated.push(name);
            }
        } else if let Some(counts) = line
            .strip_prefix("Plan: ")
            .filter(|rest| rest.contains(" to destroy"))
        {
            let total = counts
                .split(' ')
                .filter_map(|word| word.parse::<u32>().ok())
                .map(|count| count as usize);
            self.planned = Some(self.planned.unwrap_or(0) + total.sum::<usize>());
            document.recognised = true;
        } else if line.starts_with("No affected releases")
            || line.starts_with("====== No Differences found")
        {
            document.recognised = true;
        } else if line.starts_with("Upgrading release=") || line.starts_with("NOTES:") {
            self.applying = true;
        } else {
            self.read_trouble(line, number, document);
        }
    }

    fn read_trouble(&mut self, line: &'a str, number: u32, document: &mut Document<'a>) {
        if let Some((kind, name, reason)) = rejected_object(line) {
            let lines = vec![Line {
                sign: Sign::Both,
                number,
                text: reason,
            }];
            let object = Entry::new(Tool::Kubectl, number, ["", kind, "", name]);
            document.entries.push(Entry {
                detail: Detail::Rejected,
                lines,
                ..object
            });
            self.fail(document, || {
                format!("the API server rejected {kind}/{name}, and the diff stopped there")
            });
        } else if let Some(reason) = line.strip_prefix("* ")
            && let Some(entry) = document
                .entries
                .last_mut()
                .filter(|last| last.detail == Detail::Rejected)
        {
            entry.lines.push(Line {
                sign: Sign::Both,
                number,
                text: reason,
            });
        } else if is_error(line) {
            self.fail(document, || {
                format!("line {number} is a tool's error: {}", quote(line))
            });
        } else if is_cut_mark(line) {
            document.problems.push(format!(
                "line {number} says that output is missing: {}",
                quote(line)
            ));
        } else if !self.applying && !self.failed && is_stray(line) {
            self.first_stray.get_or_insert(number);
        }
    }

    /// One failure prints many lines, and the first says the most.
    fn fail(&mut self, document: &mut Document<'a>, problem: impl FnOnce() -> String) {
        if !std::mem::replace(&mut self.failed, true) {
            document.problems.push(problem());
        }
        document.recognised = true;
    }

    pub fn finish(self, document: &mut Document<'a>) {
        document.releases.sort_unstable();
        document.releases.dedup();
        let objects = || {
            document
                .entries
                .iter()
                .filter(|entry| entry.kind != "Release")
        };
        let listed = objects()
            .filter(|entry| entry.detail == Detail::Listed)
            .count();
        let shown = objects().count();
        let mut problems = Vec::new();
        match self.planned {
            None if listed > 0 => {
                problems.push("the list of changes ends without its `Plan:` line".into())
            }
            Some(planned) if planned > shown => problems.push(format!(
                "the plan counts {planned} changes, and only {shown} are listed"
            )),
            _ => {}
        }
        if shown == 0 && !self.updated.is_empty() {
            problems.push(format!(
                "helmfile updates {}, but its stdout, with the diff, is missing",
                wording::count(self.updated.len(), "release")
            ));
        } else if shown == 0 && self.applying && document.releases.is_empty() {
            problems
                .push("this is helmfile's log, and its stdout, with the diff, is missing".into());
            document.recognised = true;
        }
        if let Some(line) = self.first_stray {
            problems.push(format!(
                "line {line} looks like part of a diff, but belongs to no object that could be read"
            ));
        }
        document.problems.append(&mut problems);
    }
}

/// An API error may go on to print the whole object, a Secret's data included.
fn quote(line: &str) -> String {
    let own_words = line
        .split(['{', '['])
        .next()
        .filter(|words| words.len() > 20)
        .unwrap_or(line);
    wording::clip(
        &text::clean(own_words.split("{\"").next().unwrap_or_default().trim()),
        240,
    )
}

fn is_error(line: &str) -> bool {
    let is_one_of = |starts: &[&str]| starts.iter().any(|start| line.starts_with(start));
    let code = line.trim_end_matches(['.', ' ']).rsplit(' ').next();
    let exits_for_changes = is_one_of(&EXIT_REPORTS) && matches!(code, Some("1" | "2"));
    if line.starts_with([' ', '+', '-']) || is_one_of(&HARMLESS) || exits_for_changes {
        return false;
    }
    let starts = |start: &&str| {
        line.get(..start.len())
            .is_some_and(|own| own.eq_ignore_ascii_case(start))
    };
    let is_helmfiles = line.starts_with("in ")
        && [".yaml: ", ".yml: ", ".gotmpl: "]
            .iter()
            .any(|end| line.contains(end));
    ERROR_STARTS.iter().any(starts)
        || is_helmfiles
        || line.trim_end() == "Killed"
        || ERROR_PARTS.iter().any(|part| line.contains(part))
}

fn is_cut_mark(line: &str) -> bool {
    line.len() < 200 && !line.starts_with([' ', '+', '-']) && {
        let line = line.to_lowercase();
        CUT_MARKS.iter().any(|mark| line.contains(mark))
    }
}

/// A changed line, a hunk or a header that no reader took.
fn is_stray(line: &str) -> bool {
    let changed = line
        .strip_prefix(['+', '-', '<', '>'])
        .map(|rest| rest.trim_start_matches([' ', '-']));
    let is_field = changed
        .and_then(split_key)
        .is_some_and(|(key, _)| key.starts_with(char::is_lowercase));
    let is_cut_header =
        line.starts_with("===== ") || line.starts_with("diff -") || line.starts_with("Only in ");
    is_field || is_cut_header || line.starts_with("@@ -") || helm::has_header_ending(line)
}
