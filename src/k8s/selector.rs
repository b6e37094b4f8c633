//! Every form of a label selector, as kube's one type. It displays in kubectl's syntax.

use std::collections::{BTreeMap, BTreeSet};

pub use kube::core::{Expression, Selector, SelectorExt};
use serde_json::Value;

use super::meta::LabelSelector;
use super::typed;

/// An empty one selects everything. Nothing if it has an operator that the API server would refuse.
pub fn of(selector: &LabelSelector) -> Option<Selector> {
    selector.clone().try_into().ok()
}

/// A Service's selector, or a `nodeSelector`.
pub fn of_labels(labels: &BTreeMap<String, String>) -> Selector {
    labels.clone().into_iter().collect()
}

/// A `spec.selector` in either form, a workload's or a Service's. Nothing if there is none.
pub fn of_json(selector: &Value) -> Option<Selector> {
    match typed(selector) {
        Some(labels) => Some(of_labels(&labels)),
        None => of(&typed(selector)?),
    }
}

/// [`of_json`] in kubectl's syntax, which is empty if there is none.
pub fn text(selector: &Value) -> String {
    of_json(selector).unwrap_or_default().to_string()
}

/// Whether a label selector matches. An empty one matches everything, and an invalid one nothing.
pub fn selects(selector: &LabelSelector, labels: &BTreeMap<String, String>) -> bool {
    of(selector).is_some_and(|selector| selector.matches(labels))
}

/// Reads kubectl's syntax, or gives the term that is not in it.
pub fn parse(text: &str) -> Result<Selector, &str> {
    let mut in_set = false;
    let terms = text.split(move |character| {
        in_set = character == '(' || (in_set && character != ')');
        character == ',' && !in_set
    });
    terms
        .map(str::trim)
        .filter(|term| !term.is_empty())
        .map(|term| expression(term).ok_or(term))
        .collect()
}

fn expression(term: &str) -> Option<Expression> {
    let key = |key: &str| {
        let key = key.trim();
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./".contains(c);
        (!key.is_empty() && key.chars().all(is_plain)).then(|| key.to_owned())
    };
    let set = |values: &str| -> BTreeSet<String> {
        let values = values.trim().trim_matches(['(', ')']).split(',');
        values.map(|value| value.trim().to_owned()).collect()
    };
    Some(if let Some((name, value)) = term.split_once("!=") {
        Expression::NotEqual(key(name)?, value.trim().to_owned())
    } else if let Some((name, value)) = term.split_once("==").or(term.split_once('=')) {
        Expression::Equal(key(name)?, value.trim().to_owned())
    } else if let Some((name, values)) = term.split_once(" notin ") {
        Expression::NotIn(key(name)?, set(values))
    } else if let Some((name, values)) = term.split_once(" in ") {
        Expression::In(key(name)?, set(values))
    } else if let Some(name) = term.strip_prefix('!') {
        Expression::DoesNotExist(key(name)?)
    } else {
        Expression::Exists(key(term)?)
    })
}

/// The key that an expression tests.
pub fn key_of(expression: &Expression) -> &str {
    match expression {
        Expression::In(key, _)
        | Expression::NotIn(key, _)
        | Expression::Equal(key, _)
        | Expression::NotEqual(key, _)
        | Expression::Exists(key)
        | Expression::DoesNotExist(key) => key,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn both_json_forms_are_written_as_kubectl_reads_them() {
        let workload = json!({"matchLabels": {"app": "web"}, "matchExpressions": [
            {"key": "tier", "operator": "NotIn", "values": ["a", "b"]}, {"key": "canary", "operator": "DoesNotExist"},
        ]});
        assert_eq!(text(&workload), "app=web,tier notin (a,b),!canary");
        assert_eq!(parse(&text(&workload)).ok(), of_json(&workload));
        assert_eq!(text(&json!({"app": "web"})), "app=web");
        assert_eq!(of_json(&Value::Null), None);
    }
}
