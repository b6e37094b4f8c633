//! Finds secrets in free text, by the name that they are given, their shape, their randomness,
//! and by having met them before.
//!
//! An error message is evidence, so only the secret itself goes: names of Secrets and keys,
//! references, hosts, user names and line numbering all stay.

mod assignments;
mod extents;
mod generated;
mod known;
mod names;
mod randomness;
mod shapes;
#[cfg(test)]
mod tests;
mod values;

use std::ops::Range;

pub use known::remember;
pub use known::{finder, is_distinctive};
pub use names::{holds_secret, is_secret_name};
pub use values::is_placeholder;

/// What stands where a secret was.
pub const MASK: &str = "<REDACTED>";

/// Masking one secret can change how its neighbour reads, so passes repeat until none finds any.
const MOST_PASSES: usize = 8;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Redacted {
    pub text: String,
    /// How many masks were written.
    pub count: usize,
}

/// Masks every secret, and keeps the number of lines. Text that may hold escape sequences
/// needs [`clean`](super::clean) instead.
pub fn redact(text: &str) -> Redacted {
    let mut redacted = Redacted {
        text: text.to_owned(),
        count: 0,
    };
    for _ in 0..MOST_PASSES {
        let secrets = find_masked(&redacted.text);
        if secrets.is_empty() {
            break;
        }
        redacted.count += secrets.len();
        redacted.text = masked(&redacted.text, &secrets);
    }
    redacted
}

/// The byte ranges of what is surely a secret, by its name or shape: in order, apart, and each within one line.
pub fn find_secrets(text: &str) -> Vec<Range<usize>> {
    in_order(announced(text))
}

/// The same for all that is masked, which errs towards hiding.
pub fn find_masked(text: &str) -> Vec<Range<usize>> {
    const MOST_REPEATED: usize = 1000;
    let mut found = announced(text);
    let values = found.iter().map(|range| &text[range.clone()]);
    let values: Vec<_> = values
        .filter(|value| is_distinctive(value))
        .take(MOST_REPEATED)
        .collect();
    if let Some(repeats) = (!values.is_empty()).then(|| finder(values)).flatten() {
        found.extend(repeats.find_iter(text).map(|repeat| repeat.range()));
    }
    generated::find(text, &mut found);
    known::find(text, &mut found);
    in_order(found)
}

/// The secrets in a command line that is given word by word: which word, and where in it.
pub fn find_in_arguments(words: &[&str]) -> Vec<(usize, Range<usize>)> {
    // Spaces inside a word must not end the secret that it is.
    let line = words.join("\0").replace(' ', "\x01").replace('\0', " ");
    let secrets = find_secrets(&line);
    let mut start = 0;
    let mut found = Vec::new();
    for (index, word) in words.iter().enumerate() {
        let end = start + word.len();
        let first = secrets.partition_point(|secret| secret.start < start);
        let inside = secrets[first..]
            .iter()
            .take_while(|secret| secret.start < end);
        // A script is text of its own, and is read as such.
        let is_script = word.contains(' ') && secrets.get(first).is_some_and(|it| it.start > start);
        found.extend(
            inside
                .filter(|_| !is_script)
                .map(|secret| (index, secret.start - start..secret.end.min(end) - start)),
        );
        start = end + 1;
    }
    found
}

fn announced(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    assignments::find(text, &mut found);
    shapes::find(text, &mut found);
    found.retain(|range| {
        text.get(range.clone())
            .is_some_and(|value| !is_placeholder(value))
    });
    found
}

fn in_order(mut found: Vec<Range<usize>>) -> Vec<Range<usize>> {
    found.sort_unstable_by_key(|range| range.start);
    found.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
    found
}

fn masked(text: &str, secrets: &[Range<usize>]) -> String {
    let mut result = String::with_capacity(text.len());
    let mut copied = 0;
    for secret in secrets {
        result.push_str(&text[copied..secret.start]);
        result.push_str(MASK);
        copied = secret.end;
    }
    result + &text[copied..]
}
