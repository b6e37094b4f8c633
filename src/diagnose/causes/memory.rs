//! The kernel kills the container for its memory. Only the reason `OOMKilled` says so: exit code 137 is any kill.

use serde_json::Value;

use crate::actions;
use crate::diagnose::container::Container;
use crate::diagnose::diagnosis::{CERTAIN, Cure, Diagnosis, STRONG, Suspect};
use crate::diagnose::inquiry::Inquiry;
use crate::diagnose::log::Log;
use crate::diagnose::patient::Patient;
use crate::diagnose::reading::pattern;
use crate::incident::{Category, Change};
use crate::text::{self, Json};

/// What a runtime needs beside its heap.
const HEAP_HEADROOM: f64 = 1.25;

pub async fn diagnose(
    inquiry: &Inquiry<'_>,
    patient: &Patient<'_>,
    log: &Log,
) -> Option<Diagnosis> {
    let (container, who) = (patient.container, patient.who());
    let exit = container.last_exit();
    let died_starting = exit.text("/message").contains("OOM-killed")
        || exit.text("/message").contains("memory limit too low");
    if !patient.exits() {
        return None;
    }
    if exit.text("/reason") != "OOMKilled" && !died_starting {
        inquiry.rule_out(format!(
            "Memory: the last run ended as {}, not OOMKilled.",
            exit.text("/reason")
        ));
        return None;
    }
    let killed = patient
        .quote(&["OOMKilled"])
        .or_else(|| patient.quote_message(exit.text("/message")));
    let limit = container.spec.text("/resources/limits/memory");
    if limit.is_empty() {
        let node = container.pod.text("/spec/nodeName");
        let hypothesis = format!(
            "{who} is OOMKilled with no memory limit of its own, so its pod or node {node} ran out of memory."
        );
        let advice =
            "Give it a memory request that covers its use, and look at what else runs on the node.";
        return Some(
            Diagnosis::new(Category::ResourceLimit, STRONG, hypothesis)
                .citing([killed])
                .advising(advice)
                .suspecting([Suspect::Code]),
        );
    }
    inquiry.rule_out("A liveness probe: the kill's reason is OOMKilled.");
    let heap = heap_setting(&container)
        .filter(|(_, bytes)| text::quantity(limit).is_some_and(|limit| *bytes >= limit));
    let defaulted = container
        .pod
        .text("/metadata/annotations/kubernetes.io~1limit-ranger");
    let is_default = defaulted.split(';').any(|part| {
        part.contains("memory")
            && part.ends_with(&format!("limit for container {}", container.name()))
    });
    let diagnosis = Diagnosis::new(Category::ResourceLimit, CERTAIN, format!("{who} is OOMKilled at its memory limit of {limit}."))
        .adding(is_default.then(|| "The manifest sets no limit: that is the default of the namespace's LimitRange.".to_owned()))
        .adding(heap.as_ref().map(|(setting, _)| format!("Its {setting} lets the heap alone grow to that limit or past it.")))
        .citing([killed, patient.quote(&["memory", limit]), log.decisive().and_then(|complaint| log.quote(complaint))])
        .advising(format!("Raise the memory limit above {limit}, or find what grows. Nothing here shows how much it needs, and a new pod would be killed alike."))
        .suspecting([Suspect::Lowered("limits.memory"), Suspect::Code, Suspect::Input]);
    Some(
        diagnosis.curing(heap.and_then(|(setting, bytes)| room_for_heap(patient, &setting, bytes))),
    )
}

/// The largest heap that the JVM or Node is told to use.
fn heap_setting(container: &Container<'_>) -> Option<(String, f64)> {
    let values = container
        .spec
        .list("/env")
        .iter()
        .map(|variable: &Value| variable.text("/value"));
    let settings = values.fold(container.command_line(), |all, value| {
        format!("{all} {value}")
    });
    let found = pattern!(r"(?:-Xmx|--max[-_]old[-_]space[-_]size=)([0-9]+)([mMgG]?)(?-u:\b)")
        .captures(&settings)?;
    let (setting, [amount, unit]) = found.extract();
    let unit = match unit {
        "g" | "G" => "Gi",
        "" if setting.starts_with("-Xmx") => "",
        _ => "Mi",
    };
    Some((
        setting.to_owned(),
        text::quantity(&format!("{amount}{unit}"))?,
    ))
}

fn room_for_heap(patient: &Patient<'_>, setting: &str, heap: f64) -> Option<Cure> {
    let (target, container) = (&patient.workload.target, patient.container.name());
    let limit = text::bytes_quantity(heap * HEAP_HEADROOM);
    matches!(target.kind.as_str(), "Deployment" | "StatefulSet" | "DaemonSet").then(|| Cure {
        reason: format!("{setting} says how much the program means to use; {limit} holds that and a quarter more."),
        predicted_effect: format!("Container {container} runs with a limit of {limit} and is not OOMKilled again."),
        target: target.clone(),
        change: Change::SetResources(actions::SetResources {
            container: container.to_owned(),
            cpu_request: None,
            cpu_limit: None,
            memory_request: None,
            memory_limit: Some(limit),
        }),
    })
}
