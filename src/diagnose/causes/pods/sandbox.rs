//! The pod is on a node, which cannot create its sandbox.

use crate::diagnose::causes::containers::oom_killed::is_killed_at_start;
use crate::diagnose::prelude::*;
use crate::tools::ListPods;

cause! {
    id: "sandbox",
    on: Pod,
    about: "The pod's sandbox cannot be created: no free IP address, a failing network plugin or runtime, a bad sysctl or runtime class, or a memory limit too low for the runtime itself.",
}

async fn check(cx: &PodContext<'_>) -> Option<Diagnosis> {
    require(cx.is_being_set_up())?;
    let event = cx.event(&["FailedCreatePodSandBox", "NetworkNotReady"])?;
    let (said, target, node) = (message(event), cx.target, cx.node());
    let cause = said.rsplit_once("desc = ").map_or(said, |(_, cause)| cause);
    let cause = quoted(&pattern!(r#" "[0-9a-f]{64}""#).replace(cause, ""));
    let diagnosis = if is_killed_at_start(said) {
        too_little_memory(cx)
    } else if pattern!(r"sysctl|/proc/sys|no runtime for|RuntimeHandler").is_match(said) {
        Diagnosis::new(
            Category::Config,
            Proof::Strong,
            format!("Node {node} cannot create the sandbox for a pod of {target}: {cause}."),
        )
        .brief("its sandbox cannot be created")
        .advising("Correct the pod's runtime class or sysctls.")
        .suspecting([
            Suspect::Field("runtimeClassName"),
            Suspect::Field("sysctls"),
        ])
    } else {
        let is_full = pattern!(r"(?i-u)assign an IP|no (?:free|available) (?:IP|address)|no IP addresses|IPs? (?:available|left)|range is full|exhausted").is_match(said);
        let (what, advice) = match is_full {
            true => (
                "has no IP address left",
                "Free addresses, or widen the subnet or the node's pod range.",
            ),
            false => (
                "cannot create the sandbox",
                "Check the node's network plugin and its container runtime.",
            ),
        };
        let diagnosis = Diagnosis::new(
            Category::Infrastructure,
            Proof::Strong,
            format!("Node {node} {what} for a pod of {target}: {cause}."),
        )
        .brief(format!("node {node} {what}"))
        .advising(advice);
        match holds_up_others(cx).await {
            true => diagnosis.rooted_at(Target::new("", "Node", node)),
            false => diagnosis,
        }
    };
    Some(diagnosis.led_by(cx.cite_event(event)))
}

fn too_little_memory(cx: &PodContext<'_>) -> Diagnosis {
    let limited = || {
        cx.containers()
            .filter_map(|one| Some((one.name(), one.limit("memory")?)))
    };
    let limits = limited()
        .map(|(_, limit)| limit)
        .collect::<Vec<_>>()
        .join(" + ");
    let hypothesis = format!(
        "The pods of {} are OOM-killed while they are created: their memory limit of {limits} is too low even for the container runtime.",
        cx.target
    );
    Diagnosis::new(Category::ResourceLimit, Proof::Stated, hypothesis)
        .brief(format!("OOM-killed at start, at {limits}"))
        .citing(limited().map(|(name, _)| cx.cite(Field::Container(name, Part::Limits))))
        .advising(format!(
            "Raise the memory limit well above {limits}, and check its unit."
        ))
        .suspecting([Suspect::Lowered("limits.memory")])
}

/// Whether the node keeps pods of another controller waiting too.
async fn holds_up_others(cx: &PodContext<'_>) -> bool {
    let on_node = cx
        .inquiry
        .ask(ListPods::of(&Target::new("", "Node", cx.node())))
        .await;
    let is_own = |pod: &k8s::core::Pod| {
        cx.workload
            .pods
            .iter()
            .any(|own| own.metadata.uid == pod.metadata.uid)
    };
    on_node
        .items()
        .iter()
        .filter(|pod| !is_own(pod))
        .any(|pod| {
            let sandbox = pod
                .condition("PodReadyToStartContainers")
                .filter(|state| state.holds == Some(false));
            let is_pending = pod
                .status
                .as_ref()
                .is_some_and(|status| or_empty(&status.phase) == "Pending");
            is_pending && sandbox.is_some_and(|state| cx.inquiry.moment().has_held(state.since))
        })
}
