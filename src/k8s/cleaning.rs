//! Cleans a Kubernetes object by its structure, which says more than its text does.

use serde_json::{Map, Value};

use crate::json::Json;
use crate::text::{
    MASK, clean, find_in_arguments, find_secrets, holds_secret, is_placeholder, remember, sanitize,
};

pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// Maps whose entries select or identify objects, and must still match afterwards.
const SELECTORS: [&str; 4] = ["labels", "matchLabels", "selector", "nodeSelector"];

/// Where a person writes settings. A status or an event repeats what a program said, and teaches nothing.
const SETTINGS: [&str; 5] = ["env", "args", "command", "data", "annotations"];

/// Sanitises and redacts every string in an object, or in any JSON that holds objects. The
/// `managedFields` and the last applied configuration, which repeats the whole spec, are removed.
pub fn clean_object(value: &mut Value) {
    remember_secrets(value);
    clean_value(value);
}

/// From now on, the secrets in this object's settings are masked wherever they appear.
pub fn remember_secrets(object: &Value) {
    let names = [
        object.text("/metadata/name"),
        object.text("/metadata/namespace"),
    ];
    each_secret(object, false, &mut |secret| {
        if !names.iter().any(|name| name.contains(secret)) {
            remember(secret);
        }
    });
}

fn secrets_of(name: &str, value: &str, found: &mut impl FnMut(&str)) {
    if holds_secret(name, value) {
        found(value.trim());
    }
    find_secrets(value)
        .into_iter()
        .for_each(|secret| found(&value[secret]));
}

fn each_secret(value: &Value, is_setting: bool, found: &mut impl FnMut(&str)) {
    let fields = match value {
        Value::Object(fields) => fields,
        Value::Array(items) => {
            return items
                .iter()
                .for_each(|item| each_secret(item, is_setting, found));
        }
        Value::String(text) if is_setting => return secrets_of("", text, found),
        _ => return,
    };
    let words = command_line(fields);
    for (word, secret) in find_in_arguments(&words) {
        found(&words[word][secret]);
    }
    for (key, inner) in fields {
        match (key.as_str(), inner) {
            ("status" | "managedFields" | LAST_APPLIED, _) => {}
            ("value", Value::String(text)) if is_setting => {
                secrets_of(value.text("/name"), text, found)
            }
            (key, Value::String(text)) if is_setting => secrets_of(key, text, found),
            (key, _) => each_secret(inner, is_setting || SETTINGS.contains(&key), found),
        }
    }
}

/// The program may stand in `command`, and its password in `args`.
fn command_line(fields: &Map<String, Value>) -> Vec<&str> {
    let lists = ["command", "args"]
        .into_iter()
        .filter_map(|key| fields.get(key));
    lists
        .flat_map(|list| list.list(""))
        .map(|word| word.text(""))
        .collect()
}

fn clean_value(value: &mut Value) {
    match value {
        Value::String(text) => *text = clean(text),
        Value::Array(items) => {
            mask_arguments(items.iter_mut().collect());
            items.iter_mut().for_each(clean_value);
        }
        Value::Object(fields) => clean_fields(fields),
        _ => {}
    }
}

fn mask_arguments(mut items: Vec<&mut Value>) {
    if !items.iter().any(|item| item.is_string()) {
        return;
    }
    let words: Vec<_> = items
        .iter()
        .map(|item| sanitize(item.text("")).into_owned())
        .collect();
    let mut masked = words.clone();
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    for (word, secret) in find_in_arguments(&words).into_iter().rev() {
        masked[word].replace_range(secret, MASK);
        *items[word] = masked[word].as_str().into();
    }
}

fn clean_fields(fields: &mut Map<String, Value>) {
    fields.remove("managedFields");
    fields.remove(LAST_APPLIED);
    let is_plain = |key: &String| key.bytes().all(|b| b.is_ascii_alphanumeric());
    if fields
        .keys()
        .any(|key| !is_plain(key) && clean(key) != *key)
    {
        let entries = std::mem::take(fields).into_iter();
        *fields = entries.map(|(key, value)| (clean(&key), value)).collect();
    }
    let text_of = |key: &str| fields.get(key).and_then(Value::as_str).unwrap_or_default();
    let is_secret_object = text_of("kind") == "Secret";
    let names_a_secret = fields.contains_key("value")
        && holds_secret(&sanitize(text_of("name")), &sanitize(text_of("value")));
    if fields.contains_key("command") && fields.contains_key("args") {
        let mut lists: Vec<_> = fields
            .iter_mut()
            .filter(|(key, _)| matches!(key.as_str(), "command" | "args"))
            .collect();
        lists.sort_by_key(|(key, _)| *key == "args");
        let lists = lists
            .into_iter()
            .filter_map(|(_, list)| list.as_array_mut());
        mask_arguments(lists.flatten().collect());
    }
    for (key, value) in fields {
        match key.as_str() {
            "binaryData" => mask_entries(value),
            "data" | "stringData" if is_secret_object => mask_entries(value),
            "value" if names_a_secret => mask(value),
            key if SELECTORS.contains(&key) && value.is_object() => {
                entries(value).for_each(clean_value);
            }
            key => {
                clean_value(value);
                if value.as_str().is_some_and(|text| holds_secret(key, text)) {
                    mask(value);
                }
            }
        }
    }
}

