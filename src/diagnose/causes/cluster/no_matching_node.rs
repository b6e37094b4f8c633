//! A DaemonSet has no node to run on.

use crate::diagnose::prelude::*;

cause! {
    id: "daemonset-without-nodes",
    on: Workload,
    about: "A DaemonSet runs no pod, because its `nodeSelector` matches no node that it tolerates.",
}

async fn check(cx: &WorkloadContext<'_>) -> Option<Diagnosis> {
    require(cx.target.kind == "DaemonSet" && cx.desired() == Some(0))?;
    let selector = k8s::selector::of_labels(cx.template()?.node_selector.as_ref()?);
    Some(
        Diagnosis::new(
            Category::Scheduling,
            Proof::Likely,
            format!(
                "{} runs no pod: no node that it tolerates matches its nodeSelector {selector}.",
                cx.target
            ),
        )
        .brief("no node matches its nodeSelector")
        .citing([cx.cite(Field::Setting("nodeSelector"))])
        .advising("Label a node or correct the selector, unless it is meant to be idle.")
        .suspecting([Suspect::Field("nodeSelector")]),
    )
}
