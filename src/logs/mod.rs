//! Reads what programs print, once, for symptoms, tools and causes alike. Everything here is a pure function of
//! text that has been cleaned.

mod address;
mod digest;
mod entry;
mod error_line;
mod log;
mod request;
mod signatures;
mod template;
mod trace;

pub use self::address::Address;
pub use self::digest::{Row, digest};
pub use self::entry::Entry;
pub use self::error_line::{ErrorLine, Weight, error_lines};
pub use self::log::{Cluster, Line, Log, Moment};
pub use self::request::{Request, seconds_in};
pub use self::signatures::{Catalogue, Entries, ErrorClass, Server, Signature};
pub use self::template::template;
pub use self::trace::is_own_frame;

/// A regular expression, compiled on first use.
macro_rules! pattern {
    ($source:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
            regex::Regex::new($source).expect("the pattern is a valid constant")
        });
        &*PATTERN
    }};
}
pub(crate) use pattern;

/// The first group that took part in the first match.
pub fn capture<'t>(pattern: &regex::Regex, text: &'t str) -> Option<&'t str> {
    let groups = pattern.captures(text)?;
    groups
        .iter()
        .skip(1)
        .flatten()
        .next()
        .map(|group| group.as_str())
}

/// Whether `word` stands in `text` by itself, and not as part of a longer name or number.
pub fn mentions(text: &str, word: &str) -> bool {
    let joins = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
    !word.is_empty()
        && text.match_indices(word).any(|(at, _)| {
            let (before, rest) = text.split_at(at);
            let after = rest.strip_prefix(word).unwrap_or_default();
            !before.trim_end_matches('-').ends_with(joins) && !after.starts_with(joins)
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_not_found_inside_a_longer_name() {
        assert!(mentions("waiting for db...", "db"));
        assert!(mentions("unknown flag --workers", "workers"));
        assert!(!mentions("waiting for orders-db", "db"));
        assert!(!mentions("port 8080", "80"));
        assert!(!mentions("anything", ""));
    }
}
