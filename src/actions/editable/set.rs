//! Writes one listed field into an object.

use serde_json::{Map, Value, json};

use super::{Field, Segment};
use crate::json::Json;
use crate::k8s::fields;

impl Field {
    /// Its path as `k8s::fields` writes it.
    pub fn pointer(&self) -> String {
        pointer(&self.segments)
    }

    /// Sets or removes it. A variable may be new, but a container, a port or a probe must be there.
    pub fn set(&self, object: &mut Value, value: Option<Value>) -> Result<(), String> {
        let (path, all) = (self.pointer(), self.segments.as_slice());
        let parent = pointer(&all[..all.len().saturating_sub(1)]);
        if let [container @ .., Segment::Key(env), Segment::Item(name), _] = all
            && env == "env"
        {
            require(object, container)?;
            return set_variable(object, &format!("{}/env", pointer(container)), name, value);
        }
        let is_optional =
            |key: &str| matches!(key, "data" | "selector" | "nodeSelector" | "affinity");
        match all {
            [.., Segment::Key(map), _] if is_optional(map) => {}
            [above @ .., _] => require(object, above)?,
            [] => {}
        }
        // An Ingress names a port or numbers it, never both.
        if parent.ends_with("/service/port") {
            fields::set(object, &parent, Some(&Value::Object(Map::new())));
        }
        fields::set(object, &path, value.as_ref());
        Ok(())
    }
}

fn pointer(segments: &[Segment]) -> String {
    segments
        .iter()
        .fold(String::new(), |path, segment| match segment {
            Segment::Key(key) => fields::child(&path, key),
            Segment::Item(item) => fields::child(&path, &format!("[{item}]")),
        })
}

/// Names the first part of the path that is not there, with the items that are.
fn require(object: &Value, segments: &[Segment]) -> Result<(), String> {
    let is_absent = |end: &usize| fields::get(object, &pointer(&segments[..*end])).is_none();
    let Some(end) = (1..=segments.len()).find(is_absent) else {
        return Ok(());
    };
    let items =
        fields::get(object, &pointer(&segments[..end - 1])).map_or(&[][..], |it| it.list(""));
    let name =
        |(at, item): (usize, &Value)| item["name"].as_str().map_or(at.to_string(), str::to_owned);
    let names: Vec<String> = items.iter().enumerate().map(name).collect();
    let choices = if names.is_empty() {
        String::new()
    } else {
        format!("; choose one of {}", names.join(", "))
    };
    Err(format!(
        "it has no {}{choices}",
        fields::label(&pointer(&segments[..end]))
    ))
}

fn set_variable(
    object: &mut Value,
    list: &str,
    name: &str,
    value: Option<Value>,
) -> Result<(), String> {
    let mut variables = fields::get(object, list)
        .map_or(&[][..], |it| it.list(""))
        .to_vec();
    // Of two with one name, the last counts.
    match (variables.iter().rposition(|it| it["name"] == name), value) {
        (Some(at), _) if variables[at].get("valueFrom").is_some() => {
            return Err(format!(
                "{name} takes its value from elsewhere; edit that ConfigMap or Secret"
            ));
        }
        (Some(at), Some(value)) => variables[at]["value"] = value,
        (None, Some(value)) => variables.push(json!({"name": name, "value": value})),
        (_, None) => variables.retain(|it| it["name"] != name),
    }
    let variables = (!variables.is_empty()).then(|| Value::from(variables));
    fields::set(object, list, variables.as_ref());
    Ok(())
}
