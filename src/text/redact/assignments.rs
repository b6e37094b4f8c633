//! Secrets that follow their name: `key=value`, YAML, JSON, headers, flags and env entries.

use std::{ops::Range, sync::LazyLock};

use aho_corasick::AhoCorasick;
use regex::Regex;

use super::{
    names::{STEMS, Secrecy, is_name_byte, listed, secrecy, takes_secret_argument},
    values::{is_prose, looks_random},
};

/// How far back a name's context is read. A bound keeps one huge line linear.
const CONTEXT_BYTES: usize = 160;

const AUTH_SCHEMES: &str = "bearer basic token digest negotiate apikey ntlm splunk bot";

static STEM: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let mut builder = AhoCorasick::builder();
    builder
        .ascii_case_insensitive(true)
        .build(STEMS)
        .expect("a few short words")
});

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

static SEPARATOR: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^(?:\\*["']\]?)?[ \t]*(?:=>|:=|=|:)[ \t]*"#));
/// From a flag to its argument: on one line, in a JSON list or in a YAML list.
static NEXT_ARGUMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"^(?:\\*["'],[ \t]*(?:\r?\n[-+ ][ \t]*)?|["']?\r?\n[-+]?[ \t]*- +|["']? +)"#)
});
/// From an env entry's name, or a value that a diff replaces, to its value.
static ENV_VALUE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"^\\*["']?,?[ \t]*(?:\r?\n[-+]?[ \t]*)?\\*"?[vV]alue\\*"?[:=][ \t]*"#)
});

pub(super) fn find(text: &str, found: &mut Vec<Range<usize>>) {
    let bytes = text.as_bytes();
    let mut read = 0;
    for hit in STEM.find_iter(text) {
        if hit.start() < read {
            continue;
        }
        let name_bytes = |byte: &&u8| is_name_byte(**byte);
        let behind = bytes[read..hit.start()].iter().rev().take_while(name_bytes);
        let mut start = hit.start() - behind.count();
        let end = hit.end() + bytes[hit.end()..].iter().take_while(name_bytes).count();
        if start < hit.start() && text[..start].ends_with('\\') {
            start += 1; // the `n` of an escaped newline
        }
        let name = Name { text, start, end };
        read = name.find_values(found).unwrap_or(end).max(end);
    }
}

/// A word that may name a secret. All offsets here fall beside ASCII bytes.
struct Name<'a> {
    text: &'a str,
    start: usize,
    end: usize,
}

