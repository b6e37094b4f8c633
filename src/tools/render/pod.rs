//! How a pod and its containers are doing.

use std::cmp::Reverse;

use super::{items, joined, labelled, or_else, pairs, pod_spec, text, time, title, when};
use crate::k8s::core::{ContainerState, ContainerStateTerminated, ContainerStatus, Pod};
use crate::k8s::health::{self, ContainerHealth, Health, Moment};
use crate::tools::{Field, Page, Part};
use crate::wording::{count, span};

pub(in crate::tools) fn describe(page: &mut Page, pod: &Pod) {
    let title = title(pod);
    super::identity(page, &title, &pod.metadata);
    page.fact(Field::Status, &title, summary(pod, page.moment()));
    let status = pod.status.clone().unwrap_or_default();
    let phase = [&status.phase, &status.reason, &status.message].map(text);
    page.fact(Field::Phase, "pod phase", joined(phase, ": "));
    page.fact(
        Field::Node,
        "pod node",
        or_else(node(pod).into(), "none, it is not scheduled"),
    );
    page.fact(Field::Path("status.podIP"), "pod IP", text(&status.pod_ip));
    page.fact(Field::Labels, "pod labels", pairs(&pod.metadata.labels));
    for (who, container) in pod.spec.iter().flat_map(pod_spec::containers) {
        if let Some(status) = statuses(pod).find(|status| status.name == container.name) {
            describe_status(page, &who, status);
        }
    }
    // The others say no more than "so far so good".
    super::conditions_where(page, &title, pod, |condition| {
        &*condition.name == "Ready" || condition.holds != Some(true) || !condition.reason.is_empty()
    });
    if let Some(spec) = &pod.spec {
        pod_spec::describe(page, spec);
    }
}

fn describe_status(page: &mut Page, who: &str, status: &ContainerStatus) {
    let field = |part| Field::Container(&status.name, part);
    let [now, before] = [&status.state, &status.last_state]
        .map(|one| one.as_ref().map(|one| state(page, one)).unwrap_or_default());
    page.fact(field(Part::State), format!("{who} state"), now);
    page.fact(field(Part::LastState), format!("{who} last state"), before);
    let restarts = count(
        usize::try_from(status.restart_count).unwrap_or(0),
        "restart",
    );
    let line = format!("{who} is {}ready, {restarts}", when(!status.ready, "not "));
    page.show(field(Part::Ready), line);
}

pub(in crate::tools) fn node(pod: &Pod) -> &str {
    pod.spec.as_ref().map_or("", |spec| text(&spec.node_name))
}

pub(in crate::tools) fn phase(pod: &Pod) -> &str {
    pod.status.as_ref().map_or("", |status| text(&status.phase))
}

/// Init containers first, as they run.
pub(in crate::tools) fn statuses(pod: &Pod) -> impl Iterator<Item = &ContainerStatus> {
    pod.status.iter().flat_map(|status| {
        (items(&status.init_container_statuses).iter()).chain(items(&status.container_statuses))
    })
}

pub(in crate::tools) fn restarts(pod: &Pod) -> usize {
    let counts = statuses(pod).filter_map(|status| u32::try_from(status.restart_count).ok());
    counts.map(|count| count as usize).sum()
}

pub(in crate::tools) fn ended(state: &Option<ContainerState>) -> Option<&ContainerStateTerminated> {
    state.as_ref()?.terminated.as_ref()
}

fn waiting_reason(status: &ContainerStatus) -> &str {
    let waiting = status
        .state
        .as_ref()
        .and_then(|state| state.waiting.as_ref());
    waiting.map_or("", |waiting| text(&waiting.reason))
}

pub(in crate::tools) fn is_healthy(pod: &Pod, moment: Moment) -> bool {
    matches!(
        health::of_pod(pod, &[], moment),
        Health::Healthy | Health::Succeeded
    )
}

/// Sorts the pod that says most about a failure first.
pub(in crate::tools) fn rank(pod: &Pod, moment: Moment) -> (bool, bool, Reverse<usize>) {
    let leaving = pod.metadata.deletion_timestamp.is_some();
    (is_healthy(pod, moment), leaving, Reverse(restarts(pod)))
}

/// The container that most likely holds the pod back.
pub(in crate::tools) fn failing_container(pod: &Pod, moment: Moment) -> Option<&ContainerStatus> {
    let rated =
        statuses(pod).map(|status| (status, health::of_container(pod, &status.name, moment)));
    rated
        .filter(|(_, health)| {
            !matches!(health, ContainerHealth::Healthy | ContainerHealth::Waiting)
        })
        .min_by_key(|(_, health)| Reverse(*health))
        .map(|(status, _)| status)
}

/// `CrashLoopBackOff, 0/1 ready, 4 restarts`.
pub(in crate::tools) fn summary(pod: &Pod, moment: Moment) -> String {
    let failing = failing_container(pod, moment);
    let words = [
        when(pod.metadata.deletion_timestamp.is_some(), "Terminating"),
        pod.status
            .as_ref()
            .map_or("", |status| text(&status.reason)),
        failing.map_or("", waiting_reason),
        failing
            .and_then(|status| ended(&status.state))
            .map_or("", |end| text(&end.reason)),
        phase(pod),
    ];
    let word = words
        .into_iter()
        .find(|word| !word.is_empty())
        .unwrap_or("Unknown");
    let own = pod
        .status
        .iter()
        .flat_map(|status| items(&status.container_statuses));
    let ready = own.filter(|status| status.ready).count();
    let total = pod.spec.as_ref().map_or(0, |spec| spec.containers.len());
    format!(
        "{word}, {ready}/{total} ready, {}",
        count(restarts(pod), "restart")
    )
}

fn state(page: &Page, state: &ContainerState) -> String {
    if let Some(waiting) = &state.waiting {
        let reason = joined(["waiting", text(&waiting.reason)], ", ");
        joined([&reason, text(&waiting.message)], ": ")
    } else if let Some(running) = &state.running {
        format!("running, started {}", page.ago(time(&running.started_at)))
    } else if let Some(ended) = &state.terminated {
        let started = time(&ended.started_at).filter(|time| time.as_second() > 0);
        let ran = started
            .zip(time(&ended.finished_at))
            .and_then(|(from, to)| to.duration_since(from).try_into().ok());
        let parts = [
            "terminated".to_owned(),
            text(&ended.reason).to_owned(),
            format!("exit code {}", ended.exit_code),
            labelled("after running", ran.map(span).unwrap_or_default()),
            page.ago(time(&ended.finished_at)),
        ];
        joined([&joined(parts, ", "), text(&ended.message)], ": ")
    } else {
        String::new()
    }
}
