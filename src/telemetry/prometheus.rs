//! PromQL, and the names that a query can use.

use serde_json::Value;

use super::{Error, Labels, Source, Telemetry, Window, labels_of, quoted};
use crate::text::{self, Json};

/// One series of a query's result.
#[derive(Debug, Clone, PartialEq)]
pub struct Metric {
    pub labels: Labels,
    /// Unix seconds and the value, which may be NaN or infinite.
    pub points: Vec<(i64, f64)>,
}

impl Metric {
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

impl Telemetry {
    /// The present value of an expression, or its course over a window.
    pub async fn metrics(
        &self,
        expression: &str,
        window: Option<Window>,
    ) -> Result<Vec<Metric>, Error> {
        let (path, mut parameters) = match window {
            Some(window) => ("/api/v1/query_range", window.sampled()),
            None => ("/api/v1/query", Vec::new()),
        };
        parameters.push(("query", expression.to_owned()));
        let answer = self
            .backend(Source::Prometheus)?
            .query(path, &parameters)
            .await?;
        read_metrics(answer.at("/data")).ok_or(Error::Malformed(Source::Prometheus))
    }

    /// The values of a label (`__name__` for metric names) or, without one, the labels' names.
    pub async fn metric_names(
        &self,
        label: Option<&str>,
        selector: Option<&str>,
        window: Window,
    ) -> Result<Vec<String>, Error> {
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
        parameters.extend(selector.map(|selector| ("match[]", selector.to_owned())));
        let answer = self
            .backend(Source::Prometheus)?
            .query(&path, &parameters)
            .await?;
        let names = answer
            .at("/data")
            .as_array()
            .ok_or(Error::Malformed(Source::Prometheus))?;
        Ok(names
            .iter()
            .map(|name| text::clean(name.text("")))
            .collect())
    }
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
