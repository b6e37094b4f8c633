//! The pod is on a node, and waits for a volume or for its network.

use super::reference;
use crate::diagnose::container::Distress;
use crate::diagnose::diagnosis::{CERTAIN, Diagnosis, STRONG, Suspect, quoted};
use crate::diagnose::inquiry::Inquiry;
use crate::diagnose::patient::Patient;
use crate::diagnose::reading::{capture, pattern};
use crate::incident::Category;
use crate::text::Json;

pub async fn diagnose(inquiry: &Inquiry<'_>, patient: &Patient<'_>) -> Option<Diagnosis> {
    if patient.distress != Distress::Waiting {
        return None;
    }
    let target = &patient.workload.target;
    // The kubelet's own time-out says less than the error that led to it.
    let specific = patient.events.iter().rfind(|event| {
        matches!(
            event.text("/reason"),
            "FailedMount" | "FailedAttachVolume" | "FailedMapVolume"
        ) && !pattern!(r"Unable to attach or mount|failed to sync \w+ cache")
            .is_match(event.text("/message"))
    });
    let Some(message) = specific
        .map(|event| event.text("/message"))
        .or(patient.event(&["FailedMount"]))
    else {
        return without_sandbox(patient);
    };
    let name = capture(pattern!(r#"volume "([^"]+)""#), message).unwrap_or_default();
    let volumes = patient.pod().list("/spec/volumes");
    let volume = volumes
        .iter()
        .find(|volume| volume.text("/name") == name)
        .unwrap_or(&serde_json::Value::Null);
    let user = format!("{target} cannot mount its volume {name}");
    if let Some(absent) = reference::absent_object(inquiry, patient, &user, message).await {
        return Some(absent);
    }
    let proof = patient.quote_message(message);
    if let Some(key) = capture(
        pattern!(r"non-existent (?:config|secret) key: (\S+)"),
        message,
    ) {
        let source = match volume.text("/configMap/name") {
            "" => ("Secret", volume.text("/secret/secretName")),
            name => ("ConfigMap", name),
        };
        return Some(
            reference::absent_key(inquiry, patient, &user, source, key)
                .await
                .citing([proof]),
        );
    }
    let diagnosis = if message.contains("hostPath type check failed") {
        let (path, kind) = (volume.text("/hostPath/path"), volume.text("/hostPath/type"));
        let node = patient.pod().text("/spec/nodeName");
        Diagnosis::new(
            Category::Config,
            CERTAIN,
            format!(
                "{user}: the hostPath {path} must be a {kind}, and node {node} has none there."
            ),
        )
        .advising("Create the path on the node, or correct the volume's path or type.")
        .suspecting([Suspect::Field("hostPath")])
    } else {
        Diagnosis::new(
            Category::Infrastructure,
            STRONG,
            format!(
                "{target} waits for storage that cannot be attached or mounted: {}.",
                quoted(message)
            ),
        )
        .advising("Check the storage driver, and whether another node still holds the volume.")
        .suspecting([Suspect::Named(name.to_owned())])
    };
    Some(diagnosis.citing([proof]))
}

fn without_sandbox(patient: &Patient<'_>) -> Option<Diagnosis> {
    let message = patient.event(&["FailedCreatePodSandBox", "NetworkNotReady"])?;
    let cause = message
        .rsplit_once("desc = ")
        .map_or(message, |(_, cause)| cause);
    let cause = pattern!(r#" "[0-9a-f]{64}""#).replace(cause, "");
    let (target, node) = (
        &patient.workload.target,
        patient.pod().text("/spec/nodeName"),
    );
    let is_of_spec = pattern!(r"sysctl|/proc/sys|no runtime for|RuntimeHandler").is_match(message);
    let diagnosis = Diagnosis::new(
        if is_of_spec {
            Category::Config
        } else {
            Category::Infrastructure
        },
        STRONG,
        format!(
            "Node {node} cannot create the sandbox for a pod of {target}: {}.",
            quoted(&cause)
        ),
    );
    let advice = if is_of_spec {
        "Correct the pod's runtime class or sysctls."
    } else {
        "Check the node's network plugin, its free addresses and its container runtime."
    };
    Some(
        diagnosis
            .citing([patient.quote_message(message)])
            .advising(advice)
            .suspecting([
                Suspect::Field("runtimeClassName"),
                Suspect::Field("sysctls"),
            ]),
    )
}
