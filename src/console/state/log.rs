//! The merged logs of an object's pods, of which only the newest lines are kept.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use crate::console::sheet::Query;
use crate::engine::{LogLine, Stream, Tail, TailRequest};
use crate::wording;

const MAX_LINES: usize = 10_000;
const MAX_BYTES: usize = 4 * 1024 * 1024;

pub struct Log {
    pub request: TailRequest,
    /// `None` until the tail has opened.
    pub streams: Option<Vec<Arc<Stream>>>,
    pub notes: Vec<String>,
    /// In the order of their times.
    pub lines: VecDeque<LogLine>,
    pub ended: Option<String>,
    /// Lines came too fast to show, so counts are lower bounds.
    pub skipped: usize,
    /// The one stream that is shown.
    pub only: Option<Arc<Stream>>,
    pub only_matches: bool,
    pub only_errors: bool,
    pub raw: bool,
    bytes: usize,
}

/// The repeats of one error.
pub struct ErrorGroup<'a> {
    pub count: usize,
    pub first: &'a LogLine,
    pub last: &'a LogLine,
    pub pods: Vec<&'a str>,
}

fn size(line: &LogLine) -> usize {
    line.text.len() + line.readable.as_ref().map_or(0, String::len)
}

impl Log {
    pub fn new(request: TailRequest) -> Self {
        Self {
            request,
            streams: None,
            notes: Vec::new(),
            lines: VecDeque::new(),
            ended: None,
            skipped: 0,
            only: None,
            only_matches: false,
            only_errors: false,
            raw: false,
            bytes: 0,
        }
    }

    pub fn text<'a>(&self, line: &'a LogLine) -> &'a str {
        line.readable
            .as_ref()
            .filter(|_| !self.raw)
            .unwrap_or(&line.text)
    }

    pub fn shows(&self, line: &LogLine, query: &Query) -> bool {
        self.only.as_ref().is_none_or(|only| *only == line.stream)
            && (!self.only_matches || query.matches(self.text(line)))
    }

    /// The most frequent first.
    pub fn errors(&self, query: &Query) -> Vec<ErrorGroup<'_>> {
        let (mut groups, mut places) = (Vec::new(), HashMap::new());
        for line in self
            .lines
            .iter()
            .filter(|line| line.error.is_some() && self.shows(line, query))
        {
            let place = *places.entry(&line.error).or_insert_with(|| {
                groups.push(ErrorGroup {
                    count: 0,
                    first: line,
                    last: line,
                    pods: Vec::new(),
                });
                groups.len() - 1
            });
            let (group, pod) = (&mut groups[place], line.stream.pod.name.as_str());
            (group.count, group.last) = (group.count + 1, line);
            if !group.pods.contains(&pod) {
                group.pods.push(pod);
            }
        }
        groups.sort_by_key(|group| std::cmp::Reverse(group.count));
        groups
    }

    /// Gives the old lines that made room.
    pub fn take(&mut self, tail: Tail) -> Vec<LogLine> {
        match tail {
            Tail::Streams { streams, notes } => (self.streams, self.notes) = (Some(streams), notes),
            Tail::Ended(reason) => self.ended = Some(reason),
            Tail::Lines { lines, skipped } => self.merge(lines, skipped),
        }
        let mut dropped = Vec::new();
        while (self.lines.len() > MAX_LINES || self.bytes > MAX_BYTES)
            && let Some(oldest) = self.lines.pop_front()
        {
            self.bytes -= size(&oldest);
            dropped.push(oldest);
        }
        dropped
    }

    fn merge(&mut self, lines: Vec<LogLine>, skipped: usize) {
        let Some(first) = lines.first() else { return };
        let gap = (skipped > 0).then(|| LogLine {
            text: format!(
                "… {} came too fast to show",
                wording::count(skipped, "line")
            ),
            readable: None,
            error: None,
            ..first.clone()
        });
        let later = first
            .at
            .map(|at| self.lines.partition_point(|line| line.at <= Some(at)));
        let later = later.filter(|later| *later < self.lines.len());
        self.skipped += skipped;
        for line in gap.into_iter().chain(lines) {
            self.bytes += size(&line);
            self.lines.push_back(line);
        }
        if let Some(later) = later {
            self.lines.make_contiguous()[later..].sort_by_key(|line| line.at);
        }
    }
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;
    use crate::incident::Target;

    fn log() -> Log {
        Log::new(TailRequest {
            target: Target::default(),
            container: None,
            previous: false,
        })
    }

    fn line(pod: &str, second: i64, text: impl ToString) -> LogLine {
        let stream = Stream {
            pod: Target::new("shop", "Pod", pod),
            container: "app".into(),
        };
        LogLine {
            at: Timestamp::from_second(second).ok(),
            stream: stream.into(),
            text: text.to_string(),
            readable: None,
            error: None,
        }
    }

    #[test]
    fn a_flood_and_long_lines_stay_within_bounds() {
        let mut log = log();
        let lines = (0..MAX_LINES + 5).map(|n| line("a", 1, n)).collect();
        assert_eq!(log.take(Tail::Lines { lines, skipped: 0 }).len(), 5);
        assert_eq!(log.lines[0].text, "5");

        log.take(Tail::Lines {
            lines: vec![line("a", 2, "x")],
            skipped: 3,
        });
        assert_eq!(
            log.lines[MAX_LINES - 2].text,
            "… 3 lines came too fast to show"
        );

        let lines = vec![line("a", 3, "y".repeat(8192)); 600];
        log.take(Tail::Lines { lines, skipped: 0 });
        assert_eq!(log.lines.len(), MAX_BYTES / 8192);
    }

    #[test]
    fn the_lines_of_two_pods_are_merged_by_time() {
        let mut log = log();
        for lines in [
            vec![line("a", 1, 1), line("a", 3, 3)],
            vec![line("b", 2, 2), line("b", 4, 4)],
        ] {
            log.take(Tail::Lines { lines, skipped: 0 });
        }
        assert_eq!(
            log.lines.iter().map(|line| &*line.text).collect::<String>(),
            "1234"
        );
    }
}
