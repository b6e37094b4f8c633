//! Ingresses that name a Service, a port or a class that is not there.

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
                .find_map(|(name, port)| broken_backend(survey, name, port))
                .or_else(|| absent_class(survey, ingress))
        {
            faults.add(
                Top::itself(object),
                Fault::new(IncidentKind::IngressBroken, object.edited, problem),
            );
        }
    }
}

fn broken_backend(survey: &Survey<'_>, name: &str, port: &PortRef) -> Option<String> {
    if !survey.knows_all(Kind::Service)
        || matches!(port, PortRef::Named(port) if &**port == ANNOTATED_BACKEND)
    {
        return None;
    }
    let Some(service) = survey
        .contents
        .get(Kind::Service, name)
        .and_then(Object::service)
    else {
        return Some(format!("its backend Service {name} does not exist"));
    };
    let offered = service.ports.iter().any(|offered| match port {
        PortRef::Number(number) => offered.number == *number,
        PortRef::Named(name) => offered.name == *name,
    });
    (!offered && !service.external_name)
        .then(|| format!("its backend Service {name} has no port {port}"))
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
