//! Errors that are a symptom: they show a broken mechanism, or the work has stopped, or much of it fails.

use super::WINDOW;
use super::series::{Series, seconds};
use super::work::Work;
use super::{Failure, View, What};
use crate::logs::{Cluster, ErrorClass, Log, Weight, pattern, seconds_in};

/// The share of the work that an error must fail, when it names something that the program depends on.
const REAL_SHARE: f64 = 0.3;
/// An error that we do not know may be an answer to bad input, so the work must have stopped as well.
const UNKNOWN_SHARE: f64 = 0.45;
const FEWEST: usize = 5;
/// Where no success is ever logged, only a quick succession of errors tells an outage from a trickle.
const LONGEST_PAUSE: f64 = 35.0;
const SLOW_SECONDS: f64 = 2.0;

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
    let work = Work::beside(log, series);
    let share = series.count() as f64 / (series.count() + work.done) as f64;
    // Its beginning is in sight, so it is not what the program has printed for months.
    let began = error.first().at.map(|at| seconds(at, view.now));
    let is_new =
        !view.is_cut && began.is_some_and(|ago| ago < WINDOW.as_secs_f64() - LONGEST_PAUSE);
    let is_symptom = is_symptom(error, series, &work, share, is_new);
    is_symptom.then(|| Failure {
        what: What::Error(error),
        line: series.last().line,
        onset: series.first().at,
        count: series.count(),
        share: (work.done > 0 || work.has_stopped).then_some(share),
        is_sustained: series.is_sustained(log, view),
    })
}

fn is_symptom(error: &Cluster, series: Series, work: &Work, share: f64, is_new: bool) -> bool {
    use ErrorClass::*;
    let (message, class) = (&error.error.message, error.class());
    let is_frequent = series.count() >= FEWEST && series.longest_pause() <= LONGEST_PAUSE;
    let is_stuck = work.done == 0 && is_frequent;
    let is_error = error.error.weight >= Weight::Error;
    match class {
        _ if has_attempts_left(message) => work.has_stopped && work.done == 0,
        _ if is_retried(error) => {
            is_stuck
                && (work.has_stopped
                    || class.is_some_and(|it| it != Lock && is_about_a_dependency(it)))
        }
        // A burst can use these up for a moment.
        Some(Connections | Memory | Handles) => is_frequent && (is_error || work.has_stopped),
        // A program that only warns goes on without.
        Some(class) if class.is_broken_mechanism() => {
            is_error || work.has_stopped || is_stuck && class == ApiForbidden
        }
        // A database logs no statement that succeeds. If those that fail matter, its clients say so.
        _ if is_of_a_statement(message) => false,
        Some(Slow) if let Some(took) = seconds_in(message) => {
            let is_new = work.has_past && error.repeats.len() <= series.count() + 2;
            took >= SLOW_SECONDS
                && is_frequent
                && work.has_requests
                && share >= REAL_SHARE
                && is_new
        }
        // Its access log tells whether requests fail.
        _ if work.has_requests => false,
        _ if work.has_stopped
            && (is_stuck && class.is_some()
                || is_error && is_frequent && share >= UNKNOWN_SHARE) =>
        {
            true
        }
        // An idle consumer's poll times out, and a standby finds the lock taken.
        Some(Lock) => false,
        Some(Timeout | Slow | RateLimit) if !error.is_stated => false,
        Some(class) if is_about_a_dependency(class) => {
            is_error && is_frequent && (is_stuck || work.has_slowed && share >= REAL_SHARE)
        }
        _ => {
            let is_relentless =
                series.count() >= 2 * FEWEST && series.longest_pause() <= LONGEST_PAUSE / 3.0;
            is_stuck
                && is_relentless
                && (error.error.weight == Weight::Crash || is_error && error.is_stated && is_new)
        }
    }
}

fn is_of_a_statement(message: &str) -> bool {
    pattern!(r"^\[[0-9]+\]\S*(?: \S+)? (?:ERROR|FATAL|LOG):  ").is_match(message)
}

fn is_about_a_dependency(class: ErrorClass) -> bool {
    class.is_about_a_server()
        || class.is_broken_mechanism()
        || matches!(class, ErrorClass::Pool | ErrorClass::Permission)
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
