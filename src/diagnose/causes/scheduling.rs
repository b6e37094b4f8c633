//! No node takes the pod.

use serde_json::Value;

use super::claim;
use crate::diagnose::container::{Container, Role};
use crate::diagnose::diagnosis::{CERTAIN, Diagnosis, LIKELY, STRONG, Suspect, quoted};
use crate::diagnose::inquiry::{Inquiry, Seen};
use crate::diagnose::objects::{condition, entries, labels_text, listed, name, satisfies};
use crate::diagnose::patient::Patient;
use crate::diagnose::reading::scheduler::{Obstacle, closest_obstacle, filtering};
use crate::incident::Category;
use crate::text::{self, Json};

pub async fn diagnose(inquiry: &Inquiry<'_>, patient: &Patient<'_>) -> Option<Diagnosis> {
    let pod = patient.pod();
    if !pod.text("/spec/nodeName").is_empty() || pod.text("/status/phase") != "Pending" {
        return None;
    }
    let message = condition(pod, "PodScheduled").text("/message");
    if let Some(held) = never_considered(patient, message) {
        return Some(held);
    }
    let proof = patient.quote_message(filtering(message));
    let obstacle = closest_obstacle(message);
    if obstacle == Some(Obstacle::Volume)
        && let Some(storage) = claim::of_pod(inquiry, patient).await
    {
        return Some(storage.citing([proof]));
    }
    let nodes = inquiry.nodes().await;
    let (why, advice, suspect) = match &obstacle {
        Some(obstacle) => explain(obstacle, pod, &nodes),
        None => (
            None,
            "Change the pod's constraints, or add a node that meets them.",
            Suspect::Field("affinity"),
        ),
    };
    let confidence = if why.is_some() { CERTAIN } else { STRONG };
    let said = format!("The scheduler says {}.", quoted(filtering(message)));
    let target = &patient.workload.target;
    let diagnosis = match why {
        Some(why) => Diagnosis::new(
            Category::Scheduling,
            confidence,
            format!("No node can take a pod of {target}: {why}. {said}"),
        ),
        None => Diagnosis::new(
            Category::Scheduling,
            confidence,
            format!(
                "No node can take a pod of {target}: {}.",
                quoted(filtering(message))
            ),
        ),
    };
    inquiry.rule_out("The image and the program: the pod never reached a node.");
    let placement = [
        suspect,
        Suspect::Field("nodeSelector"),
        Suspect::Field("nodeAffinity"),
    ];
    Some(
        diagnosis
            .citing([proof, nodes.opening()])
            .advising(advice)
            .suspecting(placement),
    )
}

/// A pod that waits at a gate, or for a scheduler that does not run.
fn never_considered(patient: &Patient<'_>, message: &str) -> Option<Diagnosis> {
    let (pod, target) = (patient.pod(), &patient.workload.target);
    let gates = pod.list("/spec/schedulingGates");
    let scheduler = pod.text("/spec/schedulerName");
    let diagnosis = if !gates.is_empty() {
        let gates = listed(gates.iter().map(|gate| gate.text("/name")));
        Diagnosis::new(Category::Scheduling, CERTAIN, format!("A pod of {target} is held back by its scheduling gate {gates}, which nothing has removed."))
            .advising("Check the controller that should remove the gate.")
    } else if !message.is_empty() {
        return None;
    } else if matches!(scheduler, "" | "default-scheduler") {
        Diagnosis::new(
            Category::Infrastructure,
            LIKELY,
            format!("The scheduler has not looked at a pod of {target}: it may be down or behind."),
        )
        .advising("Check kube-scheduler.")
    } else {
        Diagnosis::new(Category::Scheduling, STRONG, format!("A pod of {target} has the schedulerName {scheduler}, and no scheduler of that name has looked at it."))
            .advising("Start that scheduler, or remove schedulerName.")
    };
    let proof = patient
        .quote_message(message)
        .or_else(|| patient.quote(&[scheduler]))
        .or_else(|| patient.described.opening());
    Some(
        diagnosis
            .citing([proof])
            .suspecting([Suspect::Field("schedul")]),
    )
}

