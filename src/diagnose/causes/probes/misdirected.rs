//! The probe asks for something that the program never offered.

use serde_json::Value;

use super::probe::Probe;
use crate::diagnose::log::Log;
use crate::diagnose::prelude::*;

cause! {
    id: "probe-misdirected",
    on: Container,
    about: "A probe asks for a port, path, protocol or command that the program does not have. Where one right value shows, it is proposed.",
}

async fn check(cx: &ContainerContext<'_>) -> Option<Diagnosis> {
    require(!cx.stopped_working())?;
    let (probe, log) = Probe::failing(cx).await?;
    let diagnosis = wrong_port(cx, &probe, log)
        .or_else(|| loopback(cx, &probe, log))
        .or_else(|| wrong_path(cx, &probe, log))
        .or_else(|| wrong_protocol(cx, &probe))
        .or_else(|| {
            let is_absent =
                pattern!(r"executable file not found|exec: .*no such file|sh: .*not found")
                    .is_match(probe.failure());
            is_absent.then(|| found(cx, &probe, "its command does not exist in the image"))
        })?;
    Some(
        diagnosis
            .advising("Make the probe and the program agree. A new pod would get the same probe."),
    )
}

/// The kubelet's own report, beside the spec, is as direct as proof gets.
fn found(cx: &ContainerContext<'_>, probe: &Probe<'_>, why: &str) -> Diagnosis {
    let proof = if probe.event.is_some() {
        Proof::Stated
    } else {
        Proof::Strong
    };
    probe.finding(cx, Category::Config, proof, why)
}

fn wrong_port(cx: &ContainerContext<'_>, probe: &Probe<'_>, log: &Log) -> Option<Diagnosis> {
    let container = cx.container;
    require(!probe.port().is_empty())?;
    let announced = log.listening();
    let probed = container
        .probes()
        .filter(|other| !std::ptr::eq(*other, probe.spec));
    let declared = container
        .declared_ports()
        .chain(probed.filter_map(|other| container.probed_port(other)));
    // What the program says outranks what it is told, and that what is only declared.
    let heard: Vec<u16> = announced
        .iter()
        .filter_map(|(address, _)| address.port)
        .collect();
    let is_heard = !heard.is_empty();
    let served = [heard, container.configured_ports(), declared.collect()]
        .into_iter()
        .find(|ports| !ports.is_empty());
    let served = served.unwrap_or_default();
    let why = match container.probed_port(probe.spec) {
        None => {
            let names = listed(
                items(&container.spec.ports)
                    .iter()
                    .filter_map(|port| port.name.as_ref()),
            );
            format!(
                "the container has no port named {} (its port names: {names})",
                probe.port()
            )
        }
        Some(asked) => {
            // A mesh's proxy takes the probe on a port of its own, which it does not declare.
            let is_declared = |other: Container<'_>| {
                other.name() != container.name() && other.declared_ports().any(|port| port == asked)
            };
            let is_a_sidecars = cx.pod.containers().any(is_declared)
                || cx.pod.containers().count() > 1 && in_template(cx, probe).is_none();
            require(
                probe.is_refused()
                    && !served.is_empty()
                    && !served.contains(&asked)
                    && !is_a_sidecars,
            )?;
            format!(
                "nothing listens on port {asked}, and the program serves on {}",
                listed(&served)
            )
        }
    };
    let only = served
        .first()
        .filter(|first| served.iter().all(|port| port == *first))
        // That a port is declared does not show that it answers health checks.
        .filter(|only| {
            is_heard
                || container.configured_ports().contains(only)
                || container
                    .probes()
                    .any(|other| container.probed_port(other) == Some(**only))
        });
    let handler = match probe.spec {
        spec if spec.http_get.is_some() => "httpGet",
        spec if spec.grpc.is_some() => "grpc",
        _ => "tcpSocket",
    };
    let reason = |port| format!("{port} is the only port that the program serves on.");
    let cure =
        only.and_then(|port| edit(cx, probe, &format!("{handler}.port"), *port, reason(port)));
    let witness = announced.first().map(|(_, line)| log.quote_line(line));
    let witness = witness.or_else(|| {
        container
            .declared_ports()
            .next()
            .map(|_| cx.cite(Part::Ports))
    });
    let mut diagnosis = found(cx, probe, &why).citing([witness]).curing(cure);
    // A port need not be declared to be served, so the spec alone does not settle it.
    if !is_heard {
        diagnosis.proof = Proof::Strong;
    }
    Some(diagnosis)
}

