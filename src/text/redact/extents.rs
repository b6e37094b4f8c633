//! Where a value that begins at some offset ends.

use std::ops::Range;

/// How far around a name is read for context. A bound keeps one huge line linear.
pub(super) const CONTEXT_BYTES: usize = 160;

/// The start of the line from `at`.
pub(super) fn ahead(text: &str, at: usize) -> &str {
    let near = &text[at..text.floor_char_boundary(at + CONTEXT_BYTES)];
    near.split_once('\n').map_or(near, |(line, _)| line)
}

/// What comes just before `at`, earlier lines included.
pub(super) fn behind(text: &str, at: usize) -> &str {
    &text[text.ceil_char_boundary(at.saturating_sub(CONTEXT_BYTES))..at]
}

/// The inside of a string that opens at `at`, whose quotes may themselves be escaped.
pub(super) fn quoted(text: &str, at: usize) -> Option<Range<usize>> {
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
pub(super) fn word(text: &str, at: usize, stops: &[u8]) -> Range<usize> {
    let rest = &text[at..];
    for (open, close) in [("$(", ")"), ("{{", "}}"), ("<", ">")] {
        let near = &rest[..rest.floor_char_boundary(CONTEXT_BYTES)];
        if let Some(length) = near.strip_prefix(open).and_then(|inner| inner.find(close))
            && !near[..open.len() + length].contains('\n')
            && !rest[open.len() + length + close.len()..].starts_with(char::is_alphanumeric)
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

pub(super) fn rest_of_line(text: &str, at: usize) -> Range<usize> {
    let line = text[at..].split('\n').next().unwrap_or_default();
    let has_comment = line.contains(" # ") && !line.ends_with(" bytes)");
    let value = if has_comment {
        line.split(" # ").next().unwrap_or(line)
    } else {
        line
    };
    at..at + value.trim_end().len()
}

pub(super) fn opens_block(value: &str) -> bool {
    let indicator = |c: char| matches!(c, '-' | '+' | '1'..='9' | ' ' | '\r');
    let after = value.strip_prefix(['|', '>']);
    after.is_some_and(|after| after.trim_start_matches(indicator).starts_with('\n'))
}

/// Whether a YAML key's line ends here, and the next one is a value and not a map or a list.
pub(super) fn scalar_follows(value: &str) -> bool {
    let Some(below) = value.trim_start_matches('\r').strip_prefix('\n') else {
        return false;
    };
    let line = ahead(below, 0);
    let line = line.strip_prefix(['+', '-']).unwrap_or(line).trim();
    let is_key = |rest: &str| rest.starts_with(':');
    match quoted(line, 0) {
        Some(inside) => !line.get(inside.end + 1..).is_some_and(is_key),
        None => {
            !(line.is_empty()
                || line.starts_with(['-', '#', '{', '['])
                || line.ends_with(':')
                || line.contains(": "))
        }
    }
}

/// Adds each line of a YAML block scalar, without its indentation or a diff's sign.
pub(super) fn block(
    text: &str,
    at: usize,
    key_column: usize,
    found: &mut Vec<Range<usize>>,
) -> usize {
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
