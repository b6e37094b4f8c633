//! Reads an action's arguments from a model or the operator, by its schema, and writes them back as words.

use serde_json::{Map, Value, json};
use strum::IntoEnumIterator;

use super::{ActionType, Change};
use crate::json::Json;
use crate::text;
use crate::wording;

pub type Arguments = Map<String, Value>;

#[derive(Debug, Clone, Copy)]
pub struct Argument {
    pub name: &'static str,
    pub shape: Shape,
    pub required: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Integer,
    /// A container or image name.
    Name,
    Quantity,
    Duration,
    /// Field paths with their new values.
    Edits,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ChangeError {
    #[error("`{0}` is not an action type; the types are {types}", types = type_names())]
    UnknownType(String),
    #[error("{0} has no argument `{1}`; it takes {names}", names = argument_names(*.0))]
    UnknownArgument(ActionType, String),
    #[error("{0} needs {1}")]
    Needs(ActionType, String),
}

fn type_names() -> String {
    let names: Vec<_> = ActionType::iter().map(|kind| kind.to_string()).collect();
    names.join(", ")
}

fn argument_names(kind: ActionType) -> String {
    let names: Vec<_> = kind.arguments().iter().map(|it| it.name).collect();
    if names.is_empty() {
        "none".into()
    } else {
        names.join(", ")
    }
}

impl ActionType {
    /// Its schema as a table, the required arguments first.
    pub fn arguments(self) -> Vec<Argument> {
        let schema = self.schema();
        let properties = schema.at("/properties").as_object().into_iter().flatten();
        let mut table: Vec<Argument> = properties
            .map(|(name, property)| Argument {
                name,
                shape: Shape::of(property),
                required: schema.list("/required").iter().any(|it| it == name),
            })
            .collect();
        table.sort_by_key(|argument| !argument.required);
        table
    }
}

impl Shape {
    fn of(property: &Value) -> Self {
        match property.text("/format") {
            "quantity" => Self::Quantity,
            "span" => Self::Duration,
            "int64" | "uint32" => Self::Integer,
            _ if property.text("/type") == "array" => Self::Edits,
            _ => Self::Name,
        }
    }

    /// Accepts numbers as text and text as numbers, since both people and models mix them up.
    pub(super) fn read(self, value: &Value) -> Option<Value> {
        let typed = word(value).trim().to_owned();
        let valid = match self {
            Self::Edits => return Some(value.clone()),
            Self::Integer => {
                return typed
                    .parse::<i32>()
                    .ok()
                    .filter(|n| *n >= 0)
                    .map(Value::from);
            }
            Self::Name => {
                (1..=512).contains(&typed.len())
                    && typed
                        .chars()
                        .all(|c| c.is_ascii_alphanumeric() || "-._:/@".contains(c))
            }
            Self::Quantity => crate::k8s::quantity(&typed).is_some_and(|amount| amount > 0.0),
            Self::Duration => wording::parse_span(&typed).is_ok_and(|span| !span.is_zero()),
        };
        valid.then_some(Value::String(typed))
    }

    pub(super) fn example(self) -> &'static str {
        match self {
            Self::Integer => "a whole number",
            Self::Name => "a name",
            Self::Quantity => "a quantity such as 250m or 512Mi",
            Self::Duration => "a duration such as 2h",
            Self::Edits => "paths with new values, such as spec.ports[0].targetPort=8080",
        }
    }
}

/// A string as it is, and anything else as JSON.
pub(super) fn word(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}

/// Outside text, fit for an error message.
pub(super) fn quoted(name: &str) -> String {
    wording::clip(&text::clean(name), 100)
}