impl Name<'_> {
    fn word(&self) -> &str {
        &self.text[self.start..self.end]
    }

    /// The part of the name's line that comes before it.
    fn before(&self) -> &str {
        let from = self
            .text
            .ceil_char_boundary(self.start.saturating_sub(CONTEXT_BYTES));
        let context = &self.text[from..self.start];
        context.rsplit_once('\n').map_or(context, |(_, line)| line)
    }

    fn begins_line(&self) -> bool {
        self.before()
            .bytes()
            .all(|byte| b" \t+-<>#".contains(&byte))
    }

    /// Adds the secrets that this name introduces, and returns how far it read.
    fn find_values(&self, found: &mut Vec<Range<usize>>) -> Option<usize> {
        let rest = &self.text[self.end..];
        let secrecy = secrecy(self.word());
        if secrecy == Secrecy::None {
            return None;
        }
        let value = if let Some(separator) = SEPARATOR.find(rest) {
            let at = self.end + separator.end();
            if secrecy == Secrecy::Always && opens_block(&self.text[at..]) {
                return Some(block(self.text, at, self.before().len(), found));
            }
            self.assigned(separator.as_str(), at)?
        } else if secrecy == Secrecy::Always && ENV_VALUE.is_match(rest) {
            return Some(self.env_values(found));
        } else if takes_secret_argument(self.word()) {
            let at = self.end + NEXT_ARGUMENT.find(rest)?.end();
            let value = quoted(self.text, at).unwrap_or_else(|| word(self.text, at, b""));
            let argument = &self.text[value.clone()];
            let describes_flag = matches!(argument, "is" | "must" | "flag" | "or" | "string");
            (!argument.starts_with('-') && !describes_flag).then_some(value)?
        } else if self.before().ends_with('<') && rest.starts_with('>') {
            let value = word(self.text, self.end + 1, b"<");
            self.text[value.end..].starts_with("</").then_some(value)?
        } else if secrecy == Secrecy::Always && rest.starts_with(' ') {
            self.spoken()?
        } else {
            return None;
        };
        if secrecy == Secrecy::Always || looks_random(&self.text[value.clone()]) {
            found.push(value.clone());
            return Some(value.end);
        }
        // A short harmless value may itself assign a secret; a long one must not be read twice.
        (value.len() > CONTEXT_BYTES).then_some(value.end)
    }

    fn assigned(&self, separator: &str, at: usize) -> Option<Range<usize>> {
        let (text, before) = (self.text, self.before());
        let rest = &text[at..];
        let by_colon = separator.trim_end().ends_with(':');
        // `open /run/token: denied`, `registry/vault-token:1.2`, `checksum/secret: 9f2c`
        if by_colon && before.ends_with('/') || rest.starts_with(['=', ':']) {
            return None;
        }
        if let Some(value) = quoted(text, at) {
            return Some(without_scheme(text, value));
        }
        let opens_structure = rest.starts_with(['{', '[']) || rest.starts_with("map[");
        if (opens_structure && !self.word().ends_with("ization")) || separator == "= " {
            return None;
        }
        let at = without_scheme(text, at..text.len()).start + usize::from(rest.starts_with('['));
        if rest.starts_with('[') {
            let value = without_scheme(text, at..text.len());
            return Some(quoted(text, at).unwrap_or_else(|| word(text, value.start, b"]")));
        }
        let stops: &[u8] = match before.as_bytes().last() {
            Some(b'?' | b'&') => b"&",
            Some(b';') => b";",
            _ if separator.contains('"') => b",}",
            _ => b"",
        };
        let value = word(text, at, stops);
        if self.word().to_ascii_lowercase().ends_with("cookie") && by_colon {
            return Some(
                at..at
                    + text[at..]
                        .find(['\n', '"', '\''])
                        .unwrap_or(text.len() - at),
            );
        }
        let first = &text[value.clone()];
        let goes_on = text[value.end..].starts_with([' ', ',', ':'])
            && text[value.end..]
                .chars()
                .nth(1)
                .is_some_and(|next| next != '\n');
        if by_colon && goes_on && (is_prose(first) || self.reports_failure(first)) {
            return None;
        }
        // `vault-token:8200`, `vault-token:v1.2`
        let is_tag = || {
            first
                .bytes()
                .all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'v'))
        };
        if separator == ":" && self.word().contains('-') && (is_tag() || first == "latest") {
            return None;
        }
        let owns_line = self.begins_line() && separator.ends_with(' ');
        Some(if owns_line {
            rest_of_line(text, at)
        } else {
            value
        })
    }

    /// In `cannot refresh token: upstream closed`, a plain word continues the message.
    fn reports_failure(&self, first: &str) -> bool {
        let before = self.before().to_ascii_lowercase();
        let failures = [
            "fail", "error", "cannot", "can't", "could", "unable", "invalid",
        ];
        let plain = first
            .trim_end_matches(':')
            .bytes()
            .all(|byte| byte.is_ascii_alphabetic());
        let blames_value = self.word().to_ascii_lowercase().contains("pass")
            && ["with ", "using ", ", "]
                .iter()
                .any(|lead| before.ends_with(lead));
        (plain || first.ends_with(':'))
            && first.len() < 16
            && !blames_value
            && failures.iter().any(|failure| before.contains(failure))
    }

    /// `with password "x"`, `requirepass x`, `token 8f14e45fceea167a`.
    fn spoken(&self) -> Option<Range<usize>> {
        let name = self.word().to_ascii_lowercase();
        let at = self.end
            + if self.text[self.end..].starts_with(" is ") {
                4
            } else {
                1
            };
        if name.contains("secret") || name.contains("cred") {
            return None; // what follows is the name of an object
        }
        if let Some(value) = quoted(self.text, at) {
            return matches!(name.as_str(), "password" | "requirepass").then_some(value);
        }
        let value = word(self.text, at, b"");
        let first = &self.text[value.clone()];
        let is_password = name == "password"
            && first.len() >= 6
            && first.contains(|c: char| c.is_ascii_digit())
            && !first.contains(['/', '=']);
        let is_directive = matches!(name.as_str(), "requirepass" | "masterauth");
        (is_password || is_directive || looks_random(first)).then_some(value)
    }

    fn env_values(&self, found: &mut Vec<Range<usize>>) -> usize {
        let text = self.text;
        let mut read = self.end;
        while let Some(lead) = ENV_VALUE.find(&text[read..]) {
            let at = read + lead.end();
            if opens_block(&text[at..]) {
                return block(
                    text,
                    at,
                    self.before().len().saturating_sub("name: ".len()),
                    found,
                );
            }
            let value = quoted(text, at).unwrap_or_else(|| match lead.as_str().contains('\n') {
                true => rest_of_line(text, at),
                false => word(text, at, b",}"),
            });
            read = value.end;
            found.push(value);
        }
        read
    }
}

