//! A log tail, which keeps only its newest lines.

use std::collections::VecDeque;

use crate::engine::{Tail, TailRequest};
use crate::text;

const MAX_LINES: usize = 10_000;
const MAX_BYTES: usize = 4 * 1024 * 1024;
const MAX_LINE_CHARS: usize = 8192;

pub struct Log {
    pub request: TailRequest,
    /// The pod and the container, once the tail has opened.
    pub source: Option<(String, String)>,
    pub containers: Vec<String>,
    pub lines: VecDeque<String>,
    pub ended: Option<String>,
    pub only_matches: bool,
    bytes: usize,
}

impl Log {
    pub fn new(request: TailRequest) -> Self {
        Self {
            request,
            source: None,
            containers: Vec::new(),
            lines: VecDeque::new(),
            ended: None,
            only_matches: false,
            bytes: 0,
        }
    }

    /// Gives the old lines that made room.
    pub fn take(&mut self, tail: Tail) -> Vec<String> {
        match tail {
            Tail::Opened {
                pod,
                container,
                containers,
            } => {
                (self.source, self.containers) = (Some((pod, container)), containers);
                self.ended = None;
                self.bytes = 0;
                return std::mem::take(&mut self.lines).into();
            }
            Tail::Ended(reason) => self.ended = Some(reason),
            Tail::Lines { lines, skipped } => {
                let gap = (skipped > 0)
                    .then(|| format!("… {} came too fast to show", text::count(skipped, "line")));
                for line in gap.into_iter().chain(lines) {
                    let is_long = line.len() > MAX_LINE_CHARS;
                    let line = if is_long {
                        text::clip(&line, MAX_LINE_CHARS)
                    } else {
                        line
                    };
                    self.bytes += line.len();
                    self.lines.push_back(line);
                }
            }
        }
        let mut dropped = Vec::new();
        while (self.lines.len() > MAX_LINES || self.bytes > MAX_BYTES)
            && let Some(oldest) = self.lines.pop_front()
        {
            self.bytes -= oldest.len();
            dropped.push(oldest);
        }
        dropped
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_and_a_huge_line_stay_within_bounds() {
        let request = TailRequest {
            target: Default::default(),
            container: None,
            previous: false,
        };
        let mut log = Log::new(request);
        let lines = (0..MAX_LINES + 5).map(|n| n.to_string()).collect();
        assert_eq!(log.take(Tail::Lines { lines, skipped: 0 }).len(), 5);
        assert_eq!(log.lines[0], "5");

        let lines = vec!["x".repeat(10_000_000)];
        log.take(Tail::Lines { lines, skipped: 3 });
        assert_eq!(log.lines[MAX_LINES - 2], "… 3 lines came too fast to show");
        assert!(log.lines[MAX_LINES - 1].ends_with('…'));

        let lines = vec!["y".repeat(MAX_LINE_CHARS); 600];
        log.take(Tail::Lines { lines, skipped: 0 });
        assert_eq!(log.lines.len(), MAX_BYTES / MAX_LINE_CHARS);
    }
}
