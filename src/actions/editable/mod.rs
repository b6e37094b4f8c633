//! The closed list of fields that `edit_fields` may write. It has no security context, host
//! access, command, RBAC or Secret.

mod set;

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value};

use super::Shape;
use super::arguments::word;
use crate::json::Json;

pub const KINDS: &[&str] = &[
    "Deployment",
    "StatefulSet",
    "DaemonSet",
    "CronJob",
    "Service",
    "Ingress",
    "HTTPRoute",
    "GRPCRoute",
    "ConfigMap",
    "HorizontalPodAutoscaler",
    "PersistentVolumeClaim",
];

/// What a field holds, so that `8080` becomes a number in a port and text in a variable.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Holds {
    Text,
    Number,
    /// A number or a port's name.
    Port,
    Quantity,
    Labels,
    /// A list or an object, which the server checks.
    Json,
}

use Holds::{Json as Structure, Labels, Number, Port, Quantity, Text};

/// `[]` stands for an item's name or position, `KEY` for the rest of the path, and `{a,b}` for either.
type Row = (&'static str, Holds);

const POD: &[Row] = &[
    ("{containers,initContainers}[].env[].value", Text),
    ("containers[].ports[].containerPort", Number),
    ("containers[].ports[].{name,protocol}", Text),
    (
        "containers[].{liveness,readiness,startup}Probe.{httpGet,tcpSocket,grpc}.port",
        Port,
    ),
    (
        "containers[].{liveness,readiness,startup}Probe.httpGet.{path,scheme}",
        Text,
    ),
    (
        "containers[].{liveness,readiness,startup}Probe.{initialDelay,timeout,period}Seconds",
        Number,
    ),
    (
        "containers[].{liveness,readiness,startup}Probe.{failure,success}Threshold",
        Number,
    ),
    ("tolerations", Structure),
    ("nodeSelector", Labels),
    ("nodeSelector.KEY", Text),
    ("affinity.nodeAffinity", Structure),
    ("dnsPolicy", Text),
    ("dnsConfig", Structure),
];
const SERVICE: &[Row] = &[
    ("selector", Labels),
    ("selector.KEY", Text),
    ("ports[].port", Number),
    ("ports[].targetPort", Port),
    ("ports[].{name,protocol,appProtocol}", Text),
];
const INGRESS: &[Row] = &[
    ("ingressClassName", Text),
    ("defaultBackend.service.name", Text),
    ("defaultBackend.service.port.name", Text),
    ("defaultBackend.service.port.number", Number),
    ("rules[].http.paths[].backend.service.name", Text),
    ("rules[].http.paths[].backend.service.port.name", Text),
    ("rules[].http.paths[].backend.service.port.number", Number),
];
const ROUTE: &[Row] = &[
    ("rules[].backendRefs[].name", Text),
    ("rules[].backendRefs[].{port,weight}", Number),
];

/// Where a kind's editable fields are, and which they are.
fn rows(kind: &str) -> (&'static str, &'static [Row]) {
    match kind {
        "Deployment" | "StatefulSet" | "DaemonSet" => ("spec.template.spec.", POD),
        "CronJob" => ("spec.jobTemplate.spec.template.spec.", POD),
        "Service" => ("spec.", SERVICE),
        "Ingress" => ("spec.", INGRESS),
        "HTTPRoute" | "GRPCRoute" => ("spec.", ROUTE),
        "ConfigMap" => ("data.", &[("KEY", Text)]),
        "HorizontalPodAutoscaler" => ("spec.", &[("{min,max}Replicas", Number)]),
        "PersistentVolumeClaim" => ("spec.", &[("resources.requests.storage", Quantity)]),
        _ => ("", &[]),
    }
}

/// One step down a path.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Segment {
    Key(String),
    /// A list item's name or position.
    Item(String),
}

/// A path that is on the list.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Field {
    pub segments: Vec<Segment>,
    pub holds: Holds,
}

static PATTERNS: LazyLock<Vec<(&str, Regex, Holds)>> = LazyLock::new(|| {
    let compiled = |kind: &'static str| {
        let (prefix, rows) = rows(kind);
        rows.iter().filter_map(move |(path, holds)| {
            let pattern = format!("{prefix}{path}")
                .replace('.', r"\.")
                .replace("[]", r"\[[\w.-]+\]")
                .replace('{', "(?:")
                .replace(',', "|")
                .replace('}', ")")
                .replace("KEY", r"([\w./-]+)");
            Some((kind, Regex::new(&format!("(?-u)^{pattern}$")).ok()?, *holds))
        })
    };
    KINDS.iter().copied().flat_map(compiled).collect()
});

