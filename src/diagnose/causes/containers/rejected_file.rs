//! The program rejects a file that comes from a ConfigMap or a Secret.

use super::place::{Place, because};
use crate::diagnose::prelude::*;

cause! {
    id: "rejected-file",
    on: ErrorLine,
    about: "The program's error names a file that is mounted from a ConfigMap or a Secret.",
}

async fn check(cx: &ErrorContext<'_>) -> Option<Diagnosis> {
    use ErrorClass::{Leftover, Setting};
    require(cx.line.weight != Weight::Warning)?;
    require(matches!(cx.line.class(), None | Some(Setting | Leftover)))?;
    let place = Place::of(cx.container, cx.line)?;
    let mount = place.mount.filter(Mount::is_configuration)?;
    require(!matches!(cx.exit_code(), Some(126 | 127)))?;
    let why = format!(
        "it rejects the file {}, which comes from {mount}",
        place.path
    );
    let diagnosis = because(cx, Category::Config, Proof::Strong, &why)
        .brief(format!("rejects {} from {mount}", place.path))
        .citing([cx.cite_mount(&mount)])
        .advising(format!(
            "Correct that file in {mount}. A new pod would read the same one."
        ))
        .suspecting([Suspect::Named(mount.name().to_owned())]);
    Some(diagnosis.suspecting(cx.line.is_of_versions().then_some(Suspect::Field(".image"))))
}
