//! How traffic and settings reach their ends: Services, Ingresses, routes, addresses, autoscalers,
//! finalizers and custom resources.

mod routes;
mod services;
mod settings;

use serde_json::Value;

use crate::diagnose::prelude::*;

crate::diagnose::cause::causes! {
    autoscaler_at_ceiling,
    autoscaler_of_workload,
    autoscaler_without_metrics,
    autoscaler_without_target,
    backend_down,
    custom_resource,
    dangling_external_name,
    endpoints_missing,
    finalizer,
    ingress_class_absent,
    job_held_by_sidecar,
    load_balancer_pending,
    misnamed_by_caller,
    misrouted_path,
    neighbour_at_zero,
    node_local_service,
    pod_differs_from_template,
    pod_dns,
    pod_predates_config,
    pod_terminating,
    route_backend_down,
    route_backend_wrong,
    scaled_to_zero,
    secret_not_made,
    selector_matches_nothing,
    selector_too_wide,
    service_absent,
    wrong_address,
    wrong_protocol,
    wrong_target_port,
}

/// The examined object, if it is of this built-in kind and is not being deleted.
fn examined<K: crate::tools::Object>(cx: &ObjectContext<'_>) -> Option<K> {
    require(cx.target.kind == K::KIND)?;
    k8s::typed::<K>(cx.object.value()?).filter(|object| !object.is_deleted())
}

/// Nothing if a path is not one that may be edited.
fn edit<V: Into<Value>>(
    target: &Target,
    edits: impl IntoIterator<Item = (String, V)>,
    reason: String,
    effect: String,
) -> Option<Cure> {
    Some(Cure {
        change: Change::edit(&target.kind, edits)?,
        target: target.clone(),
        reason,
        predicted_effect: effect,
    })
}

/// The only item, if there is exactly one. With two right values, none is proposed.
fn only<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Option<T> {
    let mut items = items.into_iter();
    let first = items.next()?;
    items.all(|other| other == first).then_some(first)
}
