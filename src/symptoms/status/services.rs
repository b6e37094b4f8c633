//! Services that cannot reach healthy pods. Where the pods are at fault, the incident is their workload's.

use std::sync::Arc;

use super::fault::{Fault, Faults};
use super::owners::Top;
use super::survey::Survey;
use crate::cluster::cache::{
    Detail, Kind, Labels, Name, Object, Pod, PortRef, Service, ServicePort,
};
use crate::incident::IncidentKind;

/// Labels that a controller adds to its pods, so that no template has them.
const ADDED_LABELS: [&str; 4] = [
    "statefulset.kubernetes.io/pod-name",
    "apps.kubernetes.io/pod-index",
    "controller-revision-hash",
    "pod-template-hash",
];
/// A port with one of these in its name carries no users' traffic.
const AUXILIARY_PORTS: [&str; 8] = [
    "metric", "prom", "health", "admin", "debug", "probe", "manage", "monitor",
];

type Member<'a> = (&'a Object, &'a Pod);

pub fn check<'a>(survey: &Survey<'a>, faults: &mut Faults<'a>) {
    let services = survey
        .contents
        .all(Kind::Service)
        .filter_map(|object| Some((object, object.service()?)));
    let services: Vec<(&Object, &Service)> = services
        .filter(|(_, service)| !service.selector.is_empty())
        .collect();
    if services.is_empty()
        || !survey.knows_all(Kind::Pod)
        || Kind::WORKLOADS
            .into_iter()
            .any(|kind| survey.is_loading(kind))
    {
        return;
    }
    let pods = distinct_pods(survey);
    for &(object, service) in &services {
        // An operator's own Services are often empty on purpose, such as the one for a lone database's replicas.
        if object.deleted.is_some() || object.owner.is_some() {
            continue;
        }
        let selected: Vec<Member<'_>> = pods
            .iter()
            .copied()
            .filter(|(_, pod)| selects(service, &pod.labels))
            .collect();
        let fault = if selected.is_empty() {
            wrong_selector(survey, object, service, &pods, &services)
        } else {
            wrong_port(survey, object, service, &selected)
        };
        if let Some(fault) = fault {
            faults.add(Top::itself(object), fault);
        }
    }
}

/// Siblings lie side by side and share their labels, so one of each run stands for the rest.
fn distinct_pods<'a>(survey: &Survey<'a>) -> Vec<Member<'a>> {
    let mut pods: Vec<Member<'a>> = survey
        .contents
        .pods()
        .filter(|(_, pod)| !pod.is_finished())
        .collect();
    pods.dedup_by(|(_, one), (_, other)| {
        Arc::ptr_eq(&one.labels, &other.labels) && one.ready == other.ready
    });
    pods
}

pub fn selects(service: &Service, labels: &Labels) -> bool {
    service.selector.iter().all(|pair| labels.contains(pair))
}

fn wrong_selector<'a>(
    survey: &Survey<'a>,
    object: &Object,
    service: &Service,
    pods: &[Member<'a>],
    services: &[(&Object, &Service)],
) -> Option<Fault<'a>> {
    let templated: Vec<&(Name, Name)> = service
        .selector
        .iter()
        .filter(|(key, _)| !ADDED_LABELS.contains(&&**key))
        .collect();
    let mut workloads = survey
        .contents
        .workloads()
        .filter(|(object, _)| !object.is_owned_by(Kind::Deployment));
    // Such a workload is scaled to zero, or has an incident of its own.
    let awaits_workload = workloads.any(|(_, workload)| {
        templated
            .iter()
            .all(|pair| workload.template_labels.contains(pair))
    });
    // Monitoring charts leave these for control planes that run out of sight.
    let placeholder = service.headless && survey.namespace == "kube-system";
    if awaits_workload || placeholder || !survey.moment.has_held(object.edited) {
        return None;
    }
    // A leftover that nothing leads to, and that no healthy pod could be meant by, harms nobody.
    let could_be_meant = |(_, pod): &Member<'_>| {
        let resembles = pod.labels.iter().any(|pair| {
            service.selector.contains(pair) || pair.1 == object.name || is_near(service, &pair.1)
        });
        resembles
            || (pod.ready
                && !services
                    .iter()
                    .any(|(_, other)| selects(other, &pod.labels)))
    };
    if !(service.load_balancer
        || is_behind_ingress(survey, object)
        || pods.iter().any(could_be_meant))
    {
        return None;
    }
    let selector: Vec<String> = service
        .selector
        .iter()
        .map(|(key, value)| format!("{key}={value}"))
        .collect();
    Some(Fault::new(
        IncidentKind::NoEndpoints,
        object.edited,
        format!("its selector {} matches no pod", selector.join(",")),
    ))
}

