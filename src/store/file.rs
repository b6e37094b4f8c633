//! Opening the store's file: private to the user, never overwritten when corrupt, and readable on a disk that takes no writes.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode};

use super::{Error, Ids, schema};

pub const NAME: &str = "watchstand.db";
const LOCK_PATIENCE: Duration = Duration::from_secs(20);

/// The connection, and where a corrupt file was moved.
pub fn open(folder: &Path, ids: &Ids) -> Result<(Connection, Option<PathBuf>), Error> {
    let path = folder.join(NAME);
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(folder)
        .map_err(failed(folder))?;
    // Two processes that start together must not both create, migrate or set aside the file.
    let lock_path = folder.join("lock");
    let lock = private_file(&lock_path)?;
    lock.lock().map_err(failed(&lock_path))?;

    let (connection, moved) = match connect(&path) {
        Err(Error::Sqlite(error)) if is_corruption(&error) => {
            let moved = set_aside(folder)?;
            (connect(&path)?, Some(moved))
        }
        opened => (opened?, None),
    };
    ids.note(&connection, moved.is_some())?;
    Ok((connection, moved))
}

fn failed(path: &Path) -> impl FnOnce(std::io::Error) -> Error {
    move |source| Error::Io {
        path: path.to_owned(),
        source,
    }
}

pub fn private_file(path: &Path) -> Result<File, Error> {
    OpenOptions::new()
        .create(true)
        .append(true)
        .mode(0o600)
        .open(path)
        .map_err(failed(path))
}

fn is_corruption(error: &rusqlite::Error) -> bool {
    matches!(
        error.sqlite_error_code(),
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)
    )
}

fn connect(path: &Path) -> Result<Connection, Error> {
    // Closing any handle on an open database would drop this process's locks on it.
    if !path.exists() {
        private_file(path)?;
    }
    let mut connection = Connection::open(path)?;
    connection.busy_timeout(LOCK_PATIENCE)?;
    schema::version(&connection, "main")?;
    let report: String = connection.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
    if report != "ok" {
        let code = rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_CORRUPT);
        return Err(rusqlite::Error::SqliteFailure(code, Some(report)).into());
    }
    connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA cache_size = -512;")?;
    connection.set_prepared_statement_cache_capacity(64);
    schema::migrate(&mut connection, schema::VERSION)?;
    Ok(connection)
}

fn set_aside(folder: &Path) -> Result<PathBuf, Error> {
    let moved = format!(
        "{NAME}.corrupt-{}",
        jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S%.3fZ")
    );
    for suffix in ["-wal", "-shm", ""] {
        let from = folder.join(format!("{NAME}{suffix}"));
        if from.exists() {
            fs::rename(&from, folder.join(format!("{moved}{suffix}"))).map_err(failed(&from))?;
        }
    }
    Ok(folder.join(moved))
}

pub fn memory() -> Result<Connection, Error> {
    let mut connection = Connection::open_in_memory()?;
    schema::migrate(&mut connection, schema::VERSION)?;
    Ok(connection)
}

/// A store in memory, with whatever can still be read from the one in `folder`.
pub fn copy_into_memory(folder: &Path) -> Result<Connection, Error> {
    let location = std::path::absolute(folder.join(NAME))
        .ok()
        .and_then(|path| url::Url::from_file_path(path).ok());
    // A plain reader needs to create a file beside the database; an immutable one does not.
    for uri in location
        .iter()
        .flat_map(|url| [format!("{url}?mode=ro"), format!("{url}?immutable=1")])
    {
        match copy(&uri) {
            Err(Error::Sqlite(error)) => tracing::debug!(%error, "the store cannot be read either"),
            copied => return copied,
        }
    }
    memory()
}

fn copy(uri: &str) -> Result<Connection, Error> {
    let mut connection = Connection::open_in_memory()?;
    connection.execute("ATTACH ?1 AS disk", [uri])?;
    let version = schema::version(&connection, "disk")?;
    connection.execute("DETACH disk", [])?;
    schema::migrate(&mut connection, version)?;

    connection.execute("ATTACH ?1 AS disk", [uri])?;
    let tables = connection
        .prepare(
            "SELECT name FROM main.sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'",
        )?
        .query_map([], |row| row.get(0))?
        .collect::<Result<Vec<String>, _>>()?;
    for table in tables {
        connection.execute_batch(&format!(
            "DELETE FROM main.{table}; INSERT INTO main.{table} SELECT * FROM disk.{table}"
        ))?;
    }
    connection.execute("DETACH disk", [])?;
    schema::migrate(&mut connection, schema::VERSION)?;
    Ok(connection)
}
