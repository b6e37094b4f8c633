//! A Service selects no pod, or sends traffic to a port that its pods do not serve.

use serde_json::{Value, json};

use super::{finalizer, upstream};
use crate::diagnose::container::Container;
use crate::diagnose::diagnosis::{CERTAIN, Diagnosis, STRONG};
use crate::diagnose::inquiry::{Inquiry, Seen};
use crate::diagnose::objects::{
    entries, has_ended, has_labels, is_deleted, is_ready, labels_text, listed, name, scalar,
};
use crate::diagnose::reading::address::Address;
use crate::incident::{Category, Target};
use crate::text::{self, Json};

pub async fn diagnose(inquiry: &Inquiry<'_>, target: &Target) -> Option<Diagnosis> {
    let seen = inquiry
        .named("get_service", &target.namespace, &target.name)
        .await;
    let service = seen.data().get("service")?;
    if is_deleted(service) {
        return finalizer::diagnose(
            inquiry,
            target,
            &inquiry
                .object("Service", &target.namespace, &target.name)
                .await,
        );
    }
    if service.text("/spec/type") == "ExternalName" {
        return None;
    }
    let mut outage = upstream::outage(inquiry, &seen).await?;
    outage.traced.retain(|traced| traced != target);
    if outage.traced.is_empty() {
        outage.category = Category::Config;
    }
    // Nothing shows that a caller needs what was scaled to zero.
    Some(outage.curing(None))
}

/// The workload whose pods the Service selects, with the list that it is in.
pub async fn workload_behind(inquiry: &Inquiry<'_>, seen: &Seen) -> Option<(Value, Seen)> {
    let service = seen.data().at("/service");
    let selector = service.pointer("/spec/selector")?;
    let labels = seen.data().pointer("/pods/0/metadata/labels");
    let is_behind = |workload: &&Value| match labels {
        Some(labels) => has_labels(workload.at("/spec/template/metadata/labels"), labels),
        None => has_labels(selector, workload.at("/spec/template/metadata/labels")),
    };
    for kind in ["Deployment", "StatefulSet", "DaemonSet"] {
        let list = inquiry
            .list_kind(kind, service.text("/metadata/namespace"))
            .await;
        if let Some(workload) = list
            .items()
            .iter()
            .filter(is_behind)
            .max_by_key(|workload| workload.int("/spec/replicas"))
        {
            let mut workload = workload.clone();
            workload
                .as_object_mut()?
                .insert("kind".to_owned(), kind.into());
            return Some((workload, list));
        }
    }
    None
}

pub async fn wrong_selector(inquiry: &Inquiry<'_>, seen: &Seen) -> Option<Diagnosis> {
    let service = seen.data().at("/service");
    let selector = service.pointer("/spec/selector")?;
    let pods = inquiry
        .call(
            "list_pods",
            json!({"namespace": service.text("/metadata/namespace")}),
        )
        .await;
    if pods.failure().is_some() {
        return None;
    }
    let closeness = |pod: &Value| -> usize {
        let labels = pod.at("/metadata/labels");
        let score = |(key, value): (&str, &str)| match labels.get(key).and_then(Value::as_str) {
            Some(actual) if actual == value => 4,
            Some(actual) if text::near_miss(value, [actual]).is_some() => 3,
            _ if entries(labels).any(|(_, actual)| actual == value || actual == name(service)) => 2,
            actual => usize::from(actual.is_some()),
        };
        entries(selector).map(score).sum()
    };
    let nearest = pods
        .items()
        .iter()
        .filter(|pod| !has_ended(pod))
        .max_by_key(|pod| closeness(pod))
        .filter(|pod| closeness(pod) > 0);
    let hypothesis = format!(
        "Service {} has no endpoints because its selector {} matches no pod.",
        name(service),
        labels_text(selector)
    );
    let difference = nearest.map(|pod| {
        let labels = pod.at("/metadata/labels");
        let unmet = entries(selector)
            .filter(|(key, value)| labels.get(key).is_none_or(|actual| actual != value));
        let has = unmet.map(|(key, value)| {
            match entries(labels)
                .find(|(other, _)| *other == key)
                .or(entries(labels).find(|(_, actual)| *actual == value))
            {
                Some((key, actual)) => format!("{key}={actual}"),
                None => format!("no label {key}"),
            }
        });
        format!("The nearest pod, {}, has {}.", name(pod), listed(has))
    });
    let diagnosis = Diagnosis::new(
        Category::Config,
        if nearest.is_some() { CERTAIN } else { STRONG },
        hypothesis,
    )
    .adding(difference)
    .citing([
        seen.quote(&["selects"]),
        nearest.and_then(|pod| pods.quote(&[name(pod)])),
    ]);
    Some(diagnosis.advising("Correct the Service's selector. The pods need no change."))
}

pub async fn wrong_target_port(inquiry: &Inquiry<'_>, seen: &Seen) -> Option<Diagnosis> {
    let service = seen.data().at("/service");
    let pod = seen.data().list("/pods").iter().find(|pod| is_ready(pod))?;
    let known: Vec<i64> = Container::all_of(pod)
        .flat_map(|container| container.known_ports())
        .collect();
    let number = |port: &Value| {
        Container::all_of(pod).find_map(|container| container.port_number(port.at("/targetPort")))
    };
    let misses = |port: &&Value| {
        number(port).is_none_or(|number| !known.is_empty() && !known.contains(&number))
    };
    let wrong = service
        .list("/spec/ports")
        .iter()
        .filter(|port| port.get("targetPort").is_some())
        .find(misses)?;
    // A port need not be declared to be served, so the program has the last word.
    let log = inquiry
        .call(
            "get_logs",
            json!({"namespace": pod.text("/metadata/namespace"), "pod": name(pod)}),
        )
        .await;
    let mut announced = log
        .data()
        .list("/lines")
        .iter()
        .filter_map(|line| Address::listened_on(line.text(""))?.port);
    if announced.any(|port| Some(port) == number(wrong)) {
        return None;
    }
    let target = scalar(wrong.at("/targetPort"));
    let served = match number(wrong) {
        Some(_) => format!("serve {}", listed(known)),
        None => {
            let names = Container::all_of(pod)
                .flat_map(|container| container.spec.list("/ports"))
                .filter_map(|port| port.get("name")?.as_str());
            format!(
                "have no port of that name (their port names: {})",
                listed(names)
            )
        }
    };
    let described = inquiry
        .named("describe_pod", pod.text("/metadata/namespace"), name(pod))
        .await;
    let hypothesis = format!(
        "Service {} sends port {} to targetPort {target}, but its pods {served}.",
        name(service),
        wrong.at("/port")
    );
    let diagnosis = Diagnosis::new(Category::Config, STRONG, hypothesis).citing([
        seen.quote(&["targetPort", &target]),
        described
            .quote(&["ports"])
            .or_else(|| described.quote(&["probe"])),
    ]);
    Some(diagnosis.advising("Correct the Service's targetPort. The pods need no change."))
}
