//! The table of prompts, with the variables that the code feeds to each.

use include_dir::{Dir, include_dir};
use strum::IntoEnumIterator;

use crate::incident::IncidentKind;
use crate::lint::{self, FileReport, Role};

static SHIPPED: Dir = include_dir!("$CARGO_MANIFEST_DIR/prompts");

/// A file's name without `.md`, its role, and its variables. The runbooks follow from the kinds.
const TABLE: &[(&str, Role, &[&str])] = &[
    ("1-role", Role::System, &[]),
    ("2-tools", Role::System, &["steps"]),
    ("3-conclusion", Role::System, &[]),
    ("4-planning", Role::System, &["actions", "format"]),
    (
        "environment",
        Role::System,
        &["cluster", "scope", "protected", "owners", "notes"],
    ),
    ("diff-review", Role::System, &["format"]),
    ("opening", Role::User, &[]),
    ("follow-up", Role::User, &[]),
    ("stall-nudge", Role::User, &[]),
    ("final-nudge", Role::User, &[]),
];

pub(super) struct Entry {
    pub name: String,
    role: Role,
    fed: &'static [&'static str],
}

impl Entry {
    pub fn shipped(&self) -> &'static str {
        shipped(&self.name)
    }

    pub fn lint(&self, shown_path: &str, text: &str) -> FileReport {
        lint::check_prompt(shown_path, text, self.fed, self.role)
    }
}

pub(super) fn entries() -> impl Iterator<Item = Entry> {
    let listed = TABLE.iter().map(|&(name, role, fed)| Entry {
        name: name.to_owned(),
        role,
        fed,
    });
    let kinds = IncidentKind::iter().map(Some).chain([None]);
    listed.chain(kinds.map(|kind| Entry {
        name: runbook(kind),
        role: Role::System,
        fed: &[],
    }))
}

pub(super) fn runbook(kind: Option<IncidentKind>) -> String {
    format!("runbooks/{}", kind.map_or("default", <&str>::from))
}

pub(super) fn shipped(name: &str) -> &'static str {
    let file = SHIPPED.get_file(format!("{name}.md"));
    file.and_then(|file| file.contents_utf8())
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_and_the_folder_hold_the_same_files() {
        let files = SHIPPED.files().chain(SHIPPED.dirs().flat_map(Dir::files));
        let mut in_folder: Vec<_> = files
            .map(|file| file.path().display().to_string())
            .collect();
        let mut in_table: Vec<_> = entries()
            .map(|entry| format!("{}.md", entry.name))
            .collect();
        in_folder.sort();
        in_table.sort();
        assert_eq!(in_folder, in_table);
    }
}
