//! The history as one store gives it to another: redacted, with exact values only where redaction hid nothing.

use jiff::Timestamp;
use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::{Durability, Error, NewChange, Store};
use crate::incident::{ChangeSource, ObjectChange, Period};
use crate::k8s::{FieldChange, fields};

/// The newest go first, and what is left out is not said to have been watched.
const MOST_BYTES: usize = 16 << 20;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct HistoryExport {
    changes: Vec<Exported>,
    /// Each with its namespaces, which are empty for all.
    watched: Vec<(Period, Vec<String>)>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Exported {
    key: String,
    shown: ObjectChange,
    exact: Option<Vec<FieldChange>>,
}

impl Exported {
    /// Exact values travel only if they are just what is shown: so none is a secret, and a revert writes what was read.
    fn checked(mut self) -> Self {
        self.exact = self
            .exact
            .filter(|exact| fields::itemised(exact) == self.shown.fields);
        self
    }
}

impl Store {
    /// What was observed since then.
    pub fn export_history(&self, since: Timestamp) -> Result<HistoryExport, Error> {
        self.read(|connection| {
            let (mut export, mut bytes, mut from) = (HistoryExport::default(), 0, since);
            let sql = "SELECT key, body, exact FROM changes WHERE cluster = ?1 AND at >= ?2 ORDER BY at DESC, id DESC";
            let mut statement = connection.prepare_cached(sql)?;
            let mut rows = statement.query(params![self.key(), since.as_second()])?;
            while let Some(row) = rows.next()? {
                let (body, exact): (String, Option<String>) = (row.get(1)?, row.get(2)?);
                let shown = serde_json::from_str::<ObjectChange>(&body).ok();
                let Some(shown) = shown.filter(|shown| shown.source == ChangeSource::Observed) else { continue };
                bytes += body.len() + exact.as_ref().map_or(0, String::len);
                if bytes > MOST_BYTES {
                    from = shown.at;
                    break;
                }
                let exact = exact.and_then(|exact| serde_json::from_str(&exact).ok());
                export.changes.push(Exported { key: row.get(0)?, shown, exact }.checked());
            }
            let sql = "SELECT MAX(began, ?2), ended, namespaces FROM watches WHERE cluster = ?1 AND ended >= ?2";
            let mut statement = connection.prepare_cached(sql)?;
            let mut rows = statement.query(params![self.key(), from.as_second()])?;
            while let Some(row) = rows.next()? {
                let [from, until] = [row.get(0)?, row.get(1)?].map(|at| Timestamp::from_second(at).unwrap_or_default());
                export.watched.push((Period { from, until }, serde_json::from_str(&row.get::<_, String>(2)?)?));
            }
            Ok(export)
        })
    }

    /// Adds what this store lacks, and says how many changes that was.
    pub fn import_history(&self, export: HistoryExport) -> Result<usize, Error> {
        let mut fresh = Vec::new();
        for Exported { key, shown, exact } in
            export.changes.into_iter().rev().map(Exported::checked)
        {
            if self.change_by_key(&key)?.is_none() {
                fresh.push(NewChange { key, shown, exact });
            }
        }
        let added = self.save_changes(fresh)?.len();
        self.write(Durability::Lazy, |transaction| {
            for (period, namespaces) in &export.watched {
                let row = params![self.key(), serde_json::to_string(namespaces)?, period.from.as_second(), period.until.as_second()];
                let extend = "UPDATE watches SET ended = MAX(ended, ?4) WHERE cluster = ?1 AND namespaces = ?2 AND ?3 BETWEEN began AND ended";
                if transaction.execute(extend, row)? == 0 {
                    transaction.execute("INSERT INTO watches (cluster, namespaces, began, ended) VALUES (?1, ?2, ?3, ?4)", row)?;
                }
            }
            Ok(added)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::incident::Target;

    #[test]
    fn another_store_gets_each_change_once_and_no_value_that_was_masked() {
        let [watcher, laptop] = [(); 2].map(|()| Store::in_memory().unwrap().for_cluster("a"));
        let field = |before: &str| {
            vec![FieldChange {
                path: "/data/KEY".into(),
                before: Some(before.into()),
                after: None,
            }]
        };
        let change = |name: &str, shown, exact| NewChange {
            key: name.into(),
            shown: ObjectChange {
                target: Target::new("shop", "ConfigMap", name),
                source: ChangeSource::Observed,
                fields: field(shown),
                ..ObjectChange::default()
            },
            exact: Some(field(exact)),
        };
        watcher
            .save_changes(vec![
                change("plain", "20", "20"),
                change("secret", crate::text::MASK, "hunter2"),
            ])
            .unwrap();
        let export = || watcher.export_history(Timestamp::UNIX_EPOCH).unwrap();
        assert!(
            !serde_json::to_string(&export())
                .unwrap()
                .contains("hunter2")
        );
        assert_eq!(
            [(); 2].map(|()| laptop.import_history(export()).unwrap()),
            [2, 0]
        );
        let changes = laptop.changes_since(Timestamp::UNIX_EPOCH, None).unwrap();
        let revertible: Vec<_> = changes
            .iter()
            .map(|change| (change.target.name.as_str(), change.can_revert))
            .collect();
        assert_eq!(revertible, [("secret", false), ("plain", true)]);
    }
}
