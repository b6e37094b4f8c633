//! An init container never finishes.

use crate::diagnose::prelude::*;

cause! {
    id: "init-hangs",
    on: Container,
    about: "An init container keeps running, so the pod's other containers never start.",
}

async fn check(cx: &ContainerContext<'_>) -> Option<Diagnosis> {
    require(cx.container.role == Role::Init && !cx.exits() && cx.container.has_run())?;
    let log = cx.log().await;
    let last = log.last_words();
    let hypothesis = format!(
        "{} never finishes, so the pod's other containers cannot start. It runs {}.",
        cx.who(),
        quoted(&cx.container.command_line())
    );
    Some(
        Diagnosis::new(Category::Application, Proof::Weak, hypothesis)
            .brief(format!(
                "init container {} never finishes",
                cx.container.name()
            ))
            .descriptive()
            .adding(
                last.as_ref()
                    .map(|last| format!("Its last line is {}.", quoted(&last.message))),
            )
            .citing([
                last.map(|last| log.quote(&last)),
                Some(cx.cite(Part::State)),
            ])
            .advising("Find out what the init container waits for.")
            .suspecting([Suspect::Code, Suspect::Input]),
    )
}
