//! Reading records. One that is damaged is moved to a table of its own, so that it stops nothing else and is not lost.

use jiff::Timestamp;
use rusqlite::{Connection, Params, params};
use serde::de::DeserializeOwned;

use super::{Error, Store};
use crate::incident::{Action, Alert, Feedback, Incident, JournalEntry};
use crate::wording;

/// How many damaged records a warning names.
const NAMED: usize = 5;

/// The `body` of each row of `table` that `filter` selects. The filter may end in `ORDER BY` and `LIMIT`.
pub fn bodies<T: DeserializeOwned>(
    connection: &Connection,
    table: &str,
    filter: &str,
    parameters: impl Params,
) -> Result<Vec<T>, Error> {
    let (mut sound, mut damaged) = (Vec::new(), Vec::new());
    let mut statement =
        connection.prepare_cached(&format!("SELECT rowid, body FROM {table} WHERE {filter}"))?;
    let mut rows = statement.query(parameters)?;
    while let Some(row) = rows.next()? {
        match serde_json::from_slice(row.get_ref(1)?.as_bytes().unwrap_or_default()) {
            Ok(record) => sound.push(record),
            Err(problem) => damaged.push((row.get::<_, i64>(0)?, problem.to_string())),
        }
    }
    drop(rows);
    for (id, problem) in damaged {
        // On a full disk it stays where it is, and is skipped again.
        if let Err(error) = set_aside(connection, table, id, &problem) {
            tracing::debug!(table, id, %error, "a damaged record was not moved");
        }
    }
    Ok(sound)
}

fn set_aside(connection: &Connection, table: &str, id: i64, problem: &str) -> Result<(), Error> {
    let copy = format!(
        "INSERT OR REPLACE INTO damaged SELECT ?1, rowid, ?3, ?4, body FROM {table} WHERE rowid = ?2"
    );
    connection.execute(
        &copy,
        params![table, id, Timestamp::now().as_second(), problem],
    )?;
    connection.execute(&format!("DELETE FROM {table} WHERE rowid = ?1"), [id])?;
    Ok(())
}

/// The error for a record that is not there: `absent`, unless it was set aside.
pub fn why_absent(connection: &Connection, table: &'static str, id: i64, absent: Error) -> Error {
    let sql = "SELECT 1 FROM damaged WHERE source = ?1 AND id = ?2";
    match connection.query_row(sql, params![table, id], |_| Ok(())) {
        Ok(()) => Error::Damaged { table, id },
        Err(_) => absent,
    }
}

impl Store {
    /// Reads every record, which sets aside those that are damaged.
    pub fn read_everything(&self) -> Result<(), Error> {
        self.read(|connection| {
            bodies::<Incident>(connection, "incidents", "1", [])?;
            bodies::<Action>(connection, "actions", "1", [])?;
            bodies::<JournalEntry>(connection, "journal", "1", [])?;
            bodies::<Feedback>(connection, "feedback", "1", [])?;
            bodies::<Alert>(connection, "alerts", "1", [])?;
            Ok(())
        })
    }

    /// Names the records that were set aside since then, if there are any.
    pub fn damage_since(&self, since: Timestamp) -> Option<String> {
        let sql =
            "SELECT source || ' #' || id FROM damaged WHERE found_at >= ?1 ORDER BY source, id";
        let names = self.read(|connection| {
            let mut statement = connection.prepare_cached(sql)?;
            let rows = statement.query_map([since.as_second()], |row| row.get(0))?;
            Ok(rows.collect::<Result<Vec<String>, _>>()?)
        });
        let names = names.ok().filter(|names| !names.is_empty())?;
        Some(format!(
            "{} could not be read ({}{}). The rest of the store works, and what is damaged is set aside in its `damaged` table",
            wording::count(names.len(), "stored record"),
            names[..names.len().min(NAMED)].join(", "),
            if names.len() > NAMED { ", ..." } else { "" },
        ))
    }
}
