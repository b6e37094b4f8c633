//! Follows an address to its Service, and the Service to whatever is really down.

use serde_json::Value;

use super::service;
use crate::actions;
use crate::diagnose::container::is_steady;
use crate::diagnose::diagnosis::{Cure, Diagnosis, PLAUSIBLE, STRONG, Suspect};
use crate::diagnose::inquiry::{Inquiry, Seen};
use crate::diagnose::objects::{listed, name, target_of};
use crate::diagnose::reading::address::Address;
use crate::incident::{Category, Change, Target};
use crate::text::{self, Json};

pub struct Upstream {
    pub state: State,
    /// Its hypothesis is a sentence about the Service, to follow one about the caller.
    pub diagnosis: Diagnosis,
    pub service: Option<Seen>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum State {
    Absent,
    WrongPort,
    Down,
    Serving,
}

/// None for an address outside the cluster, or one that cannot be looked up.
pub async fn trace(inquiry: &Inquiry<'_>, from: &str, address: &Address) -> Option<Upstream> {
    let (wanted, namespace) = match address.service(from) {
        Some((name, namespace)) => (name.to_owned(), namespace.to_owned()),
        None if address.is_ip() && !address.is_local() => {
            holder_of(inquiry, from, &address.host).await?
        }
        None => return None,
    };
    let seen = inquiry.named("get_service", &namespace, &wanted).await;
    if seen.is_absent() {
        let diagnosis = absent(inquiry, address, &wanted, &namespace)
            .await?
            .citing([seen.opening()]);
        return Some(Upstream {
            state: State::Absent,
            diagnosis,
            service: None,
        });
    }
    let service = seen
        .data()
        .get("service")
        .filter(|service| service.text("/spec/type") != "ExternalName")?;
    let ports = || {
        service
            .list("/spec/ports")
            .iter()
            .filter_map(|port| port.int("/port"))
    };
    let is_headless = service.text("/spec/clusterIP") == "None";
    let (state, diagnosis) = match address.port {
        Some(port) if !is_headless && ports().all(|offered| offered != port) => {
            let hypothesis = format!(
                "Service {wanted} has no port {port}: it offers {}.",
                listed(ports())
            );
            let diagnosis = Diagnosis::new(Category::Config, STRONG, hypothesis)
                .citing([seen.quote(&["targetPort"])])
                .advising("Call the Service on a port that it has, or add this one to it.")
                .suspecting([Suspect::Named(port.to_string())]);
            (State::WrongPort, diagnosis)
        }
        _ if let Some(diagnosis) = absent_member(inquiry, &seen, address).await => {
            (State::Absent, diagnosis)
        }
        _ => match outage(inquiry, &seen).await {
            Some(diagnosis) => (State::Down, diagnosis),
            None => {
                let hypothesis = format!("Service {wanted} has ready endpoints now.");
                (
                    State::Serving,
                    Diagnosis::new(Category::Dependency, PLAUSIBLE, hypothesis)
                        .citing([quote_endpoints(&seen)]),
                )
            }
        },
    };
    Some(Upstream {
        state,
        diagnosis,
        service: Some(seen),
    })
}

/// The host is one pod of a StatefulSet, such as `db-2.db`, past the number that it runs.
async fn absent_member(
    inquiry: &Inquiry<'_>,
    service: &Seen,
    address: &Address,
) -> Option<Diagnosis> {
    let (pod, _) = address.host.split_once('.')?;
    let (set, ordinal) = pod.rsplit_once('-')?;
    let ordinal: i64 = ordinal.parse().ok()?;
    let (workload, list) = service::workload_behind(inquiry, service).await?;
    let replicas = workload
        .int("/spec/replicas")
        .filter(|replicas| *replicas > 0)?;
    let first = workload.int("/spec/ordinals/start").unwrap_or(0);
    let is_absent = workload.text("/kind") == "StatefulSet"
        && name(&workload) == set
        && ordinal.saturating_sub(first) >= replicas;
    is_absent.then(|| {
        let hypothesis = format!("No pod {pod} exists, because StatefulSet/{set} has replicas: {replicas}.");
        Diagnosis::new(Category::Config, STRONG, hypothesis)
            .citing([list.quote(&[set])])
            .advising(format!("Scale StatefulSet/{set} to as many members as the program lists, or take {pod} off that list."))
    })
}

async fn holder_of(inquiry: &Inquiry<'_>, from: &str, ip: &str) -> Option<(String, String)> {
    for namespace in [from, ""] {
        let services = inquiry.list_kind("Service", namespace).await;
        if let Some(service) = services
            .items()
            .iter()
            .find(|service| service.text("/spec/clusterIP") == ip)
        {
            return Some((
                name(service).to_owned(),
                service.text("/metadata/namespace").to_owned(),
            ));
        }
    }
    None
}

/// With a near miss the name is wrong. Without one, the dependency was never installed or is gone.
async fn absent(
    inquiry: &Inquiry<'_>,
    address: &Address,
    wanted: &str,
    namespace: &str,
) -> Option<Diagnosis> {
    let local = inquiry.list_kind("Service", namespace).await;
    let mut near = local
        .near_miss(wanted)
        .map(|near| (near.to_owned(), local.quote(&[near])));
    if near.is_none() {
        let all = inquiry.list_kind("Service", "").await;
        let is_meant = |service: &&Value| {
            let home = service.text("/metadata/namespace");
            name(service) == wanted
                && (!address.host.contains('.')
                    || address.host.contains(".svc")
                    || text::near_miss(namespace, [home]).is_some())
        };
        near = all.items().iter().find(is_meant).map(|service| {
            let home = service.text("/metadata/namespace");
            (
                format!("{wanted}.{home}, in another namespace"),
                all.quote(&[wanted, home]),
            )
        });
    }
    let may_be_public =
        address.host.contains('.') && !address.host.contains(".svc") && local.items().is_empty();
    if near.is_none()
        && may_be_public
        && inquiry
            .object("Namespace", "", namespace)
            .await
            .data()
            .get("metadata")
            .is_none()
    {
        return None;
    }
    let category = if near.is_some() {
        Category::Config
    } else {
        Category::Dependency
    };
    let diagnosis = Diagnosis::new(
        category,
        STRONG,
        format!("No Service {wanted} exists in namespace {namespace}."),
    )
    .suggesting("Service", near.as_ref().map(|(near, _)| near.as_str()))
    .advising(format!(
        "Correct the host name, or create the Service {wanted}. A new pod would fail alike."
    ));
    Some(diagnosis.citing([near.and_then(|(_, proof)| proof)]))
}

fn quote_endpoints(service: &Seen) -> Option<crate::incident::Evidence> {
    service.quote(&["ready endpoint"])
}

/// Why a Service carries no traffic, or None if it does.
pub async fn outage(inquiry: &Inquiry<'_>, seen: &Seen) -> Option<Diagnosis> {
    let service = seen.data().get("service")?;
    let itself = target_of("Service", service);
    let blame_service = |fault: Diagnosis| Diagnosis {
        category: Category::Dependency,
        traced: vec![itself.clone()],
        ..fault
    };
    let endpoints = seen
        .data()
        .list("/slices")
        .iter()
        .flat_map(|slice| slice.list("/endpoints"));
    let has_endpoints = endpoints
        .clone()
        .any(|endpoint| endpoint.at("/conditions/ready") != false);
    let pods = seen.data().list("/pods");
    if pods.iter().any(|pod| is_steady(pod, inquiry.case.now)) || pods.is_empty() && has_endpoints {
        return service::wrong_target_port(inquiry, seen)
            .await
            .map(blame_service);
    }
    let down = format!("Service {} has no ready endpoint", itself.name);
    let diagnosis = match service::workload_behind(inquiry, seen).await {
        Some((workload, list)) if workload.int("/spec/replicas") == Some(0) => {
            let target = target_of(workload.text("/kind"), &workload);
            let mut scaled = Diagnosis::new(
                Category::Dependency,
                STRONG,
                format!("{down}, because {target} is scaled to 0 replicas."),
            )
            .citing([list.quote(&[&target.name])])
            .advising(format!(
                "Scale {target} up, unless it was stopped on purpose."
            ))
            .curing(Some(scale_up(&target)));
            scaled.traced = vec![itself, target];
            scaled
        }
        Some((workload, _)) => {
            behind(
                inquiry,
                &down,
                itself,
                target_of(workload.text("/kind"), &workload),
            )
            .await
        }
        None => match (pods.first(), service::wrong_selector(inquiry, seen).await) {
            (Some(pod), _) => behind(inquiry, &down, itself, owner_of(pod)).await,
            (None, Some(fault)) => blame_service(fault),
            (None, None) => blame_service(
                Diagnosis::new(Category::Dependency, STRONG, format!("{down}."))
                    .advising("Give the Service endpoints."),
            ),
        },
    };
    Some(diagnosis.citing([quote_endpoints(seen)]))
}

async fn behind(inquiry: &Inquiry<'_>, down: &str, service: Target, workload: Target) -> Diagnosis {
    let mut diagnosis = Diagnosis::new(
        Category::Dependency,
        STRONG,
        format!("{down}, because {workload} is down."),
    )
    .advising(format!(
        "Mend {workload}. Its callers should then recover by themselves."
    ));
    let cause = inquiry.follow(&workload).await.unwrap_or_default();
    diagnosis.traced = [service, workload]
        .into_iter()
        .chain(cause.traced.into_iter().skip(1))
        .collect();
    diagnosis
        .adding(Some(cause.hypothesis).filter(|why| !why.is_empty()))
        .citing(cause.evidence.into_iter().take(2).map(Some))
}

fn owner_of(pod: &Value) -> Target {
    match crate::cluster::controller_of(pod) {
        Some(owner) => Target::new(
            pod.text("/metadata/namespace"),
            owner.text("/kind"),
            owner.text("/name"),
        ),
        None => target_of("Pod", pod),
    }
}

fn scale_up(target: &Target) -> Cure {
    Cure {
        change: Change::ScaleWorkload(actions::ScaleWorkload { replicas: 1 }),
        target: target.clone(),
        reason: format!(
            "{target} has 0 replicas while something needs it, and 1 is the least that serves."
        ),
        predicted_effect: format!("{target} has 1 Ready pod, and its Service an endpoint."),
    }
}