/// What the pod asks for beside what the nodes have, what to do, and the change that would have caused it.
fn explain(
    obstacle: &Obstacle,
    pod: &Value,
    nodes: &Seen,
) -> (Option<String>, &'static str, Suspect) {
    let required = |kind: &str| {
        pod.at("/spec/affinity")
            .at(kind)
            .list("/requiredDuringSchedulingIgnoredDuringExecution")
            .first()
    };
    let term_text = |term: &Value| {
        format!(
            "{} on the same {}",
            crate::cluster::selector_text(term.at("/labelSelector")),
            term.text("/topologyKey")
        )
    };
    match obstacle {
        Obstacle::Insufficient(resource) => (
            capacity(resource, pod, nodes),
            "Lower the request to what the program uses, or add capacity.",
            Suspect::Raised("resources"),
        ),
        Obstacle::NodeLabels => (
            unmet_label(pod, nodes),
            "Correct the selector, or label a node.",
            Suspect::Field("nodeSelector"),
        ),
        Obstacle::Taint(key) => (
            taints(key, nodes),
            "Add a toleration, or remove the taint.",
            Suspect::Field("tolerations"),
        ),
        Obstacle::Cordoned => {
            let cordoned = nodes
                .items()
                .iter()
                .filter(|node| node.flag("/spec/unschedulable"))
                .map(name);
            (
                Some(format!("these nodes are cordoned: {}", listed(cordoned))),
                "Uncordon a node, or add one.",
                Suspect::Field("tolerations"),
            )
        }
        Obstacle::HostPort => {
            let ports = Container::all_of(pod)
                .flat_map(|container| container.spec.list("/ports"))
                .filter_map(|port| port.int("/hostPort"));
            let why = format!(
                "its hostPort {} is taken on every node that would do",
                listed(ports)
            );
            (
                Some(why),
                "Drop the hostPort, or run at most one such pod a node.",
                Suspect::Field("host"),
            )
        }
        Obstacle::Topology => {
            let keys = || {
                pod.list("/spec/topologySpreadConstraints")
                    .iter()
                    .map(|constraint| constraint.text("/topologyKey"))
            };
            let is_absent = |key: &&str| {
                nodes.failure().is_none()
                    && nodes
                        .items()
                        .iter()
                        .all(|node| node.at("/metadata/labels").get(key).is_none())
            };
            let why = match keys().find(is_absent) {
                Some(key) => format!(
                    "its topology spread constraint needs the label {key}, which no node has"
                ),
                None => format!(
                    "its topology spread constraint over {} would be skewed too far",
                    listed(keys())
                ),
            };
            (
                Some(why),
                "Label the nodes, or relax the constraint to ScheduleAnyway.",
                Suspect::Field("topologySpread"),
            )
        }
        Obstacle::PodAntiAffinity => (
            required("/podAntiAffinity").map(|term| {
                format!(
                    "its required pod anti-affinity forbids a pod with {}, and each node has one",
                    term_text(term)
                )
            }),
            "Add nodes, run fewer replicas, or make the anti-affinity preferred.",
            Suspect::Field("podAntiAffinity"),
        ),
        Obstacle::PodAffinity => (
            required("/podAffinity").map(|term| {
                format!(
                    "its required pod affinity needs a pod with {}, and there is none",
                    term_text(term)
                )
            }),
            "Start the pod that it must run beside, or correct the affinity.",
            Suspect::Field("podAffinity"),
        ),
        Obstacle::Volume => (
            None,
            "Make a node available where the volume is, or move the data.",
            Suspect::Field(".volumes"),
        ),
    }
}

