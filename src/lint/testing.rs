//! Lints projects that are held in memory.

use super::discover::kind_of;
use super::project::{File, Project};
use super::{FileReport, Report, Settings};

/// A bare name is put where a Maven project keeps files of its kind.
pub fn lint(files: &[(&str, &str)]) -> Report {
    let file = |&(name, text): &(&str, &str)| {
        let path = match name.rsplit('.').next() {
            _ if name.contains('/') => name.to_owned(),
            Some("java") => format!("src/main/java/{name}"),
            Some("yml" | "properties") => format!("src/main/resources/{name}"),
            _ => format!("src/main/resources/prompts/{name}"),
        };
        File::in_memory(&path, kind_of(&path), text.to_owned())
    };
    let project = Project {
        files: files.iter().map(file).collect(),
        notes: Vec::new(),
    };
    super::assess::assess(&project, &Settings::default())
}

/// A file's issues as `BLOCK:rule WARN:rule`, or `OK`.
pub fn issues(file: &FileReport) -> String {
    let issues: Vec<_> = file
        .issues
        .iter()
        .map(|issue| format!("{}:{}", issue.severity, issue.rule))
        .collect();
    if issues.is_empty() {
        "OK".to_owned()
    } else {
        issues.join(" ")
    }
}
