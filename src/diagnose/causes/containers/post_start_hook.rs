//! A failing hook kills the container at each start.

use crate::diagnose::prelude::*;

cause! {
    id: "post-start-hook",
    on: Container,
    about: "The container's `postStart` hook fails, so the kubelet kills it.",
}

async fn check(cx: &ContainerContext<'_>) -> Option<Diagnosis> {
    let hook = cx.container.spec.lifecycle.as_ref()?.post_start.as_ref()?;
    let event = cx
        .events()
        .find(|event| or_empty(&event.reason) == "FailedPostStartHook")?;
    let command = hook
        .exec
        .as_ref()
        .map(|exec| items(&exec.command).join(" "));
    let request = hook
        .http_get
        .as_ref()
        .map(|get| format!("GET {}", or_empty(&get.path)));
    let what = quoted(&command.or(request)?);
    Some(
        Diagnosis::new(
            Category::Config,
            Proof::Stated,
            format!(
                "{} is killed at each start because its postStart hook {what} fails.",
                cx.who()
            ),
        )
        .brief("postStart hook fails")
        .citing([cx.pod.cite_event(event)])
        .advising("Correct or remove the hook.")
        .suspecting([Suspect::Field("lifecycle"), Suspect::Code]),
    )
}
