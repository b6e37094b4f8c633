//! Where a diff comes from.

use std::path::PathBuf;

use super::{Error, Options, Report};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Source {
    File(PathBuf),
    Stdin,
    /// A program and its arguments, run without a shell.
    Command(Vec<String>),
    /// Two sets of manifests, each a file or a folder.
    Pair {
        old: PathBuf,
        new: PathBuf,
    },
    /// Text that is already in hand, such as a paste.
    Text {
        label: String,
        text: String,
    },
}

impl Source {
    /// The sample that the demo opens with.
    pub fn demo() -> Self {
        Self::Text {
            label: "sample".into(),
            text: String::new(),
        }
    }

    /// The text of the diff. Blocks.
    pub fn read(&self) -> Result<String, Error> {
        Err(Error::NotADiff)
    }

    /// Reads the diff and rates it. Blocks.
    pub fn analyse(&self, options: &Options) -> Result<Report, Error> {
        super::analyse(&self.read()?, options)
    }

    /// A short name, for a title.
    pub fn label(&self) -> String {
        String::new()
    }

    /// When the files behind this source last changed. Poll it to reload.
    pub fn modified(&self) -> Option<std::time::SystemTime> {
        None
    }
}
