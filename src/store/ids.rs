//! Ids that never name a second thing. The highest one given is kept in a file of its own, so it outlives a store that is set
//! aside, and is shared with the store of snapshots: an id printed for a recording must not approve something in a cluster.

use std::fs::{DirBuilder, OpenOptions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use rusqlite::{Connection, OptionalExtension};

use super::Error;

/// Where ids go on when a store is lost before its highest was noted.
const AFTER_UNKNOWN: i64 = 1_000_000;
const WIDTH: usize = 19;

pub enum Ids {
    /// Noted in this folder.
    Noted(PathBuf),
    /// Above this, for a store that ends with the process.
    Above(i64),
}

impl Ids {
    pub fn noted_in(state_folder: &Path) -> Self {
        Self::Noted(state_folder.join("ids"))
    }

    /// For records that cannot be saved: beyond any that the disk will ever give.
    pub fn unsaved() -> Self {
        Self::Above(jiff::Timestamp::now().as_millisecond())
    }

    /// The id for a new row of `table`, whose key must be `AUTOINCREMENT`.
    pub fn next(&self, connection: &Connection, table: &str) -> Result<i64, Error> {
        let stored = highest(connection, table)?;
        self.raise(table, |noted| noted.max(stored).saturating_add(1))
    }

    /// Takes note of the ids in a store that has just been opened, or that replaces one that was lost.
    pub fn note(&self, connection: &Connection, replaces_lost: bool) -> Result<(), Error> {
        for table in ["incidents", "actions", "changes"] {
            let stored = highest(connection, table)?;
            self.raise(table, |noted| match noted {
                0 if replaces_lost => AFTER_UNKNOWN,
                _ => noted.max(stored),
            })?;
        }
        Ok(())
    }

    fn raise(&self, table: &str, raise: impl FnOnce(i64) -> i64) -> Result<i64, Error> {
        match self {
            Self::Above(floor) => Ok(raise(*floor)),
            Self::Noted(folder) => raise_file(folder, table, raise).map_err(|source| Error::Io {
                path: folder.join(table),
                source,
            }),
        }
    }
}

fn highest(connection: &Connection, table: &str) -> Result<i64, Error> {
    let mut query = connection.prepare_cached("SELECT seq FROM sqlite_sequence WHERE name = ?1")?;
    let highest = query.query_row([table], |row| row.get(0)).optional()?;
    Ok(highest.unwrap_or(0))
}

/// The number is overwritten in place, which needs no free space.
fn raise_file(folder: &Path, name: &str, raise: impl FnOnce(i64) -> i64) -> io::Result<i64> {
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(folder)?;
    let mut options = OpenOptions::new();
    options
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .mode(0o600);
    let file = options.open(folder.join(name))?;
    file.lock()?;
    let mut digits = [0; WIDTH];
    file.read_at(&mut digits, 0)?;
    let raised = raise(String::from_utf8_lossy(&digits).parse().unwrap_or(0));
    file.write_all_at(format!("{raised:0WIDTH$}").as_bytes(), 0)?;
    Ok(raised)
}
