//! One cause a file, and here the order in which they are tried. Each returns `None` unless its mechanism shows.

mod admission;
mod autoscaler;
mod claim;
mod crash;
mod credentials;
mod cronjob;
mod dependency;
mod eviction;
mod exhaustion;
mod files;
mod finalizer;
mod image;
mod ingress;
mod job;
mod memory;
mod mount;
mod network_policy;
mod node;
mod probe;
mod readiness;
mod reference;
mod rollout;
mod scheduling;
mod service;
mod setting;
mod stale_state;
mod start;
mod unexplained;
mod upstream;
mod wedged;

use futures::future::BoxFuture;
use serde_json::Value;

use super::container::{Container, Distress};
use super::diagnosis::{Diagnosis, Site};
use super::inquiry::Inquiry;
use super::log::Log;
use super::objects::{holds, name, revision_hash};
use super::patient::{Patient, Workload};
use super::reading::complaint::{Complaint, Weight};
use crate::incident::{IncidentKind, Target};
use crate::text::Json;

/// The first of these options that is some. The later ones are not evaluated, so they call no tools.
macro_rules! first {
    ($($cause:expr),+ $(,)?) => {
        'found: {
            $(if let Some(diagnosis) = $cause { break 'found Some(diagnosis); })+
            None
        }
    };
}

/// How many failing containers of one pod are examined.
const MOST_CONTAINERS: usize = 3;

/// Boxed, because a dependency is examined by the same steps.
pub fn examine<'a>(inquiry: &'a Inquiry<'_>, target: &'a Target) -> BoxFuture<'a, Diagnosis> {
    inquiry.admit(target);
    Box::pin(async move {
        let found = match target.kind.as_str() {
            "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet" | "Job" | "CronJob"
            | "Pod" => {
                return of_workload(inquiry, target).await;
            }
            "Service" => service::diagnose(inquiry, target).await,
            "Ingress" => ingress::diagnose(inquiry, target).await,
            "Node" => node::diagnose(inquiry, &target.name).await,
            "PersistentVolumeClaim" => first!(
                claim::diagnose(inquiry, &target.namespace, &target.name).await,
                finalizer::of_claim(inquiry, target).await
            ),
            "HorizontalPodAutoscaler" => autoscaler::diagnose(inquiry, target).await,
            _ => None,
        };
        match found {
            Some(diagnosis) => diagnosis,
            None => of_object(inquiry, target).await,
        }
    })
}

async fn of_object(inquiry: &Inquiry<'_>, target: &Target) -> Diagnosis {
    let seen = inquiry
        .object(&target.kind, &target.namespace, &target.name)
        .await;
    if let Some(stuck) = finalizer::diagnose(inquiry, target, &seen) {
        return stuck;
    }
    // A custom resource may be a controller with pods of its own.
    let is_custom = seen
        .data()
        .text("/apiVersion")
        .split_once('/')
        .is_some_and(|(group, _)| group.contains('.') && !group.ends_with(".k8s.io"));
    if is_custom
        && !target.namespace.is_empty()
        && !inquiry.about("list_pods", target).await.items().is_empty()
    {
        return of_workload(inquiry, target).await;
    }
    unexplained::object(inquiry, target, &seen).await
}

async fn of_workload(inquiry: &Inquiry<'_>, target: &Target) -> Diagnosis {
    let workload = &Workload::read(inquiry, target).await;
    if workload.seen.is_absent() || workload.seen.failure().is_some() {
        let seen = inquiry
            .object(&target.kind, &target.namespace, &target.name)
            .await;
        return unexplained::object(inquiry, target, &seen).await;
    }
    if target.kind == "CronJob" {
        let found = first!(
            finalizer::diagnose(inquiry, target, &workload.seen),
            cronjob::diagnose(inquiry, workload).await
        );
        return found.unwrap_or_else(|| unexplained::cron_job(inquiry, workload));
    }
    let worst = workload
        .worst_pod(inquiry.case.now)
        .filter(|_| !holds(workload.object(), "Complete"));
    let failing = worst
        .filter(|(_, distress)| *distress > Distress::Past)
        .map(|(pod, _)| pod);
    // What is over explains an incident that detection still sees, but not a healthy object that was asked about.
    let is_incident = !matches!(
        inquiry.case.signal.kind,
        IncidentKind::Requested | IncidentKind::Alert
    );
    let past = worst
        .filter(|_| is_incident && failing.is_none())
        .map(|(pod, _)| pod);

    let found = first!(
        finalizer::diagnose(inquiry, target, &workload.seen),
        job::past_deadline(workload),
        of_pod(inquiry, workload, failing).await,
        admission::diagnose(inquiry, workload).await,
        finalizer::of_pods(inquiry, workload).await,
        autoscaler::of_workload(inquiry, workload).await,
        exhaustion::full_volume(inquiry, workload).await,
        readiness::flapping(inquiry, workload),
        of_pod(inquiry, workload, past).await,
        eviction::of_replaced_pods(workload).filter(|_| is_incident),
        job::failed(workload),
        rollout::diagnose(workload).filter(|_| failing.is_none()),
    );
    found.unwrap_or_else(|| unexplained::workload(inquiry, workload, failing))
}

