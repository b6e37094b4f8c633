//! Whether a status symptom can be told to have ended. What was not read is no evidence of that.

use std::collections::BTreeSet;
use std::time::Duration;

use super::usage::{Usage, destinations};
use crate::cluster::cache::Kind;
use crate::cluster::{Cache, Error, Listing, Reader, Resource, Scope, Selector};
use crate::incident::{IncidentKind, Presence, Symptom, Target};
use crate::k8s::core::{Event, Pod};
use crate::k8s::health::{self, Health, Moment};
use crate::k8s::{Workload, typed};
use crate::text;

/// The kinds without which a symptom cannot be seen.
fn rests_on(subject: &Target, kind: IncidentKind) -> Vec<Kind> {
    use IncidentKind as Is;
    let own: Option<Kind> = subject.kind.parse().ok();
    let mut kinds: Vec<Kind> = own.into_iter().collect();
    kinds.extend_from_slice(match kind {
        Is::NoEndpoints | Is::Miswired => &[Kind::Service, Kind::Pod],
        Is::IngressBroken => &[Kind::Service],
        Is::JobFailed | Is::CronJobMissed => &[Kind::Job, Kind::Pod],
        Is::ResourceUnhealthy | Is::NodeNotReady | Is::NodePressure => &[],
        _ => &[Kind::Pod],
    });
    kinds
}

fn is_custom(subject: &Target, kind: IncidentKind) -> bool {
    matches!(
        kind,
        IncidentKind::ResourceUnhealthy | IncidentKind::IngressBroken
    ) && Resource::built_in(&subject.kind).is_none()
}

/// The kinds that may show it too, for a user who may list them.
fn draws_on(kind: IncidentKind) -> Vec<Kind> {
    use IncidentKind as Is;
    let others: &[Kind] = match kind {
        Is::ResourceUnhealthy | Is::NodeNotReady | Is::NodePressure => return Vec::new(),
        Is::NoEndpoints | Is::Miswired => &[
            Kind::Ingress,
            Kind::ConfigMap,
            Kind::HorizontalPodAutoscaler,
            Kind::Event,
        ],
        Is::IngressBroken => return vec![Kind::IngressClass],
        Is::ClaimPending => &[Kind::PersistentVolumeClaim, Kind::StorageClass, Kind::Event],
        Is::StuckTerminating => &[
            Kind::Service,
            Kind::Ingress,
            Kind::ConfigMap,
            Kind::PersistentVolumeClaim,
        ],
        _ => &[Kind::Event],
    };
    [&Kind::WORKLOADS, others].concat()
}

/// Whether all that such a symptom rests on is current, so that its absence from the signals is its end.
pub fn was_read(cache: &Cache, subject: &Target, kind: IncidentKind) -> bool {
    unread(cache, subject, kind).is_none()
}

/// Whether pods that the subject needs are still starting. They show no symptom yet, and no recovery either.
pub fn is_starting(cache: &Cache, subject: &Target, moment: Moment) -> bool {
    let (Ok(kind), Some(contents)) = (subject.kind.parse(), cache.contents(&subject.namespace))
    else {
        return false;
    };
    let Some(object) = contents.get(kind, &subject.name) else {
        return false;
    };
    let starts =
        |object, pod| health::judge_pod(object, pod, &Vec::new, moment) == Health::Starting;
    match (object.pod(), object.workload()) {
        (Some(pod), _) => starts(object, pod),
        (_, Some(workload))
            if !matches!(kind, Kind::Job | Kind::CronJob) && workload.ready < workload.desired =>
        {
            let is_own = |object| cache.top(&subject.namespace, object).as_ref() == Some(subject);
            workload.ready == 0
                || contents
                    .pods()
                    .any(|(object, pod)| starts(object, pod) && is_own(object))
        }
        _ => false,
    }
}

/// The first kind that is not current.
fn unread(cache: &Cache, subject: &Target, kind: IncidentKind) -> Option<String> {
    let namespace = match subject.kind.as_str() {
        "Namespace" => &subject.name,
        _ => &subject.namespace,
    };
    let is_missed = |kind: &Kind| !cache.is_current(*kind, namespace);
    let needed = rests_on(subject, kind).into_iter().find(is_missed);
    let mut optional = draws_on(kind).into_iter().filter(is_missed);
    let built_in = needed.or_else(|| optional.find(|kind| !cache.is_forbidden(*kind, namespace)));
    let custom = (is_custom(subject, kind) && !cache.is_custom_current(subject))
        .then(|| subject.kind.clone());
    built_in.map(|kind| kind.name().to_owned()).or(custom)
}