impl Change {
    /// Checks a type and its arguments. Null and empty values count as absent.
    pub fn parse(kind: &str, arguments: &Value) -> Result<Self, ChangeError> {
        let kind: ActionType = (kind.trim().replace('-', "_").parse())
            .map_err(|_| ChangeError::UnknownType(quoted(kind)))?;
        let needs = |what: String| ChangeError::Needs(kind, what);
        let misshapen = |it: &Argument| needs(format!("`{}` as {}", it.name, it.shape.example()));
        let table = kind.arguments();

        let given = arguments.as_object().cloned().unwrap_or_default();
        let mut checked = Map::new();
        for (name, value) in kind.gathered(given).map_err(needs)? {
            if value.is_null() || value == "" {
                continue;
            }
            let argument = (table.iter().find(|argument| argument.name == name))
                .ok_or_else(|| ChangeError::UnknownArgument(kind, quoted(&name)))?;
            let read = argument.shape.read(&value);
            checked.insert(name, read.ok_or_else(|| misshapen(argument))?);
        }
        let is_absent = |it: &&Argument| it.required && !checked.contains_key(it.name);
        if let Some(absent) = table.iter().find(is_absent) {
            return Err(misshapen(absent));
        }
        let change: Self = serde_json::from_value(json!({"type": kind, "arguments": checked}))
            .map_err(|error| needs(quoted(&error.to_string())))?;
        change.act().validate().map_err(needs)?;
        Ok(change)
    }

    /// The same action, with these arguments laid over its own.
    pub fn edited(&self, arguments: &Value) -> Result<Self, ChangeError> {
        let kind = self.kind();
        let given = arguments.as_object().cloned().unwrap_or_default();
        let given = (kind.gathered(given)).map_err(|what| ChangeError::Needs(kind, what))?;
        let mut merged = self.exact_arguments();
        merged.extend(given);
        Self::parse(&kind.to_string(), &merged.into())
    }

    /// They may hold a secret, and are never shown.
    pub fn exact_arguments(&self) -> Arguments {
        let mut tagged = serde_json::to_value(self).unwrap_or_default();
        let Some(Value::Object(mut all)) = tagged.get_mut("arguments").map(Value::take) else {
            return Map::new();
        };
        all.retain(|_, value| !value.is_null());
        all
    }

    /// The arguments that were given, with any secret masked.
    pub fn arguments(&self) -> Arguments {
        self.act()
            .masked()
            .unwrap_or_else(|| self.exact_arguments())
    }

    /// The arguments as the operator types them: `container=app memory_limit=64Mi`.
    pub fn arguments_text(&self) -> String {
        arguments_text(&self.arguments())
    }
}

/// `name=value` words that [`parse_line`] reads back. An edit is written as `path=value`.
pub fn arguments_text(arguments: &Arguments) -> String {
    let pair = |name: &str, value: &Value| format!("{name}={}", text::shell_word(&word(value)));
    let words = arguments.iter().flat_map(|(name, value)| match value {
        Value::Array(edits) => (edits.iter())
            .map(|edit| pair(edit.text("/path"), edit.at("/value")))
            .collect(),
        value => vec![pair(name, value)],
    });
    words.collect::<Vec<_>>().join(" ")
}

/// Reads `name=value` words. A word with no `=` becomes a name that [`Change::parse`] refuses.
pub fn parse_arguments<'a>(words: impl IntoIterator<Item = &'a str>) -> Value {
    words
        .into_iter()
        .map(|word| word.split_once('=').unwrap_or((word, "?")))
        .map(|(name, value)| (name.trim(), value))
        .collect()
}

/// Reads a line of `name=value` words, quoted as in a shell.
pub fn parse_line(line: &str) -> Result<Value, String> {
    let words = shlex::split(line).ok_or("a quote is not closed")?;
    Ok(parse_arguments(words.iter().map(String::as_str)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_action_reads_back_the_words_that_it_writes() {
        for kind in ActionType::iter() {
            let change = Change::sample(kind);
            assert_eq!(change.kind(), kind);
            let typed = parse_line(&change.arguments_text()).unwrap();
            assert_eq!(Change::parse(&kind.to_string(), &typed), Ok(change));
        }
    }

    #[test]
    fn what_is_not_in_the_table_is_refused_with_the_way_out() {
        let error = |kind, arguments| Change::parse(kind, &arguments).unwrap_err().to_string();
        assert!(error("delete_namespace", json!({})).contains("the types are restart_pod, "));
        assert_eq!(
            error("scale_workload", json!({"replicas": -1})),
            "scale_workload needs `replicas` as a whole number"
        );
        assert_eq!(
            error("restart_pod", json!({"force": true})),
            "restart_pod has no argument `force`; it takes none"
        );
        assert_eq!(
            error("set_resources", json!({"container": "app"})),
            "set_resources needs at least one request or limit"
        );
        assert_eq!(
            error("set_image", json!({"container": "app", "image": "a; rm"})),
            "set_image needs `image` as a name"
        );
    }
}
