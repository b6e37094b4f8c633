//! What a tool is, and how one fails.

use std::time::Duration;

use futures::future::BoxFuture;
use serde_json::{Map, Value, json};

use super::{Arguments, Observation, Sources, ToolSpec};
use crate::cluster::{self, Scope};
use crate::telemetry::{self, Source};
use crate::text;

pub(super) type Outcome = Result<Observation, Failure>;

pub(super) struct Tool {
    pub name: &'static str,
    /// One short sentence: a small model's whole window must hold all of them.
    pub description: &'static str,
    pub parameters: &'static [Parameter],
    /// It is offered only when this source is configured.
    pub needs: Option<Source>,
    pub run: for<'a> fn(&'a Sources, Arguments<'a>) -> BoxFuture<'a, Outcome>,
}

#[derive(Clone, Copy)]
pub(super) struct Parameter {
    name: &'static str,
    json_type: &'static str,
    hint: &'static str,
    required: bool,
}

pub(super) const NAMESPACE: Parameter = Parameter::text("namespace").required();
pub(super) const WORKLOAD: Parameter = Parameter::text("workload").hint("Kind/name").required();
pub(super) const SINCE: Parameter = Parameter::text("since").hint("e.g. 15m");

impl Parameter {
    pub const fn text(name: &'static str) -> Self {
        Self {
            name,
            json_type: "string",
            hint: "",
            required: false,
        }
    }

    pub const fn integer(name: &'static str) -> Self {
        Self {
            json_type: "integer",
            ..Self::text(name)
        }
    }

    pub const fn switch(name: &'static str) -> Self {
        Self {
            json_type: "boolean",
            ..Self::text(name)
        }
    }

    pub const fn hint(self, hint: &'static str) -> Self {
        Self { hint, ..self }
    }

    pub const fn required(self) -> Self {
        Self {
            required: true,
            ..self
        }
    }

    fn schema(&self) -> Value {
        match self.hint {
            "" => json!({"type": self.json_type}),
            hint => json!({"type": self.json_type, "description": hint}),
        }
    }
}

impl Tool {
    pub fn spec(&self) -> ToolSpec {
        let parameters = self.parameters.iter();
        let properties: Map<_, _> = parameters
            .clone()
            .map(|one| (one.name.to_owned(), one.schema()))
            .collect();
        let required: Vec<&str> = parameters
            .filter(|one| one.required)
            .map(|one| one.name)
            .collect();
        ToolSpec {
            name: self.name,
            description: self.description,
            schema: json!({"type": "object", "properties": properties, "required": required}),
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("{0}")]
    Usage(String),
    /// The object that was asked for is not there, which is worth quoting.
    #[error("{0}")]
    Absent(String),
    #[error(
        "the namespace {namespace} is outside the scope that the operator chose ({scope}), so it was not read"
    )]
    OutOfScope { namespace: String, scope: Scope },
    #[error("the tool did not finish within {}", text::span(*.0))]
    TimedOut(Duration),
    #[error(transparent)]
    Cluster(#[from] cluster::Error),
    #[error(transparent)]
    Telemetry(#[from] telemetry::Error),
}
