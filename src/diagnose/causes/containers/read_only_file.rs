//! The program writes where it may only read.

use super::place::{Place, because};
use crate::diagnose::prelude::*;

cause! {
    id: "read-only-file",
    on: ErrorLine,
    about: "The program writes to a read-only mount or root filesystem, or its disk has turned read-only.",
}

async fn check(cx: &ErrorContext<'_>) -> Option<Diagnosis> {
    let place = Place::of_error(cx, ErrorClass::ReadOnly)?;
    let path = place.as_ref().map_or("a file", |place| &place.path);
    let mount = place
        .as_ref()
        .filter(|place| place.is_stated)
        .and_then(|place| place.mount);
    let security = cx.container.spec.security_context.as_ref();
    let is_root_locked = security.is_some_and(|own| own.read_only_root_filesystem == Some(true));
    let (category, why, proof, advice) = match mount {
        Some(mount) if mount.is_read_only() => (
            Category::Config,
            format!("{mount} is mounted readOnly"),
            Some(cx.cite_mount(&mount)),
            "Mount a writable volume there.",
        ),
        None if is_root_locked => (
            Category::Config,
            "its securityContext sets readOnlyRootFilesystem".to_owned(),
            Some(cx.cite(Part::SecurityContext)),
            "Mount an emptyDir where the program writes.",
        ),
        _ => (
            Category::Infrastructure,
            "the filesystem has turned read-only, though the spec does not ask for that".to_owned(),
            mount.map(|mount| cx.cite_mount(&mount)),
            "Check the disk and the node's kernel log.",
        ),
    };
    let suspects = [
        Suspect::Field("readOnly"),
        Suspect::Field(".volumeMounts"),
        Suspect::Code,
    ];
    let diagnosis = because(
        cx,
        category,
        Proof::Strong,
        &format!("it writes to {path} while {why}"),
    )
    .brief(format!("{path} is read-only"))
    .citing([proof])
    .advising(advice);
    Some(
        diagnosis.suspecting(
            suspects
                .into_iter()
                .filter(|_| category == Category::Config),
        ),
    )
}
