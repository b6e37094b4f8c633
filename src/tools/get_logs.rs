//! A container's log, digested.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::render::{self, pod, pod_spec};
use super::sources::{spelled, typed};
use super::{Cited, Failure, Field, Page, Sources, Tool, arguments};
use crate::cluster::{self, LogQuery};
use crate::k8s::core::Pod;
use crate::k8s::health::{HOLD, Moment};
use crate::k8s::{Conditions, Meta, Target};
use crate::logs::{self, Line, digest};
use crate::symptoms::logs::{TAIL, View, WINDOW};
use crate::text;
use crate::wording;

pub(super) const DIGEST_CHARS: usize = 8_000;
const USUAL_TAIL: u32 = 2_000;
const LONGEST_TAIL: u32 = 20_000;
const LONGEST_SINCE: Duration = Duration::from_secs(30 * 86_400);

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct GetLogs {
    pub namespace: String,
    #[serde(default)]
    pub pod: String,
    /// Kind/name, in place of a pod
    pub workload: Option<String>,
    pub container: Option<String>,
    /// the run before the last restart
    #[serde(default)]
    pub previous: bool,
    pub tail: Option<u32>,
    /// e.g. 15m
    pub since: Option<String>,
    /// words to find, a|b
    pub filter: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Log {
    /// It is of the run before the last restart, whichever was asked for.
    pub previous: bool,
    pub lines: Vec<String>,
    /// The same lines with their times, requests and errors.
    pub read: logs::Log,
    pub view: View,
}

impl GetLogs {
    pub fn new(namespace: &str, pod: &str) -> Self {
        Self {
            namespace: namespace.to_owned(),
            pod: pod.to_owned(),
            ..Self::default()
        }
    }

    /// What the sampling of logs reads, so that the two share a request.
    pub fn recent(namespace: &str, pod: &str, container: Option<&str>) -> Self {
        Self {
            container: container.map(String::from),
            tail: Some(TAIL),
            since: Some(wording::span(WINDOW)),
            ..Self::new(namespace, pod)
        }
    }

    async fn chosen_pod(&self, sources: &Sources, moment: Moment) -> Result<Pod, Failure> {
        let workload = match (&self.workload, self.pod.is_empty()) {
            (_, false) => return sources.get(&self.namespace, &self.pod).await,
            (Some(workload), true) => sources.target(workload, &self.namespace)?,
            (None, true) => {
                return Err(Failure::Usage("`pod` must be given, or `workload`".into()));
            }
        };
        if workload.namespace.is_empty() {
            return Err(Failure::Usage(format!("{workload} is no workload")));
        }
        let pods: Vec<Pod> = typed(
            sources
                .reader
                .pods_of(&sources.object(&workload).await?)
                .await?,
        )?;
        let worst = pods.into_iter().min_by_key(|pod| pod::rank(pod, moment));
        worst.ok_or_else(|| Failure::Usage(format!("{workload} has no pod")))
    }
}

impl Tool for GetLogs {
    type Output = Log;

    const NAME: &str = "get_logs";
    const DESCRIPTION: &str =
        "A container's log, repeats collapsed. Picks the failing container unless one is named.";

    async fn run(&self, sources: &Sources, page: &mut Page) -> Result<Self::Output, Failure> {
        let filter = self.filter.as_ref();
        let usual_tail = if filter.is_some() {
            LONGEST_TAIL
        } else {
            USUAL_TAIL
        };
        let tail = self
            .tail
            .filter(|tail| *tail > 0)
            .unwrap_or(usual_tail)
            .min(LONGEST_TAIL);
        let pod = self.chosen_pod(sources, page.moment()).await?;
        let name = pod.name();
        let (container, others) = choose_container(&pod, self.container.as_deref(), page.moment())?;
        let asked = LogQuery {
            container: Some(container.to_owned()),
            previous: self.previous,
            tail: Some(tail),
            since: arguments::span("since", self.since.as_deref(), LONGEST_SINCE)?,
            timestamps: true,
        };
        let (previous, log) = either_run(sources, &pod, &asked).await?;

        let subject = format!(
            "{} log of container {container} in Pod/{name}",
            run_name(previous)
        );
        let mut lines = match log {
            Ok(lines) => lines,
            Err(why) => {
                page.line(format!("There is no {subject}: {why}"));
                page.headline("no log");
                return Ok(Log {
                    previous,
                    lines: Vec::new(),
                    read: logs::Log::default(),
                    view: View::of(&sources.reader, 0, tail, HOLD),
                });
            }
        };
        let read = lines.len();
        let view = View::of(&sources.reader, read, tail, HOLD);
        let period = render::labelled(
            " in the last",
            asked.since.map(wording::span).unwrap_or_default(),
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
                wording::count(read, "line")
            ),
        });
        if previous != asked.previous {
            page.line(format!(
                "It is shown because the {} log is empty or gone",
                run_name(asked.previous)
            ));
        }
        if !others.is_empty() {
            page.line(format!("Other containers: {}", others.join(", ")));
        }
        if sources.recorded && (self.tail.is_some() || self.since.is_some() || filter.is_some()) {
            page.line("[This is a recording, which holds only the end of each log]");
        }
        // After redaction, so that a filter cannot be used to guess at a secret.
        if let Some(filter) = filter {
            lines.retain(|line| contains_any(&line.text, filter));
            page.line(format!(
                "The filter matches {}",
                wording::count(lines.len(), "line")
            ));
        }
        page.headline(wording::count(lines.len(), "line"));
        let read = logs::Log::of(lines);
        page.lines(digest(&read, DIGEST_CHARS).iter().map(ToString::to_string));
        Ok(Log {
            previous,
            lines: read.lines.iter().map(|line| line.text.clone()).collect(),
            read,
            view,
        })
    }

    fn supply(log: &Log, cited: &Cited) -> Option<String> {
        log_line(&log.lines, cited)
    }
}

