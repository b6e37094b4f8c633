//! The kubelet ended the pod or refused it: for the pod's own storage limits, or for the node's sake.

use crate::diagnose::diagnosis::{CERTAIN, Diagnosis, STRONG, Suspect, quoted};
use crate::diagnose::objects::latest;
use crate::diagnose::patient::{Patient, Workload};
use crate::diagnose::reading::pattern;
use crate::incident::{Category, Target};
use crate::text::Json;

pub fn diagnose(patient: &Patient<'_>) -> Option<Diagnosis> {
    let pod = patient.pod();
    let (reason, message) = (pod.text("/status/reason"), pod.text("/status/message"));
    if pod.text("/status/phase") != "Failed" || reason.is_empty() {
        return None;
    }
    let (target, node) = (&patient.workload.target, pod.text("/spec/nodeName"));
    let diagnosis = match reason {
        "Evicted" => evicted(target, node, message),
        "DeadlineExceeded" => {
            let seconds = pod.int("/spec/activeDeadlineSeconds").unwrap_or_default();
            Diagnosis::new(Category::Config, STRONG, format!("A pod of {target} was stopped at its deadline, activeDeadlineSeconds {seconds}."))
                .advising("Allow it more time, or find out why it is slow.")
        }
        _ => {
            let category = match reason {
                "SysctlForbidden" | "AppArmor" => Category::Config,
                _ if reason.starts_with("OutOf")
                    || reason.starts_with("Node") && reason != "NodeShutdown" =>
                {
                    Category::Scheduling
                }
                _ => Category::Infrastructure,
            };
            Diagnosis::new(category, STRONG, format!("Node {node} turned a pod of {target} away ({reason}): {}.", quoted(message)))
                .advising("Change the pod so that the node can admit it, or let the scheduler choose the node.")
                .suspecting([Suspect::Field("nodeName"), Suspect::Field("sysctls"), Suspect::Raised("requests")])
        }
    };
    Some(
        diagnosis.citing([patient
            .quote_message(message)
            .or_else(|| patient.quote(&[reason]))]),
    )
}

/// An eviction of which only the event is left.
pub fn of_replaced_pods(workload: &Workload) -> Option<Diagnosis> {
    let message = latest(workload.events.items(), &["Evicted"])?;
    Some(evicted(&workload.target, "", message).citing([workload.events.quote_message(message)]))
}

fn evicted(target: &Target, node: &str, message: &str) -> Diagnosis {
    if let Some(found) =
        pattern!(r#"EmptyDir volume "([^"]+)" exceeds the limit "([^"]+)""#).captures(message)
    {
        let (_, [volume, limit]) = found.extract();
        return Diagnosis::new(Category::ResourceLimit, CERTAIN, format!("Pods of {target} are evicted because the emptyDir volume {volume} grows past its sizeLimit of {limit}."))
            .advising("Raise the sizeLimit, or write less there. Each new pod fills it again.")
            .suspecting([Suspect::Lowered("sizeLimit"), Suspect::Code, Suspect::Input]);
    }
    if message.contains("ephemeral") && message.contains("limit") {
        return Diagnosis::new(Category::ResourceLimit, CERTAIN, format!("Pods of {target} are evicted at their ephemeral-storage limit: {}.", quoted(message)))
            .advising("Raise the ephemeral-storage limit, or write fewer files and logs. Each new pod fills it again.")
            .suspecting([Suspect::Lowered("ephemeral-storage"), Suspect::Code, Suspect::Input]);
    }
    let mut diagnosis = Diagnosis::new(Category::ResourceLimit, STRONG, format!("Pods of {target} are evicted by a node under pressure: {}.", quoted(message)))
        .advising("Relieve the node, and give the pod requests that cover its use, so that it is not the first to go.");
    diagnosis
        .traced
        .extend((!node.is_empty()).then(|| Target::new("", "Node", node)));
    diagnosis
}
