//! Trace search and fetch.

use std::time::Duration;

use serde_json::Value;

use super::{Error, Source, Telemetry, Window};
use crate::json::Json;
use crate::text;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TraceSummary {
    pub id: String,
    pub service: String,
    pub name: String,
    pub duration: Duration,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Span {
    pub id: String,
    pub parent: String,
    pub service: String,
    /// Empty unless the service reports its Kubernetes namespace.
    pub namespace: String,
    pub name: String,
    pub start_nanos: u64,
    pub duration: Duration,
    /// What it says of its failure, if it failed.
    pub error: Option<String>,
}

impl Telemetry {
    pub async fn search_traces(
        &self,
        traceql: &str,
        window: Window,
        limit: usize,
    ) -> Result<Vec<TraceSummary>, Error> {
        let mut parameters = window.parameters();
        parameters.extend([("q", traceql.to_owned()), ("limit", limit.to_string())]);
        let answer = self
            .backend(Source::Tempo)?
            .query("/api/search", &parameters)
            .await?;
        if answer.get("traces").or(answer.get("metrics")).is_none() {
            return Err(Error::Malformed(Source::Tempo));
        }
        let read = |trace: &Value| TraceSummary {
            id: text::clean(trace.text("/traceID")),
            service: text::clean(trace.text("/rootServiceName")),
            name: text::clean(trace.text("/rootTraceName")),
            duration: Duration::from_millis(number(trace.at("/durationMs"))),
        };
        Ok(answer
            .list("/traces")
            .iter()
            .take(limit)
            .map(read)
            .collect())
    }

    /// A trace's spans, in the order that they began.
    pub async fn trace(&self, id: &str) -> Result<Vec<Span>, Error> {
        if !(1..=32).contains(&id.len()) || !id.chars().all(|c| c.is_ascii_hexdigit()) {
            return Err(Error::BadRequest(
                "a trace id is up to 32 hexadecimal digits",
            ));
        }
        let answer = self
            .backend(Source::Tempo)?
            .query(&format!("/api/traces/{id}"), &[])
            .await?;
        let mut spans = Vec::new();
        for batch in either_list(&answer, "/batches", "/resourceSpans") {
            let scopes = either_list(batch, "/scopeSpans", "/instrumentationLibrarySpans");
            let raw = scopes.flat_map(|scope| scope.list("/spans"));
            spans.extend(raw.map(|span| read_span(batch.at("/resource"), span)));
        }
        spans.sort_by_key(|span| span.start_nanos);
        Ok(spans)
    }
}

/// OTLP renamed its lists, and Tempo has served both names.
fn either_list<'a>(value: &'a Value, one: &str, other: &str) -> impl Iterator<Item = &'a Value> {
    value.list(one).iter().chain(value.list(other))
}

fn read_span(resource: &Value, span: &Value) -> Span {
    let start_nanos = number(span.at("/startTimeUnixNano"));
    let failed =
        span.text("/status/code") == "STATUS_CODE_ERROR" || span.int("/status/code") == Some(2);
    let exceptions = span
        .list("/events")
        .iter()
        .map(|event| attribute(event, "exception.message"));
    let mut said = std::iter::once(text::clean(span.text("/status/message"))).chain(exceptions);
    Span {
        id: text::clean(span.text("/spanId")),
        parent: text::clean(span.text("/parentSpanId")),
        service: attribute(resource, "service.name"),
        namespace: attribute(resource, "k8s.namespace.name"),
        name: text::clean(span.text("/name")),
        start_nanos,
        duration: Duration::from_nanos(
            number(span.at("/endTimeUnixNano")).saturating_sub(start_nanos),
        ),
        error: failed.then(|| said.find(|message| !message.is_empty()).unwrap_or_default()),
    }
}

fn attribute(holder: &Value, key: &str) -> String {
    let found = holder
        .list("/attributes")
        .iter()
        .find(|attribute| attribute.text("/key") == key);
    found
        .map(|attribute| text::clean(attribute.text("/value/stringValue")))
        .unwrap_or_default()
}

/// Protobuf's JSON writes a 64-bit number as a string.
fn number(value: &Value) -> u64 {
    value
        .as_u64()
        .or_else(|| value.text("").parse().ok())
        .unwrap_or_default()
}
