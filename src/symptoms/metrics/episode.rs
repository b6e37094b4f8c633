//! The stretch of one series in which it stands well above what it was just before.

use std::ops::RangeInclusive;

use crate::telemetry::Measure;

/// An alert waits for its `for`, and a rate lags, so the cause comes before the onset.
const EARLIEST: i64 = 20 * 60;
/// A symptom in a log may come before a rate shows it.
const LATEST: i64 = 3 * 60;
/// What ended this long before the onset did not cause it.
const OVER: i64 = 60;
const SHORTEST: i64 = 30;
/// The samples that say what was normal. Few, so that a server that was still warming up earlier does not count as slow.
pub(super) const BASELINE: usize = 8;
const FEWEST_BASELINE: usize = 4;
/// A level that a series reached this many times before, or held for half of the time, is one of its habits.
const HABIT: usize = 2;

type Point = (i64, f64);

/// What counts as a rise of one measure.
#[derive(Clone, Copy)]
pub(super) struct Scale {
    /// Added to both sides, so that a change too small for anyone to feel is no large ratio.
    floor: f64,
    factor: f64,
}

impl Scale {
    pub(super) fn of(measure: Measure) -> Option<Self> {
        let (floor, factor) = match measure {
            _ if measure.is_latency() => (0.002, 2.0),
            Measure::ErrorRatio => (0.01, 2.5),
            Measure::CpuThrottled => (0.02, 3.0),
            Measure::CpuCores => (0.05, 2.0),
            Measure::RequestRate => (1.0, 2.0),
            Measure::TcpRetransmits => (1.0, 3.0),
            Measure::CpuRatio | Measure::MemoryRatio => (0.5, 1.15),
            _ => return None,
        };
        Some(Self { floor, factor })
    }

    /// The logarithm of the ratio, if that counts as a rise.
    pub(super) fn height(self, before: f64, value: f64) -> Option<f64> {
        let ratio = self.ratio(before, value);
        (ratio >= self.factor).then(|| ratio.ln())
    }

    fn ratio(self, before: f64, value: f64) -> f64 {
        (value + self.floor) / (before + self.floor)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Episode {
    pub span: RangeInclusive<i64>,
    pub before: f64,
    pub during: f64,
    /// The logarithm of each sample's ratio to `before`.
    heights: Vec<Point>,
}

impl Episode {
    /// How far and for how long it rose within `span`.
    pub(super) fn area(&self, span: &RangeInclusive<i64>) -> f64 {
        let pairs = self.heights.iter().zip(self.heights.iter().skip(1));
        let inside = pairs.filter(|((from, _), (to, _))| span.contains(from) && span.contains(to));
        inside
            .map(|((from, a), (to, b))| (to - from) as f64 * (a + b) / 2.0)
            .sum()
    }

    pub(super) fn size(&self) -> f64 {
        self.area(&self.span)
    }
}

/// The largest rise that can have caused a symptom that began at `onset`.
pub(super) fn largest(points: &[Point], scale: Scale, onset: i64) -> Option<Episode> {
    // A recording may hold a sample a second for a week, and each start looks at all that follow it.
    const MOST_POINTS: usize = 1_000;
    let first = points.partition_point(|(at, _)| *at < onset - 3 * EARLIEST);
    let points = points.get(first.saturating_sub(BASELINE)..)?;
    let points = points.get(..MOST_POINTS).unwrap_or(points);
    let starts = (FEWEST_BASELINE..points.len()).filter(|index| {
        let (previous, at) = (points[index - 1].0, points[*index].0);
        at >= onset - EARLIEST && previous <= onset + LATEST
    });
    starts
        .filter_map(|index| starting_at(points.split_at(index), scale))
        .filter(|episode| *episode.span.end() >= onset - OVER)
        .max_by(|one, other| one.size().total_cmp(&other.size()))
}

fn starting_at((earlier, later): (&[Point], &[Point]), scale: Scale) -> Option<Episode> {
    let before = median(earlier.iter().rev().take(BASELINE))?;
    let whole = run_above(later, |value| scale.height(before, value).is_some())?;
    // It is over once it has fallen most of the way back, though not yet all of it.
    let midway = scale.ratio(before, median(whole.iter())?).sqrt();
    let is_up = |value: f64| scale.ratio(before, value) >= midway;
    let climb = whole.iter().position(|(_, value)| is_up(*value))?;
    let run = whole.get(..climb + run_above(whole.get(climb..)?, is_up)?.len())?;
    let span = run.first()?.0..=run.last()?.0;
    let during = median(run.iter())?;
    let as_high: Vec<bool> = earlier
        .iter()
        .map(|(_, value)| *value >= 0.7 * during)
        .collect();
    let times = as_high
        .chunk_by(|one, next| one == next)
        .filter(|stretch| stretch[0]);
    let is_real = run.len() >= 3
        && span.end() - span.start() >= SHORTEST
        && scale.height(before, during).is_some()
        && times.clone().count() < HABIT
        && times.flatten().count() * 2 < earlier.len();
    let height = |(at, value): &Point| (*at, scale.ratio(before, *value).ln().max(0.0));
    is_real.then(|| Episode {
        span,
        before,
        during,
        heights: run.iter().map(height).collect(),
    })
}

/// From a first sample that is high to the last before three that are not.
fn run_above(points: &[Point], is_high: impl Fn(f64) -> bool) -> Option<&[Point]> {
    let is_high = |(_, value): &Point| is_high(*value);
    points.first().filter(|first| is_high(first))?;
    let end = points
        .windows(3)
        .position(|three| !three.iter().any(is_high));
    let run = points.get(..end.unwrap_or(points.len()))?;
    run.get(..=run.iter().rposition(is_high)?)
}

pub(super) fn median<'a>(points: impl Iterator<Item = &'a Point>) -> Option<f64> {
    crate::symptoms::median(points.map(|(_, value)| *value))
}
