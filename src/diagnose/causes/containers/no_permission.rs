//! The container's user may not use a file or a port.

use super::place::{Place, because};
use crate::diagnose::prelude::*;

cause! {
    id: "no-permission",
    on: ErrorLine,
    about: "The user that the container runs as may not use a file, or bind a low port.",
}

async fn check(cx: &ErrorContext<'_>) -> Option<Diagnosis> {
    let place = Place::of_error(cx, ErrorClass::Permission)?;
    let path = place.as_ref().map_or("a file", |place| &place.path);
    let mount = place.as_ref().and_then(|place| place.mount);
    let own = cx
        .container
        .spec
        .security_context
        .as_ref()
        .and_then(|own| own.run_as_user);
    let shared = cx
        .pod
        .spec
        .security_context
        .as_ref()
        .and_then(|pod| pod.run_as_user);
    let user = own
        .or(shared)
        .map_or("the image's user".to_owned(), |user| {
            format!("runAsUser {user} in its securityContext")
        });
    let (what, advice) = match mount {
        _ if pattern!(r"bind|listen").is_match(&cx.line.message) => (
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
    let of_user = own.map(|_| cx.cite(Part::SecurityContext));
    let of_user =
        of_user.or_else(|| shared.map(|_| cx.pod.cite(Field::Setting("securityContext"))));
    let is_named =
        place.as_ref().is_some_and(|place| place.is_stated) && cx.exit_code() != Some(126);
    let proof = if is_named {
        Proof::Strong
    } else {
        Proof::Likely
    };
    Some(
        because(
            cx,
            Category::Config,
            proof,
            &format!("{user} has no permission to {what}"),
        )
        .brief(format!("no permission to {what}"))
        .citing([of_user, mount.map(|mount| cx.cite_mount(&mount))])
        .advising(advice)
        .suspecting([
            Suspect::Field("securityContext"),
            Suspect::Field(".volume"),
            Suspect::Code,
        ]),
    )
}
