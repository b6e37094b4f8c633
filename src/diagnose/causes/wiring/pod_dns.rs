use serde_json::Value;

use super::settings::{self, Directory};
use crate::diagnose::prelude::*;
use crate::k8s::slim::Dns;

cause! {
    id: "pod-dns",
    on: Workload,
    about: "The pods' `dnsPolicy` or `dnsConfig` keeps them from the cluster's DNS, so the names of Services do not resolve. The policy is set to ask the cluster first.",
}

async fn check(cx: &WorkloadContext<'_>) -> Option<Diagnosis> {
    let dns = Dns::of(cx.template()?).filter(|_| settings::may_be_miswired(cx))?;
    let (target, settings) = (cx.target, settings::read(cx).await);
    let directory = Directory::read(cx, &settings, Some("kube-system")).await?;
    let services = directory.services();
    let verdict = |address: &crate::logs::Address| {
        let (home, name) = services.resolve(address, &target.namespace)?;
        services
            .has(home, name)
            .then(|| services.is_unresolvable(&dns, address, &target.namespace))
    };
    let is_doubted =
        |address: &crate::logs::Address| verdict(address).is_some_and(|it| it != Some(false));
    let needed = settings
        .iter()
        .filter(|it| is_doubted(&it.destination.address))
        .max_by_key(|it| verdict(&it.destination.address));
    let is_ours = |error: &ErrorLine| {
        let blames_server = matches!(&dns, Dns::Own { nameservers, .. } if nameservers.iter().any(|it| error.line.contains(&format!("{it}:53"))));
        blames_server
            || error.class() == Some(ErrorClass::Lookup)
                && (needed.is_some()
                    || crate::logs::Address::all_in(&error.message)
                        .iter()
                        .any(is_doubted))
    };
    let logged = settings::logged(cx, is_ours).await;
    let proof = match needed.and_then(|it| verdict(&it.destination.address)) {
        _ if logged.is_some() => Proof::Stated,
        Some(Some(true)) => Proof::Strong,
        Some(_) if !cx.inquiry.is_followed() || cx.failing_pod().is_some() => Proof::Likely,
        _ => return None,
    };
    let (how, field) = match &dns {
        Dns::Node => ("dnsPolicy Default sends its look-ups to the node's resolver".to_owned(), "dnsPolicy"),
        Dns::HostNetwork => ("on the host's network, dnsPolicy ClusterFirst sends its look-ups to the node's resolver".to_owned(), "hostNetwork"),
        Dns::Own { nameservers, .. } => (format!("dnsPolicy None sends its look-ups to the nameserver {}", listed(nameservers)), "dnsConfig"),
    };
    let what = needed.map_or("the names of Services".to_owned(), |it| {
        it.destination.address.host.clone()
    });
    let on_host = cx.template()?.host_network == Some(true);
    let policy = if on_host {
        "ClusterFirstWithHostNet"
    } else {
        "ClusterFirst"
    };
    // Under that policy a `dnsConfig` comes after the cluster's own server and domains, so it can stay.
    let cure = cx.edit(
        "dnsPolicy",
        Value::from(policy),
        format!("Only {policy} makes the names of Services resolve in its pods."),
    );
    let hypothesis = format!(
        "{target} cannot resolve {what}, because its pod's DNS settings leave out the cluster's DNS: {how}."
    );
    Some(
        Diagnosis::new(Category::Config, proof, hypothesis)
            .brief("its DNS settings skip cluster DNS")
            .citing([
                Some(cx.cite(Field::Setting(field))),
                logged,
                needed.and_then(|it| it.cite(cx)),
            ])
            .suspecting([
                Suspect::Field("dnsPolicy"),
                Suspect::Field("dnsConfig"),
                Suspect::Field("hostNetwork"),
            ])
            .curing(cure.filter(|_| proof >= Proof::Strong))
            .advising(format!("Set dnsPolicy to {policy}.")),
    )
}