fn entries(map: &mut Value) -> impl Iterator<Item = &mut Value> {
    map.as_object_mut().into_iter().flat_map(Map::values_mut)
}

fn mask_entries(map: &mut Value) {
    entries(map).for_each(|entry| *entry = MASK.into());
}

fn mask(value: &mut Value) {
    clean_value(value);
    if value.as_str().is_some_and(|text| !is_placeholder(text)) {
        *value = MASK.into();
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn secrets_go_and_references_stay() {
        let object = |secret: &str, annotations: Value| {
            json!({
                "metadata": {"annotations": annotations, "labels": {"has-token": "blue"}},
                "data": {"db.password": secret, "app.ini": format!("port=80\napi_key={secret}")},
                "binaryData": {"store.jks": secret},
                "args": ["--password", secret, "--token-file", "/run/token", "--port", "80"],
                "env": [
                    {"name": "PGPASSWORD", "value": secret},
                    {"name": "URL", "value": format!("redis://:{secret}@cache:6379")},
                    {"name": "TOKEN", "value": "$(OTHER)"},
                    {"name": "API_KEY", "valueFrom": {"secretKeyRef": {"name": "a", "key": "b"}}},
                ],
                "volumes": [{"name": "tls", "secret": {"secretName": "tls"}}],
            })
        };
        let mut raw = object(
            "hun\x1b[0mter2",
            json!({LAST_APPLIED: "{\"x\":\"hunter2\"}"}),
        );
        clean_object(&mut raw);
        assert_eq!(raw, object(MASK, json!({})));
    }

    #[test]
    fn a_command_line_is_read_across_its_lists() {
        let container = |secret: &str| {
            json!({"command": ["redis-cli", "-h", "cache"], "args": ["-a", secret, "ping"],
                   "probe": ["mysqladmin", "ping", format!("-p{secret}")]})
        };
        let mut raw = container("sword fish");
        clean_object(&mut raw);
        assert_eq!(raw, container(MASK));
    }

    #[test]
    fn a_secret_of_a_spec_is_masked_everywhere_but_one_that_a_status_claims_is_not() {
        let line = "login as ann/tr0ub4dor3 refused by upstream7 at orders-db-2";
        assert_eq!(clean(line), line);
        clean_object(&mut json!({
            "spec": {"env": [
                {"name": "DB_PASSWORD", "value": "tr0ub4dor3"},
                {"name": "DB_SECRET", "value": "orders-db-2"},
            ]},
            "status": {"data": "password=upstream7"},
        }));
        assert_eq!(clean(line), line.replace("tr0ub4dor3", MASK));
    }

    /// `@@` in each form stands for a random value of its shape.
    #[test]
    fn no_form_leaks_and_no_harmless_line_is_masked() {
        let mut random = fastrand::Rng::with_seed(3);
        let forms = include_str!("../../tests/fixtures/secret-forms.jsonl");
        for line in forms.lines() {
            let form: Value = serde_json::from_str(line).unwrap();
            let shape = form["value"].as_str().unwrap_or("word");
            let mut hex = |length| (0..length).map(|_| random.digit(16)).collect::<String>();
            let secret = match shape.split_at(shape.find(char::is_numeric).unwrap_or(shape.len())) {
                ("uuid", _) => [8, 4, 4, 4, 12].map(hex).join("-"),
                ("hex", length) => hex(length.parse().unwrap()),
                ("mixed", length) => (2..length.parse().unwrap())
                    .map(|_| random.alphanumeric())
                    .chain("7Q".chars())
                    .collect(),
                _ => format!("AmberFalcon{}", ["Meadow", "Copper"][random.usize(..2)]),
            };
            let text: Value =
                serde_json::from_str(&form["text"].to_string().replacen("@@", &secret, 1)).unwrap();
            let name = form["name"].as_str().unwrap_or_default();
            let mut object = match form["place"].as_str().unwrap() {
                "env" => json!({"env": [{"name": name, "value": text}]}),
                "args" => json!({"args": text}),
                "cm" | "ann" => json!({"data": {name: text}}),
                _ => json!({"message": text}),
            };
            clean_object(&mut object);
            match form["place"] == "harmless" {
                true => assert_eq!(object["message"], text),
                false => assert!(
                    !object.to_string().contains(&secret[secret.len() - 8..]),
                    "{object}"
                ),
            }
        }
    }
}
