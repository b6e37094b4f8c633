use super::service_absent::left_without;
use super::settings::{self, Directory, Setting};
use super::{edit, only};
use crate::diagnose::prelude::*;
use crate::k8s::Origin;
use crate::k8s::wiring::AddressFault;
use crate::logs::Address;

cause! {
    id: "wrong-address",
    on: Workload,
    about: "A variable, an argument or a ConfigMap names a Service that does not exist, or a port that it lacks. If one Service or port comes close, the setting is corrected.",
}

async fn check(cx: &WorkloadContext<'_>) -> Option<Diagnosis> {
    require(settings::may_be_miswired(cx))?;
    let settings = settings::read(cx).await;
    let from = &cx.target.namespace;
    require(
        settings
            .iter()
            .any(|it| it.destination.address.service(from).is_some()),
    )?;
    let mut directory = Directory::read(cx, &settings, None).await?;
    let all: Vec<_> = settings
        .iter()
        .map(|setting| &setting.destination)
        .collect();
    let faults_in = |directory: &Directory| -> Vec<(&Setting, AddressFault)> {
        let services = directory.services();
        settings
            .iter()
            .filter_map(|it| Some((it, services.fault(&it.destination, from, &all)?)))
            .collect()
    };
    if faults_in(&directory).iter().any(
        |(_, fault)| matches!(fault, AddressFault::NoService { meant, .. } if meant.is_empty()),
    ) {
        directory = Directory::read(cx, &settings, Some("")).await?;
    }
    cx.inquiry
        .checked(format!("the addresses in the settings of {}", cx.target));
    let mut found = Vec::new();
    for (setting, fault) in faults_in(&directory) {
        found.extend(explain(cx, setting, fault, &directory).await);
    }
    found.into_iter().rev().max_by_key(|one| one.proof)
}

async fn explain(
    cx: &WorkloadContext<'_>,
    setting: &Setting,
    fault: AddressFault,
    directory: &Directory,
) -> Option<Diagnosis> {
    let address = &setting.destination.address;
    let opening = format!("{} names {address}, but", setting.place(cx.target));
    let names_it = |error: &ErrorLine| {
        let is_it = |other: &Address| {
            other.host == address.host
                || matches!(fault, AddressFault::NoPort { .. }) && other.port == address.port
        };
        Address::all_in(&error.message).iter().any(is_it)
    };
    let logged = settings::logged(cx, names_it).await;
    let is_reported = cx
        .inquiry
        .symptoms()
        .any(|it| it.kind == IncidentKind::Miswired && it.message.contains(&address.host));
    let proof = match () {
        () if logged.is_some() => Proof::Stated,
        () if is_reported => Proof::Strong,
        // Many a setting is wrong and unused.
        () if cx.inquiry.is_followed() => return None,
        // A program that exits says why, and it did not name this.
        () if cx.failing_pod().is_some_and(|pod| {
            Container::all_of(pod)
                .any(|one| one.last_exit().is_some_and(|exit| exit.exit_code != 0))
        }) =>
        {
            Proof::Weak
        }
        () => Proof::Plausible,
    };
    let found = |category, what: String| {
        Diagnosis::new(category, proof, format!("{opening} {what}."))
            .citing([setting.cite(cx), logged.clone()])
            .suspecting([Suspect::Readdressed(address.host.clone())])
    };
    let (found, right) = match &fault {
        AddressFault::NoPort { service, offered } => (
            found(
                Category::Config,
                format!(
                    "Service {} has no port {}: it offers {}",
                    service.name,
                    address.port?,
                    listed(offered)
                ),
            )
            .brief(format!("{} has no port {}", service.name, address.port?))
            .citing([directory.cite(service)])
            .suspecting([Suspect::Named(address.port?.to_string())]),
            only(offered).map(|port| Address {
                port: Some(*port),
                ..address.clone()
            }),
        ),
        AddressFault::NoService { wanted, meant } => {
            let absence = format!(
                "no Service {} exists in namespace {}",
                wanted.name, wanted.namespace
            );
            // A workload that has lost its Service is not called by a misspelt name.
            let is_lost = left_without(cx.inquiry, wanted)
                .await
                .is_some_and(|it| it != *cx.target);
            if (is_lost || (meant.is_empty() && logged.is_some()))
                && let Some(why) = cx.inquiry.why_absent(wanted).await
            {
                let found = found(Category::Dependency, absence).because(why);
                return Some(Diagnosis {
                    proof: proof.max(Proof::Likely),
                    ..found
                });
            }
            let host = |service: &Target| match service.namespace == wanted.namespace {
                true => address.host.replacen(&wanted.name, &service.name, 1),
                false => format!("{}.{}.svc", service.name, service.namespace),
            };
            // A namesake in another namespace may be another team's.
            let is_beside = |service: &&Target| service.namespace == wanted.namespace;
            let first = meant
                .first()
                .filter(|first| is_beside(first) || logged.is_some())?;
            (
                found(Category::Config, absence)
                    .brief(format!("{} does not exist", address.host))
                    .suggesting("Service", Some(&listed(meant.iter().map(host))))
                    .citing([directory.cite(first)]),
                only(meant).filter(is_beside).map(|service| Address {
                    host: host(service),
                    ..address.clone()
                }),
            )
        }
    };
    let cure = right
        .filter(|_| proof > Proof::Plausible)
        .and_then(|right| correction(cx, setting, &right));
    let found = found
        .descriptive_if(proof == Proof::Weak)
        .curing(cure)
        .advising("Correct the address. A new pod would fail alike.");
    Some(match setting.holder() {
        Some(map) => found.rooted_at(map),
        None => found,
    })
}

/// The setting with the right address in place of the wrong one.
fn correction(cx: &WorkloadContext<'_>, setting: &Setting, right: &Address) -> Option<Cure> {
    let wrong = &setting.destination.address;
    let is_port = wrong.host == right.host;
    let rewritten = |value: &str, is_port_alone: bool| {
        let (old, new) = match (is_port, is_port_alone) {
            (true, true) => (wrong.port?.to_string(), right.port?.to_string()),
            (true, false) => (wrong.to_string(), right.to_string()),
            (false, _) => (wrong.host.clone(), right.host.clone()),
        };
        (value.matches(&old).count() == 1).then(|| value.replace(&old, &new))
    };
    let reason = format!("{right} is the only address that comes close to {wrong}.");
    let effect = format!("{} reaches {right}.", cx.target);
    match &setting.destination.origin {
        Origin::Env {
            container,
            name,
            port_name,
        } => {
            let name = port_name.as_ref().filter(|_| is_port).unwrap_or(name);
            let (spec, role) = k8s::declared_containers(cx.template()?)
                .find(|(spec, _)| *spec.name == **container)?;
            let value = items(&spec.env)
                .iter()
                .find(|variable| *variable.name == **name)?
                .value
                .as_ref()?;
            let list = if role == Role::Main {
                "containers"
            } else {
                "initContainers"
            };
            let cure = cx.edit(
                &format!("{list}[{container}].env[{name}].value"),
                rewritten(value, port_name.is_some())?,
                reason,
            )?;
            Some(Cure {
                predicted_effect: effect,
                ..cure
            })
        }
        Origin::Key { key, port_key } => {
            let key = port_key.as_ref().filter(|_| is_port).unwrap_or(key);
            let map = setting.config_map.as_ref()?.value()?;
            let value = rewritten(map.data.as_ref()?.get(&**key)?, port_key.is_some())?;
            edit(
                &map.target(),
                [(format!("data.{key}"), value)],
                reason,
                effect,
            )
        }
        Origin::Command { .. } => None,
    }
}
