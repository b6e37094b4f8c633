//! A controller: what it wants, what it has, and its pod template.

use serde_json::Value;

use super::page::Page;
use super::render::{self, fields, pod_spec};
use super::tool::{NAMESPACE, Outcome, Tool, WORKLOAD};
use super::{Arguments, Sources};
use crate::cluster::selector_text;
use crate::text::Json;

pub(super) const TOOL: Tool = Tool {
    name: "get_workload",
    description: "A controller: replicas, conditions and pod template.",
    parameters: &[NAMESPACE, WORKLOAD],
    needs: None,
    run: |sources, arguments| Box::pin(run(sources, arguments)),
};

/// Spec fields that get a line of their own, or explain nothing.
const SHOWN_APART: [&str; 7] = [
    "template",
    "jobTemplate",
    "selector",
    "replicas",
    "revisionHistoryLimit",
    "successfulJobsHistoryLimit",
    "failedJobsHistoryLimit",
];

async fn run(sources: &Sources, arguments: Arguments<'_>) -> Outcome {
    let workload = sources.workload(arguments).await?;
    let (title, progress) = (render::title(&workload), progress(sources, &workload));
    let mut page = Page::default();
    render::identity(&mut page, sources, &workload);
    page.fact(&title, &progress);
    render::conditions(&mut page, sources, &workload);
    page.fact(
        format!("{title} revision"),
        workload.text("/metadata/annotations/deployment.kubernetes.io~1revision"),
    );
    if let (Some(written), Some(seen)) = (
        workload.int("/metadata/generation"),
        workload.int("/status/observedGeneration"),
    ) && written != seen
    {
        page.line(format!(
            "{title} is at generation {written}, and its controller has seen only {seen}"
        ));
    }
    page.fact(
        format!("{title} selector"),
        selector_text(workload.at("/spec/selector")),
    );
    if workload.text("/kind") == "Pod" {
        pod_spec::describe(&mut page, workload.at("/spec"));
    } else {
        let job = workload.at("/spec/jobTemplate/spec");
        let settings = render::entries(workload.at("/spec")).chain(render::entries(job));
        for (key, value) in settings.filter(|(key, _)| !SHOWN_APART.contains(&key.as_str())) {
            page.fact(format!("{title} {key}"), fields::inline(value));
        }
        let template = job.get("template").unwrap_or(workload.at("/spec/template"));
        page.fact("pod labels", render::pairs(template.at("/metadata/labels")));
        pod_spec::describe(&mut page, template.at("/spec"));
    }
    Ok(page.finish(progress.split(", ").next().unwrap_or_default(), workload))
}

pub(super) fn progress(sources: &Sources, workload: &Value) -> String {
    let status = |field: &str| workload["status"][field].as_i64().unwrap_or(0);
    let replicas = |[ready, updated, available]: [&str; 3], desired: i64| {
        format!(
            "{}/{desired} ready, {} up to date, {} available",
            status(ready),
            status(updated),
            status(available)
        )
    };
    let last = |field: &str| {
        workload
            .time(field)
            .map_or("never".into(), |time| sources.ago(Some(time)))
    };
    match (workload.text("/kind"), workload.int("/spec/replicas")) {
        ("Pod", _) => render::pod_status::summary(workload),
        ("Job", _) => format!(
            "{} failed, {} succeeded, {} active",
            status("failed"),
            status("succeeded"),
            status("active")
        ),
        ("CronJob", _) => format!(
            "last succeeded {}, last scheduled {}, {} active",
            last("/status/lastSuccessfulTime"),
            last("/status/lastScheduleTime"),
            workload.list("/status/active").len(),
        ),
        ("DaemonSet", _) => replicas(
            ["numberReady", "updatedNumberScheduled", "numberAvailable"],
            status("desiredNumberScheduled"),
        ),
        (_, Some(desired)) => replicas(
            ["readyReplicas", "updatedReplicas", "availableReplicas"],
            desired,
        ),
        (_, None) => render::or_else(workload.text("/status/phase").into(), "no replica count"),
    }
}
