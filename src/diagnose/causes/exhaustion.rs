//! The program runs out of disk space, heap or file handles.

use serde_json::{Value, json};

use crate::diagnose::diagnosis::{CERTAIN, Diagnosis, LIKELY, STRONG, Suspect, quoted};
use crate::diagnose::inquiry::Inquiry;
use crate::diagnose::objects::name;
use crate::diagnose::old_log::Log;
use crate::diagnose::patient::{Patient, Workload};
use crate::diagnose::reading::complaint::Complaint;
use crate::diagnose::reading::trouble::Trouble;
use crate::incident::{Category, IncidentKind};
use crate::text::{self, Json};

/// The share of a volume above which it counts as full.
const FULL: f64 = 0.9;

pub fn diagnose(patient: &Patient<'_>, log: &Log, complaint: &Complaint) -> Option<Diagnosis> {
    let (who, said) = (
        format!("{} {}", patient.who(), patient.symptom()),
        quoted(&complaint.message),
    );
    // A process that lives on keeps what it leaked. One that exits has already lost it.
    let leak = |what: &str| {
        let reason = format!(
            "The process worked until it ran out of {what}, and a new one starts with none in use."
        );
        super::legacy::stopped_working(patient)
            .then(|| patient.replacement(reason))
            .flatten()
    };
    let diagnosis = match Trouble::of(&complaint.message)? {
        Trouble::DiskFull => full_disk(patient, complaint),
        Trouble::Memory => {
            let limit = patient.container.spec.text("/resources/limits/memory");
            Diagnosis::new(
                Category::ResourceLimit,
                STRONG,
                format!("{who} because the program runs out of memory: {said}."),
            )
            .adding(
                (!limit.is_empty()).then(|| format!("The container's memory limit is {limit}.")),
            )
            .citing([patient.quote(&["limits", "memory"])])
            .advising("Raise the heap size together with the memory limit, or find what grows.")
            .suspecting([
                Suspect::Lowered("limits.memory"),
                Suspect::Code,
                Suspect::Input,
            ])
            .curing(leak("memory"))
        }
        Trouble::Handles => Diagnosis::new(
            Category::ResourceLimit,
            STRONG,
            format!("{who} because it runs out of file handles or processes: {said}."),
        )
        .advising("Find what it does not close, or raise the limit.")
        .suspecting([Suspect::Code, Suspect::Input])
        .curing(leak("handles")),
        _ => return None,
    };
    Some(diagnosis.led_by(log.quote(complaint)))
}

fn full_disk(patient: &Patient<'_>, complaint: &Complaint) -> Diagnosis {
    let (who, said) = (
        format!("{} {}", patient.who(), patient.symptom()),
        quoted(&complaint.message),
    );
    let Some(mount) = super::legacy::mount_in(patient, complaint) else {
        return Diagnosis::new(
            Category::ResourceLimit,
            LIKELY,
            format!("{who} because a disk is full: {said}."),
        )
        .advising("Free space on the node or the volume that it writes to.");
    };
    let limit = match mount.volume.text("/emptyDir/sizeLimit") {
        "" => String::new(),
        limit => format!(" at its sizeLimit of {limit}"),
    };
    let reason = format!(
        "The pod worked until {mount} filled up, and a new pod gets an empty one. It may fill again."
    );
    Diagnosis::new(
        Category::ResourceLimit,
        STRONG,
        format!(
            "{who} because {mount}, mounted at {}, is full{limit}: {said}.",
            mount.path()
        ),
    )
    .citing([patient.quote_mount(&mount)])
    .advising("Enlarge the volume, or write less to it. A new pod would run out of space alike.")
    .suspecting([Suspect::Lowered("sizeLimit")])
    .curing(
        (mount.ends_with_pod() && patient.has_worked())
            .then(|| patient.replacement(reason))
            .flatten(),
    )
}

/// Asks the kubelet, which is slow, so only when an alert or the operator points at this workload.
pub async fn full_volume(inquiry: &Inquiry<'_>, workload: &Workload) -> Option<Diagnosis> {
    if !matches!(
        inquiry.case.signal.kind,
        IncidentKind::VolumeFull | IncidentKind::Alert | IncidentKind::Requested
    ) {
        return None;
    }
    let has_claim = |pod: &&Value| {
        pod.list("/spec/volumes")
            .iter()
            .any(|volume| volume.get("persistentVolumeClaim").is_some())
    };
    fullest(inquiry, workload.pods().iter().find(has_claim)?, |_| true).await
}

pub async fn full_claim(inquiry: &Inquiry<'_>, namespace: &str, claim: &str) -> Option<Diagnosis> {
    let pods = inquiry
        .call("list_pods", json!({"namespace": namespace}))
        .await;
    let is_claim = |volume: &Value| volume.text("/persistentVolumeClaim/claimName") == claim;
    fullest(
        inquiry,
        pods.items()
            .iter()
            .find(|pod| pod.list("/spec/volumes").iter().any(is_claim))?,
        is_claim,
    )
    .await
}

async fn fullest(
    inquiry: &Inquiry<'_>,
    pod: &Value,
    is_wanted: impl Fn(&Value) -> bool,
) -> Option<Diagnosis> {
    let usage = inquiry
        .call(
            "get_usage",
            json!({"namespace": pod.text("/metadata/namespace"), "pod": name(pod)}),
        )
        .await;
    pod.list("/spec/volumes")
        .iter()
        .filter(|volume| is_wanted(volume))
        .find_map(|volume| {
            let claim = volume
                .pointer("/persistentVolumeClaim/claimName")?
                .as_str()?;
            let measured = usage
                .data()
                .list("/volumes")
                .iter()
                .find(|measured| measured.at("/name") == volume.at("/name"))?;
            let (used, capacity) = (
                measured.at("/used").as_f64()?,
                measured.at("/capacity").as_f64()?,
            );
            (capacity > 0.0 && used / capacity >= FULL).then(|| {
                let share = used / capacity * 100.0;
                let hypothesis = format!(
                    "PersistentVolumeClaim {claim} is {share:.0}% full, of {}.",
                    text::bytes_quantity(capacity)
                );
                Diagnosis::new(Category::ResourceLimit, CERTAIN, hypothesis)
                    .citing([usage.quote(&["volume", volume.text("/name")])])
                    .advising("Expand the claim, or delete data from it.")
            })
        })
}