fn capacity(resource: &str, pod: &Value, nodes: &Seen) -> Option<String> {
    let amount = |map: &Value| text::quantity(map.get(resource)?.as_str()?);
    let asked: Vec<_> = Container::all_of(pod)
        .filter_map(|container| {
            Some((
                container.role,
                container
                    .spec
                    .at("/resources/requests")
                    .get(resource)?
                    .as_str()?,
            ))
        })
        .collect();
    let sum = |is_init: bool| {
        let amounts = asked
            .iter()
            .filter(move |(role, _)| (*role == Role::Init) == is_init);
        amounts.filter_map(|(_, request)| text::quantity(request))
    };
    let total = sum(true).fold(sum(false).sum(), f64::max);
    let requests = asked
        .iter()
        .map(|(_, request)| *request)
        .collect::<Vec<_>>()
        .join(" + ");
    if requests.is_empty() {
        return None;
    }
    let largest = nodes
        .items()
        .iter()
        .filter_map(|node| Some((amount(node.at("/status/allocatable"))?, node)))
        .max_by(|a, b| a.0.total_cmp(&b.0));
    let room = match largest {
        Some((most, node)) if most < total => {
            let shown = if resource == "cpu" || resource.contains('/') {
                most.to_string()
            } else {
                format!("{:.1}Gi", most / f64::from(1 << 30))
            };
            format!("the largest node, {}, has {shown} in all", name(node))
        }
        None if nodes.failure().is_none() => "no node offers any".to_owned(),
        _ => "no node has that much left".to_owned(),
    };
    Some(format!("it requests {requests} of {resource}, and {room}"))
}

fn unmet_label(pod: &Value, nodes: &Seen) -> Option<String> {
    let labels = || nodes.items().iter().map(|node| node.at("/metadata/labels"));
    let offered = |key: &str| {
        let values: Vec<_> = labels()
            .filter_map(|labels| labels.get(key)?.as_str())
            .collect();
        match text::near_miss(key, labels().flat_map(entries).map(|(key, _)| key)) {
            _ if nodes.failure().is_some() => String::new(),
            _ if !values.is_empty() => format!(" (the nodes have {key}={})", listed(values)),
            Some(near) => format!(" (the nodes have the label {near})"),
            None => " (none has that label)".to_owned(),
        }
    };
    let selector = pod.at("/spec/nodeSelector");
    if let Some((key, value)) = entries(selector).find(|(key, value)| {
        !labels().any(|labels| labels.get(key).is_some_and(|actual| actual == value))
    }) {
        return Some(format!(
            "its nodeSelector {key}={value} matches no node{}",
            offered(key)
        ));
    }
    let terms = pod.list("/spec/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms");
    let mut expressions = terms.iter().flat_map(|term| term.list("/matchExpressions"));
    match expressions.find(|expression| !labels().any(|labels| satisfies(expression, labels))) {
        Some(unmet) => {
            let (key, values) = (
                unmet.text("/key"),
                unmet.list("/values").iter().map(|value| value.text("")),
            );
            Some(format!(
                "its required node affinity {key} {} ({}) matches no node{}",
                unmet.text("/operator"),
                listed(values),
                offered(key)
            ))
        }
        None => selector.is_object().then(|| {
            format!(
                "no available node has all of its nodeSelector {}",
                labels_text(selector)
            )
        }),
    }
}

/// Newer schedulers no longer name the taint.
fn taints(key: &str, nodes: &Seen) -> Option<String> {
    let all = nodes
        .items()
        .iter()
        .flat_map(|node| node.list("/spec/taints"));
    let named: Vec<_> = all
        .filter(|taint| {
            taint.text("/effect") != "PreferNoSchedule"
                && (key.is_empty() || taint.text("/key") == key)
        })
        .map(|taint| {
            format!(
                "{}={}:{}",
                taint.text("/key"),
                taint.text("/value"),
                taint.text("/effect")
            )
            .replace("=:", ":")
        })
        .collect();
    (!named.is_empty()).then(|| format!("it does not tolerate the taint {}", listed(named)))
}
