//! Finds traces in Tempo.

use std::cmp::Reverse;

use super::page::Page;
use super::render;
use super::tool::{Outcome, Parameter, SINCE, Tool};
use super::{Arguments, Sources};
use crate::telemetry::{Source, quoted};
use crate::text;

pub(super) const TOOL: Tool = Tool {
    name: "search_traces",
    description: "Find traces in Tempo, by service or by a TraceQL query.",
    parameters: &[
        Parameter::text("service"),
        Parameter::switch("errors"),
        Parameter::text("query"),
        SINCE,
    ],
    needs: Some(Source::Tempo),
    run: |sources, arguments| Box::pin(run(sources, arguments)),
};

const MOST_TRACES: usize = 20;

async fn run(sources: &Sources, arguments: Arguments<'_>) -> Outcome {
    let service = arguments
        .optional("service")?
        .map(|service| format!("resource.service.name = {}", quoted(&service)));
    let errors = arguments
        .switch("errors")?
        .then(|| "status = error".to_owned());
    let built = || {
        format!(
            "{{ {} }}",
            render::joined(service.iter().chain(&errors), " && ")
        )
    };
    let query = arguments.optional("query")?.unwrap_or_else(built);
    let (window, length) = sources.lookback(arguments)?;
    let mut traces = sources
        .telemetry
        .search_traces(&query, window, MOST_TRACES)
        .await?;
    traces.sort_by_key(|trace| Reverse(trace.duration));

    let mut page = Page::default();
    let tally = text::count(traces.len(), "trace");
    let extent = if traces.len() == MOST_TRACES {
        ", and may have more"
    } else {
        ""
    };
    page.line(format!(
        "Tempo has {tally} like that in the last {length}{extent}"
    ));
    page.lines(traces.iter().map(|trace| {
        format!(
            "trace {}: {} {} took {} ms",
            trace.id,
            trace.service,
            trace.name,
            trace.duration.as_millis()
        )
    }));
    Ok(page.finish(tally, traces.into_iter().map(|trace| trace.id).collect()))
}
