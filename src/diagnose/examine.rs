//! Builds the contexts of one object, and runs every cause that applies to each, side by side.

use futures::future::{BoxFuture, join_all};
use serde_json::Value;

use super::cause::{Answer, Check};
use super::context::{
    ContainerContext, ErrorContext, ObjectContext, PodContext, WorkloadContext, revision_hash,
};
use super::diagnosis::{Diagnosis, Site, Source};
use super::inquiry::Inquiry;
use super::{causes, log, unexplained};
use crate::incident::Observed;
use crate::k8s::core::Pod;
use crate::k8s::health::ContainerHealth;
use crate::k8s::{Meta, Role};
use crate::tools::{GetEvents, GetObject, GetWorkload, ListPods};

/// How many containers of one pod are examined.
const MOST_CONTAINERS: usize = 3;
const WORKLOADS: [&str; 7] = [
    "Deployment",
    "StatefulSet",
    "DaemonSet",
    "ReplicaSet",
    "Job",
    "CronJob",
    "Pod",
];

/// The answers of the causes that are declared on this kind of context.
macro_rules! run {
    ($on:ident, $context:expr) => {
        gather(|check| match check {
            Check::$on(check) => Some(check($context)),
            _ => None,
        })
    };
}

fn gather<'a>(start: impl Fn(Check) -> Option<Answer<'a>>) -> BoxFuture<'a, Vec<Diagnosis>> {
    let (ids, answers): (Vec<_>, Vec<_>) = causes::all()
        .filter_map(|cause| Some((cause.id, start(cause.check)?)))
        .unzip();
    Box::pin(async move {
        let answers = ids.into_iter().zip(join_all(answers).await);
        answers
            .filter_map(|(cause, answer)| Some(Diagnosis { cause, ..answer? }))
            .collect()
    })
}

/// Every candidate for the incident.
pub async fn incident(inquiry: &Inquiry<'_>) -> Vec<Diagnosis> {
    let of_target = async {
        // An alert about no object leaves nothing in the cluster to examine.
        match inquiry.subject.kind.as_str() {
            "Alert" => Vec::new(),
            _ => object(inquiry).await,
        }
    };
    // An alert's own expression is the first step.
    let (of_signal, of_target) = tokio::join!(run!(Signal, inquiry), of_target);
    [of_target, of_signal].concat()
}

pub async fn absent(inquiry: &Inquiry<'_>) -> Vec<Diagnosis> {
    run!(Absent, inquiry).await
}

/// Every candidate for the object in hand. Boxed, because a cause may follow a dependency back into it.
pub fn object<'a>(inquiry: &'a Inquiry<'a>) -> BoxFuture<'a, Vec<Diagnosis>> {
    Box::pin(async move {
        let target = &inquiry.subject;
        let itself = async {
            let cx = ObjectContext {
                inquiry,
                target,
                object: inquiry.ask(GetObject::of(target)).await,
            };
            if cx.object.value().is_some() {
                inquiry.checked(format!("the spec and status of {target}"));
            }
            (run!(Object, &cx).await, cx)
        };
        let built_in = async {
            match WORKLOADS.contains(&target.kind.as_str()) {
                true => workload(inquiry).await,
                false => None,
            }
        };
        let ((found, cx), mut of_pods) = tokio::join!(itself, built_in);
        // A custom resource may be a controller with pods of its own.
        if !target.namespace.is_empty()
            && cx.object.value().is_some_and(is_custom)
            && !inquiry.ask(ListPods::of(target)).await.items().is_empty()
        {
            of_pods = workload(inquiry).await;
        }
        match of_pods {
            Some(of_pods) => [found, of_pods].concat(),
            None if found.is_empty() => vec![unexplained::object(&cx).await],
            None => found,
        }
    })
}

fn is_custom(object: &Value) -> bool {
    let version = object.get("apiVersion").and_then(Value::as_str);
    let group = version.and_then(|version| version.split_once('/'));
    group.is_some_and(|(group, _)| group.contains('.') && !group.ends_with(".k8s.io"))
}

async fn workload(inquiry: &Inquiry<'_>) -> Option<Vec<Diagnosis>> {
    let target = &inquiry.subject;
    let (seen, pods, events) = tokio::join!(
        inquiry.ask(GetWorkload::of(target)),
        inquiry.ask(ListPods::of(target)),
        inquiry.ask(GetEvents::of(target)),
    );
    let cx = &WorkloadContext::new(inquiry, &seen, &pods, &events)?;
    for (what, failure) in [("pods", pods.failure()), ("events", events.failure())] {
        match failure {
            None => inquiry.checked(format!("the {what} of {target}")),
            Some(_) => inquiry.not_checked(format!("the {what} of {target}: the read failed")),
        }
    }
    let failing = cx.failing_pod();
    let once_failed = cx.once_failed_pod();
    let (whole, present, past, serving) = tokio::join!(
        run!(Workload, cx),
        failing_pod(cx, failing, false),
        failing_pod(cx, once_failed, true),
        ready_pod(cx, failing),
    );
    let site = Site {
        workload: Some(target.clone()),
        ..Site::default()
    };
    let mut found = [placed(whole, &site), present, past, serving].concat();
    if found.is_empty() {
        found = placed(vec![unexplained::workload(cx, failing)], &site);
    }
    Some(found)
}

