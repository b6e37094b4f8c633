//! PromQL, with each series digested into a line.

use std::cmp::Reverse;
use std::time::Duration;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Failure, Field, Page, Sources, Tool, arguments};
use crate::incident::Series;
use crate::k8s;
use crate::telemetry::charts::{comparison, is_in_bytes};
use crate::telemetry::{Labels, Metric, Source, Window};
use crate::text;
use crate::wording;

const MOST_SHOWN: usize = 15;
const MOST_CHARTED: usize = 4;
const LONGEST_LABEL: usize = 600;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct QueryMetrics {
    pub query: String,
    /// e.g. 30m
    pub range: Option<String>,
    /// label=value,... to list first
    pub prefer: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Metrics {
    pub series: Vec<MetricLine>,
    /// Prometheus answered only in part, so a series that is absent or has ended may still exist.
    pub is_partial: bool,
}

/// One series, cited as the item at its index.
#[derive(Debug, Clone)]
pub struct MetricLine {
    pub labels: Labels,
    /// The query still returns it.
    pub current: bool,
    /// What it did, to follow its name.
    pub course: String,
}

impl Tool for QueryMetrics {
    type Output = Metrics;

    const NAME: &str = "query_metrics";
    const DESCRIPTION: &str = "Run PromQL: the present value, or its course over a range.";

    fn offered(sources: &Sources) -> bool {
        sources.telemetry.has(Source::Prometheus)
    }

    async fn run(&self, sources: &Sources, page: &mut Page) -> Result<Self::Output, Failure> {
        let query = &self.query;
        let range = arguments::span("range", self.range.as_deref(), Window::LONGEST)?;
        let preferred = self.prefer.as_deref().unwrap_or_default();
        let window = range.map(|range| sources.window(range));
        let answer = sources.telemetry.query(query, window).await?;
        let (mut metrics, is_partial) = (answer.found, answer.partial.is_some());
        let answered = metrics.len();
        metrics.retain(|metric| sources.admits_labels(&metric.labels));
        let latest = |metric: &Metric| {
            metric
                .finite_points()
                .last()
                .map_or(f64::MIN, |(_, value)| *value)
        };
        metrics.sort_by(|one, other| latest(other).total_cmp(&latest(one)));
        metrics.sort_by_cached_key(|metric| Reverse(agreement(metric, preferred)));

        // The query is not repeated: whoever wrote it could then quote their own words as evidence.
        let when = range.map_or("now".into(), |range| {
            format!("over the last {}", wording::span(range))
        });
        let tally = format!("{} series", metrics.len());
        let verdict = match metrics.len() {
            0 if is_partial => ", which says nothing of its condition",
            0 => ": its condition is false, or no metric has that name and labels",
            _ => "",
        };
        let count = if metrics.is_empty() {
            "no series"
        } else {
            &tally
        };
        page.line(format!("The query returns {count} {when}{verdict}"));
        page.partial(Source::Prometheus, answer.partial.as_deref());
        if answered > metrics.len() {
            page.line(format!(
                "[{} series outside the scope omitted]",
                answered - metrics.len()
            ));
        }
        let mut data = Vec::new();
        for metric in metrics.iter().take(MOST_SHOWN) {
            let series = Series {
                label: wording::clip(&text::clean(&metric.selector()), LONGEST_LABEL),
                points: metric.finite_points(),
                limit: comparison(query).map(|(_, threshold)| threshold),
                bytes: is_in_bytes(query),
            };
            let course = match (metric.points.last(), series.points.is_empty()) {
                (Some((_, odd)), true) => format!("is {odd}"),
                _ => course(&series),
            };
            let gone = range.and_then(|range| gone_for(metric, range));
            let ended = gone.map(|age| {
                let age = wording::span(age);
                format!("; that was {age} ago, and the query has not returned it since")
            });
            let course = course + &ended.unwrap_or_default();
            page.show(
                Field::Item(data.len()),
                format!("{} {course}", series.label),
            );
            data.push(MetricLine {
                labels: metric.labels.clone(),
                current: gone.is_none(),
                course,
            });
            if range.is_some() && !series.points.is_empty() && page.series.len() < MOST_CHARTED {
                page.chart(series);
            }
        }
        if metrics.len() > MOST_SHOWN {
            page.line(format!(
                "[{} lower series omitted]",
                metrics.len() - MOST_SHOWN
            ));
        }
        page.headline(tally);
        Ok(Metrics {
            series: data,
            is_partial,
        })
    }
}

/// How long ago a series ended, if it did before the range's end.
fn gone_for(metric: &Metric, range: Duration) -> Option<Duration> {
    let (last, _) = metric.points.last()?;
    let age = Duration::from_secs(
        Timestamp::now()
            .as_second()
            .saturating_sub(*last)
            .try_into()
            .ok()?,
    );
    // More than a step between samples, and the time that the answer took.
    (age > range / 60 + Duration::from_secs(10)).then_some(age)
}

/// How many of the `label=value` pairs the series has.
fn agreement(metric: &Metric, pairs: &str) -> usize {
    let pairs = pairs
        .split(',')
        .filter_map(|pair| pair.trim().split_once('='));
    pairs
        .filter(|(label, value)| metric.labels.get(*label).is_some_and(|own| own == value))
        .count()
}

/// What a series did, to follow its name: `is 47Mi, rising from 12Mi over 30m (min 12Mi, max 47Mi)`.
pub(super) fn course(series: &Series) -> String {
    let show = |value: f64| match series.bytes && value >= 1024.0 {
        true => k8s::bytes_quantity(value),
        false => number(value),
    };
    let (&(began, first), &(ended, last)) = match series.points.as_slice() {
        [] => return "has no samples".into(),
        [(_, only)] => return format!("is {}", show(*only)),
        [first, .., last] => (first, last),
    };
    let values = series.points.iter().map(|(_, value)| *value);
    let (min, max) = (
        values.clone().fold(first, f64::min),
        values.fold(first, f64::max),
    );
    let length = wording::span(Duration::from_secs(ended.abs_diff(began)));
    if min == max {
        return format!("is {}, steady for {length}", show(last));
    }
    let trend = match (last - first) / (max - min) {
        0.5.. => "rising",
        ..=-0.5 => "falling",
        _ => "varying",
    };
    format!(
        "is {}, {trend} from {} over {length} (min {}, max {})",
        show(last),
        show(first),
        show(min),
        show(max)
    )
}

/// Four significant digits, or the whole of a larger number.
fn number(value: f64) -> String {
    match value.abs() {
        1e15.. => format!("{value:.3e}"),
        1000.0.. => format!("{value:.0}"),
        _ => format!("{value:.3e}").parse().unwrap_or(value).to_string(),
    }
}
