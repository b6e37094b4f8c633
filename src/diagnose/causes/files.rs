//! The program cannot read or write a file, or bind its port, and the pod's spec says why.

use crate::diagnose::container::{Container, Mount, Role};
use crate::diagnose::diagnosis::{Diagnosis, LIKELY, STRONG, Suspect, quoted};
use crate::diagnose::inquiry::Inquiry;
use crate::diagnose::log::Log;
use crate::diagnose::objects::{entries, listed};
use crate::diagnose::patient::Patient;
use crate::diagnose::reading::complaint::{Complaint, Weight};
use crate::diagnose::reading::paths::paths_in;
use crate::diagnose::reading::trouble::Trouble;
use crate::incident::Category;
use crate::text::{self, Json};

/// The file that a complaint is about.
pub struct Place<'a> {
    /// Empty when only the volume could be told.
    pub path: String,
    /// None for the container's own filesystem.
    pub mount: Option<Mount<'a>>,
}

/// A path in the message, or else one on a volume in the lines before, or else the only volume that the program writes to.
pub fn locate<'a>(patient: &Patient<'a>, complaint: &Complaint) -> Option<Place<'a>> {
    let container = patient.container;
    let on_volume = |path: &str| {
        Some(Place {
            path: path.to_owned(),
            mount: Some(container.mount_of(path)?),
        })
    };
    let stated = paths_in(&complaint.message);
    if let Some(first) = stated.first() {
        return stated
            .iter()
            .find_map(|path| on_volume(path))
            .or(Some(Place {
                path: (*first).to_owned(),
                mount: None,
            }));
    }
    let mut earlier = complaint
        .context
        .iter()
        .flat_map(|line| paths_in(line))
        .filter_map(on_volume);
    let mut writable = container
        .mounts()
        .filter(|mount| !mount.is_configuration() && !mount.mount.flag("/readOnly"));
    earlier
        .find(|place| {
            place
                .mount
                .as_ref()
                .is_some_and(|mount| !mount.is_configuration())
        })
        .or_else(|| match (writable.next(), writable.next()) {
            (Some(only), None) => Some(Place {
                path: String::new(),
                mount: Some(only),
            }),
            _ => None,
        })
}

pub async fn diagnose(
    inquiry: &Inquiry<'_>,
    patient: &Patient<'_>,
    log: &Log,
    complaint: &Complaint,
) -> Option<Diagnosis> {
    if complaint.weight == Weight::Warning {
        return None;
    }
    let place = locate(patient, complaint).filter(|place| !place.path.is_empty());
    let mount = place.as_ref().and_then(|place| place.mount.as_ref());
    let path = place.as_ref().map_or("a file", |place| &place.path);
    let is_stated = complaint.message.contains(path);
    let found = match (Trouble::of(&complaint.message), mount) {
        (Some(Trouble::ReadOnly), _) => read_only(patient, path, mount.filter(|_| is_stated)),
        (Some(Trouble::Permission), _) => forbidden(patient, complaint, path, mount),
        (Some(Trouble::PortTaken), _) => port_taken(patient),
        (Some(Trouble::NoFile), _) if is_stated => absent(inquiry, patient, path, mount).await?,
        (_, Some(mount)) if mount.is_configuration() => Diagnosis::new(
            Category::Config,
            STRONG,
            format!("it rejects the file {path}, which comes from {mount}"),
        )
        .advising(format!(
            "Correct that file in {mount}. A new pod would read the same one."
        ))
        .suspecting([Suspect::Named(mount.name().to_owned())])
        .suspecting(
            complaint
                .is_of_versions()
                .then_some(Suspect::Field(".image")),
        ),
        _ => return None,
    };
    let (why, more) = found
        .hypothesis
        .split_once('\n')
        .unwrap_or((&found.hypothesis, ""));
    let hypothesis = format!(
        "{} {} because {why}: {}. {more}",
        patient.who(),
        patient.symptom(),
        quoted(&complaint.message)
    )
    .trim()
    .to_owned();
    Some(
        Diagnosis {
            hypothesis,
            ..found
        }
        .led_by(log.quote(complaint))
        .citing([mount.and_then(|mount| patient.quote_mount(mount))]),
    )
}

fn read_only(patient: &Patient<'_>, path: &str, mount: Option<&Mount<'_>>) -> Diagnosis {
    let is_root_locked = patient
        .container
        .spec
        .flag("/securityContext/readOnlyRootFilesystem");
    let (category, why, advice) = match mount {
        Some(mount)
            if mount.is_configuration()
                || mount.mount.flag("/readOnly")
                || mount.volume.flag("/persistentVolumeClaim/readOnly") =>
        {
            (
                Category::Config,
                format!("{mount} is mounted readOnly"),
                "Mount a writable volume there.",
            )
        }
        None if is_root_locked => (
            Category::Config,
            "its securityContext sets readOnlyRootFilesystem".to_owned(),
            "Mount an emptyDir where the program writes.",
        ),
        _ => (
            Category::Infrastructure,
            "the filesystem has turned read-only, though the spec does not ask for that".to_owned(),
            "Check the disk and the node's kernel log.",
        ),
    };
    Diagnosis::new(category, STRONG, format!("it writes to {path} while {why}"))
        .citing([patient
            .quote(&["readOnlyRootFilesystem"])
            .filter(|_| mount.is_none())])
        .advising(advice)
        .suspecting([
            Suspect::Field("readOnly"),
            Suspect::Field(".volumeMounts"),
            Suspect::Code,
        ])
}

