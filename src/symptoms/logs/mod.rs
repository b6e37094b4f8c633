//! Symptoms that only the logs of Ready pods show: which logs are read, what in them is a symptom, and whether it has ended.

mod errors;
mod plan;
mod presence;
mod read;
mod requests;
mod sampler;
mod series;
#[cfg(test)]
mod tests;
mod work;

use std::time::Duration;

use jiff::Timestamp;

pub use self::plan::Focus;
pub use self::presence::presence;
pub use self::read::{Recent, TAIL, WINDOW, from_loki, is_proxy, read};
pub use self::requests::SLOW_SECONDS;
pub use self::sampler::{Coverage, Sampler};
use self::series::Series;
use crate::logs::{Address, Cluster, Log};

/// The templates of the symptoms that are about requests, and not about one error.
const FAILED_REQUESTS: &str = "(requests fail)";
const SLOW_REQUESTS: &str = "(requests are slow)";

/// Something that is wrong in one container's log, now.
#[derive(Debug, Clone)]
pub struct Failure<'a> {
    pub what: What<'a>,
    /// The newest line that shows it.
    pub line: usize,
    pub onset: Option<Timestamp>,
    pub count: usize,
    /// The share of the work that fails, where the log shows the work.
    pub share: Option<f64>,
    /// Whether it has lasted long enough to open an incident.
    pub is_sustained: bool,
}

#[derive(Debug, Clone)]
pub enum What<'a> {
    /// The host is the one that they were sent to, in a client's log.
    Requests {
        status: u16,
        host: Option<&'a Address>,
    },
    Slow {
        before: f64,
        now: f64,
        host: Option<&'a Address>,
    },
    Error(&'a Cluster),
}

/// The moment and the circumstances in which a log is judged.
#[derive(Debug, Clone, Copy)]
pub struct View {
    pub now: Timestamp,
    pub hold: Duration,
    /// Older lines exist and cannot be had.
    pub is_cut: bool,
}

/// What is wrong in the log, the most telling first. It is the one judgement that detection, diagnosis and verification share.
pub fn failures(log: &Log, view: View) -> Vec<Failure<'_>> {
    let mut found = requests::failures(log, view);
    found.extend(errors::failures(log, view));
    found
}

/// The errors that still recur, newest first, whether or not they amount to a symptom.
pub fn current_errors(log: &Log, view: View) -> impl Iterator<Item = &Cluster> {
    let is_current = move |error: &&Cluster| Series::latest(&error.repeats).is_current(log, view);
    log.errors
        .iter()
        .filter(|error| !error.is_noise)
        .filter(is_current)
}

/// The templates of what still goes on in the log. It may no longer be a failure only because the better times that it
/// was held against have left the log.
fn lingering(log: &Log, view: View) -> Vec<String> {
    const LATEST: usize = 10;
    let latest = || log.requests.iter().rev().take(LATEST).map(|it| &it.1);
    let are_most = |is_bad: fn(&crate::logs::Request) -> bool| {
        2 * latest().filter(|it| is_bad(it)).count() > latest().count()
    };
    let none_served = latest().count() == LATEST && !latest().any(|it| it.succeeded());
    let requests = [
        (FAILED_REQUESTS, none_served || are_most(|it| it.failed())),
        (
            SLOW_REQUESTS,
            are_most(|it| it.seconds >= Some(requests::SLOW_SECONDS)),
        ),
    ];
    let requests = requests
        .into_iter()
        .filter(|it| it.1)
        .map(|it| it.0.to_owned());
    let errors = current_errors(log, view)
        .filter(|it| it.repeats.len() >= LATEST)
        .take(LATEST);
    requests
        .chain(errors.map(|it| it.template.clone()))
        .collect()
}

impl Failure<'_> {
    fn template(&self) -> &str {
        match self.what {
            What::Requests { .. } => FAILED_REQUESTS,
            What::Slow { .. } => SLOW_REQUESTS,
            What::Error(error) => &error.template,
        }
    }

    /// Such as `43% of its requests fail with 502`.
    pub fn describe(&self) -> String {
        let to =
            |host: Option<&Address>| host.map(|host| format!(" to {host}")).unwrap_or_default();
        match self.what {
            What::Requests { status, host } => {
                let share = self.share.unwrap_or(1.0) * 100.0;
                let how = match status {
                    0 => "get no answer".to_owned(),
                    _ => format!("fail with {status}"),
                };
                format!("{share:.0}% of requests{} {how}", to(host))
            }
            What::Slow { before, now, host } => {
                format!(
                    "requests{} take {now:.1}s, up from {:.0}ms",
                    to(host),
                    before * 1000.0
                )
            }
            What::Error(error) => {
                format!(
                    "logs ×{} “{}”",
                    self.count,
                    crate::wording::clip(&error.error.message, 160)
                )
            }
        }
    }
}
