//! A tool's text, line by line, within the size cap.

use serde_json::Value;

use super::Observation;
use crate::text::{self, Clean};

pub(super) const MAX_RESULT_BYTES: usize = 16_000;
const MAX_LINE_CHARS: usize = 1_500;
const MAX_HEADLINE_CHARS: usize = 80;

#[derive(Default)]
pub(super) struct Page {
    text: String,
    omitted: usize,
}

impl Page {
    pub fn line(&mut self, line: impl AsRef<str>) {
        if self.omitted > 0 {
            self.omitted += 1;
            return;
        }
        let line = one_line(line.as_ref(), MAX_LINE_CHARS);
        if self.text.len() + line.len() > MAX_RESULT_BYTES {
            self.omitted = 1;
        } else {
            self.text.push_str(&line);
            self.text.push('\n');
        }
    }

    pub fn lines(&mut self, lines: impl IntoIterator<Item = String>) {
        lines.into_iter().for_each(|line| self.line(line));
    }

    /// `subject: value`, unless there is no value.
    pub fn fact(&mut self, subject: impl AsRef<str>, value: impl AsRef<str>) {
        if !value.as_ref().is_empty() {
            self.line(format!("{}: {}", subject.as_ref(), value.as_ref()));
        }
    }

    /// Marks that only `shown` of `total` were listed.
    pub fn rest(&mut self, total: usize, shown: usize, noun: &str) {
        if total > shown {
            self.line(format!(
                "[{} omitted]",
                text::count(total - shown, &format!("more {noun}"))
            ));
        }
    }

    pub fn finish(mut self, headline: impl AsRef<str>, data: Value) -> Observation {
        if self.omitted > 0 {
            let rest = text::count(self.omitted, "more line");
            self.text
                .push_str(&format!("[{rest} omitted: ask for less]"));
        }
        Observation {
            result: Clean::new(self.text.trim_end()),
            headline: one_line(headline.as_ref(), MAX_HEADLINE_CHARS),
            failed: false,
            data,
            series: Vec::new(),
        }
    }
}

/// Cleaning comes first, since half a secret is not recognised. A line break in a field would let
/// its author write lines that look like ours.
fn one_line(raw: &str, max_chars: usize) -> String {
    text::clip(&text::clean(raw).trim_end().replace('\n', " "), max_chars)
}
