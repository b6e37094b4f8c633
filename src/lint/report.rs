//! What a lint run found.

use std::path::PathBuf;

use serde::Serialize;
use strum::Display;

use super::{Fix, Rule};

/// A file's verdict, and an issue's severity. Ordered from best to worst.
#[derive(Clone, Copy, Debug, Default, Display, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "UPPERCASE")]
#[strum(serialize_all = "UPPERCASE")]
pub enum Verdict {
    #[default]
    Ok,
    Warn,
    Block,
}

/// What the engine does when a template is rendered with exactly its variables.
#[derive(Clone, Copy, Debug, Default, Display, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Engine {
    #[default]
    Clean,
    /// It renders, but logs an error, or drops or garbles some of the text.
    Damaged,
    Throws,
}

/// Whether the code passes the text through the template engine.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Route {
    Rendered,
    NotRendered,
    Unknown,
}

/// The chat role in which a text reaches the model.
#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Role {
    System,
    User,
    Assistant,
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Issue {
    /// Counted from 1.
    pub line: usize,
    /// Counted from 1, in characters.
    pub column: usize,
    /// How many characters of the line the issue covers.
    #[serde(skip)]
    pub width: usize,
    pub rule: Rule,
    pub severity: Verdict,
    pub message: String,
    /// Advice, in a sentence.
    pub fix: String,
    /// Whether the file's [`Fix`] repairs this issue.
    pub fixable: bool,
}

/// A place in the code that uses a prompt.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct CallSite {
    pub path: String,
    pub line: usize,
}

/// A prompt file, or a Java file with the templates that are written inline in it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct FileReport {
    /// The path as it is shown.
    pub path: String,
    /// Where the file is on disk; `None` for one that is embedded.
    #[serde(skip)]
    pub location: Option<PathBuf>,
    pub verdict: Verdict,
    pub variables: Vec<String>,
    pub engine: Engine,
    pub route: Route,
    pub role: Role,
    pub call_sites: Vec<CallSite>,
    /// In the order of the file.
    pub issues: Vec<Issue>,
    /// The text, sanitised and redacted, with its lines numbered as in the file.
    #[serde(skip)]
    pub source: String,
    /// Every safe fix for this file, as one change.
    #[serde(skip)]
    pub fix: Option<Fix>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Report {
    /// Sorted by path.
    pub files: Vec<FileReport>,
    /// What the scan could not read or follow, other than prompt files.
    pub notes: Vec<String>,
}

impl Report {
    pub fn verdict(&self) -> Verdict {
        let verdicts = self.files.iter().map(|file| file.verdict);
        verdicts.max().unwrap_or_default()
    }

    pub fn count(&self, verdict: Verdict) -> usize {
        let files = self.files.iter();
        files.filter(|file| file.verdict == verdict).count()
    }
}
