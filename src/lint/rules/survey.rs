//! Reads a template tag by tag, and tells what its author meant by each start delimiter.
//!
//! The engine stops at its first error. This goes on, so that one run reports every fault.

use std::ops::Range;

use super::pattern::{after, before, line_after, line_before, pattern, slice};
use crate::lint::Delimiters;
use crate::lint::template::{Element, Expr, Fault, Harm, Template, is_escapable, is_name_char};

/// Past this many oddities the verdict is settled.
const MAX_ODDITIES: usize = 500;
/// A file with more slots than this is data. Whether it compiles is still checked.
const MAX_SLOTS: usize = 20_000;
/// A broken tag may read on to the end of the file; this bounds each attempt.
const MAX_TAG_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Look {
    /// Plainly a variable.
    Plain,
    /// In code or an example, or after a `$`: it may be meant as text.
    Quoted,
    /// `/orders/{id}`, `\d{4}`, `List<String>`: most likely text.
    Incidental,
}

#[derive(Clone, Debug)]
pub struct Slot<'a> {
    pub name: &'a str,
    /// The whole tag.
    pub span: Range<usize>,
    pub dotted: bool,
    pub look: Look,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Odd {
    /// `{{name}}`, `{% if %}`, `{# note #}`.
    Foreign,
    /// `{{"key": 1}}`, as Python escapes it.
    DoubledLiteral,
    /// `${name}`, which the engine reads as a `$` and a slot, if it can.
    Dollar {
        compiles: bool,
    },
    /// `{first name}`.
    UnreadableName,
    /// `{café}`, read as `caf`.
    ClippedName,
    /// `{$name}`, read as `name`.
    NoisyName,
    /// A delimiter that is meant as text.
    Literal,
    /// A tag that is meant as one, and is wrong.
    Broken(Fault),
    Harmful(Harm),
}

#[derive(Clone, Debug)]
pub struct Oddity<'a> {
    pub kind: Odd,
    pub span: Range<usize>,
    /// What stands between the delimiters.
    pub inside: &'a str,
    pub look: Look,
}

#[derive(Default)]
pub struct Survey<'a> {
    pub slots: Vec<Slot<'a>>,
    pub oddities: Vec<Oddity<'a>>,
    /// The backslash of each escaped start delimiter.
    pub escapes: Vec<usize>,
}

pattern!(
    FOREIGN,
    r#"^(?:\{\{\{?\s*[#/^>.]?[^\s{}"':][^{}\n]*\}\}\}?|\{%[^\n]*?%\}|\{#[^\n]*?#\})"#
);
pattern!(OBJECT_KEY, r#"^\w+\s*:\s"#);
pattern!(
    TAG_HEAD,
    r"^\s*(?:(?:if|else\s*if)\s*\(|[\w.]+:\{\s*\w+\s*\||[\w.]+\s*;\s*(?:separator|null|format|wrap)\b|(?:first|last|rest|length|trim|strlen)\()"
);
pattern!(
    EXAMPLE_CUE,
    r"\b(?:placeholders?|e\.g\.|for example|such as|literally|syntax|(?:the|this) (?:form|pattern))\b"
);
pattern!(COMMAND_OR_COUNT, r"(?:\\[a-z]+(?:\{\w*\})*|[\]^]|\w_)$");

pub fn survey(text: &str, delimiters: Delimiters) -> Survey<'_> {
    let mut scan = Scan {
        text,
        delimiters,
        in_fence: false,
        found: Survey::default(),
    };
    let mut at = 0;
    while scan.found.oddities.len() < MAX_ODDITIES && scan.found.slots.len() < MAX_SLOTS {
        let rest = text.get(at..).unwrap_or_default();
        let Some(skipped) = rest.find(['\\', '`', delimiters.start]) else {
            break;
        };
        at = scan.step(at + skipped);
    }
    scan.found
}

struct Scan<'a> {
    text: &'a str,
    delimiters: Delimiters,
    in_fence: bool,
    found: Survey<'a>,
}

