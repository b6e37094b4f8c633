//! Delimiters that are meant as text.

use super::pattern::{after, pattern};
use super::subject::{Edit, Finding, Subject};
use super::survey::{Look, Odd, Oddity};
use super::{About, Home, Rule};
use crate::lint::java::Origin;
use crate::lint::{Delimiters, Route, Verdict};

pub const JSON_BRACE: About = About {
    summary: "A literal `{` is read as the start of an expression",
    explanation: "The engine takes every `{` for an expression, inside Markdown fences too. Flat JSON, `{}` and most code make the render \
        throw. Nested JSON such as `{\"a\": {\"b\": 1}}`, and Python's `{{ .. }}`, render with their braces and some keys missing. It is a \
        BLOCK when the file is rendered or holds real variables, a WARN when its route is unknown, and no issue when the code sends it \
        unrendered. `BeanOutputConverter.getFormat()` is JSON as well: safe as a value, fatal when joined to the template's text.",
    fix: "Write `\\{`; or switch to `<name>` with StTemplateRenderer's delimiters; or, with no variables, use NoOpTemplateRenderer.",
};

pub const DELIMITER_CLASH: About = About {
    summary: "A custom start delimiter also occurs as text",
    explanation: "With `<>` delimiters JSON is safe, but `</tag>`, `<br/>` and `age < 18` make the render throw, and `<!--` drops the rest of \
        the prompt. With `$$`, so does a price. The severity is that of `json-brace`.",
    fix: "Put a backslash before the delimiter, or choose delimiters that the text does not hold.",
};

pub const NEEDLESS_ESCAPE: About = About {
    summary: "A text that is never rendered holds `\\{`",
    explanation: "`ChatClient` renders a role's text only if that role has a param, and messages are never rendered. Nothing then removes the \
        backslash, and the model sees it (WARN).",
    fix: "Remove the backslashes, or render the text.",
};

pattern!(MARKUP, r"<[a-z/!]|\s<[\s=\d]");

pub fn check(subject: &Subject<'_>, findings: &mut Vec<Finding>) {
    let is_literal =
        |oddity: &&Oddity<'_>| matches!(oddity.kind, Odd::Literal | Odd::DoubledLiteral);
    let literals: Vec<_> = subject.survey.oddities.iter().filter(is_literal).collect();
    let Some(severity) = subject.if_rendered(subject.has_real_slots()) else {
        findings.extend(needless_escape(subject));
        return;
    };
    let start = subject.delimiters.start;
    let rule = if subject.delimiters == Delimiters::BRACES {
        Rule::JsonBrace
    } else {
        Rule::DelimiterClash
    };
    let effect = match (subject.compiled.is_ok(), subject.usage.route) {
        (false, Route::Rendered) => "so the render throws",
        (false, _) => "so rendering this text throws",
        (true, _) => "so a render drops or garbles the text around it",
    };
    let fix = if literals.is_empty() {
        String::new()
    } else {
        advice(subject)
    };
    // Escaping the inner braces of `{{ .. {..} .. }}` alone would leave it no better.
    let can_escape = literals.iter().all(|literal| literal.kind == Odd::Literal);
    for literal in literals {
        let is_prose = !after(subject.text, literal.span.end)
            .lines()
            .take(2)
            .any(|line| line.contains([':', '{']));
        let severity = if literal.kind == Odd::DoubledLiteral && is_prose && !subject.throws {
            Verdict::Warn
        } else {
            severity
        };
        let finding = match literal.kind {
            Odd::DoubledLiteral => Finding::new(
                rule,
                severity,
                literal.span.clone(),
                format!("doubling a brace does not escape it, {effect}"),
            )
            .advise("Write `\\{` for each `{{`, and `}` for each `}}`."),
            _ => Finding::new(
                rule,
                severity,
                literal.span.clone(),
                format!("this `{start}` is read as the start of an expression, {effect}"),
            )
            .advise(&fix),
        };
        findings.push(finding.rewrite(can_escape.then(|| format!("\\{start}"))));
    }
    if subject.usage.route == Route::Rendered && subject.delimiters == Delimiters::BRACES {
        for (span, origin) in &subject.splices {
            let (what, fix) = match origin {
                Origin::Schema => (
                    "the converter's JSON schema",
                    "Write `{format}` in the template, and feed `getFormat()` as its value.",
                ),
                Origin::Rendered { has_braces: true } => (
                    "the JSON that an earlier render printed",
                    "Render once, or feed the first result as a value.",
                ),
                _ => continue,
            };
            let message = format!("{what} is joined to the template's text, so the render throws");
            findings.push(Finding::new(rule, severity, span.clone(), message).advise(fix));
        }
    }
}

fn advice(subject: &Subject<'_>) -> String {
    let backslash = if subject.home == Home::Inline {
        r"\\"
    } else {
        r"\"
    };
    let mut ways = vec![format!("Write `{backslash}{}`", subject.delimiters.start)];
    if subject.home != Home::Own {
        if subject
            .survey
            .slots
            .iter()
            .all(|slot| slot.look == Look::Incidental)
        {
            ways.push("send the text unrendered, with NoOpTemplateRenderer".to_owned());
        } else if subject.delimiters == Delimiters::BRACES && !MARKUP.is_in(subject.text) {
            ways.push("write variables as `<name>`, with `StTemplateRenderer.builder().startDelimiterToken('<').endDelimiterToken('>')`".to_owned());
        }
    }
    ways.join(", or ") + "."
}

fn needless_escape(subject: &Subject<'_>) -> Option<Finding> {
    let opens_json = |at: &&usize| after(subject.text, **at + 2).trim_start().starts_with('"');
    let at = *subject
        .survey
        .escapes
        .iter()
        .find(opens_json)
        .filter(|_| !subject.usage.doubtful)?;
    let message = format!(
        "{} sends this text unrendered, so the model sees the backslash",
        subject.caller
    );
    Some(Finding::warn(Rule::NeedlessEscape, at..at + 2, message))
}

/// In a text written with no thought of escapes, doubles the backslashes that a render would eat.
pub fn backslash_edits(text: &str, delimiters: Delimiters) -> Vec<Edit> {
    if text.contains(&format!("\\{}", delimiters.start)) {
        return Vec::new();
    }
    pattern!(EATEN, r"(\\{2,})|(\\)\}");
    EATEN
        .all(text)
        .map(|span| Edit {
            text: "\\".repeat(span.len() * 2),
            span,
        })
        .collect()
}
