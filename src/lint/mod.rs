//! Prompt lint: checks templates as Spring AI's engine reads them, and follows the code that feeds them.
//!
//! `discover` finds the files, `java` traces how each prompt is used, `rules` judge a prompt in one
//! usage with the help of `template`, and `assess` gathers their findings into a [`Report`].

mod assess;
mod demo;
mod discover;
mod draft;
mod fix;
mod java;
mod output;
mod project;
mod report;
mod rules;
mod settings;
mod template;
#[cfg(test)]
mod testing;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

pub use demo::demo_after;
pub use fix::Fix;
use java::{Origin, Usage};
use project::{File, Kind};
pub use report::{CallSite, Engine, FileReport, Issue, Report, Role, Route, Verdict};
pub use rules::Rule;
pub use settings::Settings;
pub use template::Delimiters;
use template::{Template, Value};

#[derive(Debug, thiserror::Error)]
pub enum RenderError {
    #[error("line {line}: {reason}")]
    Invalid { line: usize, reason: String },
    #[error("the template reads `{0}`, which has no value")]
    Unfed(String),
    #[error("the template's loops print far more than a prompt can hold")]
    TooLong,
}

/// Lints files and folders. It blocks on the disk; a path that cannot be read is a BLOCK in the report.
pub fn check(paths: &[PathBuf], settings: &Settings) -> Report {
    assess::assess(&discover::discover(paths), settings)
}

/// Changes when a file under these paths that may matter changes. It reads only metadata, so it can be polled.
pub fn fingerprint(paths: &[PathBuf]) -> u64 {
    let mut hasher = DefaultHasher::new();
    let may_matter =
        |file: &&File| file.kind != Kind::Other || file.full_path.contains("/resources/");
    for file in discover::discover(paths).files.iter().filter(may_matter) {
        let metadata = std::fs::metadata(&file.full_path).ok();
        (
            &file.full_path,
            metadata.map(|metadata| (metadata.len(), metadata.modified().ok())),
        )
            .hash(&mut hasher);
    }
    hasher.finish()
}

/// Lints one of our own prompts, which is rendered in `role` with exactly the variables `fed`.
pub fn check_prompt(name: &str, text: &str, fed: &[&str], role: Role) -> FileReport {
    let fed = fed
        .iter()
        .map(|&key| (key.to_owned(), Origin::Unknown))
        .collect();
    let file = File::in_memory(name, Kind::Prompt, text.to_owned());
    assess::assess_own(
        &file,
        Usage {
            fed,
            ..Usage::new(role, Route::Rendered)
        },
    )
}

/// Renders a template. An empty value is false in `{if(x)}`.
pub fn render(text: &str, values: &[(&str, &str)]) -> Result<String, RenderError> {
    let template =
        Template::compile(text, Delimiters::BRACES).map_err(|error| RenderError::Invalid {
            line: draft::line_of(text, error.at),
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
