//! A controller: what it wants, what it has, and its pod template.

use super::{fields, pairs, plain, pod, pod_spec, time, titled};
use crate::k8s::{Meta, Workload, apps, batch, typed};
use crate::tools::{Field, Page};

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

pub(in crate::tools) fn describe(page: &mut Page, workload: &Workload) {
    if let Some(pod) = typed(&workload.json) {
        return pod::describe(page, &pod);
    }
    let (metadata, whole) = (&workload.metadata, &workload.json);
    let title = titled(workload.kind(), metadata);
    super::identity(page, &title, metadata);
    page.fact(Field::Status, &title, progress(page, workload));
    super::conditions(page, &title, workload);
    if let Some(number) = workload.annotation("deployment.kubernetes.io/revision") {
        page.line(format!("{title} revision: {number}"));
    }
    if let (Some(written), Some(seen)) = (
        metadata.generation,
        whole["status"]["observedGeneration"].as_i64(),
    ) && written != seen
    {
        let line =
            format!("{title} is at generation {written}, and its controller has seen only {seen}");
        page.show(Field::Generation, line);
    }
    let selector = workload.selector.clone().unwrap_or_default().to_string();
    page.fact(Field::Selector, format!("{title} selector"), selector);
    // Whatever else the spec has, which differs by kind.
    let specs = [&whole["spec"], &whole["spec"]["jobTemplate"]["spec"]];
    for (key, value) in specs
        .into_iter()
        .filter_map(|spec| spec.as_object())
        .flatten()
    {
        if key == "replicas" {
            page.hold(Field::Setting(key), format!("{title} replicas: {value}"));
        } else if !SHOWN_APART.contains(&key.as_str()) {
            page.fact(
                Field::Setting(key),
                format!("{title} {key}"),
                fields::inline(value),
            );
        }
    }
    page.fact(Field::Labels, "pod labels", pod_labels(workload));
    if let Some(spec) = workload.pod_spec() {
        pod_spec::describe(page, spec);
    }
}

pub(in crate::tools) fn pod_labels(workload: &Workload) -> String {
    let metadata = workload
        .template
        .as_ref()
        .and_then(|template| template.metadata.as_ref());
    metadata
        .map(|metadata| pairs(&metadata.labels))
        .unwrap_or_default()
}

/// `1/3 ready, 3 up to date, 1 available`, or what the kind has in place of that.
pub(in crate::tools) fn progress(page: &Page, workload: &Workload) -> String {
    let (json, state) = (&workload.json, &workload.state);
    if let Some(desired) = workload.desired() {
        let available = match typed::<apps::DaemonSet>(json) {
            Some(set) => set.status.and_then(|status| status.number_available),
            None => typed(&json["status"]["availableReplicas"]),
        };
        format!(
            "{}/{desired} ready, {} up to date, {} available",
            state.ready,
            state.updated,
            available.unwrap_or(0)
        )
    } else if let Some(pod) = typed(json) {
        pod::summary(&pod, page.moment())
    } else if let Some(job) = typed::<batch::Job>(json) {
        let it = job.status.unwrap_or_default();
        let [failed, succeeded, active] =
            [it.failed, it.succeeded, it.active].map(Option::unwrap_or_default);
        format!("{failed} failed, {succeeded} succeeded, {active} active")
    } else if let Some(cron) = typed::<batch::CronJob>(json) {
        let it = cron.status.unwrap_or_default();
        let [succeeded, scheduled] = [&it.last_successful_time, &it.last_schedule_time]
            .map(|at| time(at).map_or("never".into(), |at| page.ago(Some(at))));
        let active = it.active.unwrap_or_default().len();
        format!("last succeeded {succeeded}, last scheduled {scheduled}, {active} active")
    } else {
        super::or_else(plain(&json["status"]["phase"]), "no replica count")
    }
}