async fn of_pod(
    inquiry: &Inquiry<'_>,
    workload: &Workload,
    listed: Option<&Value>,
) -> Option<Diagnosis> {
    let (listed, now) = (listed?, inquiry.case.now);
    let described = &inquiry
        .named("describe_pod", &workload.target.namespace, name(listed))
        .await;
    let pod = if described.data().get("spec").is_some() {
        described.data()
    } else {
        listed
    };
    let is_own = |event: &&Value| {
        let (about, uid) = (
            event.at("/involvedObject"),
            event.text("/involvedObject/uid"),
        );
        about.text("/kind") == "Pod"
            && about.text("/name") == name(pod)
            && (uid.is_empty() || uid == pod.text("/metadata/uid"))
    };
    let events: &Vec<Value> = &workload
        .events
        .items()
        .iter()
        .filter(is_own)
        .cloned()
        .collect();
    let mut patients: Vec<Patient> = Container::all_of(pod)
        .map(|container| Patient {
            workload,
            described,
            events,
            container,
            distress: container.distress(now),
        })
        .collect();
    patients.sort_by_key(|patient| std::cmp::Reverse(patient.distress));
    let worst = patients.first()?;

    let of_whole_pod = first!(
        scheduling::diagnose(inquiry, worst).await,
        eviction::diagnose(worst),
        node::under_pod(inquiry, worst).await,
        mount::diagnose(inquiry, worst).await,
    );
    if let Some(mut diagnosis) = of_whole_pod {
        diagnosis.site.revision_hash = revision_hash(pod).to_owned();
        return Some(diagnosis);
    }
    let mut found = Vec::new();
    let is_examined = |patient: &&Patient| {
        patient.distress == worst.distress
            && !matches!(patient.distress, Distress::None | Distress::Waiting)
    };
    for patient in patients.iter().filter(is_examined).take(MOST_CONTAINERS) {
        let site = Site {
            container: patient.container.name().to_owned(),
            revision_hash: revision_hash(pod).to_owned(),
            ran_well: patient.container.ran_well_at_first(now),
        };
        found.extend(
            of_container(inquiry, patient)
                .await
                .map(|diagnosis| Diagnosis { site, ..diagnosis }),
        );
    }
    found.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
    let mut found = found.into_iter();
    let primary = found.next();
    found.for_each(|other| inquiry.note(other));
    primary.or_else(|| readiness::gate(worst))
}

async fn of_container(inquiry: &Inquiry<'_>, patient: &Patient<'_>) -> Option<Diagnosis> {
    let before_start = first!(
        image::diagnose(inquiry, patient).await,
        reference::diagnose(inquiry, patient).await,
        start::diagnose(patient)
    );
    if before_start.is_some() {
        return before_start;
    }
    inquiry.rule_out(
        "Scheduling, the image and absent configuration: the container was created and started.",
    );
    let log = &Log::read(inquiry, patient).await;
    first!(
        memory::diagnose(inquiry, patient, log).await,
        probe::misdirected(patient, log),
        of_log(inquiry, patient, log).await,
        dependency::unspoken(inquiry, patient, log).await,
        probe::kills(patient, log),
        readiness::flapping_now(inquiry, patient),
        wedged::diagnose(patient, log),
        crash::diagnose(patient, log),
        probe::never_passes(patient, log),
    )
}

/// The decisive line first. An error beside it counts only if that line could be its consequence.
async fn of_log(inquiry: &Inquiry<'_>, patient: &Patient<'_>, log: &Log) -> Option<Diagnosis> {
    let last_words = log.last_words().filter(|_| {
        log.decisive().is_none()
            && patient
                .exit_code()
                .is_some_and(|code| (1..128).contains(&code))
    });
    let is_telling = |complaint: &&Complaint| match log.decisive() {
        Some(decisive) if decisive != *complaint => {
            decisive.is_consequence() && complaint.weight >= Weight::Warning
        }
        Some(_) => true,
        None => !patient.exits() || last_words.is_some(),
    };
    for complaint in last_words.iter().chain(log.complaints().filter(is_telling)) {
        let found = first!(
            dependency::diagnose(inquiry, patient, log, complaint).await,
            exhaustion::diagnose(patient, log, complaint),
            credentials::diagnose(inquiry, patient, log, complaint).await,
            start::from_log(patient, log, complaint),
            files::diagnose(inquiry, patient, log, complaint).await,
            stale_state::diagnose(inquiry, patient, log, complaint),
            setting::diagnose(inquiry, patient, log, complaint).await,
        );
        if found.is_some() {
            return found;
        }
    }
    None
}
