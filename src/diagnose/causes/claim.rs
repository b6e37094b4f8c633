//! A PersistentVolumeClaim is absent, or cannot be bound.

use serde_json::Value;

use super::exhaustion;
use crate::diagnose::diagnosis::{CERTAIN, Diagnosis, LIKELY, STRONG, Suspect, quoted};
use crate::diagnose::inquiry::Inquiry;
use crate::diagnose::objects::{is_deleted, latest, listed, name};
use crate::diagnose::patient::Patient;
use crate::incident::{Category, Target};
use crate::text::{self, Json};

pub async fn of_pod(inquiry: &Inquiry<'_>, patient: &Patient<'_>) -> Option<Diagnosis> {
    let (namespace, target) = (patient.namespace(), &patient.workload.target);
    let seen = inquiry.named("get_claims", namespace, "").await;
    if seen.failure().is_some() {
        return None;
    }
    let claims = seen.data().list("/claims");
    for volume in patient.pod().list("/spec/volumes") {
        let wanted = match volume.text("/persistentVolumeClaim/claimName") {
            "" if volume.get("ephemeral").is_some() => {
                format!("{}-{}", name(patient.pod()), volume.text("/name"))
            }
            "" => continue,
            wanted => wanted.to_owned(),
        };
        let found = match claims.iter().find(|claim| name(claim) == wanted) {
            Some(claim) => unbound(inquiry, claim, true)
                .await
                .map(|diagnosis| Diagnosis {
                    hypothesis: format!(
                        "A pod of {target} cannot be scheduled: its {}",
                        diagnosis.hypothesis
                    ),
                    ..diagnosis
                }),
            None => {
                let near = text::near_miss(&wanted, claims.iter().map(name));
                let hypothesis = format!(
                    "A pod of {target} cannot be scheduled: it needs the PersistentVolumeClaim {wanted}, which does not exist."
                );
                let absent = Diagnosis::new(Category::Config, CERTAIN, hypothesis)
                    .suggesting("claim", near)
                    .citing([seen.quote_item(near)]);
                Some(absent.advising("Create the claim, or correct claimName."))
            }
        };
        if let Some(diagnosis) = found {
            return Some(diagnosis.suspecting([Suspect::Named(wanted)]));
        }
    }
    None
}

pub async fn diagnose(inquiry: &Inquiry<'_>, namespace: &str, wanted: &str) -> Option<Diagnosis> {
    let seen = inquiry.named("get_claims", namespace, "").await;
    let claim = seen
        .data()
        .list("/claims")
        .iter()
        .find(|claim| name(claim) == wanted && !is_deleted(claim))?;
    match unbound(inquiry, claim, false).await {
        Some(diagnosis) => Some(diagnosis),
        None => exhaustion::full_claim(inquiry, namespace, wanted).await,
    }
}

