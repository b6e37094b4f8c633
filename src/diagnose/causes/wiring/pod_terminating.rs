use super::finalizer::{held, overdue};
use crate::diagnose::prelude::*;

cause! {
    id: "pod-terminating",
    on: Workload,
    about: "A pod is still there after its grace period: a finalizer holds it, or its node has not confirmed that it stopped.",
}

async fn check(cx: &WorkloadContext<'_>) -> Option<Diagnosis> {
    let deleted = cx
        .pods
        .iter()
        .filter_map(|pod| Some((pod.metadata.deletion_timestamp.as_ref()?.0, pod)));
    let (_, pod) = deleted.min_by_key(|(at, _)| *at)?;
    let opening = overdue(cx.inquiry, &pod.target(), &pod.metadata)?;
    let found = held(&opening, &pod.metadata).unwrap_or_else(|| {
        let node = pod
            .spec
            .as_ref()
            .map_or("", |spec| or_empty(&spec.node_name));
        let hypothesis =
            format!("{opening} with no finalizer: node {node} has not confirmed that it stopped.");
        Diagnosis::new(Category::Infrastructure, Proof::Likely, hypothesis)
            .brief("its node does not stop it")
            .advising("Check the node and its container runtime.")
    });
    // It does not explain why the pods that stay fail, nor why a caller's requests do.
    let is_beside_the_point =
        cx.failing_pod().is_some() || (cx.inquiry.is_followed() && cx.ready() > 0);
    let found = found.citing([cx.pod_list.cite_of(&pod.metadata, Field::Deletion)]);
    match is_beside_the_point {
        true => {
            cx.inquiry.note(found);
            None
        }
        false => Some(found),
    }
}
