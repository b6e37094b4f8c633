//! What a call gave: its text, its typed value, and the line for each field of that.

use std::any::Any;
use std::sync::Arc;

use super::page::one_line;
use super::{Cited, Failure, Field, Page, Sources, Tool};
use crate::incident::Series;
use crate::k8s::meta::ObjectMeta;
use crate::text::Clean;

type Erased = dyn Any + Send + Sync;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Found,
    /// The object is not there, which is a fact and not an error.
    Absent,
    Forbidden,
    Failed,
}

#[derive(Debug)]
pub struct ToolResult {
    pub text: Clean,
    pub outcome: Outcome,
    page: Page,
    output: Arc<Erased>,
    supply: fn(&Erased, &Cited) -> Option<String>,
}

impl ToolResult {
    pub(super) fn of<T: Tool>(page: Page, output: T::Output) -> Self {
        Self {
            output: Arc::new(output),
            supply: |output, cited| T::supply(output.downcast_ref()?, cited),
            ..Self::of_page(page, Outcome::Found)
        }
    }

    pub(super) fn of_failure(sources: &Sources, failure: &Failure) -> Self {
        let (mut page, said) = (sources.page(), failure.to_string());
        page.line(&said);
        if let Failure::Absent(_) = failure {
            page.headline("does not exist");
            return Self::of_page(page, Outcome::Absent);
        }
        page.headline(&said);
        if sources.recorded && matches!(failure, Failure::Cluster(_)) {
            page.line("[This is a recording, which holds no more: asking again will not help]");
        }
        if failure.is_failed_read() {
            page.failed_reads.push(one_line(&said));
        }
        let outcome = match failure.is_forbidden() {
            true => Outcome::Forbidden,
            false => Outcome::Failed,
        };
        Self::of_page(page, outcome)
    }

    /// What a tool that is not ours said, or why it failed.
    pub fn of_outside(said: Result<String, String>) -> Self {
        let mut page = Page::default();
        let (Ok(words) | Err(words)) = &said;
        // Whole, since a secret may span lines.
        let words = Clean::new(words);
        page.lines(words.lines().map(String::from));
        if said.is_err() {
            page.headline(&*words);
            return Self::of_page(page, Outcome::Failed);
        }
        page.headline(crate::wording::count(words.lines().count(), "line"));
        Self::of_page(page, Outcome::Found)
    }

    fn of_page(mut page: Page, outcome: Outcome) -> Self {
        Self {
            text: Clean::new(page.take_text().trim_end()),
            outcome,
            page,
            output: Arc::new(()),
            supply: |_, _| None,
        }
    }

    /// The text is an error, and so no evidence.
    pub fn failed(&self) -> bool {
        matches!(self.outcome, Outcome::Forbidden | Outcome::Failed)
    }

    pub fn headline(&self) -> &str {
        &self.page.headline
    }

    pub fn series(&self) -> &[Series] {
        &self.page.series
    }

    /// Why the call, or each part of it that failed, could not be answered.
    pub fn failed_reads(&self) -> &[String] {
        &self.page.failed_reads
    }

    pub fn output<T: Tool>(&self) -> Option<Arc<T::Output>> {
        let found = (self.outcome == Outcome::Found).then(|| self.output.clone());
        found?.downcast().ok()
    }

    /// The clean line that shows a field. The text may have had no room for it.
    pub fn line(&self, object: Option<&ObjectMeta>, field: Field) -> Option<String> {
        let Page { now, hold, .. } = self.page;
        let held = self.page.line_of(field).filter(|_| object.is_none());
        let supplied = || {
            (self.supply)(
                &*self.output,
                &Cited {
                    object,
                    field,
                    now,
                    hold,
                },
            )
        };
        Some(one_line(&held.map(String::from).or_else(supplied)?))
    }
}
