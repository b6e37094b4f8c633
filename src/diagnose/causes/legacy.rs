//! Runs the causes that have not been ported to typed contexts. It goes with the last of them.

use serde_json::Value;

use super::{
    autoscaler, credentials, dependency, exhaustion, finalizer, ingress, service, setting,
};
use crate::diagnose::cause::{Cause, Check};
use crate::diagnose::container::{Container, Distress, Mount};
use crate::diagnose::context::{ContainerContext, ObjectContext, WorkloadContext};
use crate::diagnose::diagnosis::Diagnosis;
use crate::diagnose::old_log::Log;
use crate::diagnose::patient::{Patient, Workload};
use crate::diagnose::reading::complaint::Complaint;
use crate::diagnose::reading::paths::paths_in;
use crate::k8s::Meta;
use crate::text::Json;

macro_rules! first {
    ($($cause:expr),+ $(,)?) => {
        'found: {
            $(if let Some(diagnosis) = $cause { break 'found Some(diagnosis); })+
            None
        }
    };
}

const fn legacy(id: &'static str, check: Check) -> Cause {
    Cause {
        id,
        about: "",
        check,
    }
}

pub const CAUSES: &[Cause] = &[
    // Services, Ingresses, autoscalers and finalizers.
    legacy("legacy-object", Check::Object(|cx| Box::pin(object(cx)))),
    legacy(
        "legacy-workload",
        Check::Workload(|cx| Box::pin(workload(cx))),
    ),
    // Logs.
    legacy(
        "legacy-volume",
        Check::Object(|cx| Box::pin(full_volume(cx))),
    ),
    legacy("legacy-log", Check::Container(|cx| Box::pin(of_log(cx)))),
];

async fn object(cx: &ObjectContext<'_>) -> Option<Diagnosis> {
    let (inquiry, target) = (cx.inquiry, cx.target);
    let found = match target.kind.as_str() {
        "Service" => service::diagnose(inquiry, target).await,
        "Ingress" => ingress::diagnose(inquiry, target).await,
        "PersistentVolumeClaim" => finalizer::of_claim(inquiry, target).await,
        "HorizontalPodAutoscaler" => autoscaler::diagnose(inquiry, target).await,
        _ => None,
    };
    let seen = inquiry
        .object(&target.api_kind(), &target.namespace, &target.name)
        .await;
    found.or_else(|| finalizer::diagnose(inquiry, target, &seen))
}

async fn workload(cx: &WorkloadContext<'_>) -> Option<Diagnosis> {
    if cx.failing_pod().is_some() {
        return None;
    }
    let workload = &Workload::read(cx.inquiry, cx.target).await;
    first!(
        finalizer::of_pods(cx.inquiry, workload).await,
        autoscaler::of_workload(cx.inquiry, workload).await,
    )
}

async fn full_volume(cx: &ObjectContext<'_>) -> Option<Diagnosis> {
    let (inquiry, target) = (cx.inquiry, cx.target);
    match target.kind.as_str() {
        "PersistentVolumeClaim" => {
            exhaustion::full_claim(inquiry, &target.namespace, &target.name).await
        }
        "Deployment" | "StatefulSet" | "Pod" => {
            exhaustion::full_volume(inquiry, &Workload::read(inquiry, target).await).await
        }
        _ => None,
    }
}

async fn of_log(cx: &ContainerContext<'_>) -> Option<Diagnosis> {
    if !cx.container.has_run() {
        return None;
    }
    let inquiry = cx.inquiry;
    let workload = &Workload::read(inquiry, cx.workload.target).await;
    let described = &inquiry
        .named("describe_pod", cx.namespace(), cx.pod.pod.name())
        .await;
    let events: Vec<Value> = cx
        .pod
        .events
        .iter()
        .filter_map(|event| serde_json::to_value(event).ok())
        .collect();
    let container =
        Container::all_of(described.data()).find(|one| one.name() == cx.container.name())?;
    let distress = if cx.exits() {
        Distress::Failing
    } else {
        Distress::Unready
    };
    let patient = &Patient {
        workload,
        described,
        events: &events,
        container,
        distress,
    };
    let log = &Log::read(inquiry, patient).await;
    let last_words = log.last_words().filter(|_| {
        log.decisive().is_none()
            && patient
                .exit_code()
                .is_some_and(|code| (1..128).contains(&code))
    });
    let is_telling = |complaint: &&Complaint| match log.decisive() {
        Some(decisive) => decisive == *complaint || decisive.is_consequence(),
        None => !patient.exits() || last_words.is_some(),
    };
    let telling: Vec<_> = last_words
        .iter()
        .chain(log.complaints().filter(is_telling))
        .collect();
    for complaint in telling {
        let found = first!(
            dependency::diagnose(inquiry, patient, log, complaint).await,
            exhaustion::diagnose(patient, log, complaint),
            credentials::diagnose(inquiry, patient, log, complaint).await,
            setting::diagnose(inquiry, patient, log, complaint).await,
        );
        if found.is_some() {
            return found;
        }
    }
    dependency::unspoken(inquiry, patient, log).await
}

pub fn stopped_working(patient: &Patient<'_>) -> bool {
    !patient.exits()
        && patient
            .container
            .was_ready_after(patient.container.running_since())
}

pub fn mount_in<'a>(patient: &Patient<'a>, complaint: &Complaint) -> Option<Mount<'a>> {
    let container = patient.container;
    let lines = [&complaint.message].into_iter().chain(&complaint.context);
    let named = lines
        .flat_map(|line| paths_in(line))
        .find_map(|path| container.mount_of(path));
    named.or_else(|| {
        container
            .mounts()
            .find(|mount| !mount.is_configuration() && !mount.mount.flag("/readOnly"))
    })
}
