//! An Ingress names a Service, a port or a class that is not there.

use serde_json::Value;

use super::upstream;
use crate::diagnose::diagnosis::{CERTAIN, Diagnosis, STRONG};
use crate::diagnose::inquiry::{Inquiry, Seen};
use crate::diagnose::objects::{is_deleted, listed, name, scalar};
use crate::incident::{Category, Target};
use crate::text::Json;

const MOST_BACKENDS_FOLLOWED: usize = 5;

pub async fn diagnose(inquiry: &Inquiry<'_>, target: &Target) -> Option<Diagnosis> {
    let seen = inquiry
        .object("Ingress", &target.namespace, &target.name)
        .await;
    let ingress = Some(seen.data())
        .filter(|ingress| ingress.get("spec").is_some() && !is_deleted(ingress))?;
    let paths = ingress
        .list("/spec/rules")
        .iter()
        .flat_map(|rule| rule.list("/http/paths"));
    let backends: Vec<&Value> = paths
        .filter_map(|path| path.pointer("/backend/service"))
        .chain(ingress.pointer("/spec/defaultBackend/service"))
        .collect();
    let services = inquiry.list_kind("Service", &target.namespace).await;
    if services.failure().is_none() {
        if let Some(wrong) = backends
            .iter()
            .find_map(|backend| wrong_backend(target, &seen, backend, &services))
        {
            return Some(wrong);
        }
        inquiry.rule_out("A wrong backend: each Service and port exists.");
    }
    if let Some(wrong) = wrong_class(inquiry, target, &seen).await {
        return Some(wrong);
    }
    for backend in backends.iter().take(MOST_BACKENDS_FOLLOWED) {
        let service = inquiry
            .named("get_service", &target.namespace, backend.text("/name"))
            .await;
        if service.data().text("/service/spec/type") != "ExternalName"
            && let Some(outage) = upstream::outage(inquiry, &service).await
        {
            return Some(Diagnosis {
                hypothesis: format!("{target} has a backend that is down: {}", outage.hypothesis),
                ..outage
            });
        }
    }
    None
}

fn wrong_backend(
    target: &Target,
    ingress: &Seen,
    backend: &Value,
    services: &Seen,
) -> Option<Diagnosis> {
    let wanted = backend.text("/name");
    let named = ingress.quote(&["service.name", wanted]);
    let Some(service) = services.item(wanted) else {
        let near = services.near_miss(wanted);
        let diagnosis = Diagnosis::new(
            Category::Config,
            CERTAIN,
            format!("{target} routes to the Service {wanted}, which does not exist."),
        );
        return Some(
            diagnosis
                .suggesting("Service", near)
                .citing([named, services.quote_item(near)])
                .advising("Correct the backend's name, or create the Service."),
        );
    };
    let (field, asked) = match backend.pointer("/port/number") {
        Some(number) => ("/port", number),
        None => ("/name", backend.at("/port/name")),
    };
    let ports = service.list("/spec/ports");
    if service.text("/spec/type") == "ExternalName"
        || ports.iter().any(|port| port.at(field) == asked)
    {
        return None;
    }
    let offered = listed(ports.iter().map(|port| {
        format!("{} {}", port.at("/port"), port.text("/name"))
            .trim()
            .to_owned()
    }));
    let asked = scalar(asked);
    let diagnosis = Diagnosis::new(
        Category::Config,
        CERTAIN,
        format!(
            "{target} routes to port {asked} of the Service {wanted}, which offers only {offered}."
        ),
    );
    Some(
        diagnosis
            .citing([ingress.quote(&["port", &asked]), services.quote(&[wanted])])
            .advising("Name one of the Service's own ports, not its pods' port."),
    )
}

async fn wrong_class(inquiry: &Inquiry<'_>, target: &Target, ingress: &Seen) -> Option<Diagnosis> {
    let wanted = ingress.data().text("/spec/ingressClassName");
    // An address shows that some controller serves it, whatever its class.
    if wanted.is_empty()
        || !ingress
            .data()
            .list("/status/loadBalancer/ingress")
            .is_empty()
    {
        return None;
    }
    let classes = inquiry.list_kind("IngressClass", "").await;
    if classes.failure().is_some() || classes.item(wanted).is_some() {
        return None;
    }
    let near = classes.near_miss(wanted);
    let diagnosis = Diagnosis::new(Category::Config, STRONG, format!("No controller serves {target}: it names the IngressClass {wanted}, which does not exist."))
        .suggesting("class", near)
        .citing([ingress.quote(&["ingressClassName"]), classes.quote_item(near)]);
    Some(diagnosis.advising(format!(
        "Install that controller, or name a class that exists ({}).",
        listed(classes.items().iter().map(name))
    )))
}
