use super::services::Selection;
use crate::diagnose::prelude::*;
use crate::k8s::core::Pod;
use crate::tools::{GetGraph, ListPods};

cause! {
    id: "node-local-service",
    on: Object,
    about: "A Service with `internalTrafficPolicy: Local` drops the requests of callers on a node where it has no pod.",
}

const MOST_CALLERS: usize = 5;

async fn check(cx: &ObjectContext<'_>) -> Option<Diagnosis> {
    let selection = Selection::read(cx)
        .await
        .filter(|it| it.service.node_local)?;
    let node_of = |pod: &Pod| pod.spec.as_ref().and_then(|spec| spec.node_name.clone());
    let nodes: Vec<String> = selection
        .healthy()
        .filter_map(|member| node_of(&member.pod))
        .collect();
    require(!nodes.is_empty())?;
    let graph = cx
        .inquiry
        .ask(GetGraph::in_namespace(&cx.target.namespace))
        .await;
    for call in graph
        .value()?
        .calls_to(cx.target)
        .into_iter()
        .take(MOST_CALLERS)
    {
        let pods = cx.inquiry.ask(ListPods::of(&call.from)).await;
        let mut placed = pods
            .items()
            .iter()
            .filter_map(|pod| Some((pod, node_of(pod)?)));
        if let Some((pod, node)) = placed.find(|(_, node)| !nodes.contains(node)) {
            let hypothesis = format!(
                "Service {} has internalTrafficPolicy Local and pods only on {}, so it drops the requests of {} on node {node}.",
                cx.target.name,
                listed(&nodes),
                call.from
            );
            return Some(
                Diagnosis::new(Category::Config, Proof::Stated, hypothesis)
                    .brief("no pod on its caller's node")
                    .citing([cx.object.cite(Field::Path("spec.internalTrafficPolicy")), pods.cite_of(&pod.metadata, Field::Node)])
                    .advising("Set its internalTrafficPolicy to Cluster, or run one of its pods on every node."),
            );
        }
    }
    None
}
