//! The tools as the rules call them, and the remarks gathered on the way to a diagnosis.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::diagnosis::Diagnosis;
use super::objects::name;
use super::reading::mentions;
use crate::diagnose::{Case, Notebook, Observed};
use crate::incident::{Evidence, Target};
use crate::text::{self, Json};

const LONGEST_QUOTE: usize = 400;
/// How many objects one investigation examines, when each fails on the next.
const LONGEST_CHAIN: usize = 5;

pub struct Inquiry<'a> {
    pub case: &'a Case,
    pub notebook: &'a Notebook,
    remarks: Mutex<Remarks>,
}

#[derive(Default)]
pub struct Remarks {
    pub ruled_out: Vec<String>,
    /// Secondary findings.
    pub asides: Vec<Diagnosis>,
    examined: Vec<Target>,
}

impl<'a> Inquiry<'a> {
    pub fn new(case: &'a Case, notebook: &'a Notebook) -> Self {
        Self {
            case,
            notebook,
            remarks: Mutex::default(),
        }
    }

    pub fn rule_out(&self, rival: impl Into<String>) {
        let (rival, remarks) = (rival.into(), &mut *self.remarks.lock());
        if !remarks.ruled_out.contains(&rival) {
            remarks.ruled_out.push(rival);
        }
    }

    /// What has been ruled out so far, as a sentence.
    pub fn eliminated(&self) -> Option<String> {
        let rivals = &self.remarks.lock().ruled_out;
        let names: Vec<_> = rivals
            .iter()
            .filter_map(|rival| Some(rival.split_once(':')?.0.to_lowercase()))
            .collect();
        (!names.is_empty()).then(|| format!("Ruled out: {}.", names.join("; ")))
    }

    pub fn note(&self, aside: Diagnosis) {
        let asides = &mut self.remarks.lock().asides;
        if asides
            .iter()
            .all(|known| known.hypothesis != aside.hypothesis)
        {
            asides.push(aside);
        }
    }

    /// False for an object that was examined before, since dependencies can form a ring.
    pub fn admit(&self, target: &Target) -> bool {
        let examined = &mut self.remarks.lock().examined;
        let is_new = examined.len() < LONGEST_CHAIN && !examined.contains(target);
        if is_new {
            examined.push(target.clone());
        }
        is_new
    }

    /// Examines another object, without mixing what is ruled out for it with what is ruled out here.
    pub async fn follow(&self, target: &Target) -> Option<Diagnosis> {
        if !self.admit(target) {
            return None;
        }
        let known = self.remarks.lock().ruled_out.len();
        let diagnosis = super::causes::examine(self, target).await;
        self.remarks.lock().ruled_out.truncate(known);
        diagnosis.is_explained().then_some(diagnosis)
    }

    pub fn into_remarks(self) -> Remarks {
        self.remarks.into_inner()
    }

    /// Calls a tool, leaving out the arguments that are empty.
    pub async fn call(&self, tool: &str, mut arguments: Value) -> Seen {
        if let Some(fields) = arguments.as_object_mut() {
            fields.retain(|_, value| value != "" && *value != false);
        }
        Seen(self.notebook.call(tool, arguments).await)
    }

    pub async fn object(&self, kind: &str, namespace: &str, name: &str) -> Seen {
        self.call(
            "get_object",
            json!({"kind": kind, "namespace": namespace, "name": name}),
        )
        .await
    }

    /// An empty namespace means all of them.
    pub async fn list(&self, kind: &str, namespace: &str) -> Seen {
        self.call(
            "list_objects",
            json!({"kind": kind, "namespace": namespace}),
        )
        .await
    }

    /// Calls one of the tools that take a workload.
    pub async fn about(&self, tool: &str, workload: &Target) -> Seen {
        self.call(
            tool,
            json!({"namespace": workload.namespace, "workload": workload.to_string()}),
        )
        .await
    }

    /// Calls one of the tools that take a name.
    pub async fn named(&self, tool: &str, namespace: &str, name: &str) -> Seen {
        self.call(tool, json!({"namespace": namespace, "name": name}))
            .await
    }

    pub async fn events(&self, object: &Target) -> Seen {
        self.call(
            "get_events",
            json!({"namespace": object.namespace, "object": object.to_string()}),
        )
        .await
    }

    pub async fn nodes(&self) -> Seen {
        self.call("get_nodes", json!({})).await
    }
}

/// One step: data to decide on, and text to quote.
#[derive(Clone)]
pub struct Seen(Arc<Observed>);

impl Seen {
    pub fn data(&self) -> &Value {
        &self.0.data
    }

    pub fn items(&self) -> &[Value] {
        self.data().list("")
    }

    /// Why the tool gave no answer. Nothing may be concluded from what such a step lacks.
    pub fn failure(&self) -> Option<&str> {
        self.0.step.failed.then(|| self.0.step.result.as_str())
    }

    pub fn is_absent(&self) -> bool {
        self.failure().is_none() && self.data().flag("/not_found")
    }

    pub fn item(&self, wanted: &str) -> Option<&Value> {
        self.items().iter().find(|item| name(item) == wanted)
    }

    /// The listed object that `wrong` was probably meant to name.
    pub fn near_miss(&self, wrong: &str) -> Option<&str> {
        text::near_miss(wrong, self.items().iter().map(name))
    }

    /// The last line that holds all the needles, preferably as whole words.
    pub fn quote(&self, needles: &[&str]) -> Option<Evidence> {
        let holding = |holds: fn(&str, &str) -> bool| {
            self.lines()
                .rfind(|line| needles.iter().all(|needle| holds(line, needle)))
        };
        self.evidence(holding(mentions).or_else(|| holding(|line, needle| line.contains(needle)))?)
    }

    /// The line that holds a message, which the tool may have cut short.
    pub fn quote_message(&self, message: &str) -> Option<Evidence> {
        let first_line = message.trim().lines().next()?.trim();
        [LONGEST_QUOTE, 60]
            .into_iter()
            .find_map(|chars| self.quote(&[start_of(first_line, chars)]))
    }

    /// The first line, in which a tool sums its result up.
    pub fn opening(&self) -> Option<Evidence> {
        self.evidence(self.lines().next()?)
    }

    /// The line about a listed object, or else the one that says what the list holds.
    pub fn quote_item(&self, name: Option<&str>) -> Option<Evidence> {
        name.and_then(|name| self.quote(&[name]))
            .or_else(|| self.opening())
    }

    fn lines(&self) -> std::str::Lines<'_> {
        self.0.step.result.lines()
    }

    fn evidence(&self, line: &str) -> Option<Evidence> {
        let excerpt = start_of(line.trim(), LONGEST_QUOTE);
        let is_proof = !self.0.step.failed && excerpt.len() > 4;
        is_proof.then(|| Evidence {
            step_id: self.0.step.id.clone(),
            excerpt: excerpt.to_owned(),
        })
    }
}

fn start_of(text: &str, chars: usize) -> &str {
    text.char_indices()
        .nth(chars)
        .and_then(|(end, _)| text.get(..end))
        .unwrap_or(text)
}
