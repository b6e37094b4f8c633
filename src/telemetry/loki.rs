//! LogQL log queries.

use std::sync::Arc;

use jiff::Timestamp;

use super::{Error, Labels, Source, Telemetry, Window, labels_of};
use crate::text::{self, Json};

#[derive(Debug, Clone, PartialEq)]
pub struct LogEntry {
    pub at: Timestamp,
    pub stream: Arc<Labels>,
    pub line: String,
}

impl Telemetry {
    /// The newest `limit` lines that match, oldest first.
    pub async fn logs(
        &self,
        query: &str,
        window: Window,
        limit: usize,
    ) -> Result<Vec<LogEntry>, Error> {
        let nanoseconds = |(name, seconds)| (name, format!("{seconds}000000000"));
        let mut parameters: Vec<_> = window.parameters().into_iter().map(nanoseconds).collect();
        parameters.extend([
            ("query", query.to_owned()),
            ("limit", limit.to_string()),
            ("direction", "backward".to_owned()),
        ]);
        let answer = self
            .backend(Source::Loki)?
            .query("/loki/api/v1/query_range", &parameters)
            .await?;
        match answer.text("/data/resultType") {
            "streams" => {}
            "" => return Err(Error::Malformed(Source::Loki)),
            _ => {
                return Err(Error::BadRequest(
                    "that query gives numbers; write one that selects log lines",
                ));
            }
        }
        let mut entries = Vec::new();
        for stream in answer.list("/data/result") {
            let labels = Arc::new(labels_of(stream.at("/stream")));
            entries.extend(stream.list("/values").iter().filter_map(|entry| {
                Some(LogEntry {
                    at: Timestamp::from_nanosecond(entry.text("/0").parse::<i64>().ok()?.into())
                        .ok()?,
                    stream: labels.clone(),
                    line: text::clean(entry.text("/1")),
                })
            }));
        }
        entries.sort_by_key(|entry| entry.at);
        Ok(entries)
    }
}
