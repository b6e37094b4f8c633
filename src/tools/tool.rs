//! What a tool is, and how one fails.

use std::time::Duration;

use futures::future::BoxFuture;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Cited, Page, Sources, ToolResult, arguments};
use crate::cluster::{self, Scope};
use crate::telemetry;
use crate::wording;

/// Implemented by a tool's arguments. The doc comments of their fields are the schema's hints.
pub trait Tool: Serialize + DeserializeOwned + JsonSchema + Send + Sync + 'static {
    type Output: Send + Sync + 'static;

    const NAME: &str;
    /// One short sentence: a small model's whole window must hold all of them.
    const DESCRIPTION: &str;

    fn offered(_sources: &Sources) -> bool {
        true
    }

    fn run(
        &self,
        sources: &Sources,
        page: &mut Page,
    ) -> impl Future<Output = Result<Self::Output, Failure>> + Send;

    /// The line for a part of the result that the page has none for. It is made only when cited.
    fn supply(_output: &Self::Output, _cited: &Cited) -> Option<String> {
        None
    }
}

/// What a model is told about a tool.
#[derive(Debug, Clone, PartialEq)]
pub struct ToolSpec {
    pub name: &'static str,
    pub description: &'static str,
    pub schema: Value,
}

type Running<'a> = BoxFuture<'a, Result<ToolResult, Failure>>;

/// A tool with its types erased, so that it can be found by name.
pub(super) struct Entry {
    pub name: &'static str,
    description: &'static str,
    schema: fn() -> Value,
    pub offered: fn(&Sources) -> bool,
    pub run: for<'a> fn(&'a Sources, &'a Value) -> Running<'a>,
}

impl Entry {
    pub const fn of<T: Tool>() -> Self {
        Self {
            name: T::NAME,
            description: T::DESCRIPTION,
            schema: arguments::schema::<T>,
            offered: T::offered,
            run: run::<T>,
        }
    }

    pub fn spec(&self) -> ToolSpec {
        ToolSpec {
            name: self.name,
            description: self.description,
            schema: (self.schema)(),
        }
    }
}

fn run<'a, T: Tool>(sources: &'a Sources, given: &'a Value) -> Running<'a> {
    Box::pin(async move {
        let call: T = arguments::read(given, sources.only_namespace())?;
        let mut page = sources.page();
        let output = call.run(sources, &mut page).await?;
        Ok(ToolResult::of::<T>(page, output))
    })
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{0}")]
    Usage(String),
    /// The object that was asked for is not there, which is worth quoting.
    #[error("{0}")]
    Absent(String),
    #[error(
        "the namespace {namespace} is outside the scope that the operator chose ({scope}), so it was not read"
    )]
    OutOfScope { namespace: String, scope: Scope },
    #[error("the tool did not finish within {}", wording::span(*.0))]
    TimedOut(Duration),
    #[error(transparent)]
    Cluster(#[from] cluster::Error),
    #[error(transparent)]
    Telemetry(#[from] telemetry::Error),
}

impl Failure {
    pub fn is_forbidden(&self) -> bool {
        match self {
            Self::Cluster(error) => error.is_forbidden(),
            other => matches!(other, Self::OutOfScope { .. }),
        }
    }

    /// Something that is there could not be read. A bad call is not that, nor is an API that the cluster lacks.
    pub fn is_failed_read(&self) -> bool {
        match self {
            Self::Usage(_) | Self::Absent(_) | Self::OutOfScope { .. } => false,
            Self::Cluster(
                cluster::Error::Secret
                | cluster::Error::UnknownKind { .. }
                | cluster::Error::BadRequest(_),
            ) => false,
            Self::Cluster(error) => !error.is_not_found(),
            Self::TimedOut(_) | Self::Telemetry(_) => true,
        }
    }
}
