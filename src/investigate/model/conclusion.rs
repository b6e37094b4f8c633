//! The `conclude` tool: its schema, and a reading of its arguments that forgives small models their habits.

use serde_json::{Value, json};
use strum::IntoEnumIterator;

use super::step_context::UNQUOTABLE;
use crate::incident::{Category, Evidence, Finding};
use crate::json::Json;
use crate::llm::{Reply, Tool, json_objects};
use crate::text;
use crate::wording;

pub(super) const TOOL: &str = "conclude";
/// For findings, and for the quotes of each.
const MAX_ITEMS: usize = 20;
const MAX_PROSE: usize = 1500;

/// What the model claims, before grounding.
#[derive(Debug)]
pub(super) struct Conclusion {
    pub summary: String,
    pub findings: Vec<Finding>,
    pub ruled_out: Vec<String>,
    pub all_is_well: bool,
}

pub(super) fn tool() -> Tool {
    let text = json!({"type": "string"});
    let evidence = json!({
        "type": "object",
        "properties": {"step_id": text, "excerpt": {"type": "string", "description": "An exact, short quote from that step"}},
        "required": ["step_id", "excerpt"],
    });
    let finding = json!({
        "type": "object",
        "properties": {
            "primary": {"type": "boolean"},
            "category": {"type": "string", "enum": Category::iter().collect::<Vec<_>>()},
            "hypothesis": text,
            "confidence": {"type": "number", "description": "From 0 to 1"},
            "evidence": {"type": "array", "items": evidence},
        },
        "required": ["hypothesis", "evidence", "category", "confidence", "primary"],
    });
    let schema = json!({
        "type": "object",
        "properties": {
            "summary": text,
            "findings": {"type": "array", "items": finding},
            "all_is_well": {"type": "boolean"},
            "ruled_out": {"type": "array", "items": text, "description": "Each cause that you eliminated, with why"},
        },
        "required": ["findings", "summary"],
    });
    Tool {
        name: TOOL.into(),
        description: "End the investigation with your findings.".into(),
        schema,
    }
}

/// The reply's conclusion if it tried to give one, or what is wrong with it.
pub(super) fn find(reply: &Reply) -> Option<Result<Conclusion, String>> {
    if let Some(call) = reply.calls.iter().find(|call| call.name == TOOL) {
        return Some(
            call.arguments
                .clone()
                .and_then(|arguments| read(&arguments)),
        );
    }
    let printed = json_objects(&reply.text)
        .into_iter()
        .rfind(|object| object.get("findings").is_some());
    printed
        .filter(|_| reply.calls.is_empty())
        .as_ref()
        .map(read)
}

fn read(arguments: &Value) -> Result<Conclusion, String> {
    let mut claimed = items(arguments.at("/findings"));
    if claimed.is_empty() && arguments.get("hypothesis").is_some() {
        claimed.push(arguments.clone());
    }
    if !(1..=MAX_ITEMS).contains(&claimed.len()) {
        return Err(format!(
            "`findings` must be a list of 1 to {MAX_ITEMS} findings"
        ));
    }
    let findings = claimed.iter().zip(1..).map(|(claim, number)| {
        finding(claim).map_err(|fault| format!("finding {number}: {fault}"))
    });
    let findings: Vec<_> = findings.collect::<Result<_, _>>()?;
    let summary = prose(arguments.text("/summary"));
    if summary.is_empty() {
        return Err("`summary` is missing".into());
    }
    let ruled_out = items(arguments.at("/ruled_out"));
    let ruled_out = ruled_out
        .iter()
        .filter_map(Value::as_str)
        .take(MAX_ITEMS)
        .map(prose)
        .collect();
    Ok(Conclusion {
        summary,
        findings,
        ruled_out,
        all_is_well: is_true(arguments.at("/all_is_well")),
    })
}

