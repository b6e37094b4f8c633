use super::routes::{self, Backend};
use super::{edit, only};
use crate::diagnose::StepResult;
use crate::diagnose::prelude::*;
use crate::k8s::core::Service;
use crate::k8s::slim::{self, PortRef};
use crate::wording;

cause! {
    id: "route-backend-wrong",
    on: Object,
    about: "An Ingress or a route names a Service that does not exist, or a port that it lacks. If one Service or port comes close, the backend is corrected.",
}

async fn check(cx: &ObjectContext<'_>) -> Option<Diagnosis> {
    let backends = routes::backends(cx);
    let mut were_read = !backends.is_empty();
    for backend in &backends {
        let services = cx.inquiry.list::<Service>(&backend.service.namespace).await;
        were_read &= services.value().is_some();
        let found = match services
            .items()
            .iter()
            .find(|it| it.name() == backend.service.name)
        {
            Some(service) => wrong_port(cx, backend, &services, service),
            None if services.value().is_some() => Some(absent(cx, backend, &services).await),
            None => None,
        };
        if found.is_some() {
            return found;
        }
    }
    if were_read {
        cx.inquiry
            .rule_out("A wrong backend: each Service and port exists.");
    }
    None
}

async fn absent(
    cx: &ObjectContext<'_>,
    backend: &Backend,
    services: &StepResult<Vec<Service>>,
) -> Diagnosis {
    let (target, wanted) = (cx.target, &backend.service.name);
    let found = Diagnosis::new(
        Category::Config,
        Proof::Stated,
        format!("{target} routes to the Service {wanted}, which does not exist."),
    )
    .brief(format!("backend {wanted} does not exist"))
    .citing([backend.cite(cx)]);
    if let Some(why) = cx.inquiry.why_absent(&backend.service).await {
        return found.because(why);
    }
    let near = wording::near_miss(wanted, services.items().iter().map(Meta::name));
    let has_port = |service: &&Service| {
        backend
            .port
            .as_ref()
            .is_none_or(|port| slim::Service::of(service).offers(port))
    };
    let cure = only_near_miss(
        wanted,
        services.items().iter().filter(has_port).map(Meta::name),
    )
    .and_then(|right| {
        edit(
            target,
            [(format!("{}.name", backend.path), right)],
            format!(
                "{right} is the only Service with that port whose name comes close to {wanted}."
            ),
            format!("{target} sends its requests to the Service {right}."),
        )
    });
    let listed = services
        .items()
        .iter()
        .find(|service| Some(service.name()) == near);
    found
        .suggesting("Service", near)
        .citing(listed.map(|service| services.cite_of(&service.metadata, Field::Summary)))
        .curing(cure)
        .advising("Correct the backend's name, or create the Service.")
}

fn wrong_port(
    cx: &ObjectContext<'_>,
    backend: &Backend,
    services: &StepResult<Vec<Service>>,
    service: &Service,
) -> Option<Diagnosis> {
    let (target, name, record) = (cx.target, service.name(), slim::Service::of(service));
    let asked = backend.port.as_ref().filter(|port| !record.offers(port))?;
    // The usual slip is to name the pods' port.
    let right = only(record.ports.iter().filter(|port| port.target == *asked))
        .or(only(record.ports.iter()));
    let cure = right.and_then(|right| {
        let path = &backend.path;
        let change: (String, serde_json::Value) = match asked {
            _ if !backend.is_of_ingress => (format!("{path}.port"), right.number.into()),
            PortRef::Number(_) => (format!("{path}.port.number"), right.number.into()),
            PortRef::Named(_) => (
                format!("{path}.port.name"),
                Some(&*right.name).filter(|name| !name.is_empty())?.into(),
            ),
        };
        let reason = format!(
            "{} is the only port of the Service {name} that can be meant.",
            right.number
        );
        edit(
            target,
            [change],
            reason,
            format!("{target} reaches the Service {name}."),
        )
    });
    let offered = listed(
        record
            .ports
            .iter()
            .map(|port| format!("{} {}", port.number, port.name).trim().to_owned()),
    );
    let hypothesis = format!(
        "{target} routes to port {asked} of the Service {name}, which offers only {offered}."
    );
    Some(
        Diagnosis::new(Category::Config, Proof::Stated, hypothesis)
            .brief(format!("{name} has no port {asked}"))
            .citing([
                backend.cite(cx),
                services.cite_of(&service.metadata, Field::Summary),
            ])
            .curing(cure)
            .advising("Name one of the Service's own ports, not its pods' port."),
    )
}
