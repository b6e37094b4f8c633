//! The program cannot write, because a volume or the node's disk is full.

use super::out_of_resources::is_in_shared_memory;
use super::wording::{because, class_of};
use crate::diagnose::causes::containers::place::Place;
use crate::diagnose::prelude::*;

cause! {
    id: "disk-full",
    on: ErrorLine,
    about: "A write fails for lack of space. The volume is named, and a new pod is proposed only where it is scratch space that goes with the pod.",
}

async fn check(cx: &ErrorContext<'_>) -> Option<Diagnosis> {
    require(class_of(cx)? == ErrorClass::DiskFull && !is_in_shared_memory(cx))?;
    let Some(mount) = Place::of(cx.container, cx.line).and_then(|place| place.mount) else {
        let found = because(cx, Category::ResourceLimit, Proof::Likely, "a disk is full")
            .brief("a disk is full");
        return Some(found.advising("Free space on the node or the volume that it writes to."));
    };
    let limit = mount
        .volume
        .empty_dir
        .as_ref()
        .and_then(|it| it.size_limit.as_ref());
    let limit = limit
        .map(|limit| format!(" at its sizeLimit of {}", limit.0))
        .unwrap_or_default();
    let reason = format!(
        "The pod worked until {mount} filled up, and a new pod gets an empty one. It may fill again."
    );
    Some(
        because(
            cx,
            Category::ResourceLimit,
            Proof::Strong,
            &format!("{mount}, mounted at {}, is full{limit}", mount.path()),
        )
        .brief(format!("{} is full", mount.path()))
        .citing([cx.cite_mount(&mount)])
        .advising(
            "Enlarge the volume, or write less to it. A new pod would run out of space alike.",
        )
        .suspecting([Suspect::Lowered("sizeLimit")])
        .curing(
            (mount.ends_with_pod() && cx.has_worked())
                .then(|| cx.replacement(reason))
                .flatten(),
        ),
    )
}
