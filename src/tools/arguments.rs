//! A call's arguments and their schema. Models mix up strings, numbers and booleans, so each is taken as any.

use std::time::Duration;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::Failure;
use crate::wording;

const LONGEST_ARGUMENT: usize = 8_000;

/// The derived schema, cut to what every provider takes and a small model has room for.
pub(super) fn schema<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::openapi3().with(|settings| settings.inline_subschemas = true);
    let mut derived = settings.into_generator().into_root_schema_for::<T>();
    let mut properties = derived.remove("properties").unwrap_or_else(|| json!({}));
    for property in properties
        .as_object_mut()
        .into_iter()
        .flat_map(Map::values_mut)
    {
        if let Some(keywords) = property.as_object_mut() {
            keywords.retain(|keyword, _| matches!(keyword.as_str(), "type" | "description"));
        }
    }
    let required = derived.remove("required").unwrap_or_else(|| json!([]));
    json!({"type": "object", "properties": properties, "required": required})
}

/// Null, empty and false count as absent, so that one call has one spelling.
pub fn without_empty(mut arguments: Value) -> Value {
    if let Some(fields) = arguments.as_object_mut() {
        fields.retain(|_, value| !value.is_null() && value != "" && *value != false);
    }
    arguments
}

/// `namespace` stands in for one that is left out.
pub(super) fn read<T: JsonSchema + DeserializeOwned>(
    given: &Value,
    namespace: &str,
) -> Result<T, Failure> {
    let schema = schema::<T>();
    let is_required = |name: &str| {
        let mut required = schema["required"].as_array().into_iter().flatten();
        required.any(|one| one == name)
    };
    let mut mended = Map::new();
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        let alias = match name.as_str() {
            "pod" if is_required(name) => given.get("name"),
            "name" if is_required(name) => given.get("pod"),
            _ => None,
        };
        let value = match as_text(name, given.get(name).or(alias))? {
            Some(value) => converted(name, value, &property["type"])?,
            None if name == "namespace" => namespace.into(),
            None if is_required(name) => return Err(wrong(name, "given")),
            None => continue,
        };
        mended.insert(name.clone(), value);
    }
    serde_json::from_value(mended.into())
        .map_err(|error| Failure::Usage(format!("the arguments are wrong: {error}")))
}

fn as_text(name: &str, given: Option<&Value>) -> Result<Option<String>, Failure> {
    let given = match given {
        None | Some(Value::Null) => return Ok(None),
        Some(Value::String(given)) => given.trim().to_owned(),
        Some(Value::Array(_) | Value::Object(_)) => return Err(wrong(name, "a single value")),
        Some(other) => other.to_string(),
    };
    if given.len() > LONGEST_ARGUMENT {
        return Err(wrong(name, &format!("at most {LONGEST_ARGUMENT} bytes")));
    }
    Ok(Some(given).filter(|given| !given.is_empty()))
}

fn converted(name: &str, given: String, json_type: &Value) -> Result<Value, Failure> {
    match json_type.as_str() {
        Some("integer") => (given.trim_end_matches(".0").parse::<u32>())
            .map(Value::from)
            .map_err(|_| wrong(name, "a whole number, 0 or more")),
        Some("boolean") => (given.to_ascii_lowercase().parse::<bool>())
            .map(Value::from)
            .map_err(|_| wrong(name, "true or false")),
        _ => Ok(given.into()),
    }
}

/// Reads the argument `name` as a length of time. Zero counts as absent.
pub(super) fn span(
    name: &str,
    given: Option<&str>,
    longest: Duration,
) -> Result<Option<Duration>, Failure> {
    match given.map(wording::parse_span) {
        None => Ok(None),
        Some(Ok(span)) if span <= longest => Ok(Some(span).filter(|span| !span.is_zero())),
        Some(_) => Err(wrong(
            name,
            &format!("a duration such as 15m, at most {}", wording::span(longest)),
        )),
    }
}

fn wrong(name: &str, expected: &str) -> Failure {
    Failure::Usage(format!("the argument `{name}` must be {expected}"))
}
