//! What else a program did while an error recurred.

use super::series::{Series, seconds};
use crate::logs::{Log, Moment, pattern};

/// Work has slowed when it runs at less than this share of its earlier rate.
const SLOWED: f64 = 0.7;

pub struct Work {
    /// Requests that were served, or else the repeats of its most frequent routine line.
    pub done: usize,
    pub has_requests: bool,
    /// It did something again and again before the error began.
    pub has_past: bool,
    /// It now does that less often.
    pub has_slowed: bool,
    /// It has not done that since.
    pub has_stopped: bool,
}

/// A kind of line that recurred before the error began.
struct Habit {
    /// Repeats a second, before the error and during it.
    rates: (f64, f64),
    has_stopped: bool,
}

impl Work {
    pub fn beside(log: &Log, series: Series) -> Self {
        // What was under way at the onset may still end well.
        let settled = series.moments[series.count().min(2) - 1].line;
        let since =
            |moments: &[Moment]| moments.len() - moments.partition_point(|it| it.line < settled);
        let served = log.requests.iter().filter(|it| it.1.succeeded());
        let served: Vec<Moment> = served.map(|it| it.0).collect();
        let habits = log.routine.iter().chain([&served]);
        let habits: Vec<_> = habits
            .filter_map(|it| Habit::of(it, since(it), series))
            .collect();
        let has_stopped = habits.iter().any(|habit| habit.has_stopped);
        // A line that comes with each error may only announce the work that then fails.
        let is_done = |moments: &&Vec<Moment>| {
            let is_paired = since(moments).abs_diff(series.count()) <= 2;
            since(moments) > 1
                && !(is_paired && (has_stopped || announces(&log.lines[moments[0].line].text)))
        };
        let routine = log.routine.iter().filter(is_done).map(|it| since(it));
        Self {
            done: if since(&served) > 0 {
                since(&served)
            } else {
                routine.max().unwrap_or(0)
            },
            has_requests: since(&served) > 0,
            has_past: !habits.is_empty(),
            has_slowed: habits.iter().any(|it| it.rates.1 < SLOWED * it.rates.0),
            has_stopped,
        }
    }
}

impl Habit {
    fn of(moments: &[Moment], since: usize, error: Series) -> Option<Self> {
        let earlier = &moments[..moments.partition_point(|it| it.line < error.first().line)];
        let (first, last) = (earlier.first()?.at?, earlier.last()?.at?);
        let (onset, now) = (error.first().at?, error.last().at?);
        let (span, pause) = (
            seconds(first, last),
            Series::latest(earlier).longest_pause(),
        );
        // The lines of a start come all at once, and what had ended before the error was not ended by it.
        let is_habit =
            earlier.len() >= 3 && span >= 4.0 && seconds(last, onset) < 2.0 * pause + 15.0;
        is_habit.then(|| Self {
            rates: (
                (earlier.len() - 1) as f64 / span,
                (moments.len() - earlier.len() + 1) as f64 / seconds(onset, now).max(1.0),
            ),
            has_stopped: since == 0 && seconds(last, now) > 3.0 * pause,
        })
    }
}

fn announces(line: &str) -> bool {
    pattern!(r"(?i-u)\b(?:process|start|connect|fetch|poll|send|call|try|runn|handl|sync|check|wait|sleep|publish|writ|read|load)ing\b|\breceived\b").is_match(line)
}
