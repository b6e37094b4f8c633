//! The tools by name, for the causes that `causes/legacy.rs` still runs.

use std::sync::Arc;

use serde_json::{Value, json};

use super::Observed;
use super::inquiry::Inquiry;
use super::objects::name;
use super::reading::mentions;
use crate::incident::{Evidence, Target};
use crate::text::{self, Json};

const LONGEST_QUOTE: usize = 400;

impl Inquiry<'_> {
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
    pub async fn list_kind(&self, kind: &str, namespace: &str) -> Seen {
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
