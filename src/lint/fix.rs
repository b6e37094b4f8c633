//! Safe fixes: shown as a diff, and written atomically.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use similar::TextDiff;

use super::assess::shown_path;
use super::draft::shown;
use super::project::File;
use super::rules::{self, Finding};
use super::template::Template;
use super::{Delimiters, Rule};

/// Every safe fix for one file. Show [`Fix::diff`], then [`Fix::apply`].
#[derive(Clone, PartialEq, Eq)]
pub struct Fix {
    pub(super) path: String,
    location: Option<PathBuf>,
    before: String,
    pub(super) after: String,
}

#[derive(Debug, thiserror::Error)]
pub enum FixError {
    #[error("{0} changed after it was linted, so it was left alone; lint it again")]
    Changed(String),
    #[error("{0} is built in, and cannot be written")]
    Embedded(String),
    #[error("could not write {path}, which is unchanged")]
    Write { path: String, source: io::Error },
}

impl Fix {
    pub(super) fn new(
        file: &File,
        text: &str,
        findings: &[Finding],
        delimiters: Delimiters,
    ) -> Option<Self> {
        let repairs = || {
            findings
                .iter()
                .filter_map(|finding| Some((finding.rule, finding.edit.clone()?)))
        };
        let mut edits: Vec<_> = repairs().map(|(_, edit)| edit).collect();
        if repairs().any(|(rule, _)| matches!(rule, Rule::JsonBrace | Rule::DelimiterClash)) {
            edits.extend(rules::backslash_edits(text, delimiters));
        }
        edits.sort_by_key(|edit| edit.span.start);
        edits.first()?;
        let (mut after, mut copied) = (String::new(), 0);
        for edit in edits {
            after.push_str(text.get(copied..edit.span.start)?);
            after.push_str(&edit.text);
            copied = edit.span.end;
        }
        after.push_str(text.get(copied..)?);
        let breaks_it = Template::compile(&after, delimiters).is_err()
            && Template::compile(text, delimiters).is_ok();
        (!breaks_it).then(|| Self {
            path: shown_path(file),
            location: file.location.clone(),
            before: text.to_owned(),
            after,
        })
    }

    /// A unified diff, with secrets masked.
    pub fn diff(&self) -> String {
        let (before, after) = (shown(&self.before), shown(&self.after));
        let diff = TextDiff::configure()
            .timeout(Duration::from_secs(1))
            .diff_lines(&before, &after);
        diff.unified_diff()
            .header(&self.path, &self.path)
            .to_string()
    }

    /// Replaces the file in one step, unless it changed since it was linted.
    pub fn apply(&self) -> Result<(), FixError> {
        let location = self
            .location
            .as_ref()
            .ok_or_else(|| FixError::Embedded(self.path.clone()))?;
        let failed = |source| FixError::Write {
            path: self.path.clone(),
            source,
        };
        // Through a link, it is the target that changes.
        let target = location.canonicalize().map_err(failed)?;
        let stored = fs::read(&target).map_err(failed)?;
        if encoding_rs::UTF_8.decode(&stored).0 != self.before {
            return Err(FixError::Changed(self.path.clone()));
        }
        // A byte order mark stays.
        let mark = stored
            .strip_suffix(self.before.as_bytes())
            .unwrap_or_default();
        replace(&target, &[mark, self.after.as_bytes()].concat()).map_err(failed)
    }
}

/// The texts may hold secrets.
impl std::fmt::Debug for Fix {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Fix")
            .field("path", &self.path)
            .finish_non_exhaustive()
    }
}

fn replace(target: &Path, bytes: &[u8]) -> io::Result<()> {
    let permissions = fs::metadata(target)?.permissions();
    if permissions.readonly() {
        return Err(io::Error::new(
            io::ErrorKind::PermissionDenied,
            "the file is read-only",
        ));
    }
    let mut draft = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(Path::new(".")))?;
    draft.write_all(bytes)?;
    draft.as_file().set_permissions(permissions)?;
    draft.as_file().sync_all()?;
    draft
        .persist(target)
        .map(drop)
        .map_err(|refused| refused.error)
}
