//! A Service's spec.

use super::{fields, items, joined, labelled, or_else, text, title};
use crate::k8s::core::{Service, ServicePort};
use crate::k8s::{port_text, selector};
use crate::tools::{Field, Page};

pub(in crate::tools) fn describe(page: &mut Page, service: &Service) {
    let (title, spec) = (title(service), service.spec.clone().unwrap_or_default());
    super::identity(page, &title, &service.metadata);
    let kind = [
        text(&spec.type_).to_owned(),
        labelled("cluster IP", text(&spec.cluster_ip)),
        labelled("external name", text(&spec.external_name)),
    ];
    page.fact(
        Field::Setting("type"),
        format!("{title} type"),
        joined(kind, ", "),
    );
    if text(&spec.type_) == "LoadBalancer" {
        let status = service
            .status
            .as_ref()
            .and_then(|status| status.load_balancer.as_ref());
        let address = or_else(fields::inline(&status), "no address");
        page.fact(
            Field::Path("status.loadBalancer"),
            format!("{title} load balancer"),
            address,
        );
    }
    for one in items(&spec.ports) {
        let details = joined([text(&one.name), protocol(one)], ", ");
        let line = format!(
            "{title} port {} -> targetPort {} ({details})",
            one.port,
            target_port(one)
        );
        page.show(Field::Port(one.port), line);
    }
    page.fact(
        Field::Selector,
        format!("{title} selector"),
        or_else(selector(service), "none"),
    );
}

/// `ports 80/TCP->http, selector app=web`.
pub(in crate::tools) fn summary(service: &Service) -> String {
    let ports = service.spec.iter().flat_map(|spec| items(&spec.ports));
    let ports = ports.map(|one| format!("{}/{}->{}", one.port, protocol(one), target_port(one)));
    let external = service
        .spec
        .as_ref()
        .map_or("", |spec| text(&spec.external_name));
    let parts = [
        labelled("ports", joined(ports, " ")),
        labelled("external name", external),
        format!("selector {}", or_else(selector(service), "none")),
    ];
    joined(parts, ", ")
}

/// `app=web,tier=front`.
pub(in crate::tools) fn selector(service: &Service) -> String {
    let labels = service
        .spec
        .as_ref()
        .and_then(|spec| spec.selector.as_ref());
    labels
        .map(selector::of_labels)
        .unwrap_or_default()
        .to_string()
}

fn protocol(one: &ServicePort) -> &str {
    one.protocol.as_deref().unwrap_or("TCP")
}

fn target_port(one: &ServicePort) -> String {
    one.target_port
        .as_ref()
        .map_or(one.port.to_string(), port_text)
}
