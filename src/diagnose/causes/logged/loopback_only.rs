//! A Ready server listens only on its pod's loopback address, so that no other pod can reach it.

use crate::diagnose::prelude::*;

cause! {
    id: "loopback-only",
    on: ReadyContainer,
    about: "A caller fails on a server that passes its probes and says that it listens only on loopback.",
}

async fn check(cx: &ContainerContext<'_>) -> Option<Diagnosis> {
    require(
        cx.inquiry.is_followed()
            && cx
                .pod
                .containers()
                .all(|it| it.role == Role::Init || it.name() == cx.container.name()),
    )?;
    // The kubelet reaches the pod from outside too, unless its probe runs a command.
    require(cx.container.probes().all(|probe| probe.exec.is_some()))?;
    let log = cx.log().await;
    let listening = log.listening();
    let (address, line) = listening.first()?;
    require(listening.iter().all(|(address, _)| address.is_loopback()))?;
    let hypothesis = format!(
        "{} listens only on {address}, which no other pod can reach.",
        cx.who()
    );
    Some(
        Diagnosis::new(Category::Config, Proof::Strong, hypothesis)
            .brief(format!("listens only on {address}"))
            .citing([log.quote_line(line)])
            .advising("Have it listen on 0.0.0.0.")
            .suspecting([Suspect::Input, Suspect::Code]),
    )
}
