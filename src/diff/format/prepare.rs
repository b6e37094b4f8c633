//! Undoes what a terminal or a CI log did to a diff. Every line keeps its number.

use std::{borrow::Cow, sync::LazyLock};

use regex::Regex;

use crate::diff::Error;
use crate::text;

/// GitHub's, GitLab's, Jenkins's and `ts`'s, and the job and step that `gh run view --log` puts first.
static TIMESTAMP: LazyLock<Regex> = LazyLock::new(|| {
    let source = concat!(
        r"^(?:[^\t]*\t[^\t]*\t)?\[?",
        r"(?:[0-9]{4}[-/][0-9]{2}[-/][0-9]{2}[T ]|[A-Z][a-z]{2} [ 0-9][0-9] )?",
        r"[0-9]{2}:[0-9]{2}:[0-9]{2}(?:[.,][0-9]+)?(?:Z|[-+][0-9]{2}:?[0-9]{2}| UTC)?\]?",
        r"(?: [0-9a-f]{2}[OE]\+?|:| \|)?",
    );
    Regex::new(source).expect("the pattern is valid")
});

/// Removes colour and timestamps, and rewrites helm-diff's JSON outputs as its default one.
pub fn prepare(input: &str) -> Result<Cow<'_, str>, Error> {
    let mut text = text::sanitize(input);
    // A web page that shows a log keeps its indentation with no-break spaces.
    if text.contains('\u{a0}') {
        text = text.replace('\u{a0}', " ").into();
    }
    if let Some(unstamped) = without_timestamps(&text) {
        text = unstamped.into();
    }
    if let Some(rewritten) = super::structured::rewrite(&text)? {
        text = text::sanitize(&rewritten).into_owned().into();
    }
    Ok(text)
}

fn after_timestamp(line: &str) -> Option<&str> {
    if line.starts_with([' ', '+', '-', '<', '>']) || !line.contains(':') {
        return None;
    }
    TIMESTAMP.find(line).map(|stamp| &line[stamp.end()..])
}

fn without_timestamps(text: &str) -> Option<String> {
    // Some logs put one space after the time and some two. A line in column 0 shows which.
    let stamped = text
        .lines()
        .filter_map(after_timestamp)
        .filter(|rest| !rest.trim().is_empty());
    let separator = stamped
        .map(|rest| rest.len() - rest.trim_start_matches([' ', '\t']).len())
        .min()?;
    let mut plain = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let rest = after_timestamp(line).map(|rest| {
            if rest.trim().is_empty() {
                "\n"
            } else {
                &rest[separator..]
            }
        });
        plain.push_str(rest.unwrap_or(line));
    }
    Some(plain)
}
