//! Finds secrets in free text, by the name that they are given and by their own shape.
//!
//! An error message is evidence, so only the secret itself goes: names of Secrets and keys,
//! references, hosts, user names and line numbering all stay.

mod assignments;
mod extents;
mod names;
mod shapes;
#[cfg(test)]
mod tests;
mod values;

use std::ops::Range;

pub use names::is_secret_name;
pub(super) use names::{holds_secret, takes_secret_argument};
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
        let secrets = find_secrets(&redacted.text);
        if secrets.is_empty() {
            break;
        }
        redacted.count += secrets.len();
        redacted.text = masked(&redacted.text, &secrets);
    }
    redacted
}

/// The byte ranges of the secrets: in order, apart, and each within one line.
pub fn find_secrets(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    assignments::find(text, &mut found);
    shapes::find(text, &mut found);
    found.retain(|range| {
        text.get(range.clone())
            .is_some_and(|value| !is_placeholder(value))
    });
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
