//! Escape sequences that are spelled out, as in `printf '\033[2J'` or a JSON log's `\u001b[31m`.
//!
//! They are inert as they stand, but they split secrets and names just as real ones do, and come
//! alive when a line is pasted into `echo -e` or decoded once more.

use std::{borrow::Cow, sync::LazyLock};

use regex::{Captures, Regex};

/// Shown for a command to the terminal, since a script that sends one is worth noticing.
const MARK: &str = "[escape sequence]";

static SEQUENCE: LazyLock<Regex> = LazyLock::new(|| {
    let escape = r"\\{1,2}(?:033|x1[bB]|u001[bB]|e)";
    let bell = r"\\{1,2}(?:007|x07|u0007|a)";
    let colour = r"\[[0-9;]*m";
    let command = format!(r"\][0-9]+;[^\\\n]*(?:{bell}|{escape}\\{{1,2}})");
    Regex::new(&format!("{escape}(?:{colour}|({command}))")).expect("the pattern is valid")
});

/// Drops spelled-out colours, and marks spelled-out commands such as "set the clipboard".
pub(super) fn defuse(text: Cow<'_, str>) -> Cow<'_, str> {
    if !text.contains('\\') {
        return text;
    }
    let replace = |text: &str, dropped: &'static str| {
        let with = |found: &Captures| {
            if found.get(1).is_some() {
                MARK
            } else {
                dropped
            }
        };
        SEQUENCE
            .is_match(text)
            .then(|| SEQUENCE.replace_all(text, with).into_owned())
    };
    match replace(&text, "") {
        // Dropping one can join the halves of another. Marking cannot.
        Some(once) => Cow::Owned(replace(&once, MARK).unwrap_or(once)),
        None => text,
    }
}

#[cfg(test)]
mod tests {
    use crate::text::clean;

    #[test]
    fn spelled_sequences_go_and_other_backslashes_stay() {
        for (raw, kept) in [
            (
                r"printf '\033]52;c;eA==\007hi\n'",
                r"printf '[escape sequence]hi\n'",
            ),
            (
                r#"{"log":"\u001b[1mtoken\u001b[0m=hunter2"}"#,
                r#"{"log":"token=<REDACTED>"}"#,
            ),
            (r"\e[\e[0m0m", "[escape sequence]"),
            (r"C:\etc\e[1] \d+\x1b", r"C:\etc\e[1] \d+\x1b"),
        ] {
            assert_eq!(clean(raw), kept);
        }
    }
}
