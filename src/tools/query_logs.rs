//! LogQL on Loki, which still has the logs of pods that are gone.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::get_logs::{DIGEST_CHARS, log_line};
use super::{Cited, Failure, Page, Sources, Tool, render};
use crate::logs::{Line, Log, Row, digest};
use crate::telemetry::Source;
use crate::wording;

const MOST_LINES: usize = 1_000;
const MOST_LABELS: usize = 12;
const MOST_VALUES: usize = 5;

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
        let answer = sources
            .telemetry
            .query_logs(&self.query, window, MOST_LINES)
            .await?;
        let mut entries = answer.found;
        let answered = entries.len();
        entries.retain(|entry| sources.admits_labels(&entry.stream));
        let tally = wording::count(entries.len(), "line");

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
        page.partial(Source::Loki, answer.partial.as_deref());
        page.rest(answered, entries.len(), "out-of-scope line");
        let streams: BTreeSet<_> = entries.iter().map(|entry| &entry.stream).collect();
        let values = |label: &str| {
            streams
                .iter()
                .filter_map(|it| it.get(label))
                .collect::<BTreeSet<_>>()
        };
        let labels: BTreeSet<_> = streams.iter().flat_map(|stream| stream.keys()).collect();
        for label in labels.iter().take(MOST_LABELS) {
            let values = values(label);
            let shown = render::joined(
                values.iter().take(MOST_VALUES).map(ToString::to_string),
                ", ",
            );
            let more = if values.len() > MOST_VALUES {
                ", ..."
            } else {
                ""
            };
            page.line(format!("label {label}: {shown}{more}"));
        }
        page.rest(labels.len(), MOST_LABELS, "label");
        let (origins, lines): (Vec<_>, Vec<_>) = entries
            .iter()
            .flat_map(|entry| entry.line.lines().map(move |text| (entry, text.to_owned())))
            .map(|(entry, text)| {
                (
                    entry,
                    Line {
                        at: Some(entry.at),
                        text,
                    },
                )
            })
            .unzip();
        let log = Log::of(lines);
        for row in digest(&log, DIGEST_CHARS) {
            let origin = match &row {
                Row::Kept { line, .. } => origins.get(*line),
                Row::Omitted(_) => None,
            };
            let mark = origin.map(|entry| {
                let pod = entry
                    .pod()
                    .filter(|_| streams.len() > 1)
                    .map(|pod| format!(" {pod}"));
                format!("[{}Z{}] ", entry.at.strftime("%T"), pod.unwrap_or_default())
            });
            page.line(format!("{}{row}", mark.unwrap_or_default()));
        }
        page.headline(tally);
        Ok(log.lines.into_iter().map(|line| line.text).collect())
    }

    fn supply(lines: &Vec<String>, cited: &Cited) -> Option<String> {
        log_line(lines, cited)
    }
}
