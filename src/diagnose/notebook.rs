//! The one record of an investigation's steps. It calls the tools, numbers the calls and streams their progress.

use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use serde_json::Value;

use crate::incident::{Progress, Step};
use crate::text;
use crate::tools::{ToolSpec, Toolbox};

/// A step, with the cleaned objects behind its text.
#[derive(Debug, Clone)]
pub struct Observed {
    pub step: Step,
    /// Null for a step from an earlier run.
    pub data: Value,
}

pub struct Notebook {
    tools: Toolbox,
    pages: Mutex<Pages>,
    listener: Box<dyn Fn(Progress) + Send + Sync>,
}

struct Pages {
    numbered: usize,
    /// Steps of earlier runs can be cited, but are too old to answer a call.
    inherited: Vec<Step>,
    fresh: Vec<(usize, Arc<Observed>)>,
}

impl Notebook {
    /// Goes on from `inherited`, which is empty for a new investigation.
    pub fn new(
        tools: Toolbox,
        inherited: Vec<Step>,
        listener: impl Fn(Progress) + Send + Sync + 'static,
    ) -> Self {
        let numbered = inherited
            .iter()
            .filter_map(|step| step.id.strip_prefix('s')?.parse().ok())
            .max()
            .unwrap_or(0);
        Self {
            tools,
            pages: Mutex::new(Pages {
                numbered,
                inherited,
                fresh: Vec::new(),
            }),
            listener: Box::new(listener),
        }
    }

    pub fn specs(&self) -> Vec<ToolSpec> {
        self.tools.specs()
    }

    /// The step that already answered this call, unless it failed.
    pub fn recall(&self, tool: &str, arguments: &Value) -> Option<Arc<Observed>> {
        let is_same =
            |step: &Step| step.tool == tool && step.arguments == *arguments && !step.failed;
        self.pages
            .lock()
            .fresh
            .iter()
            .find(|(_, seen)| is_same(&seen.step))
            .map(|(_, seen)| seen.clone())
    }

    /// Runs a tool as a new step, or answers a repeated call with its earlier step. Calls may run together.
    pub async fn call(&self, tool: &str, arguments: Value) -> Arc<Observed> {
        if let Some(seen) = self.recall(tool, &arguments) {
            return seen;
        }
        let number = {
            let mut pages = self.pages.lock();
            pages.numbered += 1;
            pages.numbered
        };
        // A model chooses these, and they reach the screen and the store.
        let (id, name, shown) = (
            format!("s{number}"),
            text::clip(&text::clean(tool), 60),
            clean_arguments(&arguments),
        );
        self.tell(Progress::StepStarted {
            id: id.clone(),
            tool: name.clone(),
            arguments: shown.clone(),
        });

        let started = Instant::now();
        let seen = self.tools.call(tool, &arguments).await;
        let step = Step {
            id,
            tool: name,
            arguments: shown,
            result: seen.result,
            headline: seen.headline,
            failed: seen.failed,
            millis: u64::try_from(started.elapsed().as_millis()).unwrap_or(u64::MAX),
            series: seen.series,
        };
        self.tell(Progress::StepFinished(step.clone()));
        let observed = Arc::new(Observed {
            step,
            data: seen.data,
        });
        let fresh = &mut self.pages.lock().fresh;
        fresh.insert(
            fresh.partition_point(|(earlier, _)| *earlier < number),
            (number, observed.clone()),
        );
        observed
    }

    /// Every finished step, in order.
    pub fn steps(&self) -> Vec<Step> {
        let pages = self.pages.lock();
        pages
            .inherited
            .iter()
            .chain(pages.fresh.iter().map(|(_, seen)| &seen.step))
            .cloned()
            .collect()
    }

    pub fn tell(&self, progress: Progress) {
        (self.listener)(progress);
    }
}

/// Cleans every string in a value that a model wrote.
pub fn clean_arguments(value: &Value) -> Value {
    match value {
        Value::String(string) => text::clean(string).into(),
        Value::Array(items) => items.iter().map(clean_arguments).collect(),
        Value::Object(fields) => fields
            .iter()
            .map(|(name, value)| (text::clean(name), clean_arguments(value)))
            .collect(),
        other => other.clone(),
    }
}
