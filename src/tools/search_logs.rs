//! The errors of a whole namespace, or the lines in it that hold some words.

use std::collections::BTreeMap;

use futures::future::join_all;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::get_logs::contains_any;
use super::{Failure, Page, Sources, Tool};
use crate::cluster::Selector;
use crate::k8s::core::Pod;
use crate::k8s::health::HOLD;
use crate::k8s::{Meta, containers};
use crate::logs::{Log, digest};
use crate::symptoms::logs::{self, Recent, What};
use crate::wording;

const MOST_LOGS: usize = 60;
const CHARS_A_LOG: usize = 900;
const ERRORS_A_LOG: usize = 2;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct SearchLogs {
    pub namespace: String,
    /// words to find, a|b
    pub filter: Option<String>,
}

impl Tool for SearchLogs {
    type Output = ();

    const NAME: &str = "search_logs";
    const DESCRIPTION: &str = "Current errors, or matching lines, in one pod of each workload.";

    async fn run(&self, sources: &Sources, page: &mut Page) -> Result<(), Failure> {
        let pods: Vec<Pod> = sources.list(&self.namespace, &Selector::default()).await?;
        let mut by_owner = BTreeMap::new();
        for pod in &pods {
            let has_run = |it: &crate::k8s::PodContainer| {
                it.status.is_some_and(|status| {
                    status.started == Some(true) || status.ready || status.restart_count > 0
                })
            };
            for container in containers(pod)
                .filter(has_run)
                .filter(|it| !logs::is_proxy(&it.spec.name))
            {
                let owner = pod
                    .controller()
                    .map_or(pod.name().into(), |owner| owner.name);
                let place = [pod.namespace(), pod.name(), &container.spec.name];
                by_owner.entry((place[0], owner, place[2])).or_insert(place);
            }
        }
        let places: Vec<_> = by_owner.values().copied().take(MOST_LOGS).collect();
        let reads: Vec<_> = places
            .iter()
            .map(|it| logs::read(&sources.reader, Some(&sources.telemetry), *it, HOLD))
            .collect();
        let (mut found, mut failed) = (Vec::new(), Vec::new());
        for ([_, pod, container], read) in places.iter().zip(join_all(reads).await) {
            match read {
                Ok(recent) => found.push((
                    format!("Pod/{pod}, container {container}:"),
                    self.lines_of(recent),
                )),
                Err(error) => failed.push((format!("The log of Pod/{pod}"), Failure::from(error))),
            }
        }
        let read = wording::count(found.len(), "log");
        found.retain(|(_, lines)| !lines.is_empty());
        let what = if self.filter.is_some() {
            "a matching line"
        } else {
            "current errors"
        };
        let window = wording::span(logs::WINDOW);
        page.line(format!(
            "Of {read} read for the last {window}, {} with {what}",
            found.len()
        ));
        page.headline(format!("{} of {read}", found.len()));
        for (place, lines) in found {
            page.line(place);
            page.lines(lines.into_iter().map(|line| format!("  {line}")));
        }
        page.rest(by_owner.len(), MOST_LOGS, "log");
        failed
            .iter()
            .take(3)
            .for_each(|(what, failure)| page.unread(what, failure));
        page.rest(failed.len(), 3, "failed read");
        Ok(())
    }
}

impl SearchLogs {
    fn lines_of(&self, Recent { log, view, .. }: Recent) -> Vec<String> {
        if let Some(filter) = &self.filter {
            let mut lines = log.lines;
            lines.retain(|line| contains_any(&line.text, filter));
            return digest(&Log::of(lines), CHARS_A_LOG)
                .iter()
                .map(ToString::to_string)
                .collect();
        }
        let failures = logs::failures(&log, view);
        let requests = failures
            .iter()
            .filter(|it| !matches!(it.what, What::Error(_)));
        let errors = logs::current_errors(&log, view).take(ERRORS_A_LOG);
        let errors = errors.map(|it| {
            format!(
                "[{}×] {}",
                it.repeats.len(),
                wording::clip(&it.error.line, CHARS_A_LOG / 2)
            )
        });
        requests.map(|it| it.describe()).chain(errors).collect()
    }
}