/// Looks again with fresh reads. Nothing is given time to pass here: what is not yet well is present.
pub async fn presence(reader: &Reader, symptom: &Symptom) -> Presence {
    use IncidentKind as Is;
    let subject = &symptom.subject;
    let runs_pods = Resource::built_in(&subject.kind).is_none()
        || matches!(
            subject.kind.parse(),
            Ok(Kind::Deployment
                | Kind::StatefulSet
                | Kind::DaemonSet
                | Kind::ReplicaSet
                | Kind::Pod)
        );
    let is_about_pods = !matches!(
        symptom.kind,
        Is::Miswired
            | Is::NoEndpoints
            | Is::IngressBroken
            | Is::ResourceUnhealthy
            | Is::StuckTerminating
    );
    let looked = match runs_pods && is_about_pods {
        true => of_workload(reader, subject).await,
        false => by_listing(reader, symptom).await,
    };
    looked
        .unwrap_or_else(|error| Presence::Unknown(format!("{subject} could not be read: {error}")))
}

async fn of_workload(reader: &Reader, subject: &Target) -> Result<Presence, Error> {
    let object = match reader
        .get(&subject.api_kind(), &subject.namespace, &subject.name)
        .await
    {
        Err(error) if error.is_not_found() => return Ok(Presence::Gone),
        answer => answer?,
    };
    let warnings = Selector::fields("type=Warning");
    let (pods, events) = tokio::join!(
        reader.pods_of(&object),
        reader.list_as::<Event>(Some(&subject.namespace), &warnings)
    );
    let pods: Vec<Pod> = pods?.iter().filter_map(typed).collect();
    let events = match events {
        Err(error) if error.is_forbidden() => Default::default(),
        events => events?,
    };
    Ok(
        match health::of_workload(&Workload::new(object), &pods, &events, reader.moment()) {
            Health::Healthy | Health::Succeeded => Presence::Gone,
            Health::Failing(fault) | Health::Failed(fault) => {
                Presence::Present(text::clean(fault.message.trim_end()))
            }
            Health::Starting => Presence::Present("its pods are not Ready yet".into()),
            Health::Terminating => Presence::Present("it is still terminating".into()),
        },
    )
}

async fn by_listing(reader: &Reader, symptom: &Symptom) -> Result<Presence, Error> {
    let subject = &symptom.subject;
    let namespace = if subject.kind == "Namespace" {
        &subject.name
    } else {
        &subject.namespace
    };
    let scope = match namespace.is_empty() {
        true => Scope::All,
        false => Scope::Namespaces(vec![namespace.clone()]),
    };
    let listing = Listing::new(reader, scope);
    let mut kinds = [rests_on(subject, symptom.kind), draws_on(symptom.kind)].concat();
    kinds.sort();
    kinds.dedup();
    listing.add(&kinds, namespace).await;
    if is_custom(subject, symptom.kind) {
        listing
            .add_custom(reader.resource(&subject.api_kind()).await?, namespace)
            .await;
    }
    let others = namespaces_named(&listing.cache(), subject);
    for other in &others {
        listing.add(&[Kind::Service], other).await;
    }
    let cache = listing.cache();
    if let Some(kind) = unread(&cache, subject, symptom.kind) {
        return Ok(Presence::Unknown(format!(
            "the {kind} objects could not be read"
        )));
    }
    let signals = super::survey_all(
        &cache,
        Moment::new(reader.now(), Duration::ZERO),
        &Usage::new(&cache, true),
    );
    let shown = signals.into_iter().find(|signal| signal.target == *subject);
    Ok(shown.map_or(Presence::Gone, |signal| {
        Presence::Present(signal.message.to_string())
    }))
}

/// The other namespaces whose Services the subject names.
fn namespaces_named(cache: &Cache, subject: &Target) -> BTreeSet<String> {
    let Some(contents) = cache.contents(&subject.namespace) else {
        return BTreeSet::new();
    };
    let workloads = contents
        .workloads()
        .filter(|(object, _)| *object.name == *subject.name);
    let called = workloads.flat_map(|(object, workload)| destinations(contents, object, workload));
    let alias = contents
        .get(Kind::Service, &subject.name)
        .and_then(|object| object.service());
    let alias = alias.map(|service| crate::logs::Address {
        host: service.alias_of.to_string(),
        port: None,
    });
    let addresses = called
        .map(|(destination, _)| destination.address.clone())
        .chain(alias);
    let homes =
        addresses.filter_map(|address| Some(address.service(&subject.namespace)?.1.to_owned()));
    let backends = contents
        .custom()
        .flat_map(|route| &route.backends)
        .map(|backend| backend.service.namespace.clone());
    homes
        .chain(backends)
        .filter(|home| *home != subject.namespace)
        .collect()
}
