//! Markdown for whoever comes next, from the store's records alone. Every piece of outside text is escaped.

mod postmortem;
mod shift;
mod summary;
#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use jiff::Timestamp;
pub use postmortem::postmortem;
pub use shift::shift;
pub use summary::*;

use crate::incident::{Action, Incident};
use crate::text;

#[derive(Debug, thiserror::Error)]
#[error("cannot write {}: {source}; `watchstand report {id}` prints it instead", path.display())]
pub struct SaveError {
    id: i64,
    path: PathBuf,
    source: io::Error,
}

/// Writes the postmortem to a new file in the working folder, so that an edited one is never overwritten.
pub fn save(incident: &Incident, now: Timestamp) -> Result<PathBuf, SaveError> {
    let name = format!(
        "incident-{}-{}.md",
        incident.id,
        Timestamp::now().strftime("%Y%m%d-%H%M%S")
    );
    let path = std::path::absolute(&name).unwrap_or_else(|_| name.into());
    let written = File::create_new(&path)
        .and_then(|mut file| file.write_all(postmortem(incident, now).as_bytes()));
    written.map(|()| path.clone()).map_err(|source| SaveError {
        id: incident.id,
        path,
        source,
    })
}

/// Outside text as words in a line of Markdown.
fn words(outside: impl ToString) -> String {
    text::escape_markdown(&text::clean(&outside.to_string()))
}

fn state_words(state: impl ToString) -> String {
    state.to_string().replace('_', " ")
}

fn time(at: Timestamp) -> String {
    at.strftime("%F %T").to_string()
}

/// A heading, and the paragraphs under it. With none, there is no section.
fn section(level: usize, title: &str, paragraphs: impl IntoIterator<Item = String>) -> String {
    let body: String = paragraphs
        .into_iter()
        .filter(|it| !it.is_empty())
        .map(|it| format!("{}\n\n", it.trim_end()))
        .collect();
    if body.is_empty() {
        body
    } else {
        format!("{} {title}\n\n{body}", "#".repeat(level))
    }
}

fn bullets(items: impl IntoIterator<Item = String>) -> String {
    items
        .into_iter()
        .map(|item| format!("- {item}\n"))
        .collect()
}

fn table<const COLUMNS: usize>(
    header: [&str; COLUMNS],
    rows: impl IntoIterator<Item = [String; COLUMNS]>,
) -> String {
    let rows = [header.map(String::from), ["---"; COLUMNS].map(String::from)]
        .into_iter()
        .chain(rows);
    rows.map(|cells| format!("| {} |\n", cells.join(" | ")))
        .collect()
}

/// A change that is still in force, and was made in the cluster only.
fn live_change(action: &Action) -> String {
    let place = Some(&action.proposal.target.namespace).filter(|name| !name.is_empty());
    let place = place
        .map(|name| format!(" in {}", words(name)))
        .unwrap_or_default();
    format!(
        "{}{place}. Undo: `watchstand rollback {}`",
        words(action.title()),
        action.id
    )
}
