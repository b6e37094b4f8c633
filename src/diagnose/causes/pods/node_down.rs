//! The pod's node is down, or cannot give pods a network.

use crate::diagnose::prelude::*;
use crate::tools::GetNodes;

cause! {
    id: "on-failed-node",
    on: Pod,
    about: "The pod is on a node that is not Ready. The node is the incident's target.",
}

async fn check(cx: &PodContext<'_>) -> Option<Diagnosis> {
    let node = cx.node();
    // A pod that is marked unready while its containers were last seen well has lost its node.
    let has_lost_node = !cx.pod.holds("Ready") && cx.pod.holds("ContainersReady");
    let is_suspect = has_lost_node || cx.is_being_set_up() || cx.event(&["NodeNotReady"]).is_some();
    require(!node.is_empty() && is_suspect)?;
    let seen = cx.inquiry.ask(GetNodes::named(node)).await;
    let state = seen.items().first()?;
    require(!state.holds("Ready") || state.holds("NetworkUnavailable"))?;
    let down = cx.inquiry.follow(&state.target()).await?;
    let opening = format!("A pod of {} is on a node that is down:", cx.target);
    Some(Diagnosis::new(down.category, down.proof, opening).because(down))
}
