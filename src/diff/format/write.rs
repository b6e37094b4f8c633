//! Writes a change as helm-diff would, for input that has no lines of its own to point at.

use std::time::Duration;

use similar::{ChangeTag, TextDiff};

use super::{Detail, Verb, helm::ENDINGS};
use crate::diff::tree::{Node, emit};

/// After this the line diff is less tidy, and still right.
const DIFF_DEADLINE: Duration = Duration::from_secs(2);

pub fn header(
    [api_version, kind, namespace, name]: [&str; 4],
    verb: Verb,
    detail: Detail,
) -> String {
    let ending = ENDINGS
        .iter()
        .find(|own| (own.1, own.2) == (verb, detail))
        .map_or("", |own| own.0);
    let api = api_version.split('/').next().unwrap_or_default();
    let word = |text: &str| text.replace(|c: char| c.is_whitespace() || c == ',', "_");
    let namespace = word(namespace.trim_start_matches(['+', '-']));
    format!(
        "{namespace}, {}, {} ({}){ending}\n",
        word(name),
        word(kind),
        word(api)
    )
}

/// The body, with all of its context.
pub fn write_entry(old: &Node, new: &Node, out: &mut String) {
    let (old, new) = (emit(old), emit(new));
    for change in TextDiff::configure()
        .timeout(DIFF_DEADLINE)
        .diff_lines(&old, &new)
        .iter_all_changes()
    {
        let prefix = match change.tag() {
            ChangeTag::Equal => "  ",
            ChangeTag::Delete => "- ",
            ChangeTag::Insert => "+ ",
        };
        out.extend([prefix, change.value()]);
    }
}
