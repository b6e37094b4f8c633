//! One container's log, in batches. A flood is sampled, so that its rate sets neither our memory nor our CPU.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use jiff::Timestamp;
use tokio::time::MissedTickBehavior;

use super::Tail;
use crate::cluster::{LogQuery, Reader};
use crate::incident::Target;
use crate::logs::{self, Entry};
use crate::text;
use crate::wording;

const BATCH_EVERY: Duration = Duration::from_millis(150);
const BYTES_A_LINE: usize = 512;
const MAX_LINE_CHARS: usize = 8192;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stream {
    pub pod: Target,
    pub container: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LogLine {
    /// The kubelet's time, which a recording may lack.
    pub at: Option<Timestamp>,
    pub stream: Arc<Stream>,
    pub text: String,
    /// A line of JSON as its level, its message and its other fields.
    pub readable: Option<String>,
    /// Set for an error or a failed request. Repeats of one have the same.
    pub error: Option<Arc<str>>,
}

struct Batch {
    stream: Arc<Stream>,
    most_lines: usize,
    lines: VecDeque<String>,
    bytes: usize,
    skipped: usize,
    /// The time of the newest line that was told.
    newest: Option<Timestamp>,
}

fn timed(line: &str) -> (Option<Timestamp>, &str) {
    let (first, rest) = line.split_once(' ').unwrap_or((line, ""));
    first.parse().map_or((None, line), |at| (Some(at), rest))
}

impl Batch {
    fn new(stream: Arc<Stream>, most_lines: usize) -> Self {
        Self {
            stream,
            most_lines,
            lines: VecDeque::new(),
            bytes: 0,
            skipped: 0,
            newest: None,
        }
    }

    fn add(&mut self, lines: Vec<String>) {
        self.bytes += lines.iter().map(String::len).sum::<usize>();
        self.lines.extend(lines);
        while (self.lines.len() > self.most_lines || self.bytes > self.most_lines * BYTES_A_LINE)
            && let Some(oldest) = self.lines.pop_front()
        {
            self.bytes -= oldest.len();
            self.skipped += 1;
        }
    }

    fn take(&mut self) -> Option<Tail> {
        let (raw, skipped) = (
            std::mem::take(&mut self.lines),
            std::mem::take(&mut self.skipped),
        );
        self.bytes = 0;
        let (times, texts): (Vec<_>, Vec<_>) = raw.iter().map(|line| timed(line)).unzip();
        let last = *times.last()?;
        self.newest = last.or(self.newest);
        // Cleaned together, since a private key spans lines.
        let cleaned = text::clean(&texts.join("\n"));
        let times = times.into_iter().chain(std::iter::repeat(last));
        let lines = cleaned.split('\n').zip(times).map(|(line, at)| LogLine {
            at,
            stream: self.stream.clone(),
            text: wording::clip(line, MAX_LINE_CHARS),
            readable: readable(line),
            error: None,
        });
        let mut lines: Vec<_> = lines.collect();
        mark_errors(&mut lines);
        Some(Tail::Lines { lines, skipped })
    }
}

fn readable(line: &str) -> Option<String> {
    let entry = line.starts_with('{').then(|| Entry::parse(line))?;
    let level = entry
        .level
        .map(|level| format!("{level:?} ").to_uppercase());
    // Escapes in the JSON have become characters, so it is cleaned again.
    let shown = format!("{}{}", level.unwrap_or_default(), entry.message);
    (shown != line && !entry.message.is_empty())
        .then(|| wording::clip(&text::clean(&shown), MAX_LINE_CHARS))
}

/// By the reading that detection uses.
fn mark_errors(lines: &mut [LogLine]) {
    let plain = lines.iter().map(|line| logs::Line {
        at: line.at,
        text: line.text.clone(),
    });
    let log = logs::Log::of(plain.collect());
    let mut mark = |at: &logs::Moment, template: Arc<str>| {
        if let Some(line) = lines.get_mut(at.line) {
            line.error = Some(template);
        }
    };
    for (at, _) in log.requests.iter().filter(|(_, request)| request.failed()) {
        if let Some(line) = log.lines.get(at.line) {
            mark(at, logs::template(&Entry::parse(&line.text).message).into());
        }
    }
    for cluster in &log.errors {
        let template: Arc<str> = cluster.template.as_str().into();
        cluster
            .repeats
            .iter()
            .for_each(|at| mark(at, template.clone()));
    }
}

/// Tells of the lines after `since`, or else of the last `most_lines`, until the log ends. Gives the time of the newest, and why it failed.
pub async fn follow(
    reader: &Reader,
    stream: Arc<Stream>,
    previous: bool,
    since: Option<Timestamp>,
    most_lines: usize,
    tell: &(impl Fn(Tail) + Sync),
) -> (Option<Timestamp>, Result<(), String>) {
    // The kubelet counts in whole seconds, by its own clock, so more is asked for and the rest left out here.
    let back = |at| reader.now().duration_since(at).unsigned_abs() + Duration::from_secs(10);
    let query = LogQuery {
        container: Some(stream.container.clone()),
        previous,
        tail: Some(most_lines as u32),
        since: since.map(back),
        timestamps: true,
    };
    let mut log = match reader
        .follow_logs(&stream.pod.namespace, &stream.pod.name, &query)
        .await
    {
        Ok(log) => log,
        Err(error) => return (since, Err(error.to_string())),
    };
    let mut batch = Batch::new(stream, most_lines);
    let mut tick = tokio::time::interval(BATCH_EVERY);
    tick.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let ending = loop {
        tokio::select! {
            biased;
            _ = tick.tick(), if !batch.lines.is_empty() => batch.take().into_iter().for_each(tell),
            next = log.next() => match next {
                Some(Ok(mut lines)) => {
                    lines.retain(|line| since.is_none() || timed(line).0 > since);
                    batch.add(lines);
                }
                Some(Err(error)) => break Err(error.to_string()),
                None => break Ok(()),
            },
        }
    };
    batch.take().into_iter().for_each(tell);
    (batch.newest.or(since), ending)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn told(lines: Vec<String>) -> (Vec<LogLine>, usize) {
        let stream = Stream {
            pod: Target::default(),
            container: "app".into(),
        };
        let mut batch = Batch::new(stream.into(), 500);
        batch.add(lines);
        let Some(Tail::Lines { lines, skipped }) = batch.take() else {
            panic!("no lines")
        };
        assert_eq!(batch.take(), None);
        (lines, skipped)
    }

    #[test]
    fn a_flood_keeps_its_newest_lines_redacted_and_counts_the_rest() {
        let flood = (0..50_000).map(|n| format!("\x1b[2J{n} password=hunter2hunter2"));
        let (lines, skipped) = told(flood.collect());
        assert_eq!((lines.len(), skipped), (500, 49_500));
        assert_eq!(lines[499].text, format!("49999 password={}", text::MASK));
    }

    #[test]
    fn json_is_made_readable_and_repeats_of_an_error_are_marked_alike() {
        let log = [
            r#"2026-03-01T03:00:01Z {"level":"error","ts":1,"msg":"order 17 lost\u001b[2J"}"#,
            r#"2026-03-01T03:00:02Z {"level":"info","ts":2,"msg":"stored","id":4}"#,
            r#"2026-03-01T03:00:03Z {"level":"error","ts":3,"msg":"order 18 lost\u001b[2J"}"#,
            r#"10.0.0.1 - - [01/Mar/2026:03:00:04 +0000] "GET /pay HTTP/1.1" 503 0"#,
        ];
        let (lines, _) = told(log.map(String::from).into());
        assert_eq!(lines[0].at, "2026-03-01T03:00:01Z".parse().ok());
        assert_eq!(lines[0].readable.as_deref(), Some("ERROR order 17 lost"));
        assert_eq!(lines[1].readable.as_deref(), Some("INFO stored id=4"));
        assert!(lines[0].error.is_some() && lines[0].error == lines[2].error);
        assert!(lines[1].error.is_none() && lines[3].error.is_some());
    }
}
