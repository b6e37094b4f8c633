//! Finds the cases: each folder with an answer key and a snapshot beside it.

use std::path::{Path, PathBuf};

use super::key::{self, Key};
use super::{Error, read_text};
use crate::cluster::Cluster;

pub const KEY_FILE: &str = "expected.tsv";
pub const SNAPSHOT_FILE: &str = "snapshot.json.gz";
const MAX_KEY_MIB: u64 = 4;

const BUILT_IN_KEY: &str = include_str!("../../assets/suite/expected.tsv");
const BUILT_IN_SNAPSHOT: &[u8] = include_bytes!("../../assets/suite/snapshot.json.gz");

#[derive(Default)]
pub struct Suite {
    pub(super) groups: Vec<Group>,
    /// Each malformed case, with its file.
    pub(super) problems: Vec<String>,
}

/// The cases that share one snapshot.
pub(super) struct Group {
    /// `None` for the built-in one.
    folder: Option<PathBuf>,
    pub cases: Vec<(String, Key)>,
}

impl Suite {
    /// The cases under these folders, or the built-in ones if there is none. `only` picks cases by name.
    pub fn find(folders: &[PathBuf], only: &[String]) -> Result<Self, Error> {
        let mut suite = Self::default();
        if folders.is_empty() {
            suite.add(None, BUILT_IN_KEY);
        }
        for root in folders {
            let root = root.parent().filter(|_| root.is_file()).unwrap_or(root);
            let root = if root.as_os_str().is_empty() {
                Path::new(".")
            } else {
                root
            };
            let found = case_folders(root);
            if found.is_empty() {
                return Err(Error::file(
                    root,
                    format!(
                        "no case here: a case is a folder with {KEY_FILE} and {SNAPSHOT_FILE}, as `watchstand eval capture` makes"
                    ),
                ));
            }
            for folder in found {
                match read_text(&folder.join(KEY_FILE), MAX_KEY_MIB) {
                    Ok(source) => suite.add(Some(folder), &source),
                    Err(error) => suite.problems.push(error.to_string()),
                }
            }
        }
        let names: Vec<_> = suite
            .groups
            .iter()
            .flat_map(|group| &group.cases)
            .map(|(name, _)| name.clone())
            .collect();
        if let Some(unknown) = only.iter().find(|name| !names.contains(name)) {
            return Err(Error::Refused(format!(
                "there is no case {unknown}; the cases are {}",
                names.join(", ")
            )));
        }
        for group in &mut suite.groups {
            group
                .cases
                .retain(|(name, _)| only.is_empty() || only.contains(name));
        }
        Ok(suite)
    }

    fn add(&mut self, folder: Option<PathBuf>, source: &str) {
        let mut group = Group {
            folder,
            cases: Vec::new(),
        };
        for row in key::parse(source) {
            match row {
                Ok(key) => {
                    let namespace = if key.namespace.is_empty() {
                        "cluster"
                    } else {
                        &key.namespace
                    };
                    let name = group.folder.as_ref().map_or_else(
                        || namespace.to_owned(),
                        |folder| {
                            format!(
                                "{}:{namespace}",
                                folder.components().collect::<PathBuf>().display()
                            )
                        },
                    );
                    group.cases.push((name, key));
                }
                Err(problem) => self
                    .problems
                    .push(Error::file(group.path(KEY_FILE), problem).to_string()),
            }
        }
        self.groups.push(group);
    }
}

/// A folder with only one of the two files is a case too, so that its fault is told.
fn case_folders(root: &Path) -> Vec<PathBuf> {
    let entries = ignore::WalkBuilder::new(root)
        .standard_filters(false)
        .sort_by_file_name(Ord::cmp)
        .build()
        .flatten();
    entries
        .map(ignore::DirEntry::into_path)
        .filter(|folder| {
            [KEY_FILE, SNAPSHOT_FILE]
                .iter()
                .any(|name| folder.join(name).exists())
        })
        .collect()
}

impl Group {
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder
            .as_deref()
            .unwrap_or(Path::new("built-in"))
            .join(name)
    }

    pub fn open(&self) -> Result<Cluster, crate::cluster::Error> {
        match self.folder {
            Some(_) => Cluster::open_snapshot(&self.path(SNAPSHOT_FILE)),
            None => Cluster::from_recording(BUILT_IN_SNAPSHOT),
        }
    }
}
