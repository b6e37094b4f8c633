//! What belongs in the system role, what in the user's, and how the user's text is set apart.

use std::collections::BTreeSet;
use std::ops::Range;

use super::pattern::{after, before, pattern, slice};
use super::subject::{Finding, Subject, quote};
use super::{About, Home, Rule};
use crate::lint::java::Origin;
use crate::lint::{Role, Route, Verdict};

pub const ROLE_SPLIT: About = About {
    summary: "Standing instructions and the user's request share one text",
    explanation: "A model gives the system role more weight than the user's, and that is the only boundary between your instructions and the \
        user's. A persona in the user role, `System:` and `User:` labels in one text, and a long system prompt written in Java are each a WARN.",
    fix: "Put the standing instructions in a file of their own, loaded through `.system(..)` or SystemPromptTemplate, and the request in the user role.",
};

pub const UNTRUSTED_IN_SYSTEM: About = About {
    summary: "Untrusted input is fed into a system prompt (OWASP LLM01)",
    explanation: "Whoever writes the value then writes your system prompt. It is a BLOCK when the value is traced to an HTTP request, or is named \
        as the user's text, like `user_input`, and is not a constant. A vaguer name, like `query`, is a WARN. Numbers, enums, and strings that the \
        code checks against a list or a pattern are trusted.",
    fix: "Send the value in the user role, or map it to one of a few fixed values first.",
};

pub const UNDELIMITED_INPUT: About = About {
    summary: "Untrusted input in the user role has no clear boundary",
    explanation: "With nothing around it, the model cannot tell where your words end and the user's begin (WARN). XML tags, fences, quotes and \
        marker lines all count, and a message that is nothing but the input needs none.",
    fix: "Put tags or a fence around it, such as `<question>` and `</question>`, and say that what they hold is data.",
};

pub const INPUT_IN_TEMPLATE: About = About {
    summary: "Request data becomes part of a template's text",
    explanation: "Values are never parsed, but text that is joined to the template before the render is. One `{` from a user makes the render \
        throw, and `{name}` lets them read another variable (WARN).",
    fix: "Give the template a slot, and feed the input as its value.",
};

/// A shorter system prompt reads well enough in the code.
const LONG_INLINE_LINES: usize = 12;

pattern!(
    USER_TEXT,
    r"^(?:raw|latest|last|current|original)?[_-]?(?:user|customer|human|visitor|untrusted|raw)s?[_-]?(?:input|message|msg|text|query|question|prompt|request|comment|content|instructions?|feedback|reply)$"
);
pattern!(
    MAYBE_USER_TEXT,
    r"^(?:input|message|query|question|comment|request)$"
);
pattern!(
    SYSTEM_LABEL,
    r"(?m)^[#\[<| ]*(system)(?: prompt| message)?[\]|>]*:?\s"
);
pattern!(
    USER_LABEL,
    r"(?m)^[#\[<| ]*(?:user|human)(?: prompt| message)?(?:[\]|>:]|\s*$)"
);
pattern!(OPENING_TAG, r"<([a-z][\w-]*)[^<>/]*>");
pattern!(
    MARKER_LINE,
    r"^(?:[-=#*~_<>]{3}|\[/?[a-z_ ]+\]$|(?-i:BEGIN|START|END)\b)"
);

/// A place where a user's words may land.
struct Input {
    span: Range<usize>,
    what: String,
    sure: bool,
    from_request: bool,
}

pub fn check(subject: &Subject<'_>, findings: &mut Vec<Finding>) {
    let inputs = inputs(subject);
    findings.extend(split(subject, &inputs));
    let role = subject.role();
    for Input {
        span,
        what,
        sure,
        from_request,
    } in inputs
    {
        if role == Role::System {
            let severity = if sure { Verdict::Block } else { Verdict::Warn };
            findings.push(Finding::new(
                Rule::UntrustedInSystem,
                severity,
                span,
                format!("{what} goes into a system prompt"),
            ));
        } else if (from_request || sure && is_named_as_user_text(subject, &span))
            && !is_delimited(subject.text, &span)
        {
            findings.push(Finding::warn(
                Rule::UndelimitedInput,
                span,
                format!("{what} has nothing around it to mark it as data"),
            ));
        }
    }
    for (span, origin) in subject
        .splices
        .iter()
        .filter(|_| subject.usage.route == Route::Rendered)
    {
        let what = match origin {
            Origin::Request(name) => format!("the request's {}", quote(name)),
            Origin::Rendered { has_braces: false } => {
                "an earlier render's output, with all that it was fed,".to_owned()
            }
            _ => continue,
        };
        let message = format!("{what} is parsed as part of the template");
        findings.push(Finding::warn(Rule::InputInTemplate, span.clone(), message));
    }
}