fn forbidden(
    patient: &Patient<'_>,
    complaint: &Complaint,
    path: &str,
    mount: Option<&Mount<'_>>,
) -> Diagnosis {
    let user = patient
        .container
        .spec
        .int("/securityContext/runAsUser")
        .or(patient.pod().int("/spec/securityContext/runAsUser"));
    let user = user.map_or("the image's user".to_owned(), |user| {
        format!("runAsUser {user} in its securityContext")
    });
    let (what, advice) = match mount {
        _ if complaint.message.contains("bind") || complaint.message.contains("listen") => (
            "bind its port".to_owned(),
            "Listen on a port above 1023, or add the capability NET_BIND_SERVICE.",
        ),
        Some(mount) => (
            format!("use {path} on {mount}"),
            "Set fsGroup or the files' mode, or run as their owner.",
        ),
        None => (
            format!("use {path}"),
            "Run as a user who may, or mount a writable volume there.",
        ),
    };
    Diagnosis::new(
        Category::Config,
        LIKELY,
        format!("{user} has no permission to {what}"),
    )
    .citing([patient.quote(&["runAsUser"])])
    .advising(advice)
    .suspecting([
        Suspect::Field("securityContext"),
        Suspect::Field(".volume"),
        Suspect::Code,
    ])
}

fn port_taken(patient: &Patient<'_>) -> Diagnosis {
    let others: Vec<_> = Container::all_of(patient.pod())
        .filter(|other| other.role != Role::Init && other.name() != patient.container.name())
        .map(|other| other.name())
        .collect();
    let holder = match (patient.pod().flag("/spec/hostNetwork"), others.is_empty()) {
        (true, _) => "something on the node, whose ports it shares through hostNetwork".to_owned(),
        (false, false) => format!("another container of the pod ({})", listed(others)),
        (false, true) => "a second listener of its own".to_owned(),
    };
    let ports = listed(patient.container.known_ports());
    Diagnosis::new(
        Category::Config,
        LIKELY,
        format!("its port ({ports}) is taken by {holder}").replace(" (none)", ""),
    )
    .advising("Give each listener a port of its own.")
    .suspecting([Suspect::Code, Suspect::Input, Suspect::Field("hostNetwork")])
}

/// A second line in the hypothesis becomes a sentence of its own.
async fn absent(
    inquiry: &Inquiry<'_>,
    patient: &Patient<'_>,
    path: &str,
    mount: Option<&Mount<'_>>,
) -> Option<Diagnosis> {
    let suspects = [
        Suspect::Field(".volume"),
        Suspect::Named(path.to_owned()),
        Suspect::Code,
    ];
    let Some(mount) = mount else {
        let mounts: Vec<_> = patient.container.mounts().collect();
        let mounted = listed(
            mounts
                .iter()
                .map(|mount| format!("{mount} at {}", mount.path())),
        );
        let diagnosis = Diagnosis::new(
            Category::Config,
            LIKELY,
            format!("{path} is neither in its image nor on a volume\nIts mounts: {mounted}."),
        );
        let diagnosis = diagnosis.citing(
            mounts
                .iter()
                .take(2)
                .map(|mount| patient.quote_mount(mount)),
        );
        return Some(
            diagnosis
                .advising("Mount the file where the program looks, or correct the path.")
                .suspecting(suspects),
        );
    };
    // What was there while the pod worked, and has gone, is the pod's own state.
    if mount.ends_with_pod() && patient.has_worked() {
        return None;
    }
    let category = if mount.is_configuration() || mount.ends_with_pod() {
        Category::Config
    } else {
        Category::Application
    };
    let mut diagnosis = Diagnosis::new(
        category,
        STRONG,
        format!("{mount}, mounted at {}, has no file {path}", mount.path()),
    );
    if mount.kind() == "configMap" {
        let seen = inquiry
            .object(
                "ConfigMap",
                patient.namespace(),
                mount.volume.text("/configMap/name"),
            )
            .await;
        let keys = || entries(seen.data().at("/data")).map(|(key, _)| key);
        let near =
            text::near_miss(path.rsplit('/').next().unwrap_or(path), keys()).or(keys().next());
        if near.is_some() {
            diagnosis.hypothesis +=
                &format!("\nIts keys: {}.", listed(near.into_iter().chain(keys())));
        }
        diagnosis = diagnosis.citing([near.and_then(|key| seen.quote(&[key]))]);
    }
    Some(
        diagnosis
            .advising("Supply the file, or correct the path. A new pod would lack it too.")
            .suspecting(suspects),
    )
}
