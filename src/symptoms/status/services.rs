//! Services that cannot reach healthy pods. Where the pods are at fault, the incident is their workload's.

use std::sync::Arc;

use super::fault::{Fault, Faults};
use super::owners::{Top, watched_parent};
use super::survey::Survey;
use super::{empty_services, exposure};
use crate::cluster::cache::{Kind, Object, Pod, Service, Workload};
use crate::incident::{Effect, IncidentKind};
use crate::k8s::wiring::{self, PortProblem};

pub(super) type Member<'a> = (&'a Object, &'a Pod);

pub(super) fn check<'a>(survey: &Survey<'a>, faults: &mut Faults<'a>) {
    let is_loading = |kind| survey.is_loading(kind);
    if survey.services().next().is_none()
        || !survey.knows_all(Kind::Pod)
        || Kind::WORKLOADS.into_iter().any(is_loading)
    {
        return;
    }
    let pods = distinct_pods(survey);
    for (object, service) in survey
        .services()
        .filter(|(object, _)| object.deleted.is_none())
    {
        if let Some(fault) = exposure::check(survey, object, service) {
            faults.add(Top::itself(object), fault);
        }
        // An operator's own Services are often empty on purpose, such as the one for a lone database's replicas.
        if service.selector.is_empty() || object.owner.is_some() {
            continue;
        }
        let selected: Vec<Member<'_>> = pods
            .iter()
            .copied()
            .filter(|(_, pod)| service.selects(&pod.labels))
            .collect();
        if selected.is_empty() {
            empty_services::check(survey, object, service, &pods, faults);
        } else if selected.iter().any(|(_, pod)| pod.ready)
            && survey.moment.has_held(object.edited)
            && let Some(fault) = wrong_port(survey, object, service, &selected)
                .or_else(|| too_wide(survey, object, service, &selected))
        {
            faults.add(Top::itself(object), fault);
        }
    }
}

/// Siblings lie side by side and share their labels, so one of each run stands for the rest.
fn distinct_pods<'a>(survey: &Survey<'a>) -> Vec<Member<'a>> {
    let living = survey.contents.pods().filter(|(_, pod)| !pod.is_finished());
    let mut pods: Vec<Member<'a>> = living.collect();
    pods.dedup_by(|(_, one), (_, other)| {
        Arc::ptr_eq(&one.labels, &other.labels) && one.ready == other.ready
    });
    pods
}

fn workload_of<'a>(survey: &Survey<'a>, pod: &Object) -> Option<&'a Workload> {
    watched_parent(survey.cache, survey.namespace, pod.owner.as_deref()?)?.workload()
}

fn wrong_port<'a>(
    survey: &Survey<'a>,
    object: &Object,
    service: &Service,
    selected: &[Member<'a>],
) -> Option<Fault<'a>> {
    let pods: Vec<&Pod> = selected.iter().map(|(_, pod)| *pod).collect();
    let workloads: Vec<&Workload> = selected
        .iter()
        .filter_map(|(pod, _)| workload_of(survey, pod))
        .collect();
    let fault = wiring::port_fault(&object.name, service, &pods, &workloads)?;
    let port = service.ports.get(fault.index)?;
    let message = match fault.problem {
        PortProblem::UnknownName => {
            format!("its target port {} is not a port of its pods", port.target)
        }
        PortProblem::WrongNumber => {
            let served: Vec<String> = fault.served.iter().map(u16::to_string).collect();
            format!(
                "it sends traffic to port {}, but its pods use {}",
                port.target,
                served.join(", ")
            )
        }
        PortProblem::WrongProtocol(used) => format!(
            "its port {} is {}, but its pods use {used}",
            port.number, port.protocol
        ),
    };
    Some(Fault::new(
        IncidentKind::NoEndpoints,
        object.edited,
        message,
    ))
}

/// It also selects another workload's pods, which refuse their share of the connections.
fn too_wide<'a>(
    survey: &Survey<'a>,
    object: &Object,
    service: &Service,
    selected: &[Member<'a>],
) -> Option<Fault<'a>> {
    let serving = selected.iter().filter(|(object, pod)| {
        pod.ready && object.deleted.is_none() && survey.moment.has_held(pod.ready_changed)
    });
    let (objects, pods): (Vec<&Object>, Vec<_>) = serving
        .filter_map(|(object, pod)| Some((*object, (*pod, workload_of(survey, object)?))))
        .unzip();
    let found = wiring::stray(service, &pods)?;
    let (server, stray) = (
        survey.top(objects[found.server])?,
        survey.top(objects[found.stray])?,
    );
    let message = format!(
        "it also selects the pods of {}, which do not serve port {}",
        stray.target(survey.namespace),
        service.ports[found.port].target
    );
    let since = object.edited.max(objects[found.stray].created);
    (server != stray)
        .then(|| Fault::new(IncidentKind::Miswired, since, message).with_effect(Effect::Degraded))
}
