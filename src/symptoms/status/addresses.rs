//! Workloads that are set to call what they cannot reach, although no pod shows it.

use super::fault::{Fault, Faults, HISTORY};
use super::survey::{Survey, keeps_replicas};
use super::usage::destinations;
use crate::cluster::cache::{Kind, Seconds, Workload};
use crate::incident::IncidentKind;
use crate::k8s::wiring::AddressFault;
use crate::k8s::{Destination, Origin, Target};

/// Runs after the checks of pods: a workload that fails has its incident, and its diagnosis looks here too.
pub(super) fn check<'a>(survey: &Survey<'a>, faults: &mut Faults<'a>) {
    if !survey.knows_all(Kind::Service) || survey.is_loading(Kind::Pod) {
        return;
    }
    for (object, workload) in survey.contents.workloads() {
        if !keeps_replicas(object) || workload.ready == 0 || object.deleted.is_some() {
            continue;
        }
        let settings = destinations(survey.contents, object, workload);
        let all: Vec<&Destination> = settings
            .iter()
            .map(|(destination, _)| *destination)
            .collect();
        let found = settings.iter().find_map(|(destination, edited)| {
            let (since, problem) = problem(survey, workload, destination, *edited, &all)?;
            let setting = match &destination.origin {
                Origin::Env { name, .. } | Origin::Key { key: name, .. } => name,
                Origin::Command { .. } => "its command",
            };
            let message = format!("{setting} names {}, but {problem}", destination.address);
            survey
                .moment
                .has_held(since)
                .then(|| Fault::new(IncidentKind::Miswired, since, message))
        });
        if let Some((fault, top)) = found
            .zip(survey.top(object))
            .filter(|(_, top)| !faults.has(*top))
        {
            faults.add(top, fault);
        }
    }
}

fn problem(
    survey: &Survey<'_>,
    workload: &Workload,
    destination: &Destination,
    edited: Seconds,
    all: &[&Destination],
) -> Option<(Seconds, String)> {
    if workload
        .aliases
        .iter()
        .any(|alias| **alias == *destination.address.host)
    {
        return None;
    }
    let services = &survey.usage.services;
    // A setting that has been wrong for a week is not one that the program uses.
    let recent = |since: Seconds| Some(since).filter(|since| survey.moment.age(*since) < HISTORY);
    let last_edit = |service: &Target| {
        let object = survey
            .cache
            .get(Kind::Service, &service.namespace, &service.name);
        recent(object.map_or(edited, |service| service.edited.max(edited)))
    };
    if let Some(dns) = &workload.dns
        && services.is_unresolvable(dns, &destination.address, survey.namespace) == Some(true)
    {
        return Some((
            recent(edited)?,
            "its pods do not ask the cluster's DNS".into(),
        ));
    }
    match services.fault(destination, survey.namespace, all)? {
        AddressFault::NoPort { service, .. } => {
            Some((last_edit(&service)?, format!("{service} has no such port")))
        }
        AddressFault::NoService { wanted, .. }
            if !survey.cache.knows_all(Kind::Service, &wanted.namespace) =>
        {
            None
        }
        AddressFault::NoService { wanted, .. }
            if is_left_without_service(survey, &wanted, workload) =>
        {
            Some((
                edited,
                format!("the workload {} has no Service", wanted.name),
            ))
        }
        AddressFault::NoService { wanted, meant } => Some((
            last_edit(meant.iter().find(|it| it.namespace == wanted.namespace)?)?,
            "there is no such Service".into(),
        )),
    }
}

/// Another workload of the very name runs, and no Service leads to it.
fn is_left_without_service(survey: &Survey<'_>, wanted: &Target, caller: &Workload) -> bool {
    let Some(contents) = survey.cache.contents(&wanted.namespace) else {
        return false;
    };
    let kinds = [Kind::Deployment, Kind::StatefulSet, Kind::DaemonSet].into_iter();
    let mut namesakes = kinds.filter_map(|kind| contents.get(kind, &wanted.name)?.workload());
    namesakes.any(|namesake| {
        let mut services = contents
            .all(Kind::Service)
            .filter_map(|object| object.service());
        namesake.made > 0
            && !std::ptr::eq(namesake, caller)
            && !services.any(|service| service.selects(&namesake.template_labels))
    })
}
