//! How much a node looks like what belongs at a place, going by its keys and values alone.

use super::{
    Field, Node, Value,
    schema::{Schema, Shape, Step},
};

/// The score of what cannot be.
pub const IMPOSSIBLE: f32 = -100.0;

/// A hunk can hold thousands of lines, and its first few tell as much.
const SAMPLE: usize = 12;

const VERBS: [&str; 14] = [
    "get",
    "list",
    "watch",
    "create",
    "update",
    "patch",
    "delete",
    "deletecollection",
    "escalate",
    "bind",
    "impersonate",
    "use",
    "approve",
    "sign",
];
const API_GROUPS: [&str; 6] = ["", "apps", "batch", "policy", "extensions", "autoscaling"];
const ROLES: [&str; 4] = ["cluster-admin", "admin", "edit", "view"];

pub fn resemblance(schema: &Schema, place: usize, node: &Node) -> f32 {
    let own = &schema.0[place];
    match (own.shape, &node.value) {
        (_, Value::Null) => 0.0,
        (Shape::Anything, _)
            if matches!(schema.0[own.path[1]].step, Step::Key("metadata" | "status")) =>
        {
            -1.5
        }
        (Shape::Anything, _) => -1.0,
        (Shape::Scalar(role), Value::Text(text)) => scalar(role, text),
        // A script in `args` may look like anything.
        (Shape::Scalar("Argument"), _) => -3.0,
        (Shape::List, Value::List(items)) => {
            let item = |item| resemblance(schema, own.children[0], item).max(-4.0);
            items.iter().take(SAMPLE).map(item).sum()
        }
        (Shape::Record, Value::Map(fields)) => {
            let field = |(key, child): &Field| match schema.child(place, key) {
                Some(known) => {
                    3.0 + telling_value(own.step, key, child)
                        + (resemblance(schema, known, child) / 2.0).clamp(-5.0, 6.0)
                }
                None => -2.0,
            };
            fields.iter().take(SAMPLE).map(field).sum()
        }
        (Shape::Free(role), Value::Map(fields)) => {
            let field = |(key, child): &Field| match child.value {
                Value::List(_) | Value::Map(_) if role != "Spec" => -4.0,
                _ => free_key(role, key, child.text()),
            };
            fields.iter().take(SAMPLE).map(field).sum()
        }
        _ => IMPOSSIBLE,
    }
}

/// Keys such as `name` and `type` occur all over, and then the value tells which one it is.
fn telling_value(parent: Step, key: &str, value: &Node) -> f32 {
    let Step::Key(parent) = parent else {
        return 0.0;
    };
    let text = value.text();
    let tells = match (parent, key) {
        ("roleRef", "name") => ROLES.contains(&text),
        ("roleRef", "kind") => text.ends_with("Role"),
        ("seccompProfile", "type") => matches!(text, "Unconfined" | "RuntimeDefault"),
        ("hostPath", "path") => text.starts_with('/'),
        _ => false,
    };
    f32::from(u8::from(tells))
}

fn scalar(role: &str, text: &str) -> f32 {
    let is_capability = !text.is_empty()
        && text
            .bytes()
            .all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    let is_group = API_GROUPS.contains(&text) || text.contains('.');
    let fits = match role {
        "Verb" => VERBS.contains(&text) || text == "*",
        "Resource" => {
            !VERBS.contains(&text) && !is_group && !text.starts_with('/') && !text.contains('-')
        }
        "ApiGroup" => is_group || text == "*",
        "Granted" => is_capability && text != "ALL",
        "Dropped" => is_capability,
        "Mode" => text.starts_with("Read"),
        "Range" => text.contains('/'),
        "Argument" if text.starts_with('-') => true,
        _ => return 0.0,
    };
    if fits { 2.0 } else { -2.0 }
}

fn free_key(role: &str, key: &str, value: &str) -> f32 {
    let last = key.rsplit('/').next().unwrap_or(key);
    let is_standard = key.starts_with("app.kubernetes.io/") || !key.contains('/');
    let identifies = is_standard
        && matches!(
            last,
            "app" | "name" | "instance" | "component" | "release" | "tier" | "k8s-app"
        );
    let describes = is_standard
        && matches!(
            last,
            "chart" | "heritage" | "version" | "managed-by" | "part-of"
        )
        || key == "helm.sh/chart"
        || key.starts_with("pod-security.");
    let is_of_node = !identifies
        && !describes
        && [
            "kubernetes.io/",
            "node",
            "topology.",
            "disk",
            "pool",
            "gke",
            "karpenter",
            "eks.",
        ]
        .iter()
        .any(|word| {
            key.starts_with(word)
                || !key.contains('/') && key.contains(word)
                || key.contains("nodepool")
        });
    let could_be_label = value.len() <= 63
        && value
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    match role {
        "Amounts"
            if ["cpu", "memory", "storage", "gpu", "pods"]
                .iter()
                .any(|name| key.ends_with(name)) =>
        {
            3.0
        }
        "Amounts" => -2.0,
        "Data" | "Spec" => 0.0,
        "Annotations" if identifies || describes => -1.0,
        "Annotations" if key.contains('/') => 1.0,
        "Annotations" => -0.6,
        _ if !could_be_label => -3.0,
        "Labels" | "Selector" if identifies => 2.0,
        "Labels" if describes => 2.0,
        "Selector" if describes => 1.0,
        "NodeLabels" if is_of_node => 2.0,
        "NodeLabels" if identifies || describes => -2.0,
        _ => -0.5,
    }
}
