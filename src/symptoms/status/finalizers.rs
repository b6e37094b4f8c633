//! Objects that were deleted and will not go.

use strum::IntoEnumIterator;

use super::fault::{Fault, Faults, Moment};
use super::owners::Top;
use super::survey::Survey;
use crate::cluster::cache::{Kind, Object};
use crate::cluster::{Cache, Scope};
use crate::incident::{IncidentKind, Signal};

/// These only wait for other objects, which are then the ones that are stuck.
const WAITING_FINALIZERS: [&str; 2] = ["foregroundDeletion", "kubernetes.io/pv-protection"];

pub(super) fn check<'a>(survey: &Survey<'a>, faults: &mut Faults<'a>) {
    if survey.namespace.is_empty() && *survey.cache.scope() != Scope::All {
        return;
    }
    // A node's finalizer waits for a drain, which may rightly take hours.
    let kinds =
        Kind::iter().filter(|kind| !matches!(kind, Kind::Namespace | Kind::Node | Kind::Event));
    for object in kinds.flat_map(|kind| survey.contents.all(kind)) {
        let Some(deleted) = object
            .deleted
            .filter(|deleted| survey.moment.has_held(*deleted))
        else {
            continue;
        };
        let finalizer = object
            .finalizers
            .iter()
            .find(|name| !WAITING_FINALIZERS.contains(&&***name));
        let subject = format!("{} {}", object.kind.name(), object.name);
        let message = match finalizer {
            Some(finalizer) => {
                format!("{subject} was deleted, but the finalizer {finalizer} holds it")
            }
            None if object.kind == Kind::Pod => {
                format!("{subject} is still terminating after its grace period")
            }
            None => continue,
        };
        let fault = Fault::new(IncidentKind::StuckTerminating, deleted, message);
        match object.kind {
            Kind::Pod => faults.add_under_top(survey, object, fault.of_pod(object)),
            kind if Kind::WORKLOADS.contains(&kind) => faults.add_under_top(survey, object, fault),
            _ => faults.add(Top::itself(object), fault),
        }
    }
}

/// In a namespace that is being deleted, everything is expected to fail. What is stuck is grouped under it.
pub(super) fn of_namespace(
    survey: &Survey<'_>,
    namespace: &Object,
    stuck: Faults<'_>,
) -> Option<Signal> {
    let leaving = survey.contents.pods().any(|(pod, _)| {
        pod.deleted
            .is_some_and(|deleted| !survey.moment.has_held(deleted))
    });
    if leaving && stuck.by_top.is_empty() {
        return None;
    }
    let cause = stuck
        .by_top
        .values()
        .flatten()
        .next()
        .map(|fault| fault.message.as_str());
    let dependents = stuck
        .by_top
        .keys()
        .map(|top| top.target(survey.namespace))
        .collect();
    Some(Signal {
        dependents,
        ..stuck_namespace(survey.moment, namespace, cause)?
    })
}

/// Those that hold nothing that we watch, such as custom resources alone.
pub(super) fn of_empty_namespaces(cache: &Cache, moment: Moment) -> impl Iterator<Item = Signal> {
    let empty = cache.global(Kind::Namespace).filter(|namespace| {
        cache.scope().contains(&namespace.name)
            && cache.contents(&namespace.name).is_none()
            && !cache.is_loading(Kind::Pod, &namespace.name)
    });
    empty.filter_map(move |namespace| stuck_namespace(moment, namespace, None))
}

fn stuck_namespace(moment: Moment, namespace: &Object, cause: Option<&str>) -> Option<Signal> {
    let deleted = namespace
        .deleted
        .filter(|deleted| moment.has_held(*deleted))?;
    let message = format!(
        "the namespace is stuck terminating{}",
        cause.map(|cause| format!(": {cause}")).unwrap_or_default()
    );
    Some(
        Fault::new(IncidentKind::StuckTerminating, deleted, message)
            .into_signal("", Top::itself(namespace)),
    )
}
