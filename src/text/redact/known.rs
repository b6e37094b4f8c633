//! Secrets that were seen in an object's spec, and are then masked wherever else they appear.
//!
//! Only specs teach: a log line that could would be able to hide any evidence.

use std::{
    collections::BTreeSet,
    ops::Range,
    sync::{Arc, LazyLock},
};

use aho_corasick::{AhoCorasick, MatchKind};
use parking_lot::RwLock;

use super::{randomness::is_words, values::is_placeholder};

/// Past this many, a secret is masked only where its name, shape or randomness shows it.
const MOST_KNOWN: usize = 5000;

#[derive(Default)]
struct Known {
    values: BTreeSet<String>,
    /// Built on the first search after a change.
    finder: Option<Arc<AhoCorasick>>,
}

static KNOWN: LazyLock<RwLock<Known>> = LazyLock::new(RwLock::default);

/// Whether a secret can be masked everywhere without hiding a word, a number or an object's name.
pub fn is_distinctive(value: &str) -> bool {
    let is_numbered_name = is_words(value.trim_end_matches(|c: char| c.is_ascii_digit()))
        && value.contains(['-', '.', '/', ':'])
        && !value.contains(char::is_uppercase);
    let capitals = value.bytes().filter(u8::is_ascii_uppercase).count();
    let is_phrase = value.len() >= 12 && capitals >= 2 && value.chars().all(char::is_alphabetic);
    (8..=512).contains(&value.len())
        && value.contains(char::is_alphabetic)
        && !value.contains(": ")
        && !is_placeholder(value)
        && (is_phrase || !is_words(value) && !is_numbered_name)
}

pub fn remember(secret: &str) {
    if is_distinctive(secret) && !KNOWN.read().values.contains(secret) {
        let mut known = KNOWN.write();
        if known.values.len() < MOST_KNOWN {
            known.values.insert(secret.to_owned());
            known.finder = None;
        }
    }
}

/// Finds the longest of these values at each place.
pub fn finder<'a>(values: impl IntoIterator<Item = &'a str>) -> Option<AhoCorasick> {
    let mut builder = AhoCorasick::builder();
    builder.match_kind(MatchKind::LeftmostLongest);
    builder.build(values).ok()
}

pub(super) fn find(text: &str, found: &mut Vec<Range<usize>>) {
    let built = {
        let known = KNOWN.read();
        if known.values.is_empty() {
            return;
        }
        known.finder.clone()
    };
    let built = built.or_else(|| {
        let mut known = KNOWN.write();
        known.finder = finder(known.values.iter().map(String::as_str)).map(Arc::new);
        known.finder.clone()
    });
    found.extend(
        built
            .iter()
            .flat_map(|it| it.find_iter(text))
            .map(|hit| hit.range()),
    );
}
