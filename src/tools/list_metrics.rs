//! The names that a PromQL query can use.

use super::page::Page;
use super::tool::{Outcome, Parameter, Tool};
use super::{Arguments, Sources};
use crate::cluster::Scope;
use crate::telemetry::{Source, quoted};
use crate::text;

pub(super) const TOOL: Tool = Tool {
    name: "list_metrics",
    description: "Metric names, or with metric its label names, or with label its values.",
    parameters: &[
        Parameter::text("contains"),
        Parameter::text("metric"),
        Parameter::text("label"),
    ],
    needs: Some(Source::Prometheus),
    run: |sources, arguments| Box::pin(run(sources, arguments)),
};

const MOST_SHOWN: usize = 100;

async fn run(sources: &Sources, arguments: Arguments<'_>) -> Outcome {
    let (metric, label) = (arguments.optional("metric")?, arguments.optional("label")?);
    let (asked, noun) = match (&label, &metric) {
        (Some(label), _) => (Some(label.as_str()), "label value"),
        (None, Some(_)) => (None, "label name"),
        (None, None) => (Some("__name__"), "metric name"),
    };
    let name = metric.map_or(r#"__name__!="""#.into(), |metric| {
        format!("__name__={}", quoted(&metric))
    });
    let selector = match &sources.scope {
        // The empty alternative keeps the series that have no namespace.
        Scope::Namespaces(names) => Some(format!(
            "{{{name},namespace=~{}}}",
            quoted(&(names.join("|") + "|"))
        )),
        Scope::All => arguments.optional("metric")?.map(|_| format!("{{{name}}}")),
    };
    let (window, length) = sources.lookback(arguments)?;
    let mut names = sources
        .telemetry
        .metric_names(asked, selector.as_deref(), window)
        .await?;
    if let Some(part) = arguments
        .optional("contains")?
        .map(|part| part.to_lowercase())
    {
        names.retain(|name| name.to_lowercase().contains(&part));
    }
    let (total, tally) = (names.len(), text::count(names.len(), noun));
    names.truncate(MOST_SHOWN);
    let mut page = Page::default();
    page.line(format!(
        "Prometheus has {tally} like that in the last {length}"
    ));
    page.lines(names.iter().cloned());
    page.rest(total, MOST_SHOWN, "name");
    Ok(page.finish(tally, names.into()))
}
