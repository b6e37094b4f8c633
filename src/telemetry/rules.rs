//! The expression of an alert that does not carry one, from the rule of that name.

use super::alerts::LONGEST_EXPRESSION;
use super::{Error, Labels, Source, Telemetry, labels_of};
use crate::json::Json;
use crate::text;

impl Telemetry {
    /// `None` when no rule has that name. Of several, the one whose own labels the alert has is taken.
    pub async fn rule_of(&self, name: &str, labels: &Labels) -> Result<Option<String>, Error> {
        let backend = self.backend(Source::Ruler);
        let backend = backend.or_else(|_| self.backend(Source::Prometheus))?;
        // Older servers ignore the filters.
        let filters = [("type", "alert".into()), ("rule_name[]", name.to_owned())];
        let answer = backend.query("/api/v1/rules", &filters).await?;
        let groups = answer.get("data").ok_or(Error::Malformed(backend.source))?;
        let rules = groups
            .list("/groups")
            .iter()
            .flat_map(|group| group.list("/rules"));
        let named = rules.filter(|rule| rule.text("/name") == name);
        let best = named.min_by_key(|rule| {
            let own = labels_of(rule.at("/labels")).into_iter();
            own.filter(|(label, value)| labels.get(label) != Some(value))
                .count()
        });
        let query = best.map(|rule| rule.text("/query"));
        let usable = query.filter(|query| (1..=LONGEST_EXPRESSION).contains(&query.len()));
        Ok(usable.map(text::clean))
    }
}
