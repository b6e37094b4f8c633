//! Where a diff comes from.

use std::{
    fs::File,
    io::Read,
    path::{Path, PathBuf},
    time::SystemTime,
};

use super::{
    Error, MAX_BYTES, Options, Report,
    assess::{Provenance, assess},
    command, manifests,
};
use crate::text;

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
            label: "sample helmfile diff".into(),
            text: include_str!("../../assets/demo/helmfile.diff").into(),
        }
    }

    /// Reads the diff and rates it. Blocks.
    pub fn analyse(&self, options: &Options) -> Result<Report, Error> {
        match self {
            Self::File(path) => super::analyse(&read_file(path)?, options),
            Self::Stdin => super::analyse(&read_text(std::io::stdin().lock(), "stdin")?, options),
            Self::Command(words) => {
                let (output, exit) = command::run(words)?;
                assess(&output, &Provenance::Command(exit), options)
            }
            Self::Pair { old, new } => manifests::compare_paths(old, new, options),
            Self::Text { label, text } => {
                // A terminal pastes with bare carriage returns, and a selection seldom takes the last newline.
                let text = read_text(text.as_bytes(), label)?;
                super::analyse(
                    &if text.ends_with('\n') {
                        text
                    } else {
                        text + "\n"
                    },
                    options,
                )
            }
        }
    }

    /// A short name, for a title.
    pub fn label(&self) -> String {
        text::clean(&match self {
            Self::File(path) => path.display().to_string(),
            Self::Stdin => "stdin".into(),
            Self::Command(words) => words.join(" "),
            Self::Pair { old, new } => format!("{} → {}", old.display(), new.display()),
            Self::Text { label, .. } => label.clone(),
        })
    }

    /// When the files behind this source last changed. Poll it to reload.
    pub fn modified(&self) -> Option<SystemTime> {
        let time = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
        match self {
            Self::File(path) => time(path),
            Self::Pair { old, new } => {
                let files = [old, new]
                    .into_iter()
                    .flat_map(|path| manifests::files(path))
                    .flatten();
                files
                    .map(|file| time(file.path()))
                    .chain([time(old), time(new)])
                    .max()?
            }
            Self::Stdin | Self::Command(_) | Self::Text { .. } => None,
        }
    }
}

pub(super) fn read_file(path: &Path) -> Result<String, Error> {
    let what = path.display().to_string();
    let file = File::open(path).map_err(|cause| Error::Read {
        what: what.clone(),
        cause,
    })?;
    if file
        .metadata()
        .is_ok_and(|file| file.len() > MAX_BYTES as u64)
    {
        return Err(Error::TooLarge);
    }
    read_text(file, &what)
}

pub(super) fn read_text(reader: impl Read, what: &str) -> Result<String, Error> {
    let mut bytes = Vec::new();
    let read = reader.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes);
    if read.map_err(|cause| Error::Read {
        what: what.into(),
        cause,
    })? > MAX_BYTES
    {
        return Err(Error::TooLarge);
    }
    text::decode(&bytes).map_err(|cause| Error::Decode {
        what: what.into(),
        cause,
    })
}
