//! Services that select no pod. One that nothing uses, and that no pod was meant by, is a leftover.

use super::fault::{Fault, Faults, HISTORY};
use super::owners::Top;
use super::services::Member;
use super::survey::{Survey, keeps_replicas};
use crate::cluster::cache::{Detail, Kind, Object, Service, Workload};
use crate::incident::{Effect, IncidentKind};
use crate::k8s::wiring::{could_be_meant, selects_template};

pub(super) fn check<'a>(
    survey: &Survey<'a>,
    object: &'a Object,
    service: &Service,
    pods: &[Member<'a>],
    faults: &mut Faults<'a>,
) {
    let workloads = survey.contents.workloads();
    let behind: Vec<_> = workloads
        .filter(|(object, workload)| {
            !object.is_owned_by(Kind::Deployment)
                && selects_template(service, &workload.template_labels)
        })
        .collect();
    if behind.is_empty() {
        if let Some(fault) = wrong_selector(survey, object, service, pods) {
            faults.add(Top::itself(object), fault);
        }
    // A workload that wants pods and has none is an incident of its own.
    } else if behind.iter().all(|(_, workload)| workload.desired == 0)
        && let Some((stopped, workload)) = behind
            .into_iter()
            .max_by_key(|(_, workload)| workload.progressed)
        && let Some(fault) = at_zero(survey, object, service, stopped, workload, !pods.is_empty())
    {
        faults.add_under_top(survey, stopped, fault);
    }
}

fn wrong_selector<'a>(
    survey: &Survey<'a>,
    object: &Object,
    service: &Service,
    pods: &[Member<'a>],
) -> Option<Fault<'a>> {
    // Monitoring charts leave these for control planes that run out of sight.
    let placeholder = service.headless && survey.namespace == "kube-system";
    if placeholder || !survey.moment.has_held(object.edited) {
        return None;
    }
    let has_lost = |(_, pod): &Member<'_>| {
        could_be_meant(&object.name, service, pod, || {
            survey
                .services()
                .any(|(_, other)| other.selects(&pod.labels))
        })
    };
    let is_needed = service.load_balancer
        || survey.usage.is_assumed
        || !survey
            .usage
            .users(survey.namespace, &object.name)
            .is_empty()
        || pods.iter().any(has_lost);
    let selector: Vec<String> = service
        .selector
        .iter()
        .map(|(key, value)| format!("{key}={value}"))
        .collect();
    let message = format!("its selector {} matches no pod", selector.join(","));
    is_needed.then(|| Fault::new(IncidentKind::NoEndpoints, object.edited, message))
}

/// A namespace in which nothing runs was put to sleep as a whole, and so was what has been at zero for a week.
fn at_zero<'a>(
    survey: &Survey<'a>,
    object: &Object,
    service: &Service,
    stopped: &Object,
    workload: &Workload,
    others_run: bool,
) -> Option<Fault<'a>> {
    let since = stopped.edited.max(workload.progressed);
    let is_ours = keeps_replicas(stopped)
        && stopped.kind != Kind::DaemonSet
        && stopped.owner.is_none()
        && stopped.deleted.is_none();
    if !is_ours
        || !survey.moment.has_held(since)
        || survey.moment.age(since) > HISTORY
        || survey.is_loading(Kind::HorizontalPodAutoscaler)
        || wakes_on_demand(survey, stopped)
    {
        return None;
    }
    let users = survey.usage.users(survey.namespace, &object.name);
    let need = match users
        .iter()
        .find(|user| user.object.is_some() || others_run)
    {
        Some(user) => format!("{}/{} uses", user.kind, user.name),
        None if service.exposed && others_run => "it is exposed through".to_owned(),
        None if survey.usage.is_assumed => "it is called through".to_owned(),
        None => return None,
    };
    let message = format!(
        "it is scaled to 0, while {need} its Service {}",
        object.name
    );
    Some(Fault::new(IncidentKind::NoEndpoints, since, message).with_effect(Effect::Down))
}

/// KEDA keeps an autoscaler for each workload that it may scale to zero.
fn wakes_on_demand(survey: &Survey<'_>, workload: &Object) -> bool {
    survey.contents.all(Kind::HorizontalPodAutoscaler).any(|object| {
        matches!(&object.detail, Detail::Autoscaler(scaler) if scaler.target_name == workload.name
            && (scaler.min == 0 || object.owner.is_some() || object.name.starts_with("keda-")))
    })
}