fn finding(claim: &Value) -> Result<Finding, String> {
    let category = claim
        .text("/category")
        .trim()
        .replace(['_', ' '], "-")
        .parse()
        .map_err(|_| {
            let names: Vec<_> = Category::iter()
                .map(|category| category.to_string())
                .collect();
            format!("`category` must be one of {}", names.join(", "))
        })?;
    let confidence = scalar(claim.at("/confidence"))
        .parse()
        .ok()
        .filter(|number| (0.0..=1.0).contains(number));
    let hypothesis = prose(claim.text("/hypothesis"));
    if hypothesis.is_empty() {
        return Err("`hypothesis` is missing".into());
    }
    let mut quotes = items(claim.at("/evidence"));
    if quotes.is_empty() && claim.get("excerpt").is_some() {
        quotes.push(claim.clone());
    }
    if quotes.len() > MAX_ITEMS || !quotes.iter().all(Value::is_object) {
        return Err(format!(
            "`evidence` must be a list of up to {MAX_ITEMS} objects, each with step_id and excerpt"
        ));
    }
    Ok(Finding {
        id: String::new(),
        primary: is_true(claim.at("/primary")),
        category,
        hypothesis,
        confidence: confidence.ok_or("`confidence` must be a number from 0 to 1")?,
        evidence: quotes.iter().map(evidence).collect(),
    })
}

fn evidence(quote: &Value) -> Evidence {
    Evidence {
        step_id: prefixed_id('s', quote.at("/step_id")),
        excerpt: quote.text("/excerpt").replace(UNQUOTABLE, ""),
    }
}

/// A list, whether it came as one, as its only item, or as JSON inside a string.
pub(super) fn items(value: &Value) -> Vec<Value> {
    let nested = value
        .as_str()
        .and_then(|text| serde_json::from_str(text).ok());
    match nested.unwrap_or_else(|| value.clone()) {
        Value::Array(items) => items,
        Value::Null => Vec::new(),
        only => vec![only],
    }
}

/// An id such as `s3`, also when it came as `S3` or `3`.
pub(super) fn prefixed_id(prefix: char, value: &Value) -> String {
    let id = wording::clip(&text::clean(&scalar(value)), 40).to_lowercase();
    if id.parse::<u32>().is_ok() {
        format!("{prefix}{id}")
    } else {
        id
    }
}

pub(super) fn is_true(value: &Value) -> bool {
    scalar(value).eq_ignore_ascii_case("true")
}

/// The model's own words, made fit for the screen and the store.
pub(super) fn prose(written: &str) -> String {
    wording::clip(text::clean(written).trim(), MAX_PROSE)
}

fn scalar(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), |text| text.trim().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn proper() -> Value {
        json!({"primary": true, "category": "resource-limit", "hypothesis": "h", "confidence": 0.5,
               "evidence": [{"step_id": "s3", "excerpt": "quote"}]})
    }

    #[test]
    fn a_small_models_habits_read_like_the_proper_form() {
        let expected = read(&json!({"summary": "s", "findings": [proper()]}))
            .unwrap()
            .findings;
        for habit in [
            json!({"summary": "s", "findings": json!([proper()]).to_string(), "ruled_out": null}),
            json!({"summary": "s", "findings": proper()}),
            json!({"summary": "s", "primary": "True", "category": "Resource_Limit", "hypothesis": "h\u{1b}[2J",
                   "confidence": "0.5", "step_id": 3, "excerpt": "quote"}),
        ] {
            assert_eq!(read(&habit).unwrap().findings, expected, "{habit}");
        }
    }

    #[test]
    fn a_fault_is_named_for_the_model_to_mend() {
        for (field, value) in [
            ("category", json!("network")),
            ("confidence", json!(85)),
            ("confidence", json!(null)),
            ("hypothesis", json!(" ")),
            ("evidence", json!(["quote"])),
        ] {
            let mut claim = proper();
            claim[field] = value;
            let fault = read(&json!({"summary": "s", "findings": [claim]})).unwrap_err();
            assert!(
                fault.starts_with(&format!("finding 1: `{field}`")),
                "{fault}"
            );
        }
    }
}
