//! The pod is on a node, and waits for a volume.

use super::absent;
use crate::diagnose::prelude::*;

cause! {
    id: "mount-failure",
    on: Pod,
    about: "A volume cannot be mounted: its ConfigMap, Secret, key or hostPath is absent, or its driver fails.",
}

async fn check(cx: &PodContext<'_>) -> Option<Diagnosis> {
    require(
        cx.is_being_set_up()
            && !cx
                .events
                .iter()
                .any(|event| message(event).contains("Multi-Attach")),
    )?;
    // The kubelet's own time-out says less than the error that led to it.
    let specific = cx.events.iter().copied().filter(|event| {
        !pattern!(r"Unable to attach or mount|failed to sync \w+ cache").is_match(message(event))
    });
    let specific = latest(
        specific,
        &["FailedMount", "FailedAttachVolume", "FailedMapVolume"],
    );
    let event = specific.or(cx.event(&["FailedMount"]))?;
    let (said, target) = (message(event), cx.target);
    let name = capture(pattern!(r#"volume "([^"]+)""#), said).unwrap_or_default();
    let volume = items(&cx.spec.volumes)
        .iter()
        .find(|volume| volume.name == name);
    let user = format!("{target} cannot mount its volume {name}");
    let source = volume.and_then(|volume| {
        let map = volume
            .config_map
            .as_ref()
            .map(|map| ("ConfigMap", map.name.as_str()));
        map.or(volume
            .secret
            .as_ref()
            .map(|secret| ("Secret", or_empty(&secret.secret_name))))
    });
    let key = capture(pattern!(r"non-existent (?:config|secret) key: (\S+)"), said);
    let host = volume.and_then(|volume| volume.host_path.as_ref());

    let diagnosis = if let Some(absent) = absent::object(cx, &user, said).await {
        absent
    } else if let Some(((kind, name), key)) = source.zip(key) {
        absent::key(cx, &format!("{user}: it"), kind, name, key).await
    } else if let Some(host) = host.filter(|_| said.contains("hostPath type check failed")) {
        let (path, kind, node) = (&host.path, or_empty(&host.type_), cx.node());
        Diagnosis::new(
            Category::Config,
            Proof::Stated,
            format!(
                "{user}: the hostPath {path} must be a {kind}, and node {node} has none there."
            ),
        )
        .brief(format!("no hostPath {path}"))
        .advising("Create the path on the node, or correct the volume's path or type.")
        .suspecting([Suspect::Field("hostPath")])
    } else {
        let advice = match capture(
            pattern!(r"driver name (\S+) not found in the list of registered CSI drivers"),
            said,
        ) {
            Some(driver) => format!(
                "Get the node plugin of {driver} running on node {}.",
                cx.node()
            ),
            None => "Check the storage driver, and the storage behind the volume.".to_owned(),
        };
        // A mount that failed once and then worked leaves its event behind.
        let is_stale = specific.is_none() && cx.event(&["FailedCreatePodSandBox"]).is_some();
        Diagnosis::new(
            Category::Infrastructure,
            Proof::Strong,
            format!(
                "{target} waits for storage that cannot be attached or mounted: {}.",
                quoted(said)
            ),
        )
        .brief("a volume cannot be mounted")
        .descriptive_if(is_stale)
        .advising(advice)
        .suspecting([Suspect::Named(name.to_owned())])
    };
    Some(diagnosis.led_by(cx.cite_event(event)))
}
