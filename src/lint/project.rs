//! The files under the paths that were given, each read at most once.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

pub const MAX_FILE_BYTES: u64 = 10 << 20;

/// A file's place in its [`Project`].
pub type FileId = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Prompt,
    /// Java or Kotlin.
    Code,
    /// `application.yml` and its like.
    Properties,
    /// A prompt only if the code loads it as one.
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    #[error("the file cannot be read: {0}")]
    Io(String),
    #[error("this is not a regular file")]
    Special,
    #[error("the file is larger than the limit of {} MB", MAX_FILE_BYTES >> 20)]
    TooLarge,
    #[error("the file is binary, not text")]
    Binary,
    #[error("the file is UTF-16, and the engine would read it as garbage")]
    Utf16,
    #[error("the file is not UTF-8: line {line} holds the byte {byte:#04X}")]
    NotUtf8 { line: usize, byte: u8 },
}

impl From<io::Error> for Unreadable {
    fn from(error: io::Error) -> Self {
        Self::Io(error.to_string())
    }
}

#[derive(Debug)]
pub struct File {
    /// As it is shown.
    pub path: String,
    /// Absolute, so that `src/main/resources` shows wherever the lint was started.
    pub full_path: String,
    pub location: Option<PathBuf>,
    pub kind: Kind,
    content: OnceLock<Result<String, Unreadable>>,
}

impl File {
    pub fn on_disk(location: PathBuf, full_path: &Path, kind: Kind) -> Self {
        let shown = location.strip_prefix(".").unwrap_or(&location);
        Self {
            path: shown.to_string_lossy().into_owned(),
            full_path: full_path.to_string_lossy().into_owned(),
            location: Some(location),
            kind,
            content: OnceLock::new(),
        }
    }

    pub fn in_memory(path: &str, kind: Kind, text: String) -> Self {
        Self {
            path: path.to_owned(),
            full_path: format!("/{path}"),
            location: None,
            kind,
            content: OnceLock::from(Ok(text)),
        }
    }

    pub fn name(&self) -> &str {
        self.full_path.rsplit('/').next().unwrap_or_default()
    }

    pub fn text(&self) -> Result<&str, &Unreadable> {
        let read = || {
            decode(
                &read(self.location.as_deref().unwrap_or(Path::new("")))?,
                self.kind,
            )
        };
        self.content.get_or_init(read).as_deref()
    }
}

fn read(path: &Path) -> Result<Vec<u8>, Unreadable> {
    // Opening a pipe would wait for a writer.
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() {
        return Err(Unreadable::Special);
    }
    if metadata.len() > MAX_FILE_BYTES {
        return Err(Unreadable::TooLarge);
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    fs::File::open(path)?
        .take(MAX_FILE_BYTES)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Line endings stay as they are, since the engine reads a lone `\r` in its own way.
fn decode(bytes: &[u8], kind: Kind) -> Result<String, Unreadable> {
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    match kind {
        _ if text.contains('\0') => Err(Unreadable::Binary),
        // A Latin-1 comment does not change what code does.
        Kind::Code | Kind::Properties => Ok(text.into_owned()),
        _ if encoding != encoding_rs::UTF_8 => Err(Unreadable::Utf16),
        _ if is_malformed => {
            let (valid, rest) = bytes.split_at(encoding_rs::Encoding::utf8_valid_up_to(bytes));
            Err(Unreadable::NotUtf8 {
                line: memchr::memchr_iter(b'\n', valid).count() + 1,
                byte: rest.first().copied().unwrap_or_default(),
            })
        }
        _ => Ok(text.into_owned()),
    }
}

#[derive(Debug, Default)]
pub struct Project {
    pub files: Vec<File>,
    /// What the search had to leave out.
    pub notes: Vec<String>,
}

impl Project {
    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = (FileId, &File)> {
        self.files
            .iter()
            .enumerate()
            .filter(move |(_, file)| file.kind == kind)
    }

    pub fn text(&self, file: FileId) -> &str {
        self.files[file].text().unwrap_or_default()
    }

    /// Of several files with one name, as in a build with many modules, the one nearest to `from`.
    pub fn nearest(
        &self,
        candidates: impl Iterator<Item = FileId>,
        from: FileId,
    ) -> Option<FileId> {
        candidates.max_by_key(|&file| (self.closeness(file, from), std::cmp::Reverse(file)))
    }

    /// How many folders two files have in common.
    pub fn closeness(&self, one: FileId, other: FileId) -> usize {
        let folders = |file: FileId| self.files[file].full_path.split('/');
        folders(one)
            .zip(folders(other))
            .take_while(|(a, b)| a == b)
            .count()
    }
}
