//! The expression of an alert that came without one.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Failure, Page, Sources, Tool};
use crate::telemetry::{Labels, Source};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct GetAlertRule {
    pub name: String,
    pub severity: Option<String>,
}

impl Tool for GetAlertRule {
    type Output = String;

    const NAME: &str = "get_alert_rule";
    const DESCRIPTION: &str = "The PromQL of an alert, by its name.";

    fn offered(sources: &Sources) -> bool {
        sources.telemetry.has(Source::Prometheus) || sources.telemetry.has(Source::Ruler)
    }

    async fn run(&self, sources: &Sources, page: &mut Page) -> Result<String, Failure> {
        let severity = self.severity.clone();
        let labels = Labels::from_iter(severity.map(|level| ("severity".to_owned(), level)));
        let rule = sources.telemetry.rule_of(&self.name, &labels).await?;
        let expression = rule.ok_or(Failure::Absent(
            "No alerting rule has that name. If vmalert or Grafana holds the rules, name it as telemetry.ruler".into(),
        ))?;
        page.line(format!("The rule fires on {expression}"));
        page.headline("found");
        Ok(expression)
    }
}
