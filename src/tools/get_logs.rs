//! A container's log, digested.

use std::time::Duration;

use serde_json::{Value, json};

use super::page::Page;
use super::render::{self, pod_spec, pod_status};
use super::tool::{Failure, NAMESPACE, Outcome, Parameter, SINCE, Tool};
use super::{Arguments, Sources};
use crate::cluster::{self, LogQuery};
use crate::text::{self, Json};

pub(super) const TOOL: Tool = Tool {
    name: "get_logs",
    description: "A container's log, repeats collapsed. Picks the failing container unless one is named.",
    parameters: &[
        NAMESPACE,
        Parameter::text("pod").required(),
        Parameter::text("container"),
        Parameter::switch("previous").hint("the run before the last restart"),
        Parameter::integer("tail"),
        SINCE,
        Parameter::text("filter").hint("words to find, a|b"),
    ],
    needs: None,
    run: |sources, arguments| Box::pin(run(sources, arguments)),
};

pub(super) const DIGEST_CHARS: usize = 8_000;
const USUAL_TAIL: u32 = 2_000;
const LONGEST_TAIL: u32 = 20_000;
const LONGEST_SINCE: Duration = Duration::from_secs(30 * 86_400);

async fn run(sources: &Sources, arguments: Arguments<'_>) -> Outcome {
    let (namespace, name) = (sources.namespace(arguments)?, arguments.name("pod")?);
    let filter = arguments.optional("filter")?;
    let usual_tail = if filter.is_some() {
        LONGEST_TAIL
    } else {
        USUAL_TAIL
    };
    let tail = arguments
        .number("tail")?
        .filter(|tail| *tail > 0)
        .unwrap_or(usual_tail)
        .min(LONGEST_TAIL);
    let pod = sources.get("Pod", &namespace, &name).await?;
    let (container, others) = choose_container(&pod, arguments.optional("container")?)?;
    let asked = LogQuery {
        container: Some(container.to_owned()),
        previous: arguments.switch("previous")?,
        tail: Some(tail),
        since: arguments.span("since", LONGEST_SINCE)?,
        timestamps: false,
    };
    let (previous, log) = either_run(sources, &pod, &asked).await?;

    let mut page = Page::default();
    let subject = format!(
        "{} log of container {container} in Pod/{name}",
        run_name(previous)
    );
    let mut lines = match log {
        Ok(lines) => lines,
        Err(why) => {
            page.line(format!("There is no {subject}: {why}"));
            return Ok(page.finish(
                "no log",
                json!({"container": container, "previous": previous, "lines": []}),
            ));
        }
    };
    let read = lines.len();
    let period = render::labelled(
        " in the last",
        asked.since.map(text::span).unwrap_or_default(),
    );
    let extent = if read >= tail as usize {
        " (older ones were not read)"
    } else {
        ""
    };
    page.line(match read {
        0 => format!("The {subject} is empty: the container printed nothing{period}"),
        _ => format!(
            "The {subject} has {}{period}{extent}",
            text::count(read, "line")
        ),
    });
    if previous != asked.previous {
        page.line(format!(
            "It is shown because the {} log is empty or gone",
            run_name(asked.previous)
        ));
    }
    page.fact("Other containers", others.join(", "));
    // After redaction, so that a filter cannot be used to guess at a secret.
    if let Some(filter) = filter {
        let wanted = filter.to_lowercase();
        lines.retain(|line| contains_any(&line.to_lowercase(), &wanted));
        page.line(format!(
            "The filter matches {}",
            text::count(lines.len(), "line")
        ));
    }
    page.lines(text::digest_log(&lines, DIGEST_CHARS));
    let headline = text::count(lines.len(), "line");
    Ok(page.finish(
        headline,
        json!({"container": container, "previous": previous, "lines": lines}),
    ))
}

fn run_name(previous: bool) -> &'static str {
    if previous { "previous" } else { "current" }
}

fn contains_any(line: &str, words: &str) -> bool {
    words
        .split('|')
        .map(str::trim)
        .any(|word| !word.is_empty() && line.contains(word))
}

/// The container to read, and the others.
pub(super) fn choose_container(
    pod: &Value,
    named: Option<String>,
) -> Result<(&str, Vec<&str>), Failure> {
    let mut names: Vec<&str> = pod_spec::containers(pod.at("/spec"))
        .map(|(_, one)| one.text("/name"))
        .collect();
    let position = |wanted: &str| names.iter().position(|name| *name == wanted);
    let chosen = match &named {
        Some(named) => position(named),
        None => pod_status::failing_container(pod)
            .and_then(|status| position(status.text("/name")))
            .or(position(pod.text(
                "/metadata/annotations/kubectl.kubernetes.io~1default-container",
            )))
            .or(position(pod.text("/spec/containers/0/name"))),
    };
    let Some(chosen) = chosen else {
        let (pod, named) = (render::title(pod), named.unwrap_or_default());
        return Err(Failure::Usage(format!(
            "{pod} has no container {named}; it has {}",
            names.join(", ")
        )));
    };
    Ok((names.remove(chosen), names))
}

/// Cleaned lines, or the server's reason for having none.
type Log = Result<Vec<String>, String>;

/// Between restarts the last run's log may be the current one or the previous one, so the other is
/// tried when the one asked for has nothing. Says whether the answer is the previous one.
async fn either_run(
    sources: &Sources,
    pod: &Value,
    asked: &LogQuery,
) -> Result<(bool, Log), Failure> {
    let has_lines = |log: &Log| log.as_ref().is_ok_and(|lines| !lines.is_empty());
    let first = read(sources, pod, asked).await?;
    if !has_lines(&first) && (asked.previous || pod_status::restarts(pod) > 0) {
        let other = LogQuery {
            previous: !asked.previous,
            ..asked.clone()
        };
        if let Ok(second) = read(sources, pod, &other).await
            && (has_lines(&second) || first.is_err() && second.is_ok())
        {
            return Ok((other.previous, second));
        }
    }
    Ok((asked.previous, first))
}

async fn read(sources: &Sources, pod: &Value, query: &LogQuery) -> Result<Log, Failure> {
    if pod.text("/spec/nodeName").is_empty()
        && pod.text("/status/phase") == "Pending"
        && pod_status::statuses(pod).next().is_none()
    {
        return Ok(Err("the pod is on no node, so it has not started".into()));
    }
    match sources
        .reader
        .logs(pod.text("/metadata/namespace"), render::name(pod), query)
        .await
    {
        Ok(log) => Ok(Ok(text::clean(&log)
            .lines()
            .filter(|line| !line.trim().is_empty())
            .map(String::from)
            .collect())),
        Err(error) if error == cluster::Error::LogGone || error.status() == Some(400) => {
            Ok(Err(error.message()))
        }
        Err(error) => Err(error.into()),
    }
}
