//! The kubelet ended the pod: for the pod's own storage limits, or for the node's sake.

use crate::diagnose::prelude::*;

cause! {
    id: "evicted",
    on: Pod,
    about: "The kubelet evicted the pod for an emptyDir's size, its ephemeral storage, or pressure on the node.",
}

async fn check(cx: &PodContext<'_>) -> Option<Diagnosis> {
    require(cx.phase() == "Failed" && or_empty(&cx.status.reason) == "Evicted")?;
    let diagnosis =
        explain(cx.target, or_empty(&cx.status.message)).citing([cx.cite(Field::Phase)]);
    Some(
        match diagnosis.suspects.is_empty() && !cx.node().is_empty() {
            true => diagnosis.through(Target::new("", "Node", cx.node())),
            false => diagnosis,
        },
    )
}

pub fn explain(target: &Target, message: &str) -> Diagnosis {
    let evicted = |why: String| {
        Diagnosis::new(
            Category::ResourceLimit,
            Proof::Stated,
            format!("Pods of {target} are evicted {why}."),
        )
    };
    if let Some(found) =
        pattern!(r#"EmptyDir volume "([^"]+)" exceeds the limit "([^"]+)""#).captures(message)
    {
        let (_, [volume, limit]) = found.extract();
        evicted(format!(
            "because the emptyDir volume {volume} grows past its sizeLimit of {limit}"
        ))
        .brief(format!("evicted: emptyDir {volume} past {limit}"))
        .advising("Raise the sizeLimit, or write less there. Each new pod fills it again.")
        .suspecting([Suspect::Lowered("sizeLimit"), Suspect::Code, Suspect::Input])
    } else if message.contains("ephemeral") && message.contains("limit") {
        evicted(format!("at their ephemeral-storage limit: {}", quoted(message)))
            .brief("evicted at its ephemeral-storage limit")
            .advising("Raise the ephemeral-storage limit, or write fewer files and logs. Each new pod fills it again.")
            .suspecting([Suspect::Lowered("ephemeral-storage"), Suspect::Code, Suspect::Input])
    } else if !pattern!(r"low on resource|[Pp]ressure").is_match(message) {
        Diagnosis { category: Category::Infrastructure, ..evicted(format!("from outside: {}", quoted(message))) }
            .brief("evicted from outside")
            .advising("Find what evicts them, such as a drain, a descheduler or an autoscaler, and give them a disruption budget.")
    } else {
        evicted(format!("by a node under pressure: {}", quoted(message)))
            .brief("evicted by a node under pressure")
            .advising("Relieve the node, and give the pod requests that cover its use, so that it is not the first to go.")
    }
}
