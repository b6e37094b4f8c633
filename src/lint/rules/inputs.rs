//! Files that cannot be checked at all.

use super::subject::{Finding, quote};
use super::{About, Rule};
use crate::lint::Verdict;
use crate::lint::project::Unreadable;

pub const UNREADABLE: About = About {
    summary: "A prompt file cannot be read as UTF-8 text",
    explanation: "The file is missing, forbidden, binary, in another encoding, a loop of links, or larger than 10 MB. Nothing can be said for it, \
        so it is a BLOCK. The other files are still checked.",
    fix: "Make it a readable UTF-8 text file, or leave it out with an ignore file.",
};

pub const MISSING_PROMPT: About = About {
    summary: "The code loads a template that the project does not have",
    explanation: "Spring finds out only when the resource is first read. It is a WARN, because the file may come from a dependency.",
    fix: "Correct the path, or add the file under `src/main/resources`.",
};

pub const UNPARSED_JAVA: About = About {
    summary: "A Java or Kotlin file that may use prompts cannot be parsed",
    explanation: "Nothing is concluded from a file with a syntax error, or with code nested more than 200 levels deep, so the prompts that it names \
        have an unknown route (WARN).",
    fix: "Make the file compile, and lint again.",
};

pub fn unreadable(reason: &Unreadable) -> Finding {
    let finding = Finding::new(Rule::Unreadable, Verdict::Block, 0..0, reason.to_string());
    match reason {
        Unreadable::Utf16 | Unreadable::NotUtf8 { .. } => finding.advise("Save the file as UTF-8."),
        Unreadable::TooLarge => finding
            .advise("Feed large content as a value, or leave the file out with an ignore file."),
        _ => finding,
    }
}

pub fn missing_prompt(location: &str, at: usize) -> Finding {
    Finding::warn(
        Rule::MissingPrompt,
        at..at,
        format!("{} is not in the project", quote(location)),
    )
}

pub fn unparsed_java(reason: Option<&Unreadable>) -> Finding {
    let reason = reason.map_or("the file does not parse".to_owned(), Unreadable::to_string);
    Finding::warn(
        Rule::UnparsedJava,
        0..0,
        format!("{reason}, so what it does with prompts is unknown"),
    )
}
