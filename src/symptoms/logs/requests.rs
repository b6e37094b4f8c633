//! Requests that fail or have become slow, in a server's access log or a client's.

use std::collections::{HashMap, HashSet};
use std::net::IpAddr;

use super::series::{Series, seconds};
use super::{Failure, View, What};
use crate::logs::{Address, Log, Moment, Request, template};
use crate::symptoms::median;

/// Below this share, failures are a trickle beside work that succeeds.
const REAL_SHARE: f64 = 0.2;
/// A smaller share is real too, if failures are new and many.
const RISEN_SHARE: f64 = 0.08;
const FEWEST: usize = 4;
const MANY: usize = 20;
/// The share is that of the last minutes.
const RECENT_SECONDS: f64 = 120.0;
/// Successes in a row end a failure once they would be this unlikely if it went on.
const BY_CHANCE: f64 = 0.002;
pub const SLOW_SECONDS: f64 = 1.0;
const WITHIN_LIMIT_SECONDS: f64 = 8.0;
const SLOWDOWN: f64 = 5.0;

type Timed<'a> = &'a (Moment, Request);

pub fn failures(log: &Log, view: View) -> Vec<Failure<'_>> {
    let mut by_host: Vec<(Option<&Address>, Vec<Timed>)> = Vec::new();
    let mut places = HashMap::new();
    for timed in &log.requests {
        let host = timed.1.host.as_ref();
        let at = *places.entry(host).or_insert_with(|| {
            by_host.push((host, Vec::new()));
            by_host.len() - 1
        });
        by_host[at].1.push(timed);
    }
    let judge = |(host, requests): &(_, Vec<_>)| {
        failing(log, view, *host, requests).or_else(|| slow(log, view, *host, requests))
    };
    let mut found: Vec<_> = by_host.iter().filter_map(judge).collect();
    found.sort_by_key(|failure| std::cmp::Reverse((failure.is_sustained, failure.count)));
    found
}

/// How many successes in a row show that a failure of this share is over.
pub fn successes_needed(share: f64) -> usize {
    let needed = BY_CHANCE.ln() / (1.0 - share.clamp(RISEN_SHARE, 0.99)).ln();
    (needed.ceil() as usize).max(FEWEST)
}

fn failing<'a>(
    log: &Log,
    view: View,
    host: Option<&'a Address>,
    requests: &[Timed<'a>],
) -> Option<Failure<'a>> {
    let lost = lost_paths(requests);
    let throttled = throttled_clients(log, requests);
    let fails = |(at, request): Timed| match request.status {
        429 => throttled.contains(&client(log, *at, request)),
        _ => request.failed() || is_turned_down(request) && lost.contains(&template(&request.path)),
    };
    let failed: Vec<Moment> = requests
        .iter()
        .filter(|it| fails(it))
        .map(|it| it.0)
        .collect();
    let last = *failed.last()?;
    let series = Series::latest(&failed);
    let is_recent = |at: Moment| {
        let age = at.at.zip(last.at).map(|(at, last)| seconds(at, last));
        (series.first().line..=last.line).contains(&at.line)
            && age.is_none_or(|age| age <= RECENT_SECONDS)
    };
    let recent: Vec<bool> = requests
        .iter()
        .filter(|it| is_recent(it.0))
        .map(|it| fails(it))
        .collect();
    let count = recent.iter().filter(|failed| **failed).count();
    let after = requests
        .iter()
        .filter(|it| it.0.line > last.line && it.1.succeeded())
        .count();
    let share = count as f64 / recent.len() as f64;
    let before = requests
        .iter()
        .take_while(|it| it.0.line < series.first().line)
        .count();
    let has_risen =
        count >= MANY && failed.len() == series.count() && before as f64 * share >= MANY as f64;
    // A trickle comes in clumps, so a few failures count for less than their share.
    let least_share = (count as f64 - (count as f64).sqrt()) / (recent.len() + after) as f64;
    let is_real = least_share >= if has_risen { RISEN_SHARE } else { REAL_SHARE } * 0.75;
    let newest = requests.iter().rfind(|it| it.0 == last)?;
    let is_failing =
        count >= 2 && is_real && after < successes_needed(share) && series.is_current(log, view);
    is_failing.then(|| Failure {
        what: What::Requests {
            status: newest.1.status,
            host,
        },
        line: last.line,
        onset: series.first().at,
        count: series.count(),
        share: Some(share),
        is_sustained: series.count() >= FEWEST
            && series.is_sustained(log, view)
            && !is_retried_well(log, series),
    })
}

fn is_turned_down(request: &Request) -> bool {
    (400..499).contains(&request.status)
}

/// As much as an access line tells of who asks for what: its address, its user agent and the path.
fn client(log: &Log, at: Moment, request: &Request) -> String {
    let line = &log.lines[at.line].text;
    let address = line
        .split(' ')
        .next()
        .filter(|it| it.parse::<IpAddr>().is_ok());
    let agent = line.strip_suffix('"').and_then(|it| it.rsplit('"').next());
    [
        address.unwrap_or_default(),
        agent.unwrap_or_default(),
        &template(&request.path),
    ]
    .join(" ")
}

