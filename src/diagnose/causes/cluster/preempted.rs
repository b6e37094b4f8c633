//! Pods of a higher priority took the workload's place.

use crate::diagnose::prelude::*;
use crate::tools::ListPods;

cause! {
    id: "preempted",
    on: Workload,
    about: "The scheduler preempted the workload's pods for one of higher priority, which is named, and their replacements find no room.",
}

async fn check(cx: &WorkloadContext<'_>) -> Option<Diagnosis> {
    let event = cx.event(&["Preempted"])?;
    let waiting = PodContext::new(cx, cx.failing_pod()?).filter(PodContext::is_unscheduled)?;
    require(
        waiting
            .pod
            .condition("PodScheduled")?
            .message
            .contains("Insufficient"),
    )?;
    let (_, [who, node]) = pattern!(r"Preempted by (?:pod |a pod)?(\S*) on node (\S+)")
        .captures(message(event))?
        .extract();
    let on_node = cx
        .inquiry
        .ask(ListPods::of(&Target::new("", "Node", node)))
        .await;
    let winner = on_node
        .items()
        .iter()
        .find(|pod| pod.uid() == who || who == format!("{}/{}", pod.namespace(), pod.name()));
    let priority = |spec: Option<&k8s::core::PodSpec>| {
        let class = spec
            .and_then(|spec| spec.priority_class_name.as_deref())
            .unwrap_or("no class");
        format!(
            "priority {}, {class}",
            spec.and_then(|spec| spec.priority).unwrap_or(0)
        )
    };
    let by = winner.map_or("a pod of higher priority".to_owned(), |pod| {
        format!(
            "pod {}/{} ({})",
            pod.namespace(),
            pod.name(),
            priority(pod.spec.as_ref())
        )
    });
    let hypothesis = format!(
        "A pod of {} ({}) was preempted on node {node} by {by}, and no node has room for its replacement.",
        cx.target,
        priority(Some(waiting.spec))
    );
    Some(
        Diagnosis::new(Category::Scheduling, Proof::Stated, hypothesis)
            .brief("preempted by a pod of higher priority")
            .citing([
                cx.cite_event(event),
                waiting.cite(Field::Condition("PodScheduled")),
                waiting.cite(Field::Summary),
            ])
            .citing(winner.map(|pod| on_node.cite_of(&pod.metadata, Field::Summary)))
            .advising(
                "Give this workload a higher PriorityClass, lower the other's, or add capacity.",
            ),
    )
}
