//! An object of any kind, field by field.

use serde_json::Value;

use super::{fields, items, joined, labelled, or_else, pairs, plain, text, titled};
use crate::k8s::autoscaling::HorizontalPodAutoscaler;
use crate::k8s::core::{ConfigMap, ResourceQuota};
use crate::k8s::meta::ObjectMeta;
use crate::k8s::networking::{Ingress, IngressBackend};
use crate::tools::{Field, Page, parse};

/// So that one long file in a ConfigMap leaves room for the other keys.
const MOST_LINES_OF_A_VALUE: usize = 120;

/// Gives the number of fields.
pub(in crate::tools) fn describe(page: &mut Page, object: &Value, metadata: &ObjectMeta) -> usize {
    let title = titled(&plain(&object["kind"]), metadata);
    super::identity(page, &title, metadata);
    digest(object, |field, fact| page.fact(field, &title, fact));
    super::conditions(page, &title, object);
    page.fact(Field::Labels, "labels", pairs(&metadata.labels));
    let mut fields = content(object);
    let annotations = metadata.annotations.iter().flatten();
    fields.extend(annotations.map(|(key, value)| (format!("annotations.{key}"), value.clone())));
    for (path, value) in &fields {
        let field = path
            .strip_prefix("data.")
            .map_or(Field::Path(path), Field::Key);
        let lines = value.lines().filter(|line| !line.trim().is_empty());
        for line in lines.clone().take(MOST_LINES_OF_A_VALUE) {
            page.fact(field, path, line);
        }
        page.rest(lines.count(), MOST_LINES_OF_A_VALUE, "line");
    }
    for (key, value) in object["spec"].as_object().into_iter().flatten() {
        page.hold(
            Field::Setting(key),
            format!("{title} {key}: {}", fields::inline(value)),
        );
    }
    fields.len()
}

/// The fields that say what an object does, without its identity, conditions and certificates.
pub(in crate::tools) fn content(object: &Value) -> Vec<(String, String)> {
    let mut fields = fields::flatten(object);
    fields.retain(|(path, _)| {
        let said_apart = ["metadata.", "status.conditions"]
            .iter()
            .any(|part| path.starts_with(part));
        !said_apart
            && !matches!(path.as_str(), "kind" | "apiVersion")
            && !path.ends_with("caBundle")
    });
    fields
}

/// For some kinds the deciding fact lies across several fields. Each that is told here holds one whole.
pub(in crate::tools) fn digest(object: &Value, mut tell: impl FnMut(Field, String)) {
    match object["kind"].as_str().unwrap_or_default() {
        "ConfigMap" if let Ok(map) = parse::<ConfigMap>(object) => {
            let binary = map.binary_data.iter().flatten().map(|(key, _)| key);
            let keys = joined(
                map.data.iter().flatten().map(|(key, _)| key).chain(binary),
                ", ",
            );
            tell(Field::Status, or_else(labelled("keys", keys), "no keys"));
        }
        "ResourceQuota" if let Ok(quota) = parse::<ResourceQuota>(object) => {
            let status = quota.status.unwrap_or_default();
            let used = status.used.unwrap_or_default();
            for (resource, hard) in status.hard.iter().flatten() {
                let used = used.get(resource).map_or("0", |used| &used.0);
                tell(
                    Field::Key(resource),
                    format!("{resource} used {used} of {}", hard.0),
                );
            }
        }
        "HorizontalPodAutoscaler" if let Ok(scaler) = parse::<HorizontalPodAutoscaler>(object) => {
            let (spec, status) = (
                scaler.spec.unwrap_or_default(),
                scaler.status.unwrap_or_default(),
            );
            let fact = format!(
                "scales {}/{} between {} and {} replicas, now {}, wants {}",
                spec.scale_target_ref.kind,
                spec.scale_target_ref.name,
                spec.min_replicas.unwrap_or(1),
                spec.max_replicas,
                status.current_replicas.unwrap_or(0),
                status.desired_replicas,
            );
            tell(Field::Status, fact);
        }
        "Ingress" if let Ok(ingress) = parse::<Ingress>(object) => routes(ingress, tell),
        _ => {}
    }
}

fn routes(ingress: Ingress, mut tell: impl FnMut(Field, String)) {
    let spec = ingress.spec.unwrap_or_default();
    let class = labelled("ingress class", text(&spec.ingress_class_name));
    tell(
        Field::Setting("ingressClassName"),
        or_else(class, "names no ingress class"),
    );
    let mut route = |from: &str, backend: &IngressBackend| match &backend.service {
        None => tell(
            Field::Route(""),
            format!("routes {from} to {}", fields::inline(backend)),
        ),
        Some(service) => {
            let port = service.port.clone().unwrap_or_default();
            let port = port.name.unwrap_or(fields::inline(&port.number));
            let fact = format!("routes {from} to Service/{} port {port}", service.name);
            tell(Field::Route(&service.name), fact);
        }
    };
    for rule in items(&spec.rules) {
        for path in rule.http.iter().flat_map(|http| &http.paths) {
            route(
                &format!("{}{}", text(&rule.host), text(&path.path)),
                &path.backend,
            );
        }
    }
    if let Some(backend) = &spec.default_backend {
        route("all else", backend);
    }
}
