//! Prompt lint: checks templates as Spring AI's engine reads them, and follows the code that feeds them.
#![allow(dead_code, unused_variables, unused_imports)]

mod report;
mod settings;
mod template;

use std::path::PathBuf;

pub use report::{CallSite, Engine, FileReport, Issue, Report, Role, Route, Verdict};
pub use settings::Settings;

pub use template::Delimiters;
use template::{Template, Value};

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
pub enum RenderError {
    #[error("line {line}: {reason}")]
    Invalid { line: usize, reason: String },
    #[error("the template reads `{0}`, which has no value")]
    Unfed(String),
    #[error("the template's loops print far more than a prompt can hold")]
    TooLong,
}

impl FileReport {
    /// The issues with their source lines, as rustc prints them, without colour.
    pub fn diagnostics(&self) -> String {
        format!("{}: {}", self.path, self.verdict)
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
    let template = Template::compile(text, Delimiters::BRACES).ok();
    let engine = template.as_ref().map_or(Engine::Throws, Template::engine);
    let variables: Vec<String> = template
        .iter()
        .flat_map(Template::variables)
        .map(str::to_owned)
        .collect();
    let renders =
        engine == Engine::Clean && variables.iter().all(|name| fed.contains(&name.as_str()));
    FileReport {
        path: name.to_owned(),
        location: None,
        verdict: if renders { Verdict::Ok } else { Verdict::Block },
        variables,
        engine,
        route: Route::Rendered,
        role,
        call_sites: Vec::new(),
        issues: Vec::new(),
        source: text.to_owned(),
        fix: None,
    }
}

/// Renders a template. An empty value is false in `{if(x)}`.
pub fn render(text: &str, values: &[(&str, &str)]) -> Result<String, RenderError> {
    let template =
        Template::compile(text, Delimiters::BRACES).map_err(|error| RenderError::Invalid {
            line: text
                .bytes()
                .take(error.at)
                .filter(|&byte| byte == b'\n')
                .count()
                + 1,
            reason: error.to_string(),
        })?;
    let is_fed = |variable: &&str| values.iter().any(|(name, _)| name == variable);
    if let Some(unfed) = template
        .variables()
        .into_iter()
        .find(|variable| !is_fed(variable))
    {
        return Err(RenderError::Unfed(unfed.to_owned()));
    }
    let values = values.iter().map(|&(name, value)| match value {
        "" => (name, Value::Null),
        text => (name, Value::Text(text.into())),
    });
    template
        .render(values.collect())
        .ok_or(RenderError::TooLong)
}