fn without_scheme(text: &str, value: Range<usize>) -> Range<usize> {
    let space = text[value.clone()]
        .bytes()
        .take(12)
        .position(|byte| byte == b' ');
    let scheme = space.map_or("", |length| &text[value.start..value.start + length]);
    match listed(AUTH_SCHEMES, &scheme.to_ascii_lowercase()) && scheme != "token" {
        true => value.start + scheme.len() + 1..value.end,
        false => value,
    }
}

/// The inside of a string that opens at `at`, whose quotes may themselves be escaped.
fn quoted(text: &str, at: usize) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    let at = at + usize::from(bytes[at..].starts_with(b"b'"));
    let depth = bytes[at..]
        .iter()
        .take(8)
        .take_while(|byte| **byte == b'\\')
        .count();
    let quote = *bytes
        .get(at + depth)
        .filter(|byte| matches!(byte, b'"' | b'\''))?;
    let start = at + depth + 1;
    let (mut end, mut backslashes) = (start, 0);
    while let Some(&byte) = bytes.get(end).filter(|byte| **byte != b'\n') {
        if byte == quote && backslashes % (2 * depth + 2) == depth {
            if quote == b'\'' && bytes.get(end + 1) == Some(&quote) {
                end += 2; // YAML and SQL write a quote inside a string twice
                continue;
            }
            return Some(start..end - depth);
        }
        backslashes = if byte == b'\\' { backslashes + 1 } else { 0 };
        end += 1;
    }
    Some(start..end)
}

/// An unquoted value, without the punctuation of the sentence or structure around it.
fn word(text: &str, at: usize, stops: &[u8]) -> Range<usize> {
    let rest = &text[at..];
    for (open, close) in [("$(", ")"), ("{{", "}}"), ("<", ">")] {
        let near = &rest[..rest.floor_char_boundary(CONTEXT_BYTES)];
        if let Some(length) = near.strip_prefix(open).and_then(|inner| inner.find(close))
            && !near[..open.len() + length].contains('\n')
        {
            return at..at + open.len() + length + close.len();
        }
    }
    let bytes = rest.as_bytes();
    let ends_here = |index: usize| match (bytes[index], bytes.get(index + 1)) {
        (b'\\', next) => matches!(next, Some(b'"' | b'n')),
        (b'"' | b'\'', next) => !next.is_some_and(u8::is_ascii_alphanumeric),
        (byte, _) => byte.is_ascii_whitespace() || stops.contains(&byte),
    };
    let whole = &rest[..(0..bytes.len())
        .find(|index| ends_here(*index))
        .unwrap_or(bytes.len())];
    let closers: &[char] = match whole.contains(['(', '{', '[']) {
        true => &[',', ';'],
        false => &[',', ';', ')', '}', ']'],
    };
    at..at + whole.trim_end_matches(closers).len()
}

fn rest_of_line(text: &str, at: usize) -> Range<usize> {
    let line = text[at..].split('\n').next().unwrap_or_default();
    let has_comment = line.contains(" # ") && !line.ends_with(" bytes)");
    let value = if has_comment {
        line.split(" # ").next().unwrap_or(line)
    } else {
        line
    };
    at..at + value.trim_end().len()
}

fn opens_block(value: &str) -> bool {
    let indicator = |c: char| matches!(c, '-' | '+' | '1'..='9' | ' ' | '\r');
    let after = value.strip_prefix(['|', '>']);
    after.is_some_and(|after| after.trim_start_matches(indicator).starts_with('\n'))
}

/// Adds each line of a YAML block scalar, without its indentation or a diff's sign.
fn block(text: &str, at: usize, key_column: usize, found: &mut Vec<Range<usize>>) -> usize {
    let mut lines = text[at..].split_inclusive('\n');
    let mut read = at + lines.next().map_or(0, str::len);
    for line in lines {
        let content = line.strip_prefix(['+', '-']).unwrap_or(line).trim_start();
        let column = line.len() - content.len();
        if !content.is_empty() && column <= key_column {
            break;
        }
        if !content.starts_with("-----") {
            found.push(read + column..read + column + content.trim_end().len());
        }
        read += line.len();
    }
    read
}
