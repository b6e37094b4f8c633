//! The program will not run as root.

use super::wording::{because, class_of};
use crate::diagnose::prelude::*;

cause! {
    id: "runs-as-root",
    on: ErrorLine,
    about: "The program refuses to start as root, and the pod names no other user.",
}

async fn check(cx: &ErrorContext<'_>) -> Option<Diagnosis> {
    require(class_of(cx)? == ErrorClass::Root)?;
    Some(
        because(cx, Category::Config, Proof::Strong, "it is started as root, which it refuses")
            .brief("refuses to run as root")
            .advising("Set runAsUser in its securityContext, or start it through its image's entrypoint, which changes user.")
            .suspecting([Suspect::Field("securityContext"), Suspect::Code]),
    )
}
