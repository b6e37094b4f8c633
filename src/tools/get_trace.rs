//! One trace from Tempo: its failed spans and its slowest.

use std::cmp::Reverse;

use serde_json::Value;

use super::page::Page;
use super::render;
use super::tool::{Outcome, Parameter, Tool};
use super::{Arguments, Sources};
use crate::telemetry::{Source, Span};
use crate::text;

pub(super) const TOOL: Tool = Tool {
    name: "get_trace",
    description: "The failed and the slowest spans of one trace.",
    parameters: &[Parameter::text("id").required()],
    needs: Some(Source::Tempo),
    run: |sources, arguments| Box::pin(run(sources, arguments)),
};

const MOST_SHOWN: usize = 30;

async fn run(sources: &Sources, arguments: Arguments<'_>) -> Outcome {
    let mut spans = sources.telemetry.trace(&arguments.required("id")?).await?;
    let answered = spans.len();
    spans.retain(|span| sources.scope.contains(&span.namespace));
    let failed = spans.iter().filter(|span| span.error.is_some()).count();
    let tally = format!("{}, {failed} failed", text::count(spans.len(), "span"));
    let mut telling: Vec<&Span> = spans.iter().collect();
    telling.sort_by_key(|span| Reverse((span.error.is_some(), span.duration)));
    telling.truncate(MOST_SHOWN);
    telling.sort_by_key(|span| span.start_nanos);

    let mut page = Page::default();
    page.line(format!("The trace has {tally}"));
    page.rest(answered, spans.len(), "out-of-scope span");
    page.lines(telling.into_iter().map(|span| line(span, &spans)));
    page.rest(spans.len(), MOST_SHOWN, "span");
    Ok(page.finish(tally, Value::Null))
}

fn line(span: &Span, all: &[Span]) -> String {
    let caller = all
        .iter()
        .find(|other| !span.parent.is_empty() && other.id == span.parent);
    let caller = caller
        .map(|caller| format!(", called by {} {},", caller.service, caller.name))
        .unwrap_or_default();
    let failure = span
        .error
        .as_ref()
        .map(|error| render::joined([" and failed", error], ": "))
        .unwrap_or_default();
    format!(
        "{} {}{caller} took {} ms{failure}",
        span.service,
        span.name,
        span.duration.as_millis()
    )
}