/// Those whose 429s are a failure: they were within the limit before, or nothing at all gets through. A limiter that has
/// always slowed a greedy client is doing its job.
fn throttled_clients(log: &Log, requests: &[Timed]) -> HashSet<String> {
    let refused = requests.iter().filter(|it| it.1.status == 429).count();
    if refused == 0 {
        return HashSet::new();
    }
    // When each was first served, how often until its first refusal, and whether that came after a good while.
    let mut clients: HashMap<String, (Moment, usize, Option<bool>)> = HashMap::new();
    for (at, request) in requests {
        let (first, served, was_within) = clients
            .entry(client(log, *at, request))
            .or_insert((*at, 0, None));
        if request.status == 429 {
            let lasted = first
                .at
                .zip(at.at)
                .is_some_and(|(first, at)| seconds(first, at) >= WITHIN_LIMIT_SECONDS);
            was_within.get_or_insert(*served >= FEWEST && lasted);
        }
        *served += usize::from(request.succeeded());
    }
    let is_total = refused * 20 >= requests.len() * 19;
    clients.retain(|_, (.., was_within)| is_total || *was_within == Some(true));
    clients.into_keys().collect()
}

/// Paths that used to be served, and have since been turned down every time. A scanner's were never served.
fn lost_paths(requests: &[Timed]) -> HashSet<String> {
    if !requests.iter().any(|it| is_turned_down(&it.1)) {
        return HashSet::new();
    }
    // Each path's successes, its refusals before the last success, and those since.
    let mut paths: HashMap<String, (usize, usize, usize)> = HashMap::new();
    for (_, request) in requests {
        let (served, earlier, since) = paths.entry(template(&request.path)).or_default();
        if request.succeeded() {
            (*served, *earlier, *since) = (*served + 1, *earlier + *since, 0);
        } else if is_turned_down(request) {
            *since += 1;
        }
    }
    paths.retain(|_, (served, earlier, since)| {
        *served >= 3 && *earlier == 0 && *since >= 2 * FEWEST
    });
    paths.into_keys().collect()
}

/// A client whose every failed request is followed at once by the same one, served.
fn is_retried_well(log: &Log, series: Series) -> bool {
    let made_good = |failed: &Moment| {
        let at = log.requests.partition_point(|it| it.0.line < failed.line);
        let request = &log.requests[at].1;
        let mut retries = log.requests[at + 1..]
            .iter()
            .take(3)
            .take_while(|(retry, again)| {
                let pause = failed
                    .at
                    .zip(retry.at)
                    .map(|(failed, retry)| seconds(failed, retry));
                (&again.host, &again.path) == (&request.host, &request.path)
                    && pause.is_some_and(|it| it < 5.0)
            });
        retries.any(|it| it.1.succeeded())
    };
    let says_so = |text: &str| text.contains("etry") || text.contains("ttempt");
    let good = series.moments.iter().filter(|it| made_good(it)).count();
    good * 10 >= series.count() * 9
        && log.lines.iter().filter(|line| says_so(&line.text)).count() >= good
}

fn slow<'a>(
    log: &Log,
    view: View,
    host: Option<&'a Address>,
    requests: &[Timed<'a>],
) -> Option<Failure<'a>> {
    // Each path is held against its own past, so that one that was always slow is no news.
    let mut quickest: HashMap<String, Vec<f64>> = HashMap::new();
    let (mut slowed, mut timed) = (Vec::new(), Vec::new());
    for (at, request) in requests {
        let Some(took) = request.seconds.filter(|_| !is_turned_down(request)) else {
            continue;
        };
        let past = quickest.entry(template(&request.path)).or_default();
        let usual = median(past.iter().copied()).filter(|_| past.len() >= 3);
        match usual.filter(|usual| took >= SLOW_SECONDS.max(SLOWDOWN * usual)) {
            Some(usual) => slowed.push((*at, usual, took)),
            None if past.len() < MANY => past.push(took),
            None => {}
        }
        timed.push(*at);
    }
    let moments: Vec<Moment> = slowed.iter().map(|it| it.0).collect();
    let (last, before, _) = *slowed.last()?;
    let series = Series::latest(&moments);
    let share = series.count() as f64
        / timed
            .iter()
            .filter(|it| it.line >= series.first().line)
            .count() as f64;
    let after = timed.iter().filter(|it| it.line > last.line).count();
    let took: Vec<f64> = slowed
        .iter()
        .rev()
        .take(series.count())
        .map(|it| it.2)
        .collect();
    let is_slow =
        series.count() >= 2 && share >= 2.0 * REAL_SHARE && after < successes_needed(share);
    (is_slow && series.is_current(log, view)).then(|| Failure {
        what: What::Slow {
            before,
            now: median(took).unwrap_or_default(),
            host,
        },
        line: last.line,
        onset: series.first().at,
        count: series.count(),
        share: Some(share),
        is_sustained: series.count() >= FEWEST && series.is_sustained(log, view),
    })
}
