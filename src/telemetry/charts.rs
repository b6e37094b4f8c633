//! What the console draws and lists, read afresh.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;

use super::{Error, Inventory, Measure, Measures, Telemetry, Window};
use crate::cluster::Reader;
use crate::incident::{Alert, Series};
use crate::k8s::Target;

impl Telemetry {
    /// The alert's own series from before it fired until now, with its threshold as the limit.
    /// `None` when its expression is not known, or gives no series of it.
    pub async fn alert_chart(
        &self,
        alert: &Alert,
        now: Timestamp,
    ) -> Result<Option<Series>, Error> {
        let expression = match &alert.expression {
            None => self.rule_of(&alert.name, &alert.labels).await?,
            known => known.clone(),
        };
        let Some(expression) = expression else {
            return Ok(None);
        };
        // With its comparison, a query returns nothing from before the onset.
        let compared = comparison(&expression);
        let query = compared.map_or(expression.as_str(), |(measured, _)| measured);
        let window = Window::ending(now, Measures::length_for(alert.since, now));
        let found = self.query(query, Some(window)).await?.found;
        let own = found.into_iter().find(|series| alert.is_of(&series.labels));
        Ok(own.map(|series| Series {
            label: alert.name.clone(),
            points: series.finite_points(),
            limit: compared.map(|(_, threshold)| threshold),
            bytes: is_in_bytes(query),
        }))
    }

    /// The share of its requests that each workload of a namespace fails now. One that is idle or not measured has no entry.
    pub async fn error_ratios(
        &self,
        reader: &Reader,
        namespace: &str,
    ) -> Result<BTreeMap<Target, f64>, Error> {
        if !self.has_measures() {
            return Ok(BTreeMap::new());
        }
        let names = Inventory::read(reader, namespace).await?.names;
        let measures = self
            .measures(namespace, &names, reader.now(), Duration::ZERO)
            .await?;
        let ratios = measures
            .series
            .iter()
            .filter(|one| one.measure == Measure::ErrorRatio);
        Ok(ratios
            .filter_map(|one| Some((one.target.clone(), (*one.values.last()?)?)))
            .collect())
    }
}

/// Splits `rate(errors[5m]) > 0.1` into what is measured and the number. Not so one condition among several.
pub fn comparison(query: &str) -> Option<(&str, f64)> {
    let (measured, number) = query.rsplit_once(['>', '<'])?;
    let number: f64 = number.trim_start_matches('=').trim().parse().ok()?;
    let mut depth = 0;
    let outermost = measured.chars().map(|c| {
        depth += i32::from("({".contains(c)) - i32::from(")}".contains(c));
        if depth == 0 && c != ')' { c } else { ' ' }
    });
    let outermost: String = outermost.collect();
    let is_joined = outermost
        .split_whitespace()
        .any(|word| matches!(word, "and" | "or" | "unless"));
    (number.is_finite() && !is_joined).then_some((measured, number))
}

pub fn is_in_bytes(query: &str) -> bool {
    query.contains("_bytes") && !query.contains('/')
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::telemetry::tests::Mock;

    #[test]
    fn only_a_comparison_of_the_whole_is_taken_off() {
        assert_eq!(
            comparison("sum(a or b) / c >= 0.5"),
            Some(("sum(a or b) / c ", 0.5))
        );
        for whole in ["a > 1 and b > 2", "(a > 1)", "a > b", "absent(a)"] {
            assert_eq!(comparison(whole), None, "{whole}");
        }
    }

    #[tokio::test]
    async fn a_chart_shows_the_alerts_own_series_below_its_threshold_too() {
        let series =
            |queue, value| json!({"metric": {"queue": queue}, "values": [[1, "2"], [2, value]]});
        let result = [series("sms", "99"), series("mail", "7")];
        let server =
            Mock::answering(json!({"data": {"resultType": "matrix", "result": result}})).await;
        let alert = Alert {
            labels: [("queue".into(), "mail".into())].into(),
            expression: Some("depth > 5".into()),
            ..Alert::default()
        };
        let telemetry = server.serving_as("prometheus");
        let chart = telemetry
            .alert_chart(&alert, Timestamp::UNIX_EPOCH)
            .await
            .unwrap()
            .unwrap();
        assert_eq!(
            (chart.points, chart.limit),
            (vec![(1, 2.0), (2, 7.0)], Some(5.0))
        );
        assert!(!server.last_request().contains("> 5"));
    }
}