/// The field, if a `kind` has it on the list. With no kind, if any has.
pub fn field(kind: Option<&str>, path: &str) -> Option<Field> {
    let mut listed = PATTERNS
        .iter()
        .filter(|row| kind.is_none_or(|kind| kind == row.0));
    let (found, holds) =
        listed.find_map(|(_, pattern, holds)| Some((pattern.captures(path)?, *holds)))?;
    // A label's or a ConfigMap's key may hold dots.
    let key = found.get(1);
    let mut segments = Vec::new();
    for (at, part) in path[..key.map_or(path.len(), |key| key.start())]
        .split(['[', ']'])
        .enumerate()
    {
        if at % 2 == 1 {
            segments.push(Segment::Item(part.to_owned()));
        } else {
            let keys = part.split('.').filter(|key| !key.is_empty());
            segments.extend(keys.map(|key| Segment::Key(key.to_owned())));
        }
    }
    segments.extend(key.map(|key| Segment::Key(key.as_str().to_owned())));
    Some(Field { segments, holds })
}

/// The paths that a kind allows, for an error or a prompt.
pub fn listed(kind: &str) -> String {
    let (prefix, rows) = rows(kind);
    let paths: Vec<&str> = rows.iter().map(|(path, _)| *path).collect();
    match paths.as_slice() {
        [only] => format!("{prefix}{only}"),
        _ => format!(
            "under {}: {}",
            prefix.trim_end_matches('.'),
            paths.join(", ")
        ),
    }
}

impl Holds {
    /// The value in the field's own type. `null` removes the field.
    pub fn read(self, value: &Value) -> Result<Value, &'static str> {
        if value.is_null() || value == "null" {
            return Ok(Value::Null);
        }
        let is_scalar = !value.is_array() && !value.is_object();
        let structure = match value {
            Value::String(text) => serde_json::from_str(text).unwrap_or_default(),
            other => other.clone(),
        };
        match self {
            Self::Text => is_scalar.then(|| word(value).into()).ok_or("text"),
            Self::Number => Shape::Integer.read(value).ok_or(Shape::Integer.example()),
            Self::Port => (Shape::Integer
                .read(value)
                .or_else(|| Shape::Name.read(value)))
            .ok_or("a port's number or name"),
            Self::Quantity => Shape::Quantity.read(value).ok_or(Shape::Quantity.example()),
            Self::Labels if structure.is_object() => Ok(structure),
            Self::Labels => (value.text("").split(','))
                .map(|pair| pair.split_once('='))
                .map(|pair| pair.map(|(key, value)| (key.trim().to_owned(), value.trim().into())))
                .collect::<Option<Map<_, _>>>()
                .map(Value::Object)
                .ok_or("labels such as app=web,tier=public"),
            Self::Json if structure.is_array() || structure.is_object() => Ok(structure),
            Self::Json => Err("a JSON list or object"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_compiles() {
        let rows: usize = KINDS.iter().map(|kind| rows(kind).1.len()).sum();
        assert_eq!(PATTERNS.len(), rows);
    }

    #[test]
    fn a_key_keeps_its_dots_and_an_item_its_name() {
        let (key, item) = (
            |it: &str| Segment::Key(it.into()),
            |it: &str| Segment::Item(it.into()),
        );
        let segments = |path| field(None, path).unwrap().segments;
        assert_eq!(
            segments("data.app.properties"),
            [key("data"), key("app.properties")]
        );
        assert_eq!(
            segments("spec.selector.app.kubernetes.io/name"),
            [key("spec"), key("selector"), key("app.kubernetes.io/name")]
        );
        assert_eq!(
            segments("spec.template.spec.containers[app].env[db.host].value")[4..],
            [item("app"), key("env"), item("db.host"), key("value")]
        );
    }

    #[test]
    fn nothing_that_grants_power_is_listed() {
        for path in [
            "containers[app].command",
            "containers[app].args",
            "containers[app].image",
            "containers[app].securityContext.privileged",
            "containers[app].env[A].valueFrom.secretKeyRef.name",
            "containers[app].env",
            "containers[app].livenessProbe",
            "containers[app].livenessProbe.exec.command",
            "containers[app].livenessProbe.httpGet.host",
            "containers[app].ports[0].hostPort",
            "hostNetwork",
            "volumes",
            "serviceAccountName",
        ] {
            assert_eq!(
                field(None, &format!("spec.template.spec.{path}")),
                None,
                "{path}"
            );
        }
        assert_eq!(field(Some("Secret"), "data.password"), None);
        assert_eq!(field(Some("Deployment"), "spec.selector"), None);
    }
}
