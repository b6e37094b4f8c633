//! The rules' regular expressions, and bounded looks at the text around a match.

use std::ops::Range;

use regex::bytes::{Regex, RegexBuilder};

/// No rule looks further along a line than this, which keeps one huge line linear.
const REACH: usize = 240;

/// Matches bytes, ignoring ASCII case: Unicode tables would take longer to build than a lint to run.
pub struct Pattern(Regex);

macro_rules! pattern {
    ($name:ident, $($source:expr),+ $(,)?) => {
        static $name: std::sync::LazyLock<$crate::lint::rules::pattern::Pattern> =
            std::sync::LazyLock::new(|| $crate::lint::rules::pattern::Pattern::new(concat!($($source),+)));
    };
}
pub(crate) use pattern;

impl Pattern {
    pub fn new(source: &str) -> Self {
        Self(
            RegexBuilder::new(source)
                .unicode(false)
                .case_insensitive(true)
                .build()
                .expect("a valid pattern"),
        )
    }

    pub fn is_in(&self, text: &str) -> bool {
        self.0.is_match(text.as_bytes())
    }

    pub fn first(&self, text: &str) -> Option<Range<usize>> {
        self.all(text).next()
    }

    /// Each match, or its first group if it has one. No rule needs more than a thousand.
    pub fn all<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        let found = self.0.captures_iter(text.as_bytes()).take(1000);
        let spans = found.map(|groups| {
            groups
                .iter()
                .skip(1)
                .flatten()
                .next()
                .unwrap_or(groups.get_match())
                .range()
        });
        spans.map(|span| text.floor_char_boundary(span.start)..text.ceil_char_boundary(span.end))
    }
}

pub fn slice<'t>(text: &'t str, span: &Range<usize>) -> &'t str {
    text.get(span.clone()).unwrap_or_default()
}

pub fn before(text: &str, at: usize) -> &str {
    slice(
        text,
        &(text.ceil_char_boundary(at.saturating_sub(REACH))..at),
    )
}

pub fn after(text: &str, at: usize) -> &str {
    slice(text, &(at..text.floor_char_boundary(at + REACH)))
}

pub fn line_before(text: &str, at: usize) -> &str {
    before(text, at).rsplit('\n').next().unwrap_or_default()
}

pub fn line_after(text: &str, at: usize) -> &str {
    after(text, at).lines().next().unwrap_or_default()
}

const SENTENCE_ENDS: [&str; 9] = [". ", ".\n", ".\r", "! ", "? ", "\n\n", "\n-", "\n*", "。"];

pub fn sentence_before(text: &str, at: usize) -> &str {
    SENTENCE_ENDS.iter().fold(before(text, at), |rest, end| {
        rest.rsplit(end).next().unwrap_or(rest)
    })
}

/// The whole sentence that holds the byte `at`.
pub fn sentence(text: &str, at: usize) -> &str {
    let rest = SENTENCE_ENDS.iter().fold(after(text, at), |rest, end| {
        rest.split(end).next().unwrap_or(rest)
    });
    slice(
        text,
        &(at - sentence_before(text, at).len()..at + rest.len()),
    )
}
