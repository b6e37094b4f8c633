//! One step as a cause sees it: a typed value to decide on, and fields to cite.

use std::sync::Arc;

use crate::k8s::meta::ObjectMeta;
use parking_lot::Mutex;

use crate::incident::{Evidence, Step};
use crate::text::Clean;
use crate::tools::{Failure, Field, Outcome, Tool, ToolResult};
use crate::wording;

const LONGEST_QUOTE: usize = 400;

/// A step, with the result behind its text.
#[derive(Debug)]
pub struct Observed {
    pub step: Step,
    result: ToolResult,
    /// Lines that were cited, and that the text had no room for.
    added: Mutex<Vec<String>>,
    /// Why the result could not be read as the type that was asked for.
    unparsed: std::sync::OnceLock<String>,
}

impl Observed {
    pub(super) fn new(step: Step, result: ToolResult) -> Self {
        Self {
            step,
            result,
            added: Mutex::default(),
            unparsed: Default::default(),
        }
    }

    pub(super) fn as_cited(&self) -> Step {
        let (mut step, added) = (self.step.clone(), self.added.lock());
        if !added.is_empty() {
            step.result = Clean::new(&format!("{}\n{}", step.result, added.join("\n")));
        }
        step
    }

    pub(super) fn failed_reads(&self) -> Vec<String> {
        let given = self.step.arguments.as_object().into_iter().flatten();
        let given: Vec<&str> = given.filter_map(|(_, value)| value.as_str()).collect();
        let call = wording::clip(
            format!("{} {}", self.step.tool, given.join(" ")).trim_end(),
            120,
        );
        let reasons = self.result.failed_reads().iter().chain(self.unparsed.get());
        reasons.map(|why| format!("{call}: {why}")).collect()
    }
}

#[derive(Debug)]
pub struct StepResult<T> {
    observed: Arc<Observed>,
    value: Option<Arc<T>>,
}

impl<T> Clone for StepResult<T> {
    fn clone(&self) -> Self {
        Self {
            observed: self.observed.clone(),
            value: self.value.clone(),
        }
    }
}

impl<T> StepResult<T> {
    pub(super) fn of<C: Tool<Output = T>>(observed: Arc<Observed>) -> Self {
        Self {
            value: observed.result.output::<C>(),
            observed,
        }
    }

    pub(super) fn parsed<U>(self, parse: impl FnOnce(&T) -> Result<U, Failure>) -> StepResult<U> {
        let value = self.value().map(parse).transpose().unwrap_or_else(|why| {
            self.observed.unparsed.get_or_init(|| why.to_string());
            None
        });
        StepResult {
            observed: self.observed,
            value: value.map(Arc::new),
        }
    }

    /// `None` when the object is absent, or the read failed.
    pub fn value(&self) -> Option<&T> {
        self.value.as_deref()
    }

    /// Why the tool gave no answer. Nothing may be concluded from what such a step lacks.
    pub fn failure(&self) -> Option<&str> {
        match self.observed.step.failed {
            true => self.observed.step.result.lines().next(),
            false => {
                (self.observed.unparsed.get().map(String::as_str)).filter(|_| self.value.is_none())
            }
        }
    }

    pub fn is_absent(&self) -> bool {
        self.observed.result.outcome == Outcome::Absent
    }

    pub fn shows(&self, field: Field) -> bool {
        !self.observed.step.failed && self.observed.result.line(None, field).is_some()
    }

    /// Quotes a field of the object that was asked for. Grounding drops, in the open, one that it does not have.
    pub fn cite(&self, field: Field) -> Evidence {
        self.quote(None, field)
    }

    /// Quotes a field of one of the listed objects.
    pub fn cite_of(&self, object: &ObjectMeta, field: Field) -> Evidence {
        self.quote(Some(object), field)
    }

    fn quote(&self, object: Option<&ObjectMeta>, field: Field) -> Evidence {
        let Observed {
            step,
            result,
            added,
            ..
        } = &*self.observed;
        let excerpt = match result.line(object, field) {
            Some(line) => {
                let excerpt: String = line.trim().chars().take(LONGEST_QUOTE).collect();
                let mut added = added.lock();
                if !step.result.contains(&excerpt) && !added.contains(&line) {
                    added.push(line);
                }
                excerpt
            }
            None => {
                let name = object.and_then(|object| object.name.as_deref());
                format!("[{} has no {field}]", name.unwrap_or("the result"))
            }
        };
        Evidence {
            step_id: step.id.clone(),
            excerpt,
        }
    }
}

impl<T> StepResult<Vec<T>> {
    /// Empty when the read failed, too.
    pub fn items(&self) -> &[T] {
        self.value().map_or(&[], Vec::as_slice)
    }
}
