//! The latest unbroken run of something that recurs in a log.

use jiff::Timestamp;

use super::View;
use crate::logs::{Log, Moment};

/// A pause is a break only when it is this long, and several times the usual one.
const SHORTEST_BREAK: f64 = 45.0;
/// With nothing printed since, the last word stands for this long.
const SILENCE: f64 = 120.0;
/// In a log without times, what is among this many last lines is current.
const LAST_LINES: usize = 60;
const FEWEST: usize = 3;
/// Without times, only their number tells repeats from a mishap.
const FEWEST_UNTIMED: usize = 10;

#[derive(Debug, Clone, Copy)]
pub struct Series<'a> {
    /// Oldest first, and never empty.
    pub moments: &'a [Moment],
}

pub fn seconds(from: Timestamp, to: Timestamp) -> f64 {
    to.duration_since(from).as_secs_f64()
}

fn between(from: Moment, to: Moment) -> Option<f64> {
    Some(seconds(from.at?, to.at?))
}

impl<'a> Series<'a> {
    pub fn latest(moments: &'a [Moment]) -> Self {
        let mut pauses: Vec<f64> = moments
            .windows(2)
            .filter_map(|it| between(it[0], it[1]))
            .collect();
        pauses.sort_by(f64::total_cmp);
        let usual = pauses
            .get(pauses.len().saturating_sub(1) / 2)
            .copied()
            .unwrap_or(0.0);
        let is_break =
            |pair: &[Moment]| between(pair[0], pair[1]) > Some(SHORTEST_BREAK.max(5.0 * usual));
        let start = moments
            .windows(2)
            .rposition(is_break)
            .map_or(0, |at| at + 1);
        Self {
            moments: &moments[start..],
        }
    }

    pub fn first(self) -> Moment {
        self.moments[0]
    }

    pub fn last(self) -> Moment {
        self.moments[self.moments.len() - 1]
    }

    pub fn count(self) -> usize {
        self.moments.len()
    }

    /// The longest pause within it, in seconds.
    pub fn longest_pause(self) -> f64 {
        self.moments
            .windows(2)
            .filter_map(|it| between(it[0], it[1]))
            .fold(0.0, f64::max)
    }

    /// Whether another repeat is still to be expected.
    pub fn is_current(self, log: &Log, view: View) -> bool {
        let last = self.last();
        let Some(at) = last.at else {
            return log.lines.len() - last.line <= LAST_LINES;
        };
        let patience = (2.5 * self.longest_pause()).max(15.0);
        // A program that has had no work since has not been seen to recover.
        let has_worked = log
            .requests
            .last()
            .is_some_and(|(it, request)| it.line > last.line && !request.failed())
            || log
                .routine
                .iter()
                .flatten()
                .any(|it| between(last, *it) > Some(5.0));
        seconds(at, view.now)
            <= if has_worked {
                patience
            } else {
                patience.max(SILENCE)
            }
    }

    pub fn is_sustained(self, log: &Log, view: View) -> bool {
        let (Some(first), Some(last)) = (self.first().at, self.last().at) else {
            return self.count() >= FEWEST_UNTIMED;
        };
        let hold = view.hold.as_secs_f64();
        // It reaches back as far as the log can be read.
        let fills_the_log = view.is_cut
            && self.first().line < log.lines.len() / 3
            && self.last().line >= log.lines.len() * 2 / 3;
        self.count() >= FEWEST
            && (fills_the_log
                || seconds(first, view.now) >= hold && seconds(first, last) >= hold * 0.75)
    }
}
