//! LogQL on Loki, which still has the logs of pods that are gone.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::get_logs::{DIGEST_CHARS, log_line};
use super::{Cited, Failure, Page, Sources, Tool, render};
use crate::logs::{Line, Log, digest};
use crate::telemetry::Source;
use crate::text;

const MOST_LINES: usize = 1_000;
const MOST_STREAMS_SHOWN: usize = 5;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct QueryLogs {
    pub query: String,
    /// e.g. 15m
    pub since: Option<String>,
}

impl Tool for QueryLogs {
    type Output = Vec<String>;

    const NAME: &str = "query_logs";
    const DESCRIPTION: &str = "Run a LogQL log query on Loki, which also has logs of deleted pods.";

    fn offered(sources: &Sources) -> bool {
        sources.telemetry.has(Source::Loki)
    }

    async fn run(&self, sources: &Sources, page: &mut Page) -> Result<Self::Output, Failure> {
        let (window, length) = sources.lookback(self.since.as_deref())?;
        let mut entries = sources
            .telemetry
            .logs(&self.query, window, MOST_LINES)
            .await?;
        let answered = entries.len();
        entries.retain(|entry| sources.admits_labels(&entry.stream));
        let tally = text::count(entries.len(), "line");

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
            page.line(render::labelled(
                "stream:",
                render::joined(
                    stream
                        .iter()
                        .map(|(label, value)| format!("{label}={value}")),
                    ", ",
                ),
            ));
        }
        page.rest(streams.len(), MOST_STREAMS_SHOWN, "stream");
        let lines = entries.iter().flat_map(|entry| {
            entry.line.lines().map(|text| Line {
                at: Some(entry.at),
                text: text.to_owned(),
            })
        });
        let log = Log::of(lines.collect());
        page.lines(digest(&log, DIGEST_CHARS).iter().map(ToString::to_string));
        page.headline(tally);
        Ok(log.lines.into_iter().map(|line| line.text).collect())
    }

    fn supply(lines: &Vec<String>, cited: &Cited) -> Option<String> {
        log_line(lines, cited)
    }
}
