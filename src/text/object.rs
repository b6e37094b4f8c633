//! Cleans a Kubernetes object by its structure, which says more than its text does.

use serde_json::{Map, Value};

use super::{
    Json, MASK, clean, is_placeholder, is_secret_name,
    redact::{holds_secret, takes_secret_argument},
};

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// Maps whose entries select or identify objects, and must still match afterwards.
const SELECTORS: [&str; 4] = ["labels", "matchLabels", "selector", "nodeSelector"];

/// Sanitises and redacts every string in an object, or in any JSON that holds objects. The
/// `managedFields` and the last applied configuration, which repeats the whole spec, are removed.
pub fn clean_object(value: &mut Value) {
    match value {
        Value::String(text) => *text = clean(text),
        Value::Array(items) => clean_list(items),
        Value::Object(fields) => clean_fields(fields),
        _ => {}
    }
}

fn clean_list(items: &mut [Value]) {
    let mut follows_secret_flag = false;
    for item in items {
        clean_object(item);
        if follows_secret_flag && !item.text("").starts_with('-') {
            mask(item);
        }
        follows_secret_flag = takes_secret_argument(item.text(""));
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
    let names_a_secret = fields.contains_key("value") && is_secret_name(&clean(text_of("name")));
    for (key, value) in fields {
        match key.as_str() {
            "binaryData" => mask_entries(value),
            "data" | "stringData" if is_secret_object => mask_entries(value),
            "value" if names_a_secret => mask(value),
            key if SELECTORS.contains(&key) && value.is_object() => {
                entries(value).for_each(clean_object);
            }
            key => {
                clean_object(value);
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
    clean_object(value);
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
}
