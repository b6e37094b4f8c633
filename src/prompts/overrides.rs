//! Reads the operator's own prompt files, and refuses those that the lint blocks.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use super::catalog::{self, Entry};
use crate::lint::{FileReport, Verdict};
use crate::text;
use crate::wording;

const SIZE_LIMIT: u64 = 256 << 10;

/// Maps are keyed by the prompt's name in the catalog.
#[derive(Default)]
pub(super) struct Overrides {
    pub accepted: BTreeMap<String, String>,
    pub reports: BTreeMap<String, FileReport>,
    pub warnings: Vec<String>,
}

pub(super) fn read(folder: &Path) -> Overrides {
    let entries: Vec<Entry> = catalog::entries().collect();
    let mut found = Overrides::default();
    for (within, prefix) in [
        (folder.to_owned(), ""),
        (folder.join("runbooks"), "runbooks/"),
    ] {
        for path in found.files_in(&within) {
            let name = format!(
                "{prefix}{}",
                path.file_stem()
                    .unwrap_or_default()
                    .to_string_lossy()
                    .trim()
            );
            let outcome = match entries
                .iter()
                .find(|entry| entry.name.eq_ignore_ascii_case(&name))
            {
                Some(entry) => found.take(entry, &path),
                None => Err(
                    match wording::near_miss(&name, entries.iter().map(|entry| entry.name.as_str()))
                    {
                        Some(near) => format!("no prompt has that name. Did you mean {near}.md?"),
                        None => {
                            "no prompt has that name. `watchstand prompts --list` names them".into()
                        }
                    },
                ),
            };
            if let Err(why) = outcome {
                found.warn(&path, &why);
            }
        }
    }
    found
}

impl Overrides {
    fn files_in(&mut self, folder: &Path) -> Vec<PathBuf> {
        let listing = fs::read_dir(folder).inspect_err(|error| {
            if error.kind() != ErrorKind::NotFound {
                self.warn(folder, &error.to_string());
            }
        });
        let is_prompt = |path: &PathBuf| {
            let hidden = path
                .file_name()
                .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
            let extension = path.extension().unwrap_or_default();
            !hidden
                && ["md", "txt", "st"]
                    .iter()
                    .any(|known| extension.eq_ignore_ascii_case(known))
        };
        let paths = listing
            .into_iter()
            .flatten()
            .flatten()
            .map(|file| file.path());
        let mut paths: Vec<_> = paths.filter(is_prompt).collect();
        paths.sort();
        paths
    }

    fn take(&mut self, entry: &Entry, path: &Path) -> Result<(), String> {
        if self.reports.contains_key(&entry.name) {
            return Err(format!("another file already overrides {}", entry.name));
        }
        let template = read_text(path)?;
        let mut report = entry.lint(&path.display().to_string(), &template);
        report.location = Some(path.to_owned());
        let refusal = (report.verdict == Verdict::Block).then(|| report.diagnostics());
        self.reports.insert(entry.name.clone(), report);
        if let Some(diagnostics) = refusal {
            return Err(format!(
                "the lint gives it BLOCK, so the shipped prompt is used\n{diagnostics}"
            ));
        }
        self.accepted.insert(entry.name.clone(), template);
        Ok(())
    }

    fn warn(&mut self, path: &Path, why: &str) {
        self.warnings.push(text::clean(&format!(
            "the override {} is not used: {why}",
            path.display()
        )));
    }
}

fn read_text(path: &Path) -> Result<String, String> {
    // Opening a pipe would wait for ever.
    if !path.is_file() {
        return Err("it is not a file".into());
    }
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(SIZE_LIMIT + 1).read_to_end(&mut bytes))
        .map_err(|error| error.to_string())?;
    if bytes.len() as u64 > SIZE_LIMIT {
        return Err("it is over the limit of 256 KiB".into());
    }
    let decoded = text::decode(&bytes).map_err(|error| error.to_string())?;
    Ok(text::sanitize(&decoded).into_owned())
}
