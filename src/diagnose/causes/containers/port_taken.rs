//! Something else in the pod, or on the node, holds the program's port.

use super::place::because;
use crate::diagnose::prelude::*;

cause! {
    id: "port-taken",
    on: ErrorLine,
    about: "The program's port is held by another container of the pod, whose setting is named, or through hostNetwork by the node.",
}

async fn check(cx: &ErrorContext<'_>) -> Option<Diagnosis> {
    require(cx.line.weight != Weight::Warning && cx.line.class() == Some(ErrorClass::PortTaken))?;
    let own = cx.container.known_ports();
    let stated = capture(
        pattern!(r"(?i-u)(?:port |[0-9a-z\]]?:)([0-9]{2,5})\b"),
        &cx.line.message,
    );
    let mentioned = own
        .iter()
        .copied()
        .find(|port| mentions(&cx.line.message, &port.to_string()));
    let port = mentioned
        .or(stated.and_then(|port| port.parse().ok()))
        .or(own.first().copied());
    let others = || {
        let all = cx.pod.containers();
        all.filter(|other| other.role != Role::Init && other.name() != cx.container.name())
    };
    let holder = port.and_then(|port| others().find_map(|other| claim(cx, other, port)));
    let (who, proof, evidence) = match holder {
        Some((who, evidence)) => (who, Proof::Strong, evidence),
        None if cx.pod.spec.host_network == Some(true) => (
            "something on the node, whose ports it shares through hostNetwork".to_owned(),
            Proof::Likely,
            Some(cx.pod.cite(Field::Setting("hostNetwork"))),
        ),
        None if others().next().is_some() => {
            let names = listed(others().map(|other| other.name()));
            (
                format!("another container of the pod, a sidecar ({names})"),
                Proof::Likely,
                None,
            )
        }
        None => (
            "a second listener of its own".to_owned(),
            Proof::Likely,
            None,
        ),
    };
    let port = port.map_or("port".to_owned(), |port| format!("port {port}"));
    Some(
        because(
            cx,
            Category::Config,
            proof,
            &format!("{who} already has its {port} in use"),
        )
        .brief(format!("{port} is taken"))
        .citing([evidence])
        .advising("Give each listener a port of its own.")
        .suspecting([Suspect::Code, Suspect::Input, Suspect::Field("hostNetwork")])
        .suspecting(others().map(|other| Suspect::Named(other.name().to_owned()))),
    )
}

/// How another container's spec shows that it listens on the port.
fn claim(
    cx: &ErrorContext<'_>,
    other: Container<'_>,
    port: u16,
) -> Option<(String, Option<Evidence>)> {
    let cite = |part| Some(cx.pod.cite(Field::Container(other.name(), part)));
    let who = format!("the sidecar {}", other.name());
    if other.declared_ports().any(|declared| declared == port) {
        return Some((who, cite(Part::Ports)));
    }
    // A proxy is also told of the ports that it forwards to, which it does not listen on.
    let is_listener = |key: &&str| !pattern!(r"(?i-u)container|target|upstream|app").is_match(key);
    let configured = other.env().find_map(|(name, value)| {
        let settings =
            pattern!(r#"(?i-u)(\w*port)[\\"':= ]{1,4}([0-9]{2,5})\b"#).captures_iter(value);
        let mut keys = settings
            .map(|found| found.extract::<2>().1)
            .filter(|[_, number]| number.parse() == Ok(port));
        let key = keys.find_map(|[key, _]| Some(key).filter(is_listener))?;
        Some((
            format!("{who}, through {key} in {name},"),
            cite(Part::Env(name)),
        ))
    });
    configured.or_else(|| {
        let is_told = other.known_ports().contains(&port)
            || mentions(&other.command_line(), &port.to_string());
        is_told.then_some((who, None))
    })
}
