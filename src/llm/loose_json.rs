//! Finds JSON in a model's text, which may wrap it in fences, prose or thinking tags.

use serde_json::Value;

/// Bounds the work on text that is full of stray braces.
const MAX_FALSE_STARTS: usize = 200;

/// The outermost JSON objects in `text`, in order. Nothing is repaired.
pub fn json_objects(text: &str) -> Vec<Value> {
    let thought = text
        .trim_start()
        .starts_with("<think>")
        .then(|| text.split_once("</think>"));
    let mut rest = thought.map_or(text, |split| split.map_or("", |(_, answer)| answer));
    let mut found = Vec::new();
    let mut false_starts = 0;
    while let Some(candidate) = rest.find('{').and_then(|start| rest.get(start..)) {
        let mut values = serde_json::Deserializer::from_str(candidate).into_iter::<Value>();
        let consumed = match values.next() {
            Some(Ok(value)) => {
                found.push(value);
                values.byte_offset()
            }
            // The pieces of an object that was cut short are not answers of their own.
            Some(Err(error)) if error.is_eof() => break,
            _ if false_starts == MAX_FALSE_STARTS => break,
            _ => {
                false_starts += 1;
                1
            }
        };
        rest = candidate.get(consumed..).unwrap_or_default();
    }
    found
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn finds_objects_among_prose_fences_and_thoughts() {
        let text = "<think>{\"a\": 0}</think>Use {this}:\n```json\n{\"a\": {\"b\": \"}\"}}\n``` or {\"c\": 1}";
        assert_eq!(
            json_objects(text),
            [json!({"a": {"b": "}"}}), json!({"c": 1})]
        );
    }

    #[test]
    fn a_cut_object_gives_nothing() {
        assert_eq!(
            json_objects(r#"{"actions": [{"type": "x"}, {"ty"#),
            Vec::<Value>::new()
        );
    }
}
