//! Reads a model's answer, and keeps only the risks that quote the diff.

use serde_json::{Value, json};
use strum::IntoEnumIterator;

use super::pieces::Piece;
use crate::json::Json;
use crate::text;
use crate::wording;
use crate::{
    diff::{Category, Level, Origin, Risk},
    llm,
};

const MAX_RISKS: usize = 30;
const LONGEST_SENTENCE: usize = 600;

/// Anything shorter is found in almost any diff.
const SHORTEST_QUOTE: usize = 5;

/// A server that cannot enforce the schema leaves the model to name the field.
const QUOTE_FIELDS: [&str; 5] = ["/quote", "/evidence", "/excerpt", "/line", "/diff_line"];

pub struct Answer {
    pub summary: Option<String>,
    pub risks: Vec<Risk>,
    pub dropped: Vec<String>,
}

pub fn schema() -> Value {
    let categories: Vec<String> = Category::iter()
        .map(|category| category.to_string())
        .collect();
    let string = json!({"type": "string"});
    let risk = json!({
        "type": "object",
        "additionalProperties": false,
        "required": ["quote", "resource", "description", "category", "level", "suggestion"],
        "properties": {
            "quote": string,
            "resource": {"type": "string", "description": "Kind/name"},
            "description": string,
            "category": {"type": "string", "enum": categories},
            "level": {"type": "string", "enum": ["high", "medium", "low"]},
            "suggestion": string,
        },
    });
    json!({
        "type": "object",
        "additionalProperties": false,
        "required": ["risks", "summary"],
        "properties": {"risks": {"type": "array", "items": risk}, "summary": string},
    })
}

pub fn read(reply: &str, piece: &Piece<'_>) -> Result<Answer, String> {
    let objects = llm::json_objects(reply);
    let is_review =
        |object: &&Value| object.at("/risks").is_array() || !object.text("/summary").is_empty();
    let review = objects.iter().rfind(is_review);
    if let Some(error) = review
        .or(objects.last())
        .map(|object| object.at("/error"))
        .filter(|error| !error.is_null() && *error != "")
    {
        let message = error
            .as_str()
            .or(error.at("/message").as_str())
            .map_or_else(|| error.to_string(), String::from);
        return Err(format!("it declined: {message}"));
    }
    let review = review.ok_or("its reply holds no JSON review")?;
    let summary = Some(sentence(review.text("/summary"))).filter(|summary| !summary.is_empty());
    let mut answer = Answer {
        summary,
        risks: Vec::new(),
        dropped: Vec::new(),
    };
    for claim in review.list("/risks").iter().take(MAX_RISKS) {
        match grounded(claim, piece) {
            Ok(risk) => answer.risks.push(risk),
            Err(reason) => answer.dropped.push(format!(
                "{reason}: {}",
                sentence(claim.text("/description"))
            )),
        }
    }
    Ok(answer)
}

fn sentence(raw: &str) -> String {
    wording::clip(
        &text::clean(raw)
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" "),
        LONGEST_SENTENCE,
    )
}

fn grounded(claim: &Value, piece: &Piece<'_>) -> Result<Risk, &'static str> {
    let level = match claim.text("/level").trim().to_lowercase().as_str() {
        "high" | "critical" => Level::High,
        "medium" | "moderate" => Level::Medium,
        "low" | "info" => Level::Low,
        _ => return Err("no valid level"),
    };
    let line = quoted_line(claim, piece).ok_or("quotes no line of the diff")?;
    let section = piece
        .sections
        .iter()
        .find(|section| section.lines.contains(&line))
        .ok_or("quotes no object")?;
    Ok(Risk {
        level,
        category: claim
            .text("/category")
            .trim()
            .to_lowercase()
            .replace(['_', ' '], "-")
            .parse()
            .unwrap_or(Category::BestPractice),
        description: sentence(claim.text("/description")),
        suggestion: sentence(claim.text("/suggestion")),
        resource: section.resource.clone(),
        namespace: section.namespace.clone(),
        line,
        rule: String::new(),
        source: Origin::Model,
        waived: None,
        also: Vec::new(),
        detail: Default::default(),
    })
}

/// Models drop a line's sign and its indentation, so neither counts.
fn content(line: &str) -> &str {
    line.trim_start_matches(['+', '-', '<', '>', ' '])
        .trim_end()
}

/// Of the lines that match, one in the resource that the claim names, and a changed one, is preferred.
fn quoted_line(claim: &Value, piece: &Piece<'_>) -> Option<usize> {
    let given = QUOTE_FIELDS
        .iter()
        .map(|field| claim.text(field))
        .find(|quote| !quote.trim().is_empty());
    let quote = given.and_then(|quote| {
        quote
            .lines()
            .map(content)
            .rfind(|line| line.len() >= SHORTEST_QUOTE)
    });
    let is_changed = |line: &str| !line.starts_with(' ');
    let matches = |line: &str| match given {
        Some(_) => quote.is_some_and(|quote| line.contains(quote)),
        None => {
            is_changed(line)
                && content(line).contains(": ")
                && claim.text("/description").contains(content(line))
        }
    };
    let is_named = |number: usize| {
        piece.sections.iter().any(|section| {
            section.lines.contains(&number) && section.resource == claim.text("/resource")
        })
    };
    let found = piece.lines.iter().rev().filter(|(_, line)| matches(line));
    found
        .max_by_key(|(number, line)| (is_named(*number), is_changed(line)))
        .map(|(number, _)| *number)
}
