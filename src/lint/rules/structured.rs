//! Prompts that spell out the JSON of their reply.

use std::ops::Range;

use super::pattern::{after, before, pattern, slice};
use super::subject::{Finding, Subject, quote};
use super::{About, Home, Rule};
use crate::lint::java::{Key, Shape};
use crate::wording;

pub const HANDWRITTEN_JSON: About = About {
    summary: "The reply's JSON is spelled out by hand",
    explanation: "An example drifts from the class that parses the reply, and its braces collide with the engine's. `BeanOutputConverter` derives \
        the schema from that class (WARN).",
    fix: "Replace the example with `{format}`, and feed it `new BeanOutputConverter<>(Reply.class).getFormat()`.",
};

pub const REPLY_KEYS: About = About {
    summary: "The example's keys differ from the class that parses the reply",
    explanation: "The converter ignores keys that it does not know and leaves the others null, so nothing fails and the data is lost (WARN). The class \
        is found through `.entity(..)`, `BeanOutputConverter.convert` or `readValue`. `@JsonProperty` and `@JsonAlias` are respected.",
    fix: "Use the same keys in the example and in the class.",
};

const MAX_EXAMPLES: usize = 50;
const MAX_NESTING: usize = 16;

pattern!(OBJECT_START, r#"(\{)\s*"[^"\n]{1,60}"\s*:"#);
pattern!(
    REPLY_CUE,
    r"\b(?:respon[ds]|repl[yi]|answer|return|output|produce|emit|result|format)|输出|返回|répond"
);
pattern!(
    INPUT_CUE,
    r"\b(?:input|given|receive|request|payload|argument|parameter|tool)|输入"
);

/// An object of an example: each key, with the first object in its value.
struct Example {
    span: Range<usize>,
    keys: Vec<(Range<usize>, Option<Example>)>,
}

pub fn check(subject: &Subject<'_>, findings: &mut Vec<Finding>) {
    if subject.home == Home::Own {
        return;
    }
    let text = subject.text;
    let mut examples: Vec<Example> = Vec::new();
    for start in OBJECT_START.all(text).map(|span| span.start) {
        if examples.len() < MAX_EXAMPLES
            && examples.last().is_none_or(|last| last.span.end <= start)
        {
            examples.push(read_object(text, start, 0));
        }
    }
    let replies: Vec<_> = examples
        .iter()
        .filter(|example| is_reply(text, example))
        .collect();
    let Some(first) = replies.first() else { return };
    if subject
        .survey
        .slots
        .iter()
        .all(|slot| slot.name != "format")
    {
        let finding = Finding::warn(
            Rule::HandwrittenJson,
            first.span.start..first.span.start + 1,
            "the reply's JSON is spelled out by hand",
        );
        findings.push(match &subject.usage.reply {
            _ if subject.usage.entity => finding.advise("Remove the example: `.entity(..)` already sends BeanOutputConverter's schema, with no `{format}` slot."),
            Some(shape) => finding.advise(HANDWRITTEN_JSON.fix.replace("Reply.class", &format!("{}.class", shape.name))),
            None => finding,
        });
    }
    if let Some(shape) = &subject.usage.reply {
        let matching = |example: &&&Example| {
            example
                .keys
                .iter()
                .filter(|(key, _)| key_of(shape, slice(text, key)).is_some())
                .count()
        };
        let is_schema = |example: &&Example| {
            example
                .keys
                .iter()
                .any(|(key, _)| matches!(slice(text, key), "$schema" | "properties"))
        };
        if let Some(example) = replies
            .iter()
            .rev()
            .max_by_key(matching)
            .copied()
            .filter(|example| !is_schema(example))
        {
            compare(text, example, shape, findings);
        }
    }
}

/// The words just before it speak of the reply more lately than of the input.
fn is_reply(text: &str, example: &Example) -> bool {
    let lead = before(text, example.span.start);
    let last_input = INPUT_CUE.all(lead).last().map(|span| span.start);
    let mut cues = REPLY_CUE.all(lead);
    cues.any(|cue| {
        last_input.is_none_or(|input| {
            input < cue.start && !slice(lead, &cue).eq_ignore_ascii_case("format")
        })
    })
}

/// Examples are seldom valid JSON, so this only pairs braces and picks out keys.
fn read_object(text: &str, start: usize, depth: usize) -> Example {
    let mut example = Example {
        span: start..text.len(),
        keys: Vec::new(),
    };
    let mut at = start + 1;
    while let Some(skipped) = text.get(at..).and_then(|rest| rest.find(['{', '}', '"'])) {
        at += skipped + 1;
        match text.as_bytes().get(at - 1) {
            Some(b'{') if depth < MAX_NESTING => {
                let inner = read_object(text, at - 1, depth + 1);
                at = inner.span.end;
                match example.keys.last_mut() {
                    Some((_, value)) => drop(value.get_or_insert(inner)),
                    // `{{ .. }}`
                    None => example.keys = inner.keys,
                }
            }
            Some(b'"') => {
                let Some(length) = after(text, at)
                    .lines()
                    .next()
                    .and_then(|line| line.find('"'))
                else {
                    continue;
                };
                if after(text, at + length + 1).trim_start().starts_with(':') {
                    example.keys.push((at..at + length, None));
                }
                at += length + 1;
            }
            _ => {
                example.span.end = at;
                break;
            }
        }
    }
    example
}

fn key_of<'s>(shape: &'s Shape, written: &str) -> Option<&'s Key> {
    let bare = |name: &str| name.replace(['_', '-'], "").to_lowercase();
    shape.keys.iter().find(|key| {
        key.names
            .iter()
            .any(|name| name == written || shape.any_case && bare(name) == bare(written))
    })
}

fn compare(text: &str, example: &Example, shape: &Shape, findings: &mut Vec<Finding>) {
    let mut unshown: Vec<&str> = shape
        .keys
        .iter()
        .filter_map(|key| key.names.first())
        .map(String::as_str)
        .collect();
    let mut strangers = Vec::new();
    for (span, value) in example.keys.iter().take(200) {
        let Some(key) = key_of(shape, slice(text, span)) else {
            strangers.push(span);
            continue;
        };
        unshown.retain(|name| key.names.first().is_none_or(|first| first != name));
        if let Some((inner, shape)) = value
            .as_ref()
            .zip(key.shape.as_ref())
            .filter(|(inner, _)| !inner.keys.is_empty())
        {
            compare(text, inner, shape, findings);
        }
    }
    for span in strangers {
        let finding = Finding::warn(
            Rule::ReplyKeys,
            span.clone(),
            format!(
                "{} has no {}, so this key's value is lost",
                shape.name,
                quote(slice(text, span))
            ),
        );
        findings.push(
            match wording::near_miss(slice(text, span), unshown.iter().copied()) {
                Some(meant) => {
                    finding.advise(format!("Write {}, as {} has it.", quote(meant), shape.name))
                }
                None => finding,
            },
        );
    }
    if !unshown.is_empty() {
        let names: Vec<_> = unshown.into_iter().map(quote).collect();
        let message = format!(
            "the example leaves out {} of {}",
            names.join(", "),
            shape.name
        );
        findings.push(Finding::warn(
            Rule::ReplyKeys,
            example.span.start..example.span.start + 1,
            message,
        ));
    }
}