/// The last minutes of a workload's log, for another tool.
pub(super) async fn recent(sources: &Sources, workload: &Target) -> Result<logs::Log, Failure> {
    let asked = GetLogs {
        workload: Some(spelled(workload)),
        ..GetLogs::recent(&workload.namespace, "", None)
    };
    Ok(asked.run(sources, &mut sources.page()).await?.read)
}

/// The cited line, if the log has it.
pub(super) fn log_line(lines: &[String], cited: &Cited) -> Option<String> {
    let Field::Log(wanted) = cited.field else {
        return None;
    };
    lines
        .iter()
        .find(|line| line.trim() == wanted.trim())
        .cloned()
}

fn run_name(previous: bool) -> &'static str {
    if previous { "previous" } else { "current" }
}

pub(super) fn contains_any(line: &str, words: &str) -> bool {
    let line = line.to_lowercase();
    words
        .to_lowercase()
        .split('|')
        .map(str::trim)
        .any(|word| !word.is_empty() && line.contains(word))
}

/// The container to read, and the others.
pub(super) fn choose_container<'a>(
    pod: &'a Pod,
    named: Option<&str>,
    moment: Moment,
) -> Result<(&'a str, Vec<&'a str>), Failure> {
    let containers = pod.spec.iter().flat_map(pod_spec::containers);
    let mut names: Vec<&str> = containers.map(|(_, one)| one.name.as_str()).collect();
    let position = |wanted: &str| names.iter().position(|name| *name == wanted);
    let annotated = || {
        pod.metadata
            .annotations
            .as_ref()?
            .get("kubectl.kubernetes.io/default-container")
    };
    let chosen = match named {
        Some(named) => position(named),
        None => pod::failing_container(pod, moment)
            .and_then(|status| position(&status.name))
            .or_else(|| position(annotated()?))
            .or_else(|| position(&pod.spec.as_ref()?.containers.first()?.name)),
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
type Lines = Result<Vec<Line>, String>;

/// Between restarts the last run's log may be the current one or the previous one, so the other is
/// tried when the one asked for has nothing. Says whether the answer is the previous one.
async fn either_run(
    sources: &Sources,
    pod: &Pod,
    asked: &LogQuery,
) -> Result<(bool, Lines), Failure> {
    let has_lines = |log: &Lines| log.as_ref().is_ok_and(|lines| !lines.is_empty());
    let first = read(sources, pod, asked).await?;
    if !has_lines(&first) && (asked.previous || pod::restarts(pod) > 0) {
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

async fn read(sources: &Sources, pod: &Pod, query: &LogQuery) -> Result<Lines, Failure> {
    if pod::node(pod).is_empty()
        && pod::phase(pod) == "Pending"
        && pod::statuses(pod).next().is_none()
    {
        return Ok(Err("the pod is on no node, so it has not started".into()));
    }
    // A Ready pod has a log, so to be told that there is none is a failed read.
    let may_lack = query.previous || !pod.holds("Ready");
    match sources
        .reader
        .logs(render::text(&pod.metadata.namespace), pod.name(), query)
        .await
    {
        Ok(log) => Ok(Ok(Line::all_in(&text::clean(&log)))),
        Err(error)
            if may_lack && (error == cluster::Error::LogGone || error.status() == Some(400)) =>
        {
            Ok(Err(error.message()))
        }
        Err(error) if query.previous => Err(error.into()),
        Err(error) => {
            let place = [pod.namespace(), pod.name(), render::text(&query.container)];
            let stored =
                crate::symptoms::logs::from_loki(&sources.telemetry, place, sources.reader.now())
                    .await;
            stored.map(Ok).ok_or_else(|| error.into())
        }
    }
}
