//! What the log of a running container shows to be wrong now.

use jiff::Timestamp;

use super::{Log, Origin};
use crate::diagnose::prelude::*;
use crate::logs::{self, Cluster};
use crate::symptoms::logs::{Failure, SLOW_SECONDS, View, current_errors, failures};
use crate::symptoms::median;
use crate::tools::GetLogs;

const MOST_ERRORS: usize = 2;
const WHOLE_LOG: u32 = 5_000;
/// What is printed this soon after a start is the start itself.
const STARTING_SECONDS: i64 = 3;

impl Log {
    fn parsed(&self) -> Option<(&logs::Log, View)> {
        match &self.origin {
            Origin::Step(seen) => seen.value().map(|log| (&log.read, log.view)),
            Origin::Status(_) => None,
        }
    }

    /// By the same judgement as detection's, though they need not have lasted as long.
    pub fn failures(&self) -> Vec<Failure<'_>> {
        self.parsed()
            .map(|(log, view)| failures(log, view))
            .unwrap_or_default()
    }

    /// The median time of its requests, if that is slow and no failure tells of it.
    pub fn always_slow(&self) -> Option<f64> {
        let work = self.parsed()?.0.requests.iter().filter(|it| !it.1.is_probe);
        let median = median(work.filter_map(|it| it.1.seconds))?;
        (median >= SLOW_SECONDS && self.failures().is_empty()).then_some(median)
    }

    fn clusters(&self) -> Vec<&Cluster> {
        self.parsed()
            .into_iter()
            .flat_map(|(log, view)| current_errors(log, view))
            .collect()
    }

    pub fn all_current_errors(&self) -> Vec<ErrorLine> {
        self.clusters()
            .into_iter()
            .map(|it| it.error.clone())
            .collect()
    }

    /// The errors that causes are run on. A program whose work succeeds has none, whatever it prints, unless its
    /// caller or an alert says otherwise.
    pub fn current_errors(&self, cx: &ContainerContext<'_>) -> Vec<ErrorLine> {
        let mut errors = self.clusters();
        if self.failures().is_empty() {
            let is_alerting = cx.inquiry.is_reported(&[IncidentKind::Alert]);
            let holds_up = |error: &Cluster| match error.class() {
                Some(ErrorClass::Slow) => {
                    logs::seconds_in(&error.error.message).is_none_or(|took| took >= 1.0)
                }
                class => class.is_some_and(|it| {
                    it.is_broken_mechanism()
                        || matches!(
                            it,
                            ErrorClass::Lock | ErrorClass::Pool | ErrorClass::RateLimit
                        )
                }),
            };
            let is_known = |error: &Cluster| {
                error
                    .class()
                    .is_some_and(|it| it != ErrorClass::Setting && it != ErrorClass::Leftover)
            };
            let is_told = |error: &Cluster| {
                error.error.weight >= Weight::Error && is_known(error)
                    || error.error.weight == Weight::Crash
            };
            errors.retain(|it| {
                it.repeats.len() >= 2
                    && (cx.inquiry.is_followed() || is_alerting)
                    && (holds_up(it) || is_told(it) && !self.serves_beside(it))
            });
        }
        let most = errors.iter().map(|it| it.repeats.len()).max().unwrap_or(0);
        errors.retain(|it| {
            it.repeats.len() * 5 >= most || it.class().is_some_and(ErrorClass::is_broken_mechanism)
        });
        // The sort is stable, so that of two alike the more recent leads.
        errors.sort_by_key(|it| match it.class() {
            Some(class) if class.is_broken_mechanism() || class == ErrorClass::Lock => 0,
            None | Some(ErrorClass::Setting | ErrorClass::Leftover) => {
                2 + u8::from(it.error.weight < Weight::Error)
            }
            Some(_) => 1,
        });
        errors
            .into_iter()
            .take(MOST_ERRORS)
            .map(|it| it.error.clone())
            .collect()
    }

    /// Whether its access log shows it serving while the error recurs.
    fn serves_beside(&self, error: &Cluster) -> bool {
        let requests = self.parsed().into_iter().flat_map(|(log, _)| &log.requests);
        requests
            .filter(|(at, request)| at.line > error.first().line && request.succeeded())
            .count()
            > error.repeats.len()
    }

    fn cluster_of(&self, line: &ErrorLine) -> Option<&Cluster> {
        let wanted = logs::template(&line.message);
        self.parsed()?
            .0
            .errors
            .iter()
            .find(|it| it.template == wanted)
    }

    /// The first repeat that was read. Earlier ones may lie beyond the lines that were.
    pub fn onset(&self, line: &ErrorLine) -> Option<Timestamp> {
        self.cluster_of(line)?.first().at
    }

    /// Whether this run did its work before the error began. Where the log does not reach back that far, its having
    /// run for a good while before the oldest line must do.
    pub async fn has_worked_before(&self, cx: &ContainerContext<'_>, line: &ErrorLine) -> bool {
        let asked = GetLogs {
            container: Some(cx.container.name().to_owned()),
            tail: Some(WHOLE_LOG),
            ..GetLogs::new(cx.namespace(), cx.pod.pod.name())
        };
        let (seen, wanted) = (cx.inquiry.ask(asked).await, logs::template(&line.message));
        let (Some(whole), Some(started)) = (seen.value(), cx.container.running_since()) else {
            return false;
        };
        let Some(first) = whole
            .read
            .errors
            .iter()
            .find(|it| it.template == wanted)
            .map(Cluster::first)
        else {
            return false;
        };
        let is_after_start = |at: Option<Timestamp>, seconds| {
            at.is_some_and(|at| at.duration_since(started).as_secs() > seconds)
        };
        let has_served = whole
            .read
            .requests
            .iter()
            .any(|(at, request)| at.line < first.line && request.succeeded());
        let earlier = |habit: &Vec<logs::Moment>| {
            habit
                .iter()
                .filter(|it| it.line < first.line && is_after_start(it.at, STARTING_SECONDS))
                .count()
        };
        has_served
            || whole.read.routine.iter().any(|habit| earlier(habit) >= 2)
            || is_after_start(first.at, if whole.view.is_cut { 30 } else { 300 })
    }

    pub fn request_lines(&self) -> impl Iterator<Item = &str> {
        let parsed = self.parsed().into_iter();
        parsed.flat_map(|(log, _)| {
            log.requests
                .iter()
                .map(|(at, _)| log.lines[at.line].text.as_str())
        })
    }

    /// The line of a [`Failure`].
    pub fn quote_at(&self, line: usize) -> Evidence {
        self.quote_line(
            self.parsed()
                .and_then(|(log, _)| log.lines.get(line))
                .map_or("", |it| &it.text),
        )
    }

    /// The innermost place in the program's own code that the error's trace names.
    pub fn own_frame(&self, line: &ErrorLine) -> Option<Evidence> {
        let (log, error) = (self.parsed()?.0, self.cluster_of(line)?);
        let mut own = error
            .details
            .iter()
            .copied()
            .filter(|at| logs::is_own_frame(&log.lines[*at].text));
        // Python prints its frames before the error, outermost first.
        let frame = own
            .clone()
            .find(|at| *at > error.last().line)
            .or(own.next_back())?;
        Some(self.quote_at(frame))
    }
}
