//! Errors that are a symptom: they show a broken mechanism, or the work has stopped, or much of it fails.

use super::series::{Series, seconds};
use super::{Failure, View, What};
use crate::logs::{Cluster, ErrorClass, Log, Moment, Weight, pattern, seconds_in};

/// The share of the work that an error must fail, when it names something that the program depends on.
const REAL_SHARE: f64 = 0.3;
/// An error that we do not know may be an answer to bad input, so it must be new as well as frequent.
const UNKNOWN_SHARE: f64 = 0.45;
const FEWEST: usize = 5;
/// Where no success is ever logged, only a quick succession of errors tells an outage from a trickle.
const LONGEST_PAUSE: f64 = 35.0;
const SLOW_SECONDS: f64 = 2.0;

/// What else the program did while an error recurred.
struct Work {
    /// Requests that were served, or else the repeats of its most frequent routine line.
    done: usize,
    has_requests: bool,
    /// Something that it did again and again before the error, it has not done since.
    has_stopped: bool,
    /// It worked for a while without the error.
    is_new: bool,
}

pub fn failures(log: &Log, view: View) -> Vec<Failure<'_>> {
    let current = super::current_errors(log, view);
    let mut found: Vec<_> = current
        .filter_map(|error| judge(log, view, error))
        .collect();
    found.sort_by_key(|failure| match failure.what {
        What::Error(error) => (!failure.is_sustained, error.class().is_none()),
        _ => (true, true),
    });
    found
}

fn judge<'a>(log: &Log, view: View, error: &'a Cluster) -> Option<Failure<'a>> {
    let series = Series::latest(&error.repeats);
    if series.count() < 3 {
        return None;
    }
    let (work, class) = (Work::beside(log, error, series), error.class());
    let share = series.count() as f64 / (series.count() + work.done) as f64;
    let is_frequent = series.count() >= FEWEST && series.longest_pause() <= LONGEST_PAUSE;
    let is_stuck = work.done == 0 && is_frequent;
    let is_error = error.error.weight >= Weight::Error;
    let is_symptom = match class {
        _ if has_attempts_left(&error.error.message) => work.has_stopped && work.done == 0,
        _ if is_retried(error) => {
            is_stuck && (work.has_stopped || class.is_some_and(is_about_a_dependency))
        }
        Some(ErrorClass::Slow) if seconds_in(&error.error.message).is_some() => {
            seconds_in(&error.error.message) >= Some(SLOW_SECONDS)
                && is_frequent
                && work.has_requests
                && share >= REAL_SHARE
                && work.is_new
        }
        // A limiter that turns away a few is doing its job, and the access log shows when it is more.
        Some(ErrorClass::RateLimit) if work.has_requests => false,
        // A program that warns of a right that it lacks goes on without it.
        Some(class) if class.is_broken_mechanism() => {
            is_error || work.has_stopped || is_stuck && class == ErrorClass::ApiForbidden
        }
        _ if work.has_requests && work.done > 0 => false,
        Some(class) if is_about_a_dependency(class) => {
            is_error
                && is_frequent
                && (is_stuck || share >= REAL_SHARE && work.is_new || share >= UNKNOWN_SHARE)
                || work.has_stopped && is_stuck
        }
        _ => {
            is_error && is_frequent && work.has_stopped && share >= UNKNOWN_SHARE
                || is_stuck
                    && error.error.weight == Weight::Crash
                    && series.count() >= 2 * FEWEST
                    && series.longest_pause() <= LONGEST_PAUSE / 3.0
        }
    };
    is_symptom.then(|| Failure {
        what: What::Error(error),
        line: series.last().line,
        onset: series.first().at,
        count: series.count(),
        share: (work.done > 0 || work.has_stopped).then_some(share),
        is_sustained: series.is_sustained(log, view),
    })
}

fn is_about_a_dependency(class: ErrorClass) -> bool {
    class.is_about_a_server() || class.is_broken_mechanism() || matches!(class, ErrorClass::Pool | ErrorClass::Permission)
}

fn is_retried(error: &Cluster) -> bool {
    let promise = pattern!(
        r"(?i-u)\b(?:retrying|will (?:be )?retr|retry (?:in|after|#?[0-9])|trying again|reconnecting|backing off|requeu)"
    );
    promise.is_match(&error.error.message)
}

/// Such as `attempt 1 of 3`. If the last one fails too, that is another line.
fn has_attempts_left(message: &str) -> bool {
    let attempt = pattern!(r"(?i-u)\b(?:attempt|try|retry)[ =#(]*([0-9]+) ?(?:of|/) ?([0-9]+)");
    attempt
        .captures(message)
        .is_some_and(|found| found[1].parse::<u32>().ok() < found[2].parse().ok())
}

impl Work {
    fn beside(log: &Log, error: &Cluster, series: Series) -> Self {
        let onset = series.first();
        // What was under way at the onset may still end well.
        let settled = series.moments[1].line;
        let since =
            |moments: &[Moment]| moments.len() - moments.partition_point(|it| it.line < settled);
        let served: Vec<Moment> = log
            .requests
            .iter()
            .filter(|it| it.1.succeeded())
            .map(|it| it.0)
            .collect();
        let habits = || log.routine.iter().chain([&served]);
        let ran_before = |moments: &&Vec<Moment>| {
            let earlier = &moments[..moments.partition_point(|it| it.line < onset.line)];
            let span = earlier
                .first()
                .zip(earlier.last())
                .and_then(|(first, last)| Some(seconds(first.at?, last.at?)));
            // The lines of a start come all at once.
            earlier.len() >= 3 && span.is_some_and(|span| span >= 4.0)
        };
        let was_due = |moments: &&Vec<Moment>| {
            let last = moments[moments.len() - 1].at;
            let silence = last
                .zip(series.last().at)
                .map(|(last, now)| seconds(last, now));
            let lead = last.zip(onset.at).map(|(last, onset)| seconds(last, onset));
            let pause = Series::latest(moments).longest_pause();
            since(moments) == 0 && silence > Some(3.0 * pause) && lead < Some(2.0 * pause + 15.0)
        };
        let has_stopped = habits().filter(ran_before).any(|it| was_due(&it));
        let has_requests = since(&served) > 0;
        // A line that comes before each error, such as `processing`, is the failed work itself.
        let leads_up = |moments: &[Moment]| {
            let is_led = |error: &&Moment| {
                let head = moments.partition_point(|it| it.line < error.line);
                head > 0
                    && moments[head - 1]
                        .at
                        .zip(error.at)
                        .is_some_and(|(led, at)| seconds(led, at) < 15.0)
            };
            has_stopped
                && since(moments).abs_diff(series.count()) <= 2
                && series.moments.iter().filter(is_led).count() + 1 >= series.count()
        };
        let routine = log
            .routine
            .iter()
            .filter(|it| !leads_up(it))
            .map(|it| since(it))
            .filter(|count| *count > 1);
        Self {
            done: if has_requests {
                since(&served)
            } else {
                routine.max().unwrap_or(0)
            },
            has_requests,
            has_stopped,
            is_new: error.repeats.len() <= series.count() + 2 && habits().any(|it| ran_before(&it)),
        }
    }
}
