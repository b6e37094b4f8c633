//! A mesh's proxy is a dependency: no revision of the workload brought it, and none cures it.

use crate::diagnose::prelude::*;
use crate::logs::Address;

cause! {
    id: "injected-proxy",
    on: Container,
    about: "A container that admission added to the pod, such as a mesh's proxy, cannot reach its control plane.",
}

/// The error must be among this many last lines.
const RECENT: usize = 12;

async fn check(cx: &ContainerContext<'_>) -> Option<Diagnosis> {
    require(cx.is_injected() && cx.container.has_run())?;
    let log = cx.log().await;
    let is_network = |line: &&String| ErrorClass::of(line).is_some_and(ErrorClass::is_network);
    let mut recent = log.lines().iter().rev().take(RECENT).filter(is_network);
    let (line, dialled) = recent.find_map(|line| {
        let remote = Address::all_in(line)
            .into_iter()
            .find(|address| !address.is_local())?;
        Some((line, remote))
    })?;
    // The error has the address that was dialled, and the settings or an earlier line have its name.
    let settings = cx.container.env().map(|(_, value)| value);
    let mut known = settings
        .chain(log.lines().iter().map(String::as_str))
        .flat_map(Address::all_in);
    let named =
        known.find(|known| known.port == dialled.port && !known.is_ip() && !known.is_local());
    let address = named.unwrap_or(dialled);
    let name = cx.container.name();
    let hypothesis = format!(
        "The pods of {} are held back by their injected sidecar {name}, which cannot reach its control plane at {address}.",
        cx.workload.target
    );
    let diagnosis = Diagnosis::new(Category::Dependency, Proof::Strong, hypothesis)
        .brief(format!("{name} cannot reach {address}"))
        .citing([log.quote_line(line), cx.cite(Part::State)])
        .advising(format!("Check {address}, and the network policies and firewalls on the way to it. Neither a rollback nor a new pod changes that."));
    let Some((service, namespace)) = address.service(cx.namespace()) else {
        return Some(diagnosis);
    };
    Some(
        match cx
            .inquiry
            .follow(&Target::new(namespace, "Service", service))
            .await
        {
            Some(outage) => diagnosis.because(outage),
            None => diagnosis,
        },
    )
}
