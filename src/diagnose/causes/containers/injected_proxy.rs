//! A mesh's proxy is a dependency: no revision of the workload brought it, and none cures it.

use crate::diagnose::prelude::*;
use crate::logs::Address;

cause! {
    id: "injected-container",
    on: Container,
    about: "A container that admission added to the pod, such as a mesh's proxy or a secrets agent, fails or cannot reach its control plane.",
}

/// The error must be among this many last lines.
const RECENT: usize = 12;

async fn check(cx: &ContainerContext<'_>) -> Option<Diagnosis> {
    require(cx.is_injected() && cx.container.has_run())?;
    let (log, name) = (cx.log().await, cx.container.name());
    let opening = format!(
        "The pods of {} are held back by their injected sidecar {name}",
        cx.workload.target
    );
    let Some((line, class, address)) = unreachable(cx, log.lines()) else {
        let last = log.decisive().cloned().or_else(|| log.last_words())?;
        let hypothesis = format!(
            "{opening}, which {}. It logs {}.",
            cx.symptom(),
            quoted(&last.message)
        );
        return Some(
            Diagnosis::new(Category::Dependency, Proof::Plausible, hypothesis)
                .brief(format!("its injected {name} fails"))
                .citing([log.quote(&last), cx.cite(Part::State)])
                .advising("Check what injects it, the annotations that configure it, and the server that it talks to."),
        );
    };
    // A name that does not resolve says more of the pod's DNS than of the control plane.
    let proof = if class == ErrorClass::Lookup {
        Proof::Plausible
    } else {
        Proof::Strong
    };
    let diagnosis = Diagnosis::new(Category::Dependency, proof, format!("{opening}, which cannot reach its control plane at {address}."))
        .brief(format!("{name} cannot reach {address}"))
        .citing([log.quote_line(line), cx.cite(Part::State)])
        .advising(format!("Check {address}, and the network policies and firewalls on the way to it. Neither a rollback nor a new pod changes that."));
    let Some((service, namespace)) = address
        .service(cx.namespace())
        .filter(|_| proof == Proof::Strong)
    else {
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

fn unreachable<'l>(
    cx: &ContainerContext<'_>,
    lines: &'l [String],
) -> Option<(&'l str, ErrorClass, Address)> {
    let (line, class, dialled) = lines.iter().rev().take(RECENT).find_map(|line| {
        let class = ErrorClass::of(line).filter(|class| class.is_network())?;
        let call = line
            .rsplit_once("dial")
            .map_or(line.as_str(), |(_, call)| call);
        let remote = Address::all_in(call)
            .into_iter()
            .next()
            .filter(|address| !address.is_local())?;
        Some((line, class, remote))
    })?;
    // The error has the address that was dialled, and the settings or an earlier line have its name.
    let settings = cx.container.env().map(|(_, value)| value);
    let mut known = settings
        .chain(lines.iter().map(String::as_str))
        .flat_map(Address::written_in);
    let named = known.find(|known| {
        dialled.is_ip() && known.port == dialled.port && !known.is_ip() && !known.is_local()
    });
    Some((line, class, named.unwrap_or(dialled)))
}
