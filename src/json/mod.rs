//! Reads fields of Kubernetes objects, where almost everything is optional.

use jiff::Timestamp;
use serde_json::Value;

/// Typed look-ups by JSON pointer. An absent field and one of another type read alike.
pub trait Json {
    fn at(&self, pointer: &str) -> &Value;

    fn text(&self, pointer: &str) -> &str {
        self.at(pointer).as_str().unwrap_or_default()
    }

    fn list(&self, pointer: &str) -> &[Value] {
        self.at(pointer).as_array().map_or(&[], Vec::as_slice)
    }

    fn int(&self, pointer: &str) -> Option<i64> {
        self.at(pointer).as_i64()
    }

    fn flag(&self, pointer: &str) -> bool {
        self.at(pointer).as_bool().unwrap_or_default()
    }

    fn time(&self, pointer: &str) -> Option<Timestamp> {
        self.at(pointer).as_str()?.parse().ok()
    }
}

impl Json for Value {
    fn at(&self, pointer: &str) -> &Value {
        // `Value::pointer` allocates for every segment, and the watch cache reads millions.
        let found = if pointer.contains('~') {
            self.pointer(pointer)
        } else {
            let mut segments = pointer.split('/').skip(1);
            segments.try_fold(self, |value, segment| match value {
                Value::Array(items) => items.get(segment.parse::<usize>().ok()?),
                other => other.get(segment),
            })
        };
        found.unwrap_or(&Value::Null)
    }
}

/// The same JSON, with every string and key passed through `change`.
pub fn map_text(value: Value, change: &impl Fn(&str) -> String) -> Value {
    match value {
        Value::String(text) => change(&text).into(),
        Value::Array(items) => items.into_iter().map(|it| map_text(it, change)).collect(),
        Value::Object(fields) => (fields.into_iter())
            .map(|(key, it)| (change(&key), map_text(it, change)))
            .collect(),
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn absent_and_mistyped_fields_are_empty() {
        let object = serde_json::json!({"a": [{"n": 3}], "x/y": "z"});
        assert_eq!(object.int("/a/0/n"), Some(3));
        assert_eq!(object.text("/x~1y"), "z");
        assert_eq!(object.text("/a/0/n"), "");
        assert!(object.list("/a/1").is_empty() && !object.flag("/b"));
        assert_eq!(object.at(""), &object);
    }
}
