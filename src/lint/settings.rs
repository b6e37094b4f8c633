//! The `[lint]` section of the config.

use globset::{GlobBuilder, GlobMatcher};
use serde::{Deserialize, Serialize};

use super::{Delimiters, Rule};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The delimiters of a template whose call site sets none.
    pub delimiters: Delimiters,
    /// Rules that are off everywhere.
    pub disable: Vec<Rule>,
    /// Rules that are off for some paths.
    pub ignore: Vec<Ignore>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ignore {
    pub path: PathPattern,
    /// With no rules named, the files are left out altogether.
    #[serde(default)]
    pub rules: Vec<Rule>,
}

impl Settings {
    pub(super) fn skips(&self, path: &str) -> bool {
        let mut ignored = self.ignore.iter();
        ignored.any(|ignore| ignore.rules.is_empty() && ignore.path.matches(path))
    }

    pub(super) fn enables(&self, rule: Rule, path: &str) -> bool {
        let off_here = |ignore: &Ignore| ignore.rules.contains(&rule) && ignore.path.matches(path);
        !self.disable.contains(&rule) && !self.ignore.iter().any(off_here)
    }
}

/// A glob that matches a file, or a folder above it, at any depth.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct PathPattern {
    written: String,
    matcher: GlobMatcher,
}

impl PathPattern {
    fn matches(&self, path: &str) -> bool {
        let mut ancestors = std::path::Path::new(path).ancestors();
        ancestors.any(|path| self.matcher.is_match(path))
    }
}

impl TryFrom<String> for PathPattern {
    type Error = globset::Error;

    fn try_from(written: String) -> Result<Self, Self::Error> {
        let anywhere = format!("**/{}", written.trim_start_matches("./").trim_matches('/'));
        let glob = GlobBuilder::new(&anywhere)
            .literal_separator(true)
            .build()?;
        let matcher = glob.compile_matcher();
        Ok(Self { written, matcher })
    }
}

impl From<PathPattern> for String {
    fn from(pattern: PathPattern) -> Self {
        pattern.written
    }
}

impl PartialEq for PathPattern {
    fn eq(&self, other: &Self) -> bool {
        self.written == other.written
    }
}

impl Eq for PathPattern {}
