//! A file that the program needs is not there.

use super::place::{Place, because};
use crate::diagnose::prelude::*;
use crate::k8s::core::ConfigMap;
use crate::wording;

cause! {
    id: "absent-file",
    on: ErrorLine,
    about: "The program needs a file that is neither in its image nor on the volume mounted there. A ConfigMap's keys are named.",
}

async fn check(cx: &ErrorContext<'_>) -> Option<Diagnosis> {
    let place = Place::of_error(cx, ErrorClass::NoFile)??;
    // For these two codes it is the shell that speaks, of a program.
    require(place.is_stated && !matches!(cx.exit_code(), Some(126 | 127)))?;
    let diagnosis = match place.mount {
        Some(mount) => on_volume(cx, &place.path, mount).await?,
        None => nowhere(cx, &place.path),
    };
    let suspects = [
        Suspect::Field(".volume"),
        Suspect::Named(place.path.clone()),
        Suspect::Code,
    ];
    Some(
        diagnosis
            .brief(format!("no file {}", place.path))
            .suspecting(suspects),
    )
}

fn nowhere(cx: &ErrorContext<'_>, path: &str) -> Diagnosis {
    let mounts = || cx.container.mounts();
    let mounted = listed(mounts().map(|mount| format!("{mount} at {}", mount.path())));
    let why = format!("{path} is neither in its image nor on a volume");
    because(cx, Category::Config, Proof::Likely, &why)
        .adding(Some(format!("Its mounts: {mounted}.")))
        .citing(mounts().take(2).map(|mount| cx.cite_mount(&mount)))
        .advising("Mount the file where the program looks, or correct the path.")
}

async fn on_volume(cx: &ErrorContext<'_>, path: &str, mount: Mount<'_>) -> Option<Diagnosis> {
    // What was there while the pod worked, and has gone, is the pod's own state.
    require(!(mount.ends_with_pod() && cx.has_worked()))?;
    let category = match mount.is_configuration() || mount.ends_with_pod() {
        true => Category::Config,
        false => Category::Application,
    };
    let why = format!("{mount}, mounted at {}, has no file {path}", mount.path());
    let diagnosis = because(cx, category, Proof::Strong, &why)
        .citing([cx.cite_mount(&mount)])
        .advising("Supply the file, or correct the path. A new pod would lack it too.");
    let Some(source) = &mount.volume.config_map else {
        return Some(diagnosis);
    };
    let seen = cx
        .inquiry
        .get::<ConfigMap>(cx.namespace(), &source.name)
        .await;
    let data = seen.value().and_then(|map| map.data.as_ref());
    let keys = || data.into_iter().flatten().map(|(key, _)| key.as_str());
    let near = wording::near_miss(path.rsplit('/').next()?, keys()).or(keys().next());
    let told = near.map(|near| format!("Its keys: {}.", listed([near].into_iter().chain(keys()))));
    Some(
        diagnosis
            .adding(told)
            .citing(near.map(|key| seen.cite(Field::Key(key)))),
    )
}
