//! PromQL, and the names that a query can use.

use serde_json::Value;

use super::error::quote;
use super::{Error, Labels, Source, Telemetry, Window, labels_of, quoted, selectors};
use crate::json::Json;
use crate::text;

/// One series of a query's result.
#[derive(Debug, Clone, PartialEq)]
pub struct Metric {
    pub labels: Labels,
    /// Unix seconds and the value, which may be NaN or infinite.
    pub points: Vec<(i64, f64)>,
}

impl Metric {
    pub fn finite_points(&self) -> Vec<(i64, f64)> {
        let points = self.points.iter().copied();
        points.filter(|(_, value)| value.is_finite()).collect()
    }

    /// `name{label="value", ...}`, as PromQL would select it.
    pub fn selector(&self) -> String {
        let name = self.labels.get("__name__").map_or("", String::as_str);
        let others = self.labels.iter().filter(|(label, _)| *label != "__name__");
        let pairs: Vec<String> = others
            .map(|(label, value)| format!("{label}={}", quoted(value)))
            .collect();
        format!("{name}{{{}}}", pairs.join(", "))
    }
}

/// What a source returned, which may be only a part of what it has.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Answer<T> {
    pub found: Vec<T>,
    /// The source's warning, such as that one of its stores is down. What is absent may then exist.
    pub partial: Option<String>,
}

impl Telemetry {
    /// The present value of an expression, or its course over a window, in this cluster alone.
    pub async fn query(
        &self,
        expression: &str,
        window: Option<Window>,
    ) -> Result<Answer<Metric>, Error> {
        let own = selectors::in_promql(expression, &self.matchers().await?);
        self.query_as_written(own, window).await
    }

    pub(super) async fn query_as_written(
        &self,
        expression: String,
        window: Option<Window>,
    ) -> Result<Answer<Metric>, Error> {
        let (path, mut parameters) = match window {
            Some(window) => ("/api/v1/query_range", window.sampled()),
            None => ("/api/v1/query", Vec::new()),
        };
        parameters.push(("query", expression));
        let answer = self
            .backend(Source::Prometheus)?
            .query(path, &parameters)
            .await?;
        Ok(Answer {
            found: read_metrics(answer.at("/data")).ok_or(Error::Malformed(Source::Prometheus))?,
            partial: warning_in(&answer),
        })
    }

    /// The values of a label (`__name__` for metric names) or, without one, the labels' names.
    pub async fn names(
        &self,
        label: Option<&str>,
        selector: Option<&str>,
        window: Window,
    ) -> Result<Answer<String>, Error> {
        let path = match label {
            None => "/api/v1/labels".to_owned(),
            Some(label) if label.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') => {
                format!("/api/v1/label/{label}/values")
            }
            Some(_) => {
                return Err(Error::BadRequest(
                    "a label's name has only letters, digits and _",
                ));
            }
        };
        let mut parameters = window.parameters();
        if let Some(selector) = selector {
            let own = selectors::in_promql(selector, &self.matchers().await?);
            parameters.push(("match[]", own));
        }
        let answer = self
            .backend(Source::Prometheus)?
            .query(&path, &parameters)
            .await?;
        let names = answer
            .at("/data")
            .as_array()
            .ok_or(Error::Malformed(Source::Prometheus))?;
        Ok(Answer {
            found: names
                .iter()
                .map(|name| text::clean(name.text("")))
                .collect(),
            partial: warning_in(&answer),
        })
    }
}

pub(super) fn warning_in(answer: &Value) -> Option<String> {
    let warnings = answer
        .list("/warnings")
        .iter()
        .map(|warning| warning.text(""));
    // Prometheus 2 lists its advice on a query's style among the warnings.
    let said: Vec<_> = warnings
        .filter(|said| !said.starts_with("PromQL info:"))
        .collect();
    if said.is_empty() {
        let flagged = answer.flag("/isPartial");
        return flagged.then(|| "some of its storage nodes did not answer".into());
    }
    Some(quote(&said.join("; ")))
}

fn read_metrics(data: &Value) -> Option<Vec<Metric>> {
    let point = |pair: &Value| {
        Some((
            pair.at("/0").as_f64()? as i64,
            pair.text("/1").parse().ok()?,
        ))
    };
    let series = |series: &Value| Metric {
        labels: labels_of(series.at("/metric")),
        points: series
            .list("/values")
            .iter()
            .chain(series.get("value"))
            .filter_map(point)
            .collect(),
    };
    match data.text("/resultType") {
        "vector" | "matrix" => Some(data.list("/result").iter().map(series).collect()),
        "scalar" => Some(vec![Metric {
            labels: Labels::new(),
            points: vec![point(data.at("/result"))?],
        }]),
        _ => None,
    }
}
