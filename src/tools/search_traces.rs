//! Finds traces in Tempo.

use std::cmp::Reverse;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Failure, Page, Sources, Tool, render};
use crate::telemetry::{Source, quoted};
use crate::wording;

const MOST_TRACES: usize = 20;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct SearchTraces {
    pub service: Option<String>,
    #[serde(default)]
    pub errors: bool,
    pub query: Option<String>,
    /// e.g. 15m
    pub since: Option<String>,
}

impl Tool for SearchTraces {
    type Output = ();

    const NAME: &str = "search_traces";
    const DESCRIPTION: &str = "Find traces in Tempo, by service or by a TraceQL query.";

    fn offered(sources: &Sources) -> bool {
        sources.telemetry.has(Source::Tempo)
    }

    async fn run(&self, sources: &Sources, page: &mut Page) -> Result<Self::Output, Failure> {
        let service = self
            .service
            .as_ref()
            .map(|service| format!("resource.service.name = {}", quoted(service)));
        let errors = self.errors.then(|| "status = error".to_owned());
        let built = || {
            format!(
                "{{ {} }}",
                render::joined(service.iter().chain(&errors), " && ")
            )
        };
        let query = self.query.clone().unwrap_or_else(built);
        let (window, length) = sources.lookback(self.since.as_deref())?;
        let mut traces = sources
            .telemetry
            .search_traces(&query, window, MOST_TRACES)
            .await?;
        traces.sort_by_key(|trace| Reverse(trace.duration));

        let tally = wording::count(traces.len(), "trace");
        let extent = if traces.len() == MOST_TRACES {
            ", and may have more"
        } else {
            ""
        };
        page.line(format!(
            "Tempo has {tally} like that in the last {length}{extent}"
        ));
        page.lines(traces.iter().map(|trace| {
            format!(
                "trace {}: {} {} took {} ms",
                trace.id,
                trace.service,
                trace.name,
                trace.duration.as_millis()
            )
        }));
        page.headline(tally);
        Ok(())
    }
}
