//! Ingresses and routes that name a Service, a port or a class that is not there.

use super::fault::{Fault, Faults};
use super::owners::Top;
use super::survey::Survey;
use crate::cluster::cache::{Detail, Ingress, Kind, Object, PortRef};
use crate::incident::IncidentKind;

/// AWS's load balancer controller reads such a backend from an annotation.
const ANNOTATED_BACKEND: &str = "use-annotation";

pub(super) fn check<'a>(survey: &Survey<'a>, faults: &mut Faults<'a>) {
    for object in survey.contents.all(Kind::Ingress) {
        if let Detail::Ingress(ingress) = &object.detail
            && object.deleted.is_none()
            && survey.moment.has_settled(object.edited)
            && let Some(problem) = ingress
                .backends
                .iter()
                .find_map(|(name, port)| broken_backend(survey, survey.namespace, name, Some(port)))
                .or_else(|| absent_class(survey, ingress))
        {
            faults.add(
                Top::itself(object),
                Fault::new(IncidentKind::IngressBroken, object.edited, problem),
            );
        }
    }
}

/// Not every gateway controller says so in the route's status.
pub(super) fn check_routes<'a>(survey: &Survey<'a>, faults: &mut Faults<'a>) {
    for route in survey
        .contents
        .custom()
        .filter(|route| !route.is_checked && survey.moment.has_held(route.created))
    {
        let problem = route.backends.iter().find_map(|backend| {
            let port = backend.port.map(PortRef::Number);
            broken_backend(
                survey,
                &backend.service.namespace,
                &backend.service.name,
                port.as_ref(),
            )
        });
        if let Some(problem) = problem.filter(|_| !faults.has(Top::custom(route))) {
            faults.add(
                Top::custom(route),
                Fault::new(IncidentKind::IngressBroken, route.created, problem),
            );
        }
    }
}

fn broken_backend(
    survey: &Survey<'_>,
    namespace: &str,
    name: &str,
    port: Option<&PortRef>,
) -> Option<String> {
    if !survey.cache.knows_all(Kind::Service, namespace)
        || matches!(port, Some(PortRef::Named(port)) if &**port == ANNOTATED_BACKEND)
    {
        return None;
    }
    match survey
        .cache
        .get(Kind::Service, namespace, name)
        .and_then(Object::service)
    {
        None => Some(format!("its backend Service {name} does not exist")),
        Some(service) => {
            let port = port.filter(|port| !service.offers(port))?;
            Some(format!("its backend Service {name} has no port {port}"))
        }
    }
}

/// Some controllers serve a class by its name alone, and then show that with an address.
fn absent_class(survey: &Survey<'_>, ingress: &Ingress) -> Option<String> {
    let absent = survey.knows_all(Kind::IngressClass)
        && survey
            .cache
            .get(Kind::IngressClass, "", &ingress.class)
            .is_none();
    (absent && !ingress.class.is_empty() && !ingress.admitted)
        .then(|| format!("its IngressClass {} does not exist", ingress.class))
}
