//! Claims, and the quotes that prove them.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, EnumString};

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    EnumIter,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Category {
    ResourceLimit,
    Dependency,
    Config,
    Image,
    Scheduling,
    Application,
    Infrastructure,
    #[default]
    Unknown,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Finding {
    /// `f1`, `f2`, ... in the order given. Grounding assigns it.
    pub id: String,
    pub primary: bool,
    pub category: Category,
    pub hypothesis: String,
    pub confidence: f64,
    pub evidence: Vec<Evidence>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Evidence {
    pub step_id: String,
    pub excerpt: String,
}

impl Evidence {
    /// Where the excerpt stands in `text`. Runs of whitespace may differ; nothing else may.
    pub fn locate(&self, text: &str) -> Option<Range<usize>> {
        let mut words = self.excerpt.split_whitespace();
        let first = words.next()?;
        let mut from = 0;
        while let Some(offset) = text.get(from..)?.find(first) {
            let start = from + offset;
            let rest = words
                .clone()
                .try_fold(text.get(start + first.len()..)?, |rest, word| {
                    rest.strip_prefix(char::is_whitespace)?
                        .trim_start()
                        .strip_prefix(word)
                });
            if let Some(rest) = rest {
                return Some(start..text.len() - rest.len());
            }
            from = start + first.chars().next()?.len_utf8();
        }
        None
    }
}

/// A quote or a finding that grounding dropped.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Discarded {
    pub finding_id: String,
    /// Empty when a whole finding was dropped; `excerpt` is then its hypothesis.
    pub step_id: String,
    pub excerpt: String,
    pub reason: String,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn located<'a>(excerpt: &str, text: &'a str) -> Option<&'a str> {
        Evidence {
            excerpt: excerpt.into(),
            ..Evidence::default()
        }
        .locate(text)
        .map(|range| &text[range])
    }

    #[test]
    fn only_whitespace_runs_may_differ() {
        assert_eq!(
            located(" exit  code 1", "é exit\n\tcode 12"),
            Some("exit\n\tcode 1")
        );
        assert_eq!(located("aa b", "aaa b"), Some("aa b"));
        assert_eq!(located("exit code", "exitcode"), None);
        assert_eq!(located("exitcode", "exit code"), None);
        assert_eq!(located("Exit code", "exit code"), None);
        assert_eq!(located("  ", "exit code"), None);
    }
}