impl<'a> Scan<'a> {
    /// Reads what starts at `at`, and returns where to go on.
    fn step(&mut self, at: usize) -> usize {
        let rest = self.text.get(at..).unwrap_or_default();
        let Delimiters { start, end } = self.delimiters;
        if let Some(escaped) = rest.strip_prefix('\\') {
            if escaped.starts_with(start) {
                self.found.escapes.push(at);
            }
            let escaped = escaped
                .chars()
                .next()
                .filter(|&c| is_escapable(c, self.delimiters));
            return at + 1 + escaped.map_or(0, char::len_utf8);
        }
        let Some(inside) = rest.strip_prefix(start) else {
            self.in_fence ^= rest.starts_with("```");
            return at + rest.len() - rest.trim_start_matches('`').len();
        };
        let opened = at + start.len_utf8();
        if let Some(comment) = inside.strip_prefix('!') {
            return match comment.find(&format!("!{end}")) {
                Some(length) => opened + length + 2 + end.len_utf8(),
                None if inside.starts_with("!-") || inside.starts_with("!DOCTYPE") => {
                    self.note(Odd::Literal, at..opened)
                }
                None => self
                    .note(Odd::Harmful(Harm::UnclosedComment), at..opened + 1)
                    .max(self.text.len()),
            };
        }
        if inside.starts_with('\\') && !inside.starts_with("\\\"") {
            return self.escape(at, opened);
        }
        if self.delimiters == Delimiters::BRACES
            && let Some(next) = self.foreign(at)
        {
            return next;
        }
        self.tag(at, opened)
    }

    fn escape(&mut self, at: usize, opened: usize) -> usize {
        let length = after(self.text, opened)
            .find(self.delimiters.end)
            .filter(|&length| length <= r"\u0000".len());
        match length {
            Some(length) => opened + length + self.delimiters.end.len_utf8(),
            None => self.note(Odd::Literal, at..opened),
        }
    }

    fn foreign(&mut self, at: usize) -> Option<usize> {
        let ahead = after(self.text, at);
        let doubled = ahead.strip_prefix("{{");
        if doubled.is_none() && !ahead.starts_with("{%") && !ahead.starts_with("{#") {
            return None;
        }
        let is_object = doubled.is_some_and(|inside| OBJECT_KEY.is_in(inside.trim_start()));
        match FOREIGN.first(ahead).filter(|_| !is_object) {
            Some(tag) => {
                // In `{"a": {{x}}}` the third brace closes the object.
                let surplus =
                    usize::from(slice(ahead, &tag).ends_with("}}}") && !ahead.starts_with("{{{"));
                Some(self.note(Odd::Foreign, at..at + tag.end - surplus))
            }
            None => doubled.map(|_| self.note(Odd::DoubledLiteral, at..at + 2)),
        }
    }

    fn tag(&mut self, at: usize, opened: usize) -> usize {
        let window = slice(
            self.text,
            &(0..self.text.floor_char_boundary(at + MAX_TAG_BYTES)),
        );
        let after_dollar =
            self.delimiters == Delimiters::BRACES && before(self.text, at).ends_with('$');
        let (tag, end) = match Template::compile_tag(window, at, self.delimiters) {
            Ok(compiled) => compiled,
            Err(error) => return self.refused(at, opened, error.fault, after_dollar),
        };
        let inside = slice(self.text, &(opened..end - self.delimiters.end.len_utf8()));
        if self.is_text(&tag, inside, end) {
            return self.note(Odd::Literal, at..opened);
        }
        match tag.damage.first().map(|damage| damage.harm) {
            Some(Harm::SkippedCharacter)
                if inside.contains(|c: char| c.is_alphanumeric() && !c.is_ascii()) =>
            {
                return self.note(Odd::ClippedName, at..end);
            }
            Some(Harm::SkippedCharacter) => self.note(Odd::NoisyName, at..end),
            Some(harm) => self.note(Odd::Harmful(harm), at..end),
            None if after_dollar => self.note(Odd::Dollar { compiles: true }, at - 1..end),
            None => end,
        };
        let look = if after_dollar {
            Look::Quoted
        } else {
            self.look(&(at..end))
        };
        let slots = tag.reads.iter().map(|read| Slot {
            name: read.name.text,
            span: at..end,
            dotted: read.dotted,
            look,
        });
        self.found.slots.extend(slots);
        end
    }

    /// Some JSON, code and markup happens to compile.
    fn is_text(&self, tag: &Template<'_>, inside: &str, end: usize) -> bool {
        let Some(Element::Print(value, _)) = tag.elements().first() else {
            return false;
        };
        let is_prose = || inside.contains('\n') || inside.split_whitespace().count() > 1;
        match value {
            Expr::Quoted(text) => !text.contains([self.delimiters.start, self.delimiters.end]),
            Expr::Loop { lists, .. } if matches!(lists.first(), Some(Expr::Quoted(_))) => true,
            Expr::Loop { .. } => {
                !tag.damage.is_empty()
                    && inside
                        .split('{')
                        .next()
                        .is_some_and(|head| head.contains([' ', '\n', '\'']))
            }
            Expr::Include { .. } => inside.starts_with(char::is_whitespace),
            Expr::Variable(name)
                if self.delimiters.start == '<' && self.is_closed(name.text, end) =>
            {
                true
            }
            _ => {
                tag.damage
                    .iter()
                    .any(|damage| damage.harm == Harm::SkippedCharacter)
                    && is_prose()
            }
        }
    }