fn is_near(service: &Service, label_value: &str) -> bool {
    service.selector.iter().any(|(_, wanted)| {
        **wanted == *label_value || crate::text::near_miss(wanted, [label_value]).is_some()
    })
}

fn is_behind_ingress(survey: &Survey<'_>, service: &Object) -> bool {
    survey.contents.all(Kind::Ingress).any(|object| {
        matches!(&object.detail, Detail::Ingress(ingress) if ingress.backends.iter().any(|(name, _)| *name == service.name))
    })
}

fn wrong_port<'a>(
    survey: &Survey<'a>,
    object: &Object,
    service: &Service,
    selected: &[Member<'a>],
) -> Option<Fault<'a>> {
    let ports = || {
        service
            .ports
            .iter()
            .filter(|port| !is_auxiliary(&port.name))
    };
    let declared = |port: &ServicePort| {
        selected
            .iter()
            .flat_map(|(_, pod)| pod.ports.iter())
            .any(|known| match &port.target {
                PortRef::Number(number) => known.number == *number,
                PortRef::Named(name) => known.name == *name,
            })
    };
    if service.headless
        || ports().all(declared)
        || !selected.iter().any(|(_, pod)| pod.ready)
        || !survey.moment.has_held(object.edited)
    {
        return None;
    }
    // A name must be declared. A number need not be, so it is wrong only if all that we know points elsewhere.
    let mut known: Vec<u16> = selected
        .iter()
        .flat_map(|(_, pod)| pod.ports.iter())
        .filter(|port| !is_auxiliary(&port.name))
        .map(|port| port.number)
        .collect();
    let workloads = survey.contents.workloads().map(|(_, workload)| workload);
    let workloads: Vec<_> = workloads
        .filter(|workload| selects(service, &workload.template_labels))
        .collect();
    if selected.iter().all(|(_, pod)| pod.ports.is_empty()) {
        known.extend(
            workloads
                .iter()
                .filter_map(|workload| workload.configured_port),
        );
    }
    known.sort_unstable();
    known.dedup();
    let mentioned = |number: &u16| {
        workloads
            .iter()
            .any(|workload| workload.mentioned_numbers.contains(number))
    };
    let wrong = ports().find(|port| match &port.target {
        PortRef::Named(name) => !declared(port) && !is_auxiliary(name),
        PortRef::Number(number) => {
            !known.is_empty()
                && !ports().any(declared)
                && !mentioned(number)
                && !is_auxiliary(&object.name)
        }
    })?;
    let message = match &wrong.target {
        PortRef::Named(_) => format!("its target port {} is not a port of its pods", wrong.target),
        PortRef::Number(number) => {
            let known: Vec<String> = known.iter().map(u16::to_string).collect();
            format!(
                "it sends traffic to port {number}, but its pods use {}",
                known.join(", ")
            )
        }
    };
    Some(Fault::new(
        IncidentKind::NoEndpoints,
        object.edited,
        message,
    ))
}

fn is_auxiliary(name: &str) -> bool {
    AUXILIARY_PORTS.iter().any(|word| name.contains(word))
}
