//! Nothing acts on the workload.

use super::refusal::Refusal;
use crate::diagnose::prelude::*;
use crate::k8s::health::Health;

cause! {
    id: "controller-down",
    on: Workload,
    about: "A built-in workload lacks pods or has a spec that was never observed, and nothing was refused: kube-controller-manager is not working. That is one incident for all its victims.",
}

async fn check(cx: &WorkloadContext<'_>) -> Option<Diagnosis> {
    require(matches!(
        cx.target.kind.as_str(),
        "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet"
    ))?;
    require(cx.inquiry.has_status_symptom() && !cx.object.state.paused && !cx.object.is_deleted())?;
    require(
        cx.pod_list.failure().is_none()
            && cx.event_list.failure().is_none()
            && Refusal::of(cx).is_none(),
    )?;
    require(
        cx.judged()
            .all(|(_, health)| matches!(health, Health::Healthy | Health::Failed(_))),
    )?;
    let (target, live, desired) = (cx.target, cx.live(), cx.desired()?);
    let (proof, sign) = if !cx.object.state.observed {
        (
            Proof::Strong,
            format!("Its controller has not observed the latest spec of {target}"),
        )
    } else {
        require(
            live < desired
                && live == cx.pods.len()
                && cx.event(&["FailedDaemonPod", "Evicted"]).is_none(),
        )?;
        (
            Proof::Plausible,
            format!(
                "{target} has {live} of {desired} pods, and no attempt to create the rest is on record"
            ),
        )
    };
    Some(
        Diagnosis::new(
            Category::Infrastructure,
            proof,
            format!("{sign}, so kube-controller-manager is down or far behind."),
        )
        .brief("kube-controller-manager is not acting")
        .rooted_at(Target::new("", "Component", "kube-controller-manager"))
        .citing([cx.cite(Field::Status)])
        .advising(
            "Check that kube-controller-manager runs on the control plane, and holds its lease.",
        ),
    )
}
