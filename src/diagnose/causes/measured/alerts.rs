//! What each alert's own expression shows. An alert's annotations are never read for meaning.

use std::time::Duration;

use futures::future::join_all;

use crate::diagnose::StepResult;
use crate::diagnose::prelude::*;
use crate::incident::Alert;
use crate::tools::{GetAlertRule, MetricLine, Metrics, QueryMetrics};
use crate::wording;

const MOST_ALERTS: usize = 3;
/// A chart begins this long before its alert did.
const LEAD_IN: Duration = Duration::from_secs(30 * 60);
const LONGEST_RANGE: Duration = Duration::from_secs(24 * 3600);

pub struct Reading<'a> {
    pub alert: &'a Alert,
    pub expression: Option<String>,
    /// Absent when there is no expression, or nothing to ask.
    pub seen: Option<StepResult<Metrics>>,
}

/// Those of the incident's gravest alerts.
pub async fn read<'a>(inquiry: &Inquiry<'a>) -> Vec<Reading<'a>> {
    let mut alerts: Vec<_> = inquiry.case.signal.alerts.iter().collect();
    alerts.sort_by_key(|alert| std::cmp::Reverse(alert.severity()));
    let reads = alerts.into_iter().take(MOST_ALERTS);
    join_all(
        reads
            .map(|alert| read_one(inquiry, alert))
            .collect::<Vec<_>>(),
    )
    .await
}

async fn read_one<'a>(inquiry: &Inquiry<'_>, alert: &'a Alert) -> Reading<'a> {
    let mut expression = alert.expression.clone();
    if expression.is_none() && inquiry.offers::<GetAlertRule>() {
        let rule = GetAlertRule {
            name: alert.name.clone(),
            severity: alert.labels.get("severity").cloned(),
        };
        expression = inquiry.ask(rule).await.value().cloned();
    }
    let mut seen = None;
    if let Some(query) = expression
        .clone()
        .filter(|_| inquiry.offers::<QueryMetrics>())
    {
        let age = inquiry.now().duration_since(alert.since).try_into();
        let range = (age.unwrap_or(Duration::ZERO) + LEAD_IN).min(LONGEST_RANGE);
        let own = alert.labels.iter();
        let own = own.filter(|(label, value)| *label != "alertname" && value.len() < 100);
        let prefer: Vec<_> = own
            .take(30)
            .map(|(label, value)| format!("{label}={value}"))
            .collect();
        let call = QueryMetrics {
            query,
            range: Some(wording::span(range)),
            prefer: Some(prefer.join(",")),
        };
        seen = Some(inquiry.ask(call).await);
    }
    Reading {
        alert,
        expression,
        seen,
    }
}

impl Reading<'_> {
    /// The series that is this alert's own, and its quote.
    pub fn series(&self) -> Option<(&MetricLine, Evidence)> {
        let seen = self.seen.as_ref()?;
        let mut all = seen.value()?.series.iter().enumerate();
        let (index, own) = all.find(|(_, series)| self.alert.is_of(&series.labels))?;
        Some((own, seen.cite(Field::Item(index))))
    }

    pub fn condition(&self) -> String {
        quoted(self.expression.as_deref().unwrap_or_default())
    }
}
