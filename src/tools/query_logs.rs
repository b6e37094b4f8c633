//! LogQL on Loki, which still has the logs of pods that are gone.

use std::collections::BTreeSet;

use serde_json::json;

use super::get_logs::DIGEST_CHARS;
use super::page::Page;
use super::render;
use super::tool::{Outcome, Parameter, SINCE, Tool};
use super::{Arguments, Sources};
use crate::telemetry::Source;
use crate::text;

pub(super) const TOOL: Tool = Tool {
    name: "query_logs",
    description: "Run a LogQL log query on Loki, which also has logs of deleted pods.",
    parameters: &[Parameter::text("query").required(), SINCE],
    needs: Some(Source::Loki),
    run: |sources, arguments| Box::pin(run(sources, arguments)),
};

const MOST_LINES: usize = 1_000;
const MOST_STREAMS_SHOWN: usize = 5;

async fn run(sources: &Sources, arguments: Arguments<'_>) -> Outcome {
    let (window, length) = sources.lookback(arguments)?;
    let mut entries = sources
        .telemetry
        .logs(&arguments.required("query")?, window, MOST_LINES)
        .await?;
    let answered = entries.len();
    entries.retain(|entry| sources.admits_labels(&entry.stream));
    let tally = text::count(entries.len(), "line");

    let mut page = Page::default();
    let extent = if answered >= MOST_LINES {
        " (older ones were not read)"
    } else {
        ""
    };
    page.line(match entries.last() {
        Some(newest) => format!(
            "Loki has {tally} in the last {length}{extent}, the newest {}",
            sources.ago(Some(newest.at))
        ),
        None => format!("Loki has no line for that query in the last {length}"),
    });
    page.rest(answered, entries.len(), "out-of-scope line");
    let streams: BTreeSet<_> = entries.iter().map(|entry| &entry.stream).collect();
    for stream in streams.iter().take(MOST_STREAMS_SHOWN) {
        page.fact(
            "stream",
            render::joined(
                stream
                    .iter()
                    .map(|(label, value)| format!("{label}={value}")),
                ", ",
            ),
        );
    }
    page.rest(streams.len(), MOST_STREAMS_SHOWN, "stream");
    let lines: Vec<String> = entries
        .iter()
        .flat_map(|entry| entry.line.lines())
        .map(String::from)
        .collect();
    page.lines(text::digest_log(&lines, DIGEST_CHARS));
    Ok(page.finish(tally, json!({"lines": lines})))
}
