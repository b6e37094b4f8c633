//! Container logs, in bounded memory however much a container prints.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::BoxStream;
use kube::client::Body;

use super::connection::{READ_DEADLINE, next_chunk, within};
use super::error::Error;
use super::path;
use super::reader::Reader;

const MAX_LINE_BYTES: usize = 32 << 10;
const MAX_LOG_BYTES: usize = 4 << 20;
/// The kubelet answers 200 with one of these in place of the log.
const GONE: [&str; 2] = [
    "unable to retrieve container logs for ",
    "failed to try resolving symlinks in path ",
];

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct LogQuery {
    /// Needed when the pod has more than one.
    pub container: Option<String>,
    pub previous: bool,
    pub tail: Option<u32>,
    pub since: Option<Duration>,
    /// Puts the kubelet's RFC 3339 time before each line.
    pub timestamps: bool,
}

impl Reader {
    /// The last 4 MiB of a log. Longer lines than 32 KiB are cut, and both omissions are marked.
    pub async fn logs(
        &self,
        namespace: &str,
        pod: &str,
        query: &LogQuery,
    ) -> Result<String, Error> {
        let request = format!("{:?}", (namespace, pod, query));
        let log = self.once(&request, self.read_log(namespace, pod, query));
        log.await.map(Arc::unwrap_or_clone)
    }

    async fn read_log(
        &self,
        namespace: &str,
        pod: &str,
        query: &LogQuery,
    ) -> Result<String, Error> {
        let _place = self.queue().await;
        within(READ_DEADLINE, async {
            let mut lines = self.open_log(namespace, pod, query, false).await?;
            let (mut kept, mut bytes, mut dropped) = (VecDeque::new(), 0, 0_usize);
            while let Some(batch) = lines.next_batch().await? {
                bytes += batch.iter().map(|line| line.len() + 1).sum::<usize>();
                kept.extend(batch);
                while bytes > MAX_LOG_BYTES
                    && let Some(line) = kept.pop_front()
                {
                    bytes -= line.len() + 1;
                    dropped += 1;
                }
            }
            if kept.len() == 1
                && kept
                    .iter()
                    .any(|line| GONE.iter().any(|notice| line.starts_with(notice)))
            {
                return Err(Error::LogGone);
            }
            if dropped > 0 {
                kept.push_front(format!("[{dropped} earlier lines omitted]"));
            }
            Ok(kept.iter().flat_map(|line| [line.as_str(), "\n"]).collect())
        })
        .await
    }

    /// Batches of whole lines as they are printed, until the container ends or the stream is dropped.
    pub async fn follow_logs(
        &self,
        namespace: &str,
        pod: &str,
        query: &LogQuery,
    ) -> Result<BoxStream<'static, Result<Vec<String>, Error>>, Error> {
        let lines = within(READ_DEADLINE, self.open_log(namespace, pod, query, true)).await?;
        let batches = futures::stream::try_unfold(lines, |mut lines| async move {
            Ok(lines.next_batch().await?.map(|batch| (batch, lines)))
        });
        Ok(batches.boxed())
    }

    async fn open_log(
        &self,
        namespace: &str,
        pod: &str,
        query: &LogQuery,
        follow: bool,
    ) -> Result<Lines, Error> {
        let flag = |set| if set { "true" } else { "" };
        let tail = query
            .tail
            .map(|lines| lines.to_string())
            .unwrap_or_default();
        let since = query
            .since
            .map(|span| span.as_secs().max(1).to_string())
            .unwrap_or_default();
        let parameters = [
            ("container", query.container.as_deref().unwrap_or_default()),
            ("previous", flag(query.previous)),
            ("timestamps", flag(query.timestamps)),
            ("follow", flag(follow)),
            ("tailLines", &tail),
            ("sinceSeconds", &since),
        ];
        let log = format!(
            "{}/log",
            self.resource("Pod").await?.object_path(namespace, pod)?
        );
        let response = self
            .connection
            .begin_get(&path::with_query(&log, &parameters), "*/*")
            .await?;
        Ok(Lines {
            body: response.into_body(),
            partial: PartialLine::default(),
        })
    }
}

struct Lines {
    body: Body,
    partial: PartialLine,
}

impl Lines {
    async fn next_batch(&mut self) -> Result<Option<Vec<String>>, Error> {
        while let Some(chunk) = next_chunk(&mut self.body).await? {
            let batch = self.partial.feed(&chunk);
            if !batch.is_empty() {
                return Ok(Some(batch));
            }
        }
        Ok((!self.partial.kept.is_empty()).then(|| vec![self.partial.finish()]))
    }
}

#[derive(Default)]
struct PartialLine {
    kept: Vec<u8>,
    cut: usize,
}

impl PartialLine {
    /// The lines that this chunk completes.
    fn feed(&mut self, chunk: &[u8]) -> Vec<String> {
        let mut lines = Vec::new();
        for piece in chunk.split_inclusive(|byte| *byte == b'\n') {
            let whole = piece.strip_suffix(b"\n");
            let content = whole.unwrap_or(piece);
            let (fits, rest) =
                content.split_at(content.len().min(MAX_LINE_BYTES - self.kept.len()));
            self.kept.extend_from_slice(fits);
            self.cut += rest.len();
            if whole.is_some() {
                lines.push(self.finish());
            }
        }
        lines
    }

    fn finish(&mut self) -> String {
        let mut line = String::from_utf8_lossy(self.kept.strip_suffix(b"\r").unwrap_or(&self.kept))
            .into_owned();
        if self.cut > 0 {
            line.push_str(&format!(" [{} more bytes cut]", self.cut));
        }
        self.kept.clear();
        self.cut = 0;
        line
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_and_characters_survive_chunk_boundaries() {
        let mut partial = PartialLine::default();
        assert_eq!(partial.feed(b"one\r\ncaf\xc3"), ["one"]);
        assert_eq!(partial.feed(b"\xa9\n\nrest"), ["café", ""]);
    }

    #[test]
    fn a_huge_line_is_cut_and_the_next_is_whole() {
        let mut partial = PartialLine::default();
        assert!(partial.feed(&vec![b'x'; MAX_LINE_BYTES + 5]).is_empty());
        let lines = partial.feed(b"yy\nnext\n");
        assert!(lines[0].ends_with("xx [7 more bytes cut]"));
        assert_eq!(lines[1], "next");
    }
}
