//! Services that their callers cannot get to, however well their pods are.

use super::fault::{Fault, HISTORY, MINUTE};
use super::owners;
use super::survey::Survey;
use crate::cluster::cache::{Kind, Object, Seconds, Service, Warning};
use crate::incident::{Effect, IncidentKind};
use crate::logs::Address;

/// A cloud takes minutes to make a load balancer.
const PROVISIONING: Seconds = 5 * MINUTE;

pub(super) fn check<'a>(
    survey: &Survey<'a>,
    object: &Object,
    service: &Service,
) -> Option<Fault<'a>> {
    if !survey.moment.has_held(object.edited) {
        return None;
    }
    let (message, effect) = no_address(survey, object, service)
        .or_else(|| dangling_alias(survey, object, service))
        .map(|message| (message, Effect::Down))
        .or_else(|| Some((no_local_pod(survey, object, service)?, Effect::Degraded)))?;
    Some(Fault::new(IncidentKind::Miswired, object.edited, message).with_effect(effect))
}

/// With no controller for them, load balancers are pending for ever, and are reached by their node ports.
fn no_address(survey: &Survey<'_>, object: &Object, service: &Service) -> Option<String> {
    if !service.load_balancer || service.published || survey.is_loading(Kind::Event) {
        return None;
    }
    let warnings = survey.warnings(object);
    match warnings.into_iter().max_by_key(|warning| warning.last) {
        Some(Warning { message, .. }) => {
            Some(format!("its load balancer has no address: {message}"))
        }
        None => {
            let age = survey.moment.age(object.edited);
            let is_due = (PROVISIONING..HISTORY).contains(&age) || survey.usage.is_assumed;
            is_due.then(|| "its load balancer has no address".to_owned())
        }
    }
}

fn dangling_alias(survey: &Survey<'_>, object: &Object, service: &Service) -> Option<String> {
    let host = Some(&service.alias_of).filter(|host| host.contains(".svc"))?;
    let alias = Address {
        host: host.to_string(),
        port: None,
    };
    let (name, home) = alias.service(survey.namespace)?;
    let is_absent =
        survey.cache.knows_all(Kind::Service, home) && !survey.usage.services.has(home, name);
    let is_used = || {
        survey.usage.is_assumed
            || !survey
                .usage
                .users(survey.namespace, &object.name)
                .is_empty()
    };
    (is_absent && is_used()).then(|| format!("it stands for {host}, which does not exist"))
}

fn no_local_pod(survey: &Survey<'_>, object: &Object, service: &Service) -> Option<String> {
    if !service.node_local {
        return None;
    }
    let pods = survey
        .contents
        .pods()
        .filter(|(_, pod)| service.selects(&pod.labels) && !pod.is_finished());
    let nodes: Vec<_> = pods.map(|(_, pod)| &pod.node).collect();
    let users = survey.usage.users(survey.namespace, &object.name).iter();
    users.filter(|_| !nodes.is_empty()).find_map(|user| {
        let caller = owners::top(survey.cache, user.namespace, user.object?)?;
        let (_, pod) = survey
            .cache
            .contents(user.namespace)?
            .pods()
            .find(|(object, pod)| {
                pod.ready
                    && survey.moment.has_held(pod.ready_changed)
                    && !nodes.contains(&&pod.node)
                    && owners::top(survey.cache, user.namespace, object) == Some(caller)
            })?;
        Some(format!(
            "it serves only callers on its pods' nodes, and {}/{} runs on {}",
            user.kind, user.name, pod.node
        ))
    })
}