    fn is_closed(&self, element: &str, from: usize) -> bool {
        let ahead = slice(
            self.text,
            &(from..self.text.floor_char_boundary(from + 4096)),
        );
        // In `\<doc><doc>\</doc>` the tags are escaped, and the slot has their name.
        ahead
            .split_once(&format!("</{element}>"))
            .is_some_and(|(between, _)| !between.ends_with('\\'))
    }

    fn refused(&mut self, at: usize, opened: usize, fault: Fault, after_dollar: bool) -> usize {
        let line = line_after(self.text, opened);
        let closed = line
            .split_once(self.delimiters.end)
            .map(|(inside, _)| inside);
        let end = opened + closed.map_or(0, |inside| inside.len() + self.delimiters.end.len_utf8());
        if fault == Fault::TooDeep {
            return self
                .note(Odd::Broken(fault), at..opened)
                .max(self.text.len());
        }
        if TAG_HEAD.is_in(line) && !line.starts_with(' ') {
            return self.note(Odd::Broken(fault), at..end);
        }
        match closed.filter(|inside| !inside.contains(self.delimiters.start)) {
            Some(inside) if after_dollar && !inside.contains(' ') => {
                self.note(Odd::Dollar { compiles: false }, at - 1..end)
            }
            Some(inside)
                if self.delimiters == Delimiters::BRACES
                    && is_meant_as_name(inside)
                    && self.look(&(at..end)) != Look::Incidental =>
            {
                self.note(Odd::UnreadableName, at..end)
            }
            None if self.delimiters == Delimiters::BRACES && is_left_open(line) => {
                self.note(Odd::Broken(Fault::Unclosed), at..opened)
            }
            _ => self.note(Odd::Literal, at..opened),
        }
    }

    fn look(&self, span: &Range<usize>) -> Look {
        let (left, right) = (
            line_before(self.text, span.start),
            line_after(self.text, span.end),
        );
        let word = left.rsplit([' ', '\t']).next().unwrap_or_default();
        let is_count = slice(self.text, span).chars().all(|c| !c.is_alphabetic());
        let in_path = word.ends_with(['/', '='])
            && (word.trim_start_matches(['`', '"', '(']).starts_with('/') || word.contains("://"));
        let is_generic = self.delimiters.start == '<' && word.ends_with(char::is_alphabetic);
        let is_command =
            (is_count || word.contains('\\')) && !word.is_empty() && COMMAND_OR_COUNT.is_in(word);
        let stands_alone =
            left.trim().is_empty() && right.trim().is_empty() || left.ends_with("```");
        if in_path || is_generic || is_command {
            Look::Incidental
        } else if is_count
            || !stands_alone
                && (self.in_fence || left.matches('`').count() % 2 == 1 || EXAMPLE_CUE.is_in(left))
        {
            Look::Quoted
        } else {
            Look::Plain
        }
    }

    fn note(&mut self, kind: Odd, span: Range<usize>) -> usize {
        let Delimiters { start, end } = self.delimiters;
        let written = slice(self.text, &span);
        let inside = written
            .trim_start_matches(['$', start])
            .trim_end_matches(end)
            .trim();
        let (look, next) = (self.look(&span), span.end);
        self.found.oddities.push(Oddity {
            kind,
            span,
            inside,
            look,
        });
        next
    }
}

/// `first name`, `tone:polite` and `姓名`, but not `color: red` or ` return 1; `.
fn is_meant_as_name(inside: &str) -> bool {
    let words = inside.split(' ').count();
    inside.starts_with(|c: char| c.is_alphabetic() || c == '_' || c == '.' && inside != "...")
        && inside.chars().count() <= 40
        && !inside.contains(['"', '\'', ';', ',', '，'])
        && (words == 1
            || words <= 4
                && inside
                    .chars()
                    .all(|c| c.is_alphanumeric() || " _-".contains(c)))
}

/// `{name` and then the sentence goes on.
fn is_left_open(line: &str) -> bool {
    let rest = line.trim_start_matches(is_name_char);
    line.starts_with(|c: char| c.is_ascii_alphabetic())
        && !rest.trim_start().starts_with([':', '=', '('])
}