async fn unbound(inquiry: &Inquiry<'_>, claim: &Value, is_awaited: bool) -> Option<Diagnosis> {
    let (namespace, wanted) = (claim.text("/metadata/namespace"), name(claim));
    let seen = inquiry.named("get_claims", namespace, "").await;
    let subject = format!("PersistentVolumeClaim {wanted}");
    let proof = seen.quote(&[wanted]);
    match claim.text("/status/phase") {
        _ if is_deleted(claim) => {
            let deleted = Diagnosis::new(
                Category::Config,
                CERTAIN,
                format!("{subject} is being deleted."),
            );
            return Some(
                deleted.citing([proof]).advising(
                    "Save the data, let the deletion finish, and create the claim again.",
                ),
            );
        }
        "Bound" => return None,
        "Lost" => {
            let lost = Diagnosis::new(
                Category::Infrastructure,
                CERTAIN,
                format!(
                    "{subject} has lost its PersistentVolume {}.",
                    claim.text("/spec/volumeName")
                ),
            );
            return Some(
                lost.citing([proof])
                    .advising("Restore the volume, or create the claim again."),
            );
        }
        _ => {}
    }
    let (classes, class_name) = (
        seen.data().list("/classes"),
        claim.text("/spec/storageClassName"),
    );
    let class = classes.iter().find(|class| name(class) == class_name);
    let events = inquiry
        .events(&Target::new(namespace, "PersistentVolumeClaim", wanted))
        .await;
    let said = latest(
        events.items(),
        &[
            "ProvisioningFailed",
            "ExternalProvisioning",
            "FailedBinding",
            "VolumeMismatch",
        ],
    );
    if !is_awaited
        && said.is_none()
        && class.is_some_and(|class| class.text("/volumeBindingMode") == "WaitForFirstConsumer")
    {
        return None;
    }
    let provisioner = class.map_or("", |class| class.text("/provisioner"));
    let diagnosis = if !matches!(provisioner, "" | "kubernetes.io/no-provisioner") {
        let hypothesis = format!(
            "{subject} is Pending: the provisioner {provisioner} of StorageClass {class_name} has made no volume."
        );
        Diagnosis::new(Category::Infrastructure, STRONG, hypothesis)
            .adding(said.map(|message| format!("Its last event is {}.", quoted(message))))
            .advising("Check that the provisioner runs, and read its log.")
    } else if let Some(mismatch) = unfit_volumes(inquiry, claim).await {
        mismatch
    } else if class.is_none() && !class_name.is_empty() {
        Diagnosis::new(Category::Config, CERTAIN, format!("{subject} is Pending: it names the StorageClass {class_name}, which does not exist."))
            .suggesting("StorageClass", text::near_miss(class_name, classes.iter().map(name)))
            .advising(format!("Create that class, or create the claim again with one that exists ({}).", listed(classes.iter().map(name))))
    } else {
        let source = match (claim.text("/spec/volumeName"), class_name) {
            ("", "") => "it has no StorageClass, there is no default one".to_owned(),
            ("", class) => format!("StorageClass {class} provisions nothing"),
            (volume, _) => format!("it names the volume {volume}"),
        };
        Diagnosis::new(
            Category::Config,
            LIKELY,
            format!("{subject} is Pending: {source}, and no free PersistentVolume matches it."),
        )
        .advising("Create a PersistentVolume for it, or use a class that provisions one.")
    };
    Some(diagnosis.citing([
        said.and_then(|message| events.quote_message(message)),
        proof,
    ]))
}

/// A volume of the claim's class exists, and is too small, of another access mode, or taken.
async fn unfit_volumes(inquiry: &Inquiry<'_>, claim: &Value) -> Option<Diagnosis> {
    let volumes = inquiry.list("PersistentVolume", "").await;
    let is_candidate = |volume: &&Value| match claim.text("/spec/volumeName") {
        "" => volume.text("/spec/storageClassName") == claim.text("/spec/storageClassName"),
        named => name(volume) == named,
    };
    let volume = volumes
        .items()
        .iter()
        .filter(is_candidate)
        .max_by_key(|volume| volume.text("/status/phase") == "Available")?;
    let (asked, offered) = (
        claim.text("/spec/resources/requests/storage"),
        volume.text("/spec/capacity/storage"),
    );
    let modes = |object: &Value| {
        listed(
            object
                .list("/spec/accessModes")
                .iter()
                .map(|mode| mode.text("")),
        )
    };
    let why = if volume.text("/status/phase") != "Available" {
        format!(
            "is {} (claim {})",
            volume.text("/status/phase"),
            volume.text("/spec/claimRef/name")
        )
    } else if text::quantity(offered) < text::quantity(asked) {
        format!("holds {offered}, and the claim asks for {asked}")
    } else if !claim
        .list("/spec/accessModes")
        .iter()
        .all(|mode| volume.list("/spec/accessModes").contains(mode))
    {
        format!(
            "offers {}, and the claim asks for {}",
            modes(volume),
            modes(claim)
        )
    } else {
        "differs in its class, labels, volume mode or node affinity".to_owned()
    };
    let class = claim.text("/spec/storageClassName");
    let hypothesis = format!(
        "PersistentVolumeClaim {} is Pending: the nearest PersistentVolume of class “{class}”, {}, {why}.",
        name(claim),
        name(volume)
    );
    Some(
        Diagnosis::new(Category::Config, STRONG, hypothesis)
            .citing([volumes.quote(&[name(volume)])])
            .advising("Create a volume that fits, or a claim that fits this one."),
    )
}
