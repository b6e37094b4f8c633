//! A tool's text, line by line, within the size cap.

use std::collections::HashMap;
use std::time::Duration;

use jiff::Timestamp;

use super::{Cited, Failure, Field};
use crate::incident::Series;
use crate::k8s::health::Moment;
use crate::text;
use crate::wording;

pub(super) const MAX_RESULT_BYTES: usize = 16_000;
const MAX_LINE_CHARS: usize = 1_500;
const MAX_HEADLINE_CHARS: usize = 80;

#[derive(Debug, Default)]
pub struct Page {
    pub(super) now: Timestamp,
    pub(super) hold: Duration,
    text: String,
    omitted: usize,
    /// The line of each field, shown or not, and not yet cleaned.
    fields: HashMap<String, String>,
    pub(super) headline: String,
    pub(super) series: Vec<Series>,
    pub(super) failed_reads: Vec<String>,
}

impl Page {
    pub fn new(now: Timestamp, hold: Duration) -> Self {
        Self {
            now,
            hold,
            ..Self::default()
        }
    }

    /// A page that shows nothing, and only keeps its fields' lines.
    pub(super) fn unshown(cited: &Cited) -> Self {
        Self {
            omitted: 1,
            ..Self::new(cited.now, cited.hold)
        }
    }

    /// The result in a few words.
    pub fn headline(&mut self, headline: impl AsRef<str>) {
        self.headline = wording::clip(&one_line(headline.as_ref()), MAX_HEADLINE_CHARS);
    }

    pub fn line(&mut self, line: impl AsRef<str>) {
        if self.fields.is_empty() {
            self.fields
                .insert(Field::Summary.to_string(), line.as_ref().to_owned());
        }
        if self.omitted > 0 {
            self.omitted += 1;
            return;
        }
        let line = one_line(line.as_ref());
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

    /// A line that can be cited.
    pub fn show(&mut self, field: Field, line: impl AsRef<str>) {
        self.line(&line);
        self.hold(field, line);
    }

    /// A line that is shown only if it is cited. A field keeps its first line.
    pub fn hold(&mut self, field: Field, line: impl AsRef<str>) {
        let held = self.fields.entry(field.to_string());
        held.or_insert_with(|| line.as_ref().to_owned());
    }

    /// `subject: value`, unless there is no value.
    pub fn fact(&mut self, field: Field, subject: impl AsRef<str>, value: impl AsRef<str>) {
        if !value.as_ref().is_empty() {
            self.show(field, format!("{}: {}", subject.as_ref(), value.as_ref()));
        }
    }

    /// Says that a part of the answer is missing. `what` begins a sentence.
    pub fn unread(&mut self, what: &str, failure: &Failure) {
        let line = format!("{what} could not be read: {failure}");
        if failure.is_failed_read() {
            self.failed_reads.push(one_line(&line));
        }
        self.line(line);
    }

    /// Passes on a source's warning that its answer is incomplete.
    pub fn partial(&mut self, source: crate::telemetry::Source, warning: Option<&str>) {
        if let Some(warning) = warning {
            let line = format!("{source} answered only in part: {warning}");
            self.failed_reads.push(one_line(&line));
            self.line(line);
        }
    }

    pub fn chart(&mut self, series: Series) {
        self.series.push(series);
    }

    /// Marks that only `shown` of `total` were listed.
    pub fn rest(&mut self, total: usize, shown: usize, noun: &str) {
        if total > shown {
            self.line(format!(
                "[{} omitted]",
                wording::count(total - shown, &format!("more {noun}"))
            ));
        }
    }

    /// The items of page `number`, counted from 1. If there are others, it says how to get them.
    pub fn turn_to<'a, T>(&mut self, items: &'a [T], number: Option<u32>, size: usize) -> &'a [T] {
        let (number, pages) = (number.unwrap_or(1).max(1) as usize, items.chunks(size));
        if pages.len() > 1 || number > 1 {
            self.line(format!(
                "[page {number} of {}, {size} a page: give `page` for another]",
                pages.len().max(1)
            ));
        }
        { pages }.nth(number - 1).unwrap_or_default()
    }

    pub fn moment(&self) -> Moment {
        Moment::new(self.now, self.hold)
    }

    /// `6m ago`.
    pub fn ago(&self, time: Option<Timestamp>) -> String {
        let Some(time) = time else {
            return "at an unknown time".into();
        };
        let elapsed = self.now.duration_since(time).try_into().unwrap_or_default();
        format!("{} ago", wording::span(elapsed))
    }

    pub(super) fn line_of(&self, field: Field) -> Option<&str> {
        self.fields.get(&field.to_string()).map(String::as_str)
    }

    pub(super) fn take_text(&mut self) -> String {
        let mut text = std::mem::take(&mut self.text);
        if self.omitted > 0 {
            let rest = wording::count(self.omitted, "more line");
            text.push_str(&format!("[{rest} omitted: ask for less]"));
        }
        text
    }
}

/// Cleaning comes first, since half a secret is not recognised. A line break in a field would let
/// its author write lines that look like ours.
pub(super) fn one_line(raw: &str) -> String {
    wording::clip(
        &text::clean(raw).trim_end().replace('\n', " "),
        MAX_LINE_CHARS,
    )
}