fn is_named_as_user_text(subject: &Subject<'_>, span: &Range<usize>) -> bool {
    USER_TEXT.is_in(slice(subject.text, span).trim_matches(|c: char| !c.is_alphanumeric()))
}

fn inputs(subject: &Subject<'_>) -> Vec<Input> {
    let mut seen = BTreeSet::new();
    let is_filled = |name: &str| {
        subject.usage.route != Route::NotRendered && (subject.feeds(name) || subject.usage.open)
    };
    let slots = subject
        .survey
        .slots
        .iter()
        .filter(|slot| is_filled(slot.name) && seen.insert(slot.name))
        .take(200);
    let slots = slots.map(|slot| {
        (
            &slot.span,
            slot.name,
            subject.usage.fed.get(slot.name).unwrap_or(&Origin::Unknown),
        )
    });
    let splices = subject
        .splices
        .iter()
        .take(200)
        .map(|(span, origin)| (span, "", *origin));
    let input = |(span, slot, origin): (&Range<usize>, &str, &Origin)| {
        let (what, sure) = match origin {
            Origin::Request(name) => (
                format!("the request's {}, from {},", quote(name), subject.caller),
                true,
            ),
            Origin::Argument(name) if USER_TEXT.is_in(name) || name == "question" => {
                (format!("the user's text {}", quote(name)), true)
            }
            Origin::Argument(_) | Origin::Unknown if USER_TEXT.is_in(slot) => {
                (format!("the user's text {}", quote(slot)), true)
            }
            Origin::Argument(name) if MAYBE_USER_TEXT.is_in(name) => (
                format!("{}, which may be the user's text,", quote(name)),
                false,
            ),
            Origin::Argument(_) | Origin::Unknown if MAYBE_USER_TEXT.is_in(slot) => (
                format!("{}, which may be the user's text,", quote(slot)),
                false,
            ),
            _ => return None,
        };
        Some(Input {
            span: span.clone(),
            what,
            sure,
            from_request: matches!(origin, Origin::Request(_)),
        })
    };
    slots.chain(splices).filter_map(input).collect()
}

fn is_delimited(text: &str, span: &Range<usize>) -> bool {
    let (all_before, all_after) = (
        slice(text, &(0..span.start)),
        slice(text, &(span.end..text.len())),
    );
    let (left, right) = (
        before(text, span.start).trim_end(),
        after(text, span.end).trim_start(),
    );
    let pairs = [
        ('"', '"'),
        ('\'', '\''),
        ('`', '`'),
        ('“', '”'),
        ('«', '»'),
        ('「', '」'),
        ('>', '<'),
        ('<', '>'),
        ('[', ']'),
    ];
    let is_marker = |line: Option<&str>| line.is_some_and(|line| MARKER_LINE.is_in(line.trim()));
    let is_closed = |name: Range<usize>| {
        let closing = format!("</{}", slice(all_before, &name));
        all_before
            .get(name.end..)
            .is_some_and(|between| !between.contains(&closing))
            && all_after.contains(&closing)
    };
    all_before.trim().is_empty() && all_after.trim().is_empty()
        || pairs
            .iter()
            .any(|&(open, close)| left.ends_with(open) && right.starts_with(close))
        || is_marker(left.lines().next_back()) && is_marker(right.lines().next())
        || ["```", "\"\"\"", "~~~"]
            .iter()
            .any(|fence| all_before.matches(fence).count() % 2 == 1)
        || OPENING_TAG.all(all_before).take(50).any(is_closed)
}

fn split(subject: &Subject<'_>, inputs: &[Input]) -> Option<Finding> {
    let warn = |span, message: &str| Some(Finding::warn(Rule::RoleSplit, span, message));
    let has_request = !subject.survey.slots.is_empty() || !subject.splices.is_empty();
    if has_request
        && let Some(label) = SYSTEM_LABEL
            .first(subject.text)
            .filter(|_| USER_LABEL.is_in(subject.text))
    {
        return warn(
            label,
            "labels do not make roles: this whole text is sent as one message",
        );
    }
    match subject.role() {
        Role::User if has_request => warn(
            subject.persona()?,
            "standing instructions are sent in the user role, together with the request",
        ),
        Role::Unknown if !inputs.is_empty() => warn(
            subject.persona()?,
            "standing instructions and the user's request are in one text",
        ),
        Role::System
            if subject.home == Home::Inline
                && subject.text.lines().count() >= LONG_INLINE_LINES =>
        {
            Some(
                Finding::warn(
                    Rule::RoleSplit,
                    0..0,
                    "a long system prompt is written in the code",
                )
                .advise("Move it to a file under `src/main/resources/prompts`."),
            )
        }
        _ => None,
    }
}