fn loopback(cx: &ContainerContext<'_>, probe: &Probe<'_>, log: &Log) -> Option<Diagnosis> {
    require(probe.is_refused())?;
    let (announced, command) = (log.listening(), cx.container.command_line());
    let asked = announced
        .iter()
        .find(|(address, _)| address.port == cx.container.probed_port(probe.spec));
    let bound = pattern!(
        r"(?:-p|-b|--?listen|--?addr|--?bind|--host)[ =]((?:127\.0\.0\.1|localhost)(?::[0-9]+)?)"
    );
    let (address, witness) = match asked.or(announced.first()) {
        Some((address, line)) => (
            address.is_loopback().then(|| address.to_string())?,
            Some(log.quote_line(line)),
        ),
        None => (capture(bound, &command)?.to_owned(), None),
    };
    let why = format!(
        "the program listens only on {address}, and the kubelet calls the pod's own address"
    );
    Some(found(cx, probe, &why).citing([witness]))
}

fn wrong_path(cx: &ContainerContext<'_>, probe: &Probe<'_>, log: &Log) -> Option<Diagnosis> {
    let (status, path) = (
        capture(pattern!(r"statuscode: (40[0-5])"), probe.failure())?,
        probe.path(),
    );
    require(
        log.errors()
            .next()
            .is_none_or(|last| last.weight < Weight::Fatal && !last.is_consequence()),
    )?;
    let gets = cx
        .container
        .probes()
        .filter_map(|other| other.http_get.as_ref());
    let mut others: Vec<_> = gets
        .map(|get| or_empty(&get.path))
        .filter(|other| *other != path)
        .collect();
    others.dedup();
    let hint = others
        .first()
        .map(|other| format!(", while another probe asks for {other}"))
        .unwrap_or_default();
    // Another probe's path may well check less, so only a slip of the keys is corrected to it.
    let cure = only_near_miss(path, others)
        .filter(|_| status == "404")
        .and_then(|right| {
            edit(
                cx,
                probe,
                "httpGet.path",
                right,
                format!("{path} is a near miss of {right}, which another probe asks for."),
            )
        });
    let why = format!("the server is up, and answers the path {path} with {status}{hint}");
    Some(found(cx, probe, &why).curing(cure))
}

fn wrong_protocol(cx: &ContainerContext<'_>, probe: &Probe<'_>) -> Option<Diagnosis> {
    let says = |pattern: &regex::Regex| pattern.is_match(probe.failure());
    if says(pattern!(
        r"HTTP response to HTTPS|first record does not look like a TLS"
    )) {
        let reason = "The server answers the probe in plain HTTP.".to_owned();
        let diagnosis = found(
            cx,
            probe,
            "the probe's scheme is HTTPS, and the server speaks plain HTTP",
        );
        return Some(diagnosis.curing(edit(cx, probe, "httpGet.scheme", "HTTP", reason)));
    }
    let why = if says(pattern!(r#"malformed HTTP response "\\x15\\x03"#)) {
        let reason = "The server answers the probe with a TLS alert.".to_owned();
        let diagnosis = found(
            cx,
            probe,
            "the probe's scheme is HTTP, and the server speaks TLS",
        );
        return Some(diagnosis.curing(edit(cx, probe, "httpGet.scheme", "HTTPS", reason)));
    } else if says(pattern!(r"malformed HTTP")) {
        match cx.container.probes().any(|other| other.grpc.is_some()) {
            true => "the probe speaks HTTP/1, and the server the gRPC protocol",
            false => "the probe speaks HTTP/1, and the server another protocol",
        }
    } else if says(pattern!(
        r"does not implement the grpc health protocol|server preface|frame too large"
    )) {
        "the probe speaks gRPC's health protocol, and the server does not"
    } else {
        return None;
    };
    Some(found(cx, probe, why))
}

/// The probe as the workload's template has it, if admission has left it alone.
fn in_template<'a>(cx: &ContainerContext<'a>, probe: &Probe<'_>) -> Option<&'a k8s::core::Probe> {
    let own = cx
        .workload
        .template()?
        .containers
        .iter()
        .find(|own| own.name == cx.container.name())?;
    let port = crate::diagnose::context::probe_port;
    probe
        .kind
        .spec(own)
        .filter(|own| port(own) == port(probe.spec))
}

fn edit(
    cx: &ContainerContext<'_>,
    probe: &Probe<'_>,
    field: &str,
    value: impl Into<Value>,
    reason: String,
) -> Option<Cure> {
    in_template(cx, probe)?;
    let path = format!(
        "containers[{}].{}.{field}",
        cx.container.name(),
        probe.kind.field()
    );
    cx.workload.edit(&path, value, reason)
}
