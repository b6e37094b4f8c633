//! A live log for the screen. A flood is sampled, so that its rate sets neither our memory nor our CPU.

use std::collections::VecDeque;
use std::time::Duration;

use futures::StreamExt;
use tokio::time::MissedTickBehavior;

use crate::cluster::{LogQuery, Reader};
use crate::incident::Target;
use crate::text;
use crate::tools::browse;

const BATCH_EVERY: Duration = Duration::from_millis(150);
const BATCH_LINES: usize = 500;
const BATCH_BYTES: usize = 256 << 10;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TailRequest {
    /// A pod, or a workload whose most telling pod is taken.
    pub target: Target,
    /// `None` picks the container that fails.
    pub container: Option<String>,
    pub previous: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Tail {
    Opened {
        pod: String,
        container: String,
        containers: Vec<String>,
    },
    /// A few batches a second at most. `skipped` lines before these came too fast to show.
    Lines { lines: Vec<String>, skipped: usize },
    /// Why no more will come.
    Ended(String),
}

#[derive(Default)]
struct Batch {
    lines: VecDeque<String>,
    bytes: usize,
    skipped: usize,
}

impl Batch {
    fn add(&mut self, lines: Vec<String>) {
        self.bytes += lines.iter().map(String::len).sum::<usize>();
        self.lines.extend(lines);
        while (self.lines.len() > BATCH_LINES || self.bytes > BATCH_BYTES)
            && let Some(oldest) = self.lines.pop_front()
        {
            self.bytes -= oldest.len();
            self.skipped += 1;
        }
    }

    fn take(&mut self) -> Option<Tail> {
        let Self { lines, skipped, .. } = std::mem::take(self);
        // Cleaned together, since a private key spans lines.
        let cleaned = (!lines.is_empty()).then(|| text::clean(&Vec::from(lines).join("\n")))?;
        Some(Tail::Lines {
            lines: cleaned.split('\n').map(str::to_owned).collect(),
            skipped,
        })
    }
}

/// Tells of the log until it ends, or until this is dropped.
pub async fn run(reader: &Reader, request: &TailRequest, tell: &(impl Fn(Tail) + Sync)) {
    let ending = follow(reader, request, tell)
        .await
        .unwrap_or_else(|error| error);
    tell(Tail::Ended(text::clean(&ending)));
}

async fn follow(
    reader: &Reader,
    request: &TailRequest,
    tell: &(impl Fn(Tail) + Sync),
) -> Result<String, String> {
    let (pod, container, containers) =
        browse::log_target(reader, &request.target, request.container.as_deref())
            .await
            .map_err(|error| error.to_string())?;
    let query = LogQuery {
        container: Some(container.clone()),
        previous: request.previous,
        tail: Some(BATCH_LINES as u32),
        ..LogQuery::default()
    };
    tell(Tail::Opened {
        pod: pod.clone(),
        container,
        containers,
    });
    let mut stream = reader
        .follow_logs(&request.target.namespace, &pod, &query)
        .await
        .map_err(|error| error.to_string())?;

    let mut batch = Batch::default();
    let mut tick = tokio::time::interval(BATCH_EVERY);
    tick.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let ending = loop {
        tokio::select! {
            biased;
            _ = tick.tick(), if !batch.lines.is_empty() => batch.take().into_iter().for_each(tell),
            next = stream.next() => match next {
                Some(Ok(lines)) => batch.add(lines),
                Some(Err(error)) => break Err(error.to_string()),
                None => break Ok("End of this run's log.".to_owned()),
            },
        }
    };
    batch.take().into_iter().for_each(tell);
    ending
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_keeps_its_newest_lines_redacted_and_counts_the_rest() {
        let mut batch = Batch::default();
        batch.add(
            (0..50_000)
                .map(|n| format!("\x1b[2J{n} password=hunter2hunter2"))
                .collect(),
        );
        let Some(Tail::Lines { lines, skipped }) = batch.take() else {
            panic!("no lines")
        };
        assert_eq!((lines.len(), skipped), (BATCH_LINES, 50_000 - BATCH_LINES));
        assert_eq!(
            lines.last().unwrap(),
            &format!("49999 password={}", text::MASK)
        );
        assert_eq!(batch.take(), None);
    }
}
