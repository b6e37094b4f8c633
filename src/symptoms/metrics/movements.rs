//! Every measure before and during the one disturbance that a symptom belongs to.

use std::fmt;
use std::ops::RangeInclusive;

use jiff::Timestamp;

use super::episode::{self, BASELINE, Episode, Scale, median};
use crate::k8s::Target;
use crate::telemetry::{Measure, Measured};

/// Rises that begin this close together are one disturbance. A rate takes about as long to follow a step.
const TOGETHER: i64 = 150;

#[derive(Debug, Clone, PartialEq)]
pub struct Movement {
    pub target: Target,
    pub measure: Measure,
    /// Absent when the series has no samples from before.
    pub before: Option<f64>,
    pub during: f64,
    /// The mean logarithm of its ratio to `before` over the disturbance; 0 unless it clearly rose.
    pub rise: f64,
    /// The last sample and its rise, where one has only just begun while the disturbance lasts.
    pub(super) beginning: Option<(f64, f64)>,
    pub points: Vec<(i64, f64)>,
}

impl Movement {
    pub fn rose(&self) -> bool {
        self.rise > 0.0
    }

    pub fn fell(&self) -> bool {
        self.before.is_some_and(|before| self.during < 0.7 * before)
    }

    /// The word before its [`Self::course`].
    pub fn verb(&self) -> &'static str {
        match self.before {
            _ if self.rose() => "rose",
            Some(_) if self.course().starts_with("from") => "went",
            Some(_) => "stayed",
            None => "stood",
        }
    }

    /// `from 5ms to 2.2s`, or `at 5ms`.
    pub fn course(&self) -> String {
        let show = |value| self.measure.show(value);
        match self.before.map(show) {
            Some(before) if before != show(self.during) => {
                format!("from {before} to {}", show(self.during))
            }
            _ => format!("at {}", show(self.during)),
        }
    }
}

impl fmt::Display for Movement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (verb, course) = (self.verb(), self.course());
        write!(f, "{} {} {verb} {course}", self.target, self.measure)
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Movements {
    /// When the disturbance began and was last seen, if there is one.
    pub span: Option<(Timestamp, Timestamp)>,
    /// The largest rise first.
    pub all: Vec<Movement>,
}

impl Movements {
    pub fn around<'a>(series: impl Iterator<Item = &'a Measured>, onset: Timestamp) -> Self {
        let onset = onset.as_second();
        let read = |one: &'a Measured| {
            let points = one.points();
            let episode =
                Scale::of(one.measure).and_then(|by| episode::largest(&points, by, onset));
            (one, points, episode)
        };
        let read: Vec<_> = series.map(read).collect();
        let felt = read.iter().filter(|(one, ..)| is_felt(one.measure));
        let largest = felt.filter_map(|(.., episode)| episode.as_ref());
        let largest = largest.max_by(|one, other| one.size().total_cmp(&other.size()));
        let span = largest.map(|episode| episode.span.clone());
        let compare = |(one, points, episode): (&Measured, Vec<_>, Option<Episode>)| {
            let own = span.as_ref().zip(episode);
            let (before, during, rise) = match own.filter(|(span, own)| belongs(own, span)) {
                Some((span, own)) => {
                    let length = (span.end() - span.start()) as f64;
                    (Some(own.before), own.during, own.area(span) / length)
                }
                None => {
                    let span = span.clone().unwrap_or(onset..=i64::MAX);
                    let earlier = points.iter().rev().filter(|(at, _)| at < span.start());
                    let during = median(points.iter().filter(|(at, _)| span.contains(at)))?;
                    (median(earlier.take(BASELINE)), during, 0.0)
                }
            };
            let beginning = || {
                let (at, last) = points.last().filter(|_| rise == 0.0)?;
                let height = Scale::of(one.measure)?.height(before?, *last)?;
                span.as_ref()?.contains(at).then_some((*last, height))
            };
            let beginning = beginning();
            Some(Movement {
                during: beginning.map_or(during, |(last, _)| last),
                beginning,
                target: one.target.clone(),
                measure: one.measure,
                before,
                rise,
                points,
            })
        };
        let mut all: Vec<_> = read.into_iter().filter_map(compare).collect();
        all.sort_by(|one, other| other.rise.total_cmp(&one.rise));
        let time = |second: &i64| Timestamp::from_second(*second).ok();
        Self {
            span: span.and_then(|span| time(span.start()).zip(time(span.end()))),
            all,
        }
    }

    pub fn of(&self, target: &Target, measure: Measure) -> Option<&Movement> {
        let mut all = self.all.iter();
        all.find(|one| one.measure == measure && one.target == *target)
    }

    /// The latency that moved most.
    pub fn latency(&self, target: &Target) -> Option<&Movement> {
        let mut all = self.all.iter();
        all.find(|one| one.measure.is_latency() && one.target == *target)
    }
}

/// More traffic or more work is only ever a reason for one of the others.
fn is_felt(measure: Measure) -> bool {
    !matches!(measure, Measure::RequestRate | Measure::CpuCores)
}

fn belongs(episode: &Episode, span: &RangeInclusive<i64>) -> bool {
    let tolerance = TOGETHER.max((span.end() - span.start()) / 10);
    (episode.span.start() - span.start()).abs() <= tolerance && episode.area(span) > 0.0
}
