//! One trace from Tempo: its failed spans and its slowest.

use std::cmp::Reverse;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Failure, Page, Sources, Tool, render};
use crate::telemetry::{Source, Span};
use crate::wording;

const MOST_SHOWN: usize = 30;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct GetTrace {
    pub id: String,
}

impl Tool for GetTrace {
    type Output = ();

    const NAME: &str = "get_trace";
    const DESCRIPTION: &str = "The failed and the slowest spans of one trace.";

    fn offered(sources: &Sources) -> bool {
        sources.telemetry.has(Source::Tempo)
    }

    async fn run(&self, sources: &Sources, page: &mut Page) -> Result<Self::Output, Failure> {
        let mut spans = sources.telemetry.trace(&self.id).await?;
        let answered = spans.len();
        spans.retain(|span| sources.scope.contains(&span.namespace));
        let failed = spans.iter().filter(|span| span.error.is_some()).count();
        let tally = format!("{}, {failed} failed", wording::count(spans.len(), "span"));
        let mut telling: Vec<&Span> = spans.iter().collect();
        telling.sort_by_key(|span| Reverse((span.error.is_some(), span.duration)));
        telling.truncate(MOST_SHOWN);
        telling.sort_by_key(|span| span.start_nanos);

        page.line(format!("The trace has {tally}"));
        page.rest(answered, spans.len(), "out-of-scope span");
        page.lines(telling.into_iter().map(|span| line(span, &spans)));
        page.rest(spans.len(), MOST_SHOWN, "span");
        page.headline(tally);
        Ok(())
    }
}

fn line(span: &Span, all: &[Span]) -> String {
    let caller = all
        .iter()
        .find(|other| !span.parent.is_empty() && other.id == span.parent);
    let caller = caller
        .map(|caller| format!(", called by {} {},", caller.service, caller.name))
        .unwrap_or_default();
    let failure = span
        .error
        .as_ref()
        .map(|error| render::joined([" and failed", error], ": "))
        .unwrap_or_default();
    format!(
        "{} {}{caller} took {} ms{failure}",
        span.service,
        span.name,
        span.duration.as_millis()
    )
}
