//! The `prompt-check-<timestamp>.md` report that quality gates read.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::lint::{FileReport, Report, Rule};
use crate::text::escape_markdown;

const CONFLICTS: [Rule; 9] = [
    Rule::DollarBrace,
    Rule::DoubleBrace,
    Rule::FormatSpecifier,
    Rule::VariableName,
    Rule::JsonBrace,
    Rule::DelimiterClash,
    Rule::NeedlessEscape,
    Rule::TemplateSyntax,
    Rule::PhantomVariable,
];
const ROLE_ISSUES: [Rule; 6] = [
    Rule::RoleSplit,
    Rule::SecretInPrompt,
    Rule::PersonalData,
    Rule::UntrustedInSystem,
    Rule::UndelimitedInput,
    Rule::InputInTemplate,
];

impl Report {
    /// Writes a new report into `folder`, and never over an earlier one.
    pub fn write_markdown(&self, folder: &Path, now: Timestamp) -> io::Result<PathBuf> {
        fs::create_dir_all(folder)?;
        let stem = format!("prompt-check-{}", now.strftime("%Y%m%d-%H%M%S"));
        let mut path = folder.join(format!("{stem}.md"));
        let mut earlier = 1;
        loop {
            match fs::File::create_new(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => earlier += 1,
                file => {
                    return file?
                        .write_all(self.to_markdown(now).as_bytes())
                        .map(|()| path);
                }
            }
            path = folder.join(format!("{stem}_{earlier}.md"));
        }
    }

    fn to_markdown(&self, now: Timestamp) -> String {
        let mut lines = vec![
            "# Prompt check\n".to_owned(),
            format!(
                "Verdict: **{}**. {} {}\n",
                self.verdict(),
                self.totals(),
                now.strftime("%Y-%m-%d %H:%M:%S UTC")
            ),
            "| File | Variables | Conflicts | Role issues | Verdict |\n|---|---|---|---|---|"
                .to_owned(),
        ];
        lines.extend(self.files.iter().map(|file| {
            let variables = or_dash(file.variables.iter().map(|name| code(name)).collect());
            format!(
                "| {} | {variables} | {} | {} | {} |",
                code(&file.path),
                tally(file, &CONFLICTS),
                tally(file, &ROLE_ISSUES),
                file.verdict
            )
        }));
        if self.files.iter().any(|file| !file.issues.is_empty()) {
            lines.push("\n## Issues\n".to_owned());
        }
        for file in &self.files {
            lines.extend(file.issues.iter().map(|issue| {
                let place = code(&format!("{}:{}", file.path, issue.line));
                format!(
                    "- **{}** {place} `{}`: {}\n  - Fix: {}",
                    issue.severity,
                    issue.rule,
                    prose(&issue.message),
                    prose(&issue.fix)
                )
            }));
        }
        lines.extend(
            self.notes
                .iter()
                .map(|note| format!("\nNote: {}", escape_markdown(note))),
        );
        lines.join("\n") + "\n"
    }
}

fn tally(file: &FileReport, rules: &[Rule]) -> String {
    let mut counts: BTreeMap<Rule, usize> = BTreeMap::new();
    for issue in file
        .issues
        .iter()
        .filter(|issue| rules.contains(&issue.rule))
    {
        *counts.entry(issue.rule).or_default() += 1;
    }
    or_dash(
        counts
            .iter()
            .map(|(rule, count)| format!("{rule} ({count})"))
            .collect(),
    )
}

fn or_dash(items: Vec<String>) -> String {
    if items.is_empty() {
        "-".to_owned()
    } else {
        items.join(", ")
    }
}

fn code(text: &str) -> String {
    if text.contains(['`', '|']) {
        escape_markdown(text)
    } else {
        format!("`{text}`")
    }
}

/// Our messages put whatever they take from a file in code spans, where it is inert.
fn prose(message: &str) -> String {
    let outside = |text: &str| text.replace('<', "&lt;").replace('[', r"\[");
    let pieces: Vec<_> = message
        .split('`')
        .enumerate()
        .map(|(index, piece)| {
            if index % 2 == 0 {
                outside(piece)
            } else {
                piece.to_owned()
            }
        })
        .collect();
    pieces.join("`")
}
