//! Prompt lint: checks templates as Spring AI's engine reads them, and follows the code that feeds them.
#![allow(dead_code, unused_variables)]

mod report;
mod settings;

use std::path::PathBuf;

pub use report::{CallSite, Engine, FileReport, Issue, Report, Role, Route, Verdict};
pub use settings::Settings;

#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Delimiters;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::Display, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Rule {
    JsonBrace,
}

impl Rule {
    pub fn explanation(self) -> &'static str {
        todo!()
    }
}

/// Every safe fix for one file. Show `diff()`, then `apply()`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix;

#[derive(Debug, thiserror::Error)]
#[error("the fix was not applied")]
pub struct FixError;

impl Fix {
    /// A unified diff, sanitised and redacted. No I/O.
    pub fn diff(&self) -> String {
        todo!()
    }

    /// Replaces the file atomically, unless it changed since it was linted.
    pub fn apply(&self) -> Result<(), FixError> {
        todo!()
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the template was not rendered")]
pub struct RenderError;

impl FileReport {
    /// The issues with their source lines, as rustc prints them, without colour.
    pub fn diagnostics(&self) -> String {
        todo!()
    }
}

/// Lints files and folders. It blocks on the disk; a path that cannot be read is a BLOCK in the report.
pub fn check(paths: &[PathBuf], settings: &Settings) -> Report {
    Report::default()
}

/// Changes when a file that `check` reads for these paths changes. It reads only metadata, so it can be polled.
pub fn fingerprint(paths: &[PathBuf]) -> u64 {
    0
}

/// Lints the small faulty project that is embedded for the demo.
pub fn demo() -> Report {
    demo_after(&[])
}

/// The demo project as it is after these fixes, which touch no disk.
pub fn demo_after(fixes: &[Fix]) -> Report {
    Report::default()
}

/// Lints one of our own prompts, which is rendered in `role` with exactly the variables `fed`.
pub fn check_prompt(name: &str, text: &str, fed: &[&str], role: Role) -> FileReport {
    todo!()
}

/// Renders a template. An empty value is false in `{if(x)}`.
pub fn render(text: &str, values: &[(&str, &str)]) -> Result<String, RenderError> {
    todo!()
}
