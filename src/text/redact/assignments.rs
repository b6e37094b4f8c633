//! Secrets that follow their name: `key=value`, YAML, JSON, headers, flags and env entries.

use std::{ops::Range, sync::LazyLock};

use aho_corasick::AhoCorasick;
use regex::Regex;

use super::{
    extents::{
        CONTEXT_BYTES, ahead, behind, block, opens_block, quoted, rest_of_line, scalar_follows,
        word,
    },
    names::{STEMS, Secrecy, is_name_byte, listed, secrecy, takes_secret_argument},
    randomness::is_words,
    values::{complains, is_prose},
};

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
    LazyLock::new(|| pattern(r#"^(?:\\*["']\]?)?[ \t]*(?:=>|->|:=|=|:)[ \t]*"#));
/// From a flag to its argument: on one line, in a JSON list or in a YAML list.
static NEXT_ARGUMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"^(?:\\*["'],[ \t]*(?:\r?\n[-+ ][ \t]*)?|["']?\r?\n[-+]?[ \t]*- +|["']? +)"#)
});
/// From an env entry's name, or a value that a diff replaces, to its value.
static ENV_VALUE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"^\\*["']?,?[ \t]*(?:\r?\n[-+]?[ \t]*)?\\*"?[vV]alue\\*"?[:=][ \t]*"#)
});
/// From an XML property's name to its value.
static XML_VALUE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^</\w+>[ \t]*(?:\r?\n[-+]?[ \t]*)?<(?:value|string)>"));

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
        let context = behind(self.text, self.start);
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
        let secrecy = self.secrecy();
        if secrecy == Secrecy::None {
            return None;
        }
        let is_sure = secrecy >= Secrecy::UnlessName;
        let value = if let Some(separator) = SEPARATOR.find(rest) {
            let at = self.end + separator.end();
            let is_below = secrecy == Secrecy::Always
                && separator.as_str().trim_end().ends_with(':')
                && self.begins_line()
                && scalar_follows(&self.text[at..]);
            if is_below || is_sure && opens_block(&self.text[at..]) {
                return Some(block(self.text, at, self.before().len(), found));
            }
            self.assigned(separator.as_str(), at)?
        } else if ENV_VALUE.is_match(rest) {
            return Some(self.env_values(secrecy, found));
        } else if let Some(lead) = XML_VALUE.find(rest) {
            word(self.text, self.end + lead.end(), b"<")
        } else if takes_secret_argument(self.word()) {
            let at = self.end + NEXT_ARGUMENT.find(rest)?.end();
            let value = quoted(self.text, at).unwrap_or_else(|| word(self.text, at, b""));
            let argument = &self.text[value.clone()];
            let describes_flag = matches!(argument, "is" | "must" | "flag" | "or" | "string");
            (!argument.starts_with('-') && !describes_flag).then_some(value)?
        } else if self.before().ends_with('<') && rest.starts_with('>') {
            let value = word(self.text, self.end + 1, b"<");
            self.text[value.end..].starts_with("</").then_some(value)?
        } else if self.is_first_argument() {
            quoted(self.text, self.end + NEXT_ARGUMENT.find(rest)?.end())?
        } else if is_sure && rest.starts_with([' ', '\t']) {
            self.directive().or_else(|| self.spoken())?
        } else {
            return None;
        };
        if secrecy == Secrecy::Always || secrecy.covers(&self.text[value.clone()]) {
            found.push(value.clone());
            return Some(value.end);
        }
        // A short harmless value may itself assign a secret; a long one must not be read twice.
        (value.len() > CONTEXT_BYTES).then_some(value.end)
    }

    /// `define('DB_PASSWORD', …)`, `setProperty("password", …)`, `getenv("TOKEN", …)`.
    fn is_first_argument(&self) -> bool {
        let call = self.before().strip_suffix(['"', '\'']).map(str::trim_end);
        call.and_then(|call| call.strip_suffix('('))
            .is_some_and(|function| function.ends_with(char::is_alphabetic))
    }

    /// The word's own secrecy, or that of the phrase that it ends: `API key`, `pass=`.
    fn secrecy(&self) -> Secrecy {
        let is = |word: &str| self.word().eq_ignore_ascii_case(word);
        if is("key") {
            let qualifier = self
                .before()
                .strip_suffix(' ')
                .and_then(|lead| lead.rsplit([' ', '"']).next());
            return match qualifier.unwrap_or_default().to_ascii_lowercase().as_str() {
                "api" | "access" | "license" => Secrecy::Always,
                "secret" | "private" => Secrecy::IfRandom,
                _ => Secrecy::None,
            };
        }
        let rest = &self.text[self.end..];
        if is("pass") || is("pw") {
            let is_key = self.word() == "pass" && self.begins_line() && rest.starts_with(':');
            let is_variable = self.word() == "PASS" && ENV_VALUE.is_match(rest);
            return match rest.starts_with('=') || is_key || is_variable {
                true => Secrecy::Always,
                false => Secrecy::IfRandom,
            };
        }
        secrecy(self.word())
    }

    fn assigned(&self, separator: &str, at: usize) -> Option<Range<usize>> {
        let (text, name) = (self.text, self.word().to_ascii_lowercase());
        let by_colon = separator.trim_end().ends_with(':');
        let is_operator = ahead(text, at).starts_with("= ") || ahead(text, at).starts_with(':');
        // `checksum/secret: 9f2c`, `example.com/auth-secret: basic-auth`, `registry/vault-token:1.2`
        let is_path = by_colon
            && self.before().ends_with('/')
            && (separator == ":" || name.ends_with("secret") || self.before().contains("checksum"));
        let is_in_arn =
            separator == ":" && self.before().ends_with(':') && self.before().contains("arn:");
        if is_operator || is_path || is_in_arn || ahead(text, at).starts_with("map[") {
            return None;
        }
        let value = match quoted(text, at) {
            Some(value) => self.without_scheme(value.start)..value.end,
            None if ahead(text, at).starts_with(['{', '[']) => self.bracketed(at)?,
            None if by_colon && name.ends_with("cookie") => {
                at..at
                    + text[at..]
                        .find(['\n', '"', '\''])
                        .unwrap_or(text.len() - at)
            }
            None => self.unquoted(separator, self.without_scheme(at))?,
        };
        let is_object_name = |part: &str| {
            part.bytes()
                .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
        };
        let names_object = name == "secret"
            && text[value.clone()]
                .split_once('/')
                .is_some_and(|(namespace, name)| is_object_name(namespace) && is_object_name(name));
        (!names_object && value.start <= value.end).then_some(value)
    }

    /// Where the credential starts in `Bearer abc`.
    fn without_scheme(&self, at: usize) -> usize {
        let Some((scheme, _)) = ahead(self.text, at).split_once(' ') else {
            return at;
        };
        let is_scheme = listed(AUTH_SCHEMES, &scheme.to_ascii_lowercase())
            && (scheme != "token" || self.word().ends_with("ization"));
        if is_scheme { at + scheme.len() + 1 } else { at }
    }

    /// A list of secrets, or a secret that starts with a bracket. A map's own keys speak for it.
    fn bracketed(&self, at: usize) -> Option<Range<usize>> {
        let (bracket, inside) = ahead(self.text, at).split_at(1);
        let first = inside.split(' ').next().unwrap_or_default();
        if first.is_empty()
            || first.starts_with('{')
            || (bracket == "{" && first.contains([':', '=']))
        {
            return None;
        }
        match inside.split_once(']') {
            Some((items, after)) if bracket == "[" && !after.starts_with(char::is_alphanumeric) => {
                let end = at + 1 + items.len();
                let only = quoted(self.text, at + 1).filter(|only| only.end + 1 == end);
                Some(only.unwrap_or(self.without_scheme(at + 1)..end))
            }
            _ if first.starts_with(['"', '\\', '\'']) => {
                quoted(self.text, at + 1).filter(|_| bracket == "[")
            }
            _ => Some(word(self.text, at, b"")),
        }
    }

    fn unquoted(&self, separator: &str, at: usize) -> Option<Range<usize>> {
        let stops: &[u8] = match self.before().as_bytes().last() {
            Some(b'?' | b'&') => b"&",
            Some(b';') => b";",
            _ if separator.contains('"') => b",}",
            _ => b"",
        };
        let value = word(self.text, at, stops);
        let (first, line) = (&self.text[value.clone()], ahead(self.text, at));
        let owns_line = self.begins_line() && separator.ends_with(' ');
        let goes_on =
            separator.trim_end().ends_with(':') && line.trim_end().len() > first.len() + 1;
        let is_message = match owns_line {
            true => is_prose(first) && complains(line),
            false => is_prose(first),
        };
        let is_explanation = separator == ": " && !owns_line && self.reports_failure(first, line);
        // `vault-token:8200`, `vault-token:v1.2`, `password.py:12:`
        let is_number = first
            .bytes()
            .all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b':' | b'v'));
        let is_place = separator == ":"
            && (is_number || first == "latest")
            && (self.word().contains(['-', '.']) || first.len() <= 5);
        if (goes_on && is_message) || is_explanation || is_place {
            return None;
        }
        Some(if owns_line {
            rest_of_line(self.text, at)
        } else {
            value
        })
    }

    /// In `cannot refresh token: upstream closed`, words continue the message.
    fn reports_failure(&self, first: &str, line: &str) -> bool {
        let before = self.before().to_ascii_lowercase();
        let failures = [
            "fail",
            "err",
            "fatal",
            "panic",
            "exception",
            "cannot",
            "can't",
            "could",
            "unable",
            "invalid",
            "missing",
            "warn",
        ];
        let is_password = self.word().to_ascii_lowercase().contains("pass");
        let is_field = before.trim_end().ends_with(['{', '(', '['])
            || is_password
                && ["with ", "using ", ", "]
                    .iter()
                    .any(|lead| before.ends_with(lead));
        let is_one_case =
            !first.contains(char::is_lowercase) || !first.chars().skip(1).any(char::is_uppercase);
        // One word that ends the line may be the password that was turned down.
        let may_be_value =
            is_password && line.trim_end() == first && !is_prose(first) && !first.contains('_');
        let is_failure =
            before.ends_with('/') || failures.iter().any(|failure| before.contains(failure));
        is_failure
            && !is_field
            && !may_be_value
            && is_words(first.trim_end_matches([':', '.', '!']))
            && (is_one_case
                || first.ends_with(':')
                || first.ends_with("Error")
                || first.ends_with("Exception"))
    }

    /// A config file's line with no separator: `HTTP_Passwd x`, `proxy_set_header X-Api-Key x;`.
    fn directive(&self) -> Option<Range<usize>> {
        let line = ahead(self.text, self.end);
        let at = self.end + line.len() - line.trim_start().len();
        let value = quoted(self.text, at).unwrap_or_else(|| word(self.text, at, b";"));
        let written = &self.text[value.clone()];
        let is_password = self.word().to_ascii_lowercase().contains("pass");
        let is_setting = (is_password || self.word().contains(['_', '-']))
            && (self.begins_line() || self.before().ends_with("_header "));
        let ends_line = ahead(self.text, value.end)
            .trim_matches(['"', '\'', ';', ' ', '\r'])
            .is_empty();
        // Indented, it is a setting. At the margin it may be a message, such as `password rotated`.
        let is_no_word = written.len() >= 6
            && (written.contains(|c: char| c.is_ascii_digit())
                || written.chars().skip(1).any(char::is_uppercase)
                    && written.contains(char::is_lowercase)
                || self.before().ends_with("  ") && is_password && !is_prose(written));
        (is_setting && ends_line && is_no_word).then_some(value)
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
        if at == self.end + 1 && (name.contains("secret") || name.contains("cred")) {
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
        (is_password || is_directive || Secrecy::IfRandom.covers(first)).then_some(value)
    }

    fn env_values(&self, secrecy: Secrecy, found: &mut Vec<Range<usize>>) -> usize {
        let text = self.text;
        let mut read = self.end;
        while let Some(lead) = ENV_VALUE.find(&text[read..]) {
            let at = read + lead.end();
            if secrecy >= Secrecy::UnlessName && opens_block(&text[at..]) {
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
            if secrecy.covers(&text[value.clone()]) {
                found.push(value);
            }
        }
        read
    }
}
