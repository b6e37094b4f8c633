//! The pod is bound to a node that does not exist.

use crate::diagnose::prelude::*;
use crate::tools::GetNodes;

cause! {
    id: "absent-node",
    on: Pod,
    about: "The pod's `nodeName` names a node that does not exist.",
}

async fn check(cx: &PodContext<'_>) -> Option<Diagnosis> {
    let node = cx.node();
    require(!node.is_empty() && items(&cx.status.container_statuses).is_empty())?;
    let seen = cx.inquiry.ask(GetNodes::named(node)).await;
    require(seen.is_absent())?;
    Some(
        Diagnosis::new(
            Category::Scheduling,
            Proof::Stated,
            format!(
                "A pod of {} is bound to the nodeName {node}, and there is no such node.",
                cx.target
            ),
        )
        .brief(format!("no node {node}"))
        .citing([seen.cite(Field::Summary), cx.cite(Field::Node)])
        .advising("Correct or remove nodeName.")
        .suspecting([Suspect::Field("nodeName")]),
    )
}
