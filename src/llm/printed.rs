//! Calls that a model prints as text, where its server should have parsed them.

use serde_json::Value;

use super::{Tool, json_objects};
use crate::json::Json;

/// The name and arguments of each call to one of `tools`.
pub(super) fn calls(text: &str, tools: &[Tool]) -> Vec<(String, Value)> {
    let tagged = text.split("<function=").skip(1);
    let tagged: Vec<_> = tagged.filter_map(|call| in_tags(call, tools)).collect();
    if !tagged.is_empty() {
        return tagged;
    }
    let objects = json_objects(text);
    let listed = objects
        .iter()
        .flat_map(|object| object.list("/tool_calls").iter().chain([object]));
    listed.filter_map(|call| in_json(call, tools)).collect()
}

fn in_json(object: &Value, tools: &[Tool]) -> Option<(String, Value)> {
    let inner = object.get("function").filter(|inner| inner.is_object());
    let call = inner.unwrap_or(object);
    let names = [call.text("/name"), call.text("/tool")];
    let tool = tools.iter().find(|it| names.contains(&it.name.as_str()))?;
    let keys = ["arguments", "parameters", "input", "args"];
    let arguments = keys.iter().find_map(|key| call.get(key));
    Some((tool.name.clone(), arguments.cloned().unwrap_or_default()))
}

/// Qwen's `NAME><parameter=KEY>VALUE</parameter></function>`. Values are bare, so the schema says which are text.
fn in_tags(call: &str, tools: &[Tool]) -> Option<(String, Value)> {
    let (name, rest) = call.split_once("</function>")?.0.split_once('>')?;
    let tool = tools.iter().find(|tool| tool.name == name.trim())?;
    let argument = |parameter: &str| {
        let (key, rest) = parameter.split_once('>')?;
        let (key, bare) = (key.trim(), rest.split("</parameter>").next()?.trim());
        let is_text = tool.schema["properties"][key]["type"] == "string";
        let parsed = serde_json::from_str(bare).ok().filter(|_| !is_text);
        Some((key.to_owned(), parsed.unwrap_or_else(|| Value::from(bare))))
    };
    let arguments = match json_objects(rest).pop() {
        Some(object) if !rest.contains("<parameter=") => object,
        _ => rest
            .split("<parameter=")
            .skip(1)
            .filter_map(argument)
            .collect(),
    };
    Some((tool.name.clone(), arguments))
}
