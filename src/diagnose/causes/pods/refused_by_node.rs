//! The kubelet would not admit the pod.

use crate::diagnose::prelude::*;

cause! {
    id: "refused-by-node",
    on: Pod,
    about: "The kubelet rejected the pod: it lacks the room, a label, a device, a sysctl or an AppArmor profile.",
}

async fn check(cx: &PodContext<'_>) -> Option<Diagnosis> {
    let (reason, message) = (or_empty(&cx.status.reason), or_empty(&cx.status.message));
    require(cx.phase() == "Failed" && !matches!(reason, "" | "Evicted" | "DeadlineExceeded"))?;
    require(super::disrupted::ending(cx).is_none())?;
    let category = match reason {
        "SysctlForbidden" | "AppArmor" => Category::Config,
        _ if reason.starts_with("OutOf") || reason.starts_with("Node") => Category::Scheduling,
        _ => Category::Infrastructure,
    };
    Some(
        Diagnosis::new(
            category,
            Proof::Stated,
            format!(
                "Node {} rejected a pod of {} ({reason}): {}.",
                cx.node(),
                cx.target,
                quoted(message)
            ),
        )
        .brief(format!("rejected by its node: {reason}"))
        .citing([cx.cite(Field::Phase)])
        .advising(
            "Change the pod so that the node can admit it, or let the scheduler choose the node.",
        )
        .suspecting([
            Suspect::Field("nodeName"),
            Suspect::Field("sysctls"),
            Suspect::Raised("requests"),
        ]),
    )
}
