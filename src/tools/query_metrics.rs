//! PromQL, with each series digested into a line.

use std::cmp::Reverse;
use std::time::Duration;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Failure, Field, Page, Sources, Tool, arguments};
use crate::incident::Series;
use crate::telemetry::{Labels, Metric, Source, Window};
use crate::{k8s, text};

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

/// One series, cited as the item at its index.
#[derive(Debug, Clone, Serialize)]
pub struct MetricLine {
    pub labels: Labels,
    pub last: Option<f64>,
    /// The query still returns it.
    pub current: bool,
    pub line: String,
}

impl Tool for QueryMetrics {
    type Output = Vec<MetricLine>;

    const NAME: &str = "query_metrics";
    const DESCRIPTION: &str = "Run PromQL: the present value, or its course over a range.";

    fn offered(sources: &Sources) -> bool {
        sources.telemetry.has(Source::Prometheus)
    }

    async fn run(&self, sources: &Sources, page: &mut Page) -> Result<Self::Output, Failure> {
        let query = &self.query;
        let range = arguments::span("range", self.range.as_deref(), Window::LONGEST)?;
        let preferred = self.prefer.as_deref().unwrap_or_default();
        let mut metrics = sources
            .telemetry
            .metrics(query, range.map(|range| sources.window(range)))
            .await?;
        let answered = metrics.len();
        metrics.retain(|metric| sources.admits_labels(&metric.labels));
        let latest = |metric: &Metric| {
            finite_points(metric)
                .last()
                .map_or(f64::MIN, |(_, value)| *value)
        };
        metrics.sort_by(|one, other| latest(other).total_cmp(&latest(one)));
        metrics.sort_by_cached_key(|metric| Reverse(agreement(metric, preferred)));

        // The query is not repeated: whoever wrote it could then quote their own words as evidence.
        let when = range.map_or("now".into(), |range| {
            format!("over the last {}", text::span(range))
        });
        let tally = format!("{} series", metrics.len());
        page.line(match metrics.len() {
        0 => format!("The query returns no series {when}: its condition is false, or no metric has that name and labels"),
        _ => format!("The query returns {tally} {when}"),
    });
        if answered > metrics.len() {
            page.line(format!(
                "[{} series outside the scope omitted]",
                answered - metrics.len()
            ));
        }
        let mut data = Vec::new();
        for metric in metrics.iter().take(MOST_SHOWN) {
            let series = Series {
                label: text::clip(&text::clean(&metric.selector()), LONGEST_LABEL),
                points: finite_points(metric),
                limit: threshold(query),
                bytes: query.contains("_bytes") && !query.contains('/'),
            };
            let line = match (metric.points.last(), series.points.is_empty()) {
                (Some((_, odd)), true) => format!("{} is {odd}", series.label),
                _ => format!("{} {}", series.label, course(&series)),
            };
            let gone = range.and_then(|range| gone_for(metric, range));
            let line = match gone {
                Some(age) => format!(
                    "{line}; that was {} ago, and the query has not returned it since",
                    text::span(age)
                ),
                None => line,
            };
            page.show(Field::Item(data.len()), &line);
            data.push(MetricLine {
                labels: metric.labels.clone(),
                last: series.points.last().map(|(_, value)| *value),
                current: gone.is_none(),
                line,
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
        Ok(data)
    }

    fn json(output: &Self::Output) -> serde_json::Value {
        super::render::json(output)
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

/// The number that an expression such as `rate(errors[5m]) > 0.1` ends by comparing with.
fn threshold(query: &str) -> Option<f64> {
    let (_, number) = query.rsplit_once(['>', '<'])?;
    number
        .trim_start_matches('=')
        .trim()
        .parse()
        .ok()
        .filter(|number: &f64| number.is_finite())
}

pub(super) fn finite_points(metric: &Metric) -> Vec<(i64, f64)> {
    metric
        .points
        .iter()
        .copied()
        .filter(|(_, value)| value.is_finite())
        .collect()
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
    let length = text::span(Duration::from_secs(ended.abs_diff(began)));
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