async fn failing_pod(
    workload: &WorkloadContext<'_>,
    pod: Option<&Pod>,
    is_past: bool,
) -> Vec<Diagnosis> {
    let Some(cx) = &pod.and_then(|pod| PodContext::new(workload, pod)) else {
        return Vec::new();
    };
    let mut containers: Vec<_> = cx
        .containers()
        .map(|container| ContainerContext::new(cx, container, is_past))
        .collect();
    let worst = containers.iter().map(|one| one.health).max();
    containers.retain(|one| match one.health {
        ContainerHealth::Healthy | ContainerHealth::Waiting => false,
        ContainerHealth::Recovered if !is_past => false,
        // The program may be failing only because its proxy is.
        health => Some(health) == worst || one.is_injected(),
    });
    let examined = containers.iter().take(MOST_CONTAINERS).map(container);
    let (whole, parts) = tokio::join!(run!(Pod, cx), join_all(examined.collect::<Vec<_>>()));
    let site = Site {
        workload: Some(cx.target.clone()),
        revision_hash: revision_hash(cx.pod).to_owned(),
        ..Site::default()
    };
    let mut found = [placed(whole, &site), parts.concat()].concat();
    found.iter_mut().for_each(|one| one.is_past |= is_past);
    found
}

/// The pod that a log symptom names, or else the first that is Ready.
async fn ready_pod(workload: &WorkloadContext<'_>, failing: Option<&Pod>) -> Vec<Diagnosis> {
    let named: Vec<_> = workload
        .inquiry
        .symptoms()
        .filter_map(|symptom| match &symptom.observed {
            Observed::Log { pod, container, .. } => Some((pod.as_str(), container.as_str())),
            _ => None,
        })
        .collect();
    let is_named = |pod: &Pod| named.iter().any(|(name, _)| *name == pod.name());
    let pod = workload
        .healthy_pods()
        .min_by_key(|pod| !is_named(pod))
        .filter(|pod| failing.is_none() || is_named(pod));
    let Some(cx) = &pod.and_then(|pod| PodContext::new(workload, pod)) else {
        return Vec::new();
    };
    let mut containers: Vec<_> = cx
        .containers()
        .filter(|container| container.role != Role::Init && container.running_since().is_some())
        .map(|container| ContainerContext::new(cx, container, false))
        .collect();
    containers.sort_by_key(|one| {
        let is_named = named.iter().any(|(_, name)| *name == one.container.name());
        (!is_named, one.container.role != Role::Main)
    });
    let examined = containers.iter().take(MOST_CONTAINERS).map(container);
    let mut found = join_all(examined.collect::<Vec<_>>()).await.concat();
    for one in &mut found {
        one.explains
            .get_or_insert_with(|| vec![Source::Log, Source::Alert]);
    }
    found
}

async fn container(cx: &ContainerContext<'_>) -> Vec<Diagnosis> {
    let whole = match cx.is_serving() {
        true => run!(ReadyContainer, cx),
        false => run!(Container, cx),
    };
    let (whole, lines) = tokio::join!(whole, error_lines(cx));
    let mut found = placed([whole, lines].concat(), &cx.site());
    // No revision of the workload brought that container, so none takes it away.
    if cx.is_injected() {
        let own = found.iter_mut().filter(|one| one.root.is_none());
        own.for_each(|one| one.suspects.clear());
    }
    found
}

async fn error_lines(cx: &ContainerContext<'_>) -> Vec<Diagnosis> {
    if !cx.container.has_run() {
        return Vec::new();
    }
    let log = cx.log().await;
    let lines = log::telling(cx, log);
    let contexts: Vec<_> = lines
        .iter()
        .map(|line| ErrorContext { of: cx, log, line })
        .collect();
    let answers: Vec<_> = contexts.iter().map(|cx| run!(ErrorLine, cx)).collect();
    let mut answers = join_all(answers).await;
    for (place, found) in answers.iter_mut().enumerate() {
        found
            .iter_mut()
            .for_each(|one| one.site.lines_before = place);
    }
    answers.concat()
}

/// An answer that came from a followed object already knows its own site.
fn placed(mut found: Vec<Diagnosis>, site: &Site) -> Vec<Diagnosis> {
    for one in found.iter_mut().filter(|one| one.site.workload.is_none()) {
        one.site = Site {
            lines_before: one.site.lines_before,
            ..site.clone()
        };
    }
    found
}
