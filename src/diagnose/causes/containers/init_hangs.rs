//! An init container never finishes.

use crate::diagnose::prelude::*;
use crate::k8s::core::Service;
use crate::logs::Address;

cause! {
    id: "init-hangs",
    on: Container,
    about: "An init container keeps running, so the pod's other containers never start.",
}

async fn check(cx: &ContainerContext<'_>) -> Option<Diagnosis> {
    require(cx.container.role == Role::Init && !cx.exits() && cx.container.has_run())?;
    let log = cx.log().await;
    let last = log.last_words();
    if let Some(absent) = absent_service(cx).await {
        return Some(absent.citing(last.map(|last| log.quote(&last))));
    }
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

/// A command that waits for a name, as with `nslookup`, has no address that a spec would show.
async fn absent_service(cx: &ContainerContext<'_>) -> Option<Diagnosis> {
    let addresses = Address::all_in(&cx.container.command_line());
    let (name, namespace) = addresses
        .iter()
        .filter(|one| !one.host.contains('.') || one.host.contains(".svc"))
        .find_map(|one| one.service(cx.namespace()))?;
    let seen = cx.inquiry.get::<Service>(namespace, name).await;
    require(seen.is_absent())?;
    let hypothesis = format!(
        "{} never finishes: it waits for the Service {name}, which does not exist in namespace {namespace}.",
        cx.who()
    );
    Some(
        Diagnosis::new(Category::Dependency, Proof::Plausible, hypothesis)
            .brief(format!("waits for the absent Service {name}"))
            .citing([seen.cite(Field::Summary)])
            .advising(format!("Create the Service {name}, or correct the name."))
            .suspecting([Suspect::Named(name.to_owned())]),
    )
}
