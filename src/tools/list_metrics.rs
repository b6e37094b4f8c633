//! The names that a PromQL query can use.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Failure, Page, Sources, Tool};
use crate::cluster::Scope;
use crate::telemetry::{Source, quoted};
use crate::wording;

const MOST_SHOWN: usize = 100;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ListMetrics {
    pub contains: Option<String>,
    pub metric: Option<String>,
    pub label: Option<String>,
}

impl Tool for ListMetrics {
    type Output = Vec<String>;

    const NAME: &str = "list_metrics";
    const DESCRIPTION: &str =
        "Metric names, or with metric its label names, or with label its values.";

    fn offered(sources: &Sources) -> bool {
        sources.telemetry.has(Source::Prometheus)
    }

    async fn run(&self, sources: &Sources, page: &mut Page) -> Result<Self::Output, Failure> {
        let (metric, label) = (self.metric.as_ref(), self.label.as_ref());
        let (asked, noun) = match (&label, &metric) {
            (Some(label), _) => (Some(label.as_str()), "label value"),
            (None, Some(_)) => (None, "label name"),
            (None, None) => (Some("__name__"), "metric name"),
        };
        let name = metric.map_or(r#"__name__!="""#.into(), |metric| {
            format!("__name__={}", quoted(metric))
        });
        let selector = match &sources.scope {
            // The empty alternative keeps the series that have no namespace.
            Scope::Namespaces(names) => Some(format!(
                "{{{name},namespace=~{}}}",
                quoted(&(names.join("|") + "|"))
            )),
            Scope::All => metric.map(|_| format!("{{{name}}}")),
        };
        let (window, length) = sources.lookback(None)?;
        let answer = sources
            .telemetry
            .names(asked, selector.as_deref(), window)
            .await?;
        let mut names = answer.found;
        if let Some(part) = self.contains.as_ref().map(|part| part.to_lowercase()) {
            names.retain(|name| name.to_lowercase().contains(&part));
        }
        let (total, tally) = (names.len(), wording::count(names.len(), noun));
        names.truncate(MOST_SHOWN);
        page.line(format!(
            "Prometheus has {tally} like that in the last {length}"
        ));
        page.partial(Source::Prometheus, answer.partial.as_deref());
        page.lines(names.iter().cloned());
        page.rest(total, MOST_SHOWN, "name");
        page.headline(tally);
        Ok(names)
    }
}
