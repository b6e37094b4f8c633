//! The other objects that a custom resource names.

use serde_json::Value;

use crate::json::Json;
use crate::k8s::{Target, group_of, qualified_kind};

/// A Service that a route sends traffic to.
#[derive(Debug, Clone, PartialEq)]
pub struct Backend {
    pub service: Target,
    pub port: Option<u16>,
    /// As in `spec.rules[0].backendRefs[0]`.
    pub path: String,
}

/// Those of a Gateway API route. A backend with a weight of 0 gets no traffic.
pub fn backends(route: &Value) -> Vec<Backend> {
    let mut found = Vec::new();
    for (rule_index, rule) in route.list("/spec/rules").iter().enumerate() {
        for (index, backend) in rule.list("/backendRefs").iter().enumerate() {
            if matches!(backend.text("/kind"), "" | "Service")
                && backend.text("/group").is_empty()
                && backend.int("/weight") != Some(0)
            {
                found.push(Backend {
                    service: named(route, backend, "Service"),
                    port: backend.int("/port").and_then(|port| port.try_into().ok()),
                    path: format!("spec.rules[{rule_index}].backendRefs[{index}]"),
                });
            }
        }
    }
    found
}

/// What it needs: its `dependsOn`, and each field such as `issuerRef`. Secrets are left out.
pub fn references(object: &Value) -> Vec<Target> {
    let own_kind = qualified_kind(object.text("/kind"), object.text("/apiVersion"));
    let peers = object.list("/spec/dependsOn").iter();
    let mut found: Vec<Target> = peers.map(|peer| named(object, peer, &own_kind)).collect();
    collect(object, object.at("/spec"), 0, &mut found);
    found.retain(|target| !target.name.is_empty() && !target.kind.ends_with("Secret"));
    found
}

fn collect(object: &Value, holder: &Value, depth: usize, found: &mut Vec<Target>) {
    const DEEPEST: usize = 2;
    for (key, value) in holder.as_object().into_iter().flatten() {
        let Some(stem) = key.strip_suffix("Ref").or(key.strip_suffix("Refs")) else {
            if depth < DEEPEST {
                collect(object, value, depth + 1, found);
            }
            continue;
        };
        for reference in value
            .as_array()
            .map_or(std::slice::from_ref(value), Vec::as_slice)
        {
            let kind = match (reference.text("/kind"), reference.text("/group")) {
                // Without a kind, `issuerRef` names an Issuer of the same group.
                ("", _) => format!(
                    "{}.{}",
                    crate::wording::capital(stem),
                    group_of(object.text("/apiVersion"))
                ),
                (kind, "") => qualified_kind(kind, reference.text("/apiVersion")),
                (kind, group) => format!("{kind}.{group}"),
            };
            found.push(named(object, reference, &kind));
        }
    }
}

fn named(from: &Value, reference: &Value, kind: &str) -> Target {
    let namespace = reference["namespace"]
        .as_str()
        .unwrap_or(from.text("/metadata/namespace"));
    Target::new(namespace, kind, reference.text("/name"))
}
