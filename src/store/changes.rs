//! The change history, and when it was being watched for. It is bounded by age, number and size.

use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, params};

use super::retention::SAVED_AT;
use super::{Durability, Error, Store, bodies};
use crate::incident::{ChangeId, ObjectChange, Period, Target};
use crate::k8s::FieldChange;

const KEPT_SECONDS: i64 = 14 * 24 * 3600;
const MOST_CHANGES: i64 = 10_000;
const MOST_BYTES: i64 = 64 << 20;
/// The bounds are applied each time that this many ids have been given.
const TRIM_EVERY: i64 = 16;
/// Helm writes a release's objects at once. A sync may wait between its waves.
const HELM_SECONDS: i64 = 3;
const SYNC_SECONDS: i64 = 60;

/// A change on its way to the store.
#[derive(Debug, Clone)]
pub struct NewChange {
    /// The same whoever comes to know of it, so that it is stored once.
    pub key: String,
    pub shown: ObjectChange,
    /// Its unredacted fields, if it can be reverted.
    pub exact: Option<Vec<FieldChange>>,
}

impl Store {
    /// Gives each change as it is stored, with its id.
    pub fn save_changes(&self, changes: Vec<NewChange>) -> Result<Vec<ObjectChange>, Error> {
        self.write(Durability::Lazy, |transaction| {
            let mut saved = Vec::new();
            for NewChange { key, mut shown, exact } in changes {
                if let Some(known) = self.by_key(transaction, &key)? {
                    saved.push(known);
                    continue;
                }
                let row = self.next_id(transaction, "changes")?;
                let joined = self.same_deployment(transaction, &shown)?;
                // Without its writer, only the other objects show that a change was a release's.
                shown.release = shown.release.filter(|_| shown.manager.is_some() || joined.is_some());
                (shown.id, shown.can_revert) = (joined.unwrap_or(row), exact.is_some());
                let body = serde_json::to_string(&shown)?;
                let exact = exact.map(|fields| serde_json::to_string(&fields)).transpose()?;
                let insert = format!(
                    "INSERT INTO changes (id, change, cluster, key, namespace, target, release, at, saved_at, bytes, body, exact)
                     VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, {SAVED_AT}, ?9, ?10, ?11)"
                );
                let (target, bytes) = (&shown.target, body.len() + exact.as_ref().map_or(0, String::len));
                transaction.prepare_cached(&insert)?.execute(params![
                    row, shown.id, self.key(), key, target.namespace, target.to_string(), shown.release, shown.at.as_second(), bytes, body, exact
                ])?;
                if row % TRIM_EVERY == 0 {
                    self.trim_changes(transaction)?;
                }
                saved.push(shown);
            }
            Ok(saved)
        })
    }

    /// The id of the upgrade or sync that wrote other objects of this release at that time.
    fn same_deployment(
        &self,
        connection: &Connection,
        change: &ObjectChange,
    ) -> Result<Option<ChangeId>, Error> {
        let Some(release) = &change.release else {
            return Ok(None);
        };
        let window = if release.starts_with("Helm") {
            HELM_SECONDS
        } else {
            SYNC_SECONDS
        };
        let sql = "SELECT change FROM changes AS near WHERE cluster = ?1 AND at BETWEEN ?2 - ?3 AND ?2 + ?3 AND release = ?4
                   AND (namespace IN (?5, '') OR ?5 = '' OR release NOT LIKE 'Helm%')
                   AND NOT EXISTS (SELECT 1 FROM changes WHERE change = near.change AND namespace = ?5 AND target = ?6)
                   ORDER BY ABS(at - ?2), id DESC";
        let target = &change.target;
        let near = params![
            self.key(),
            change.at.as_second(),
            window,
            release,
            target.namespace,
            target.to_string()
        ];
        Ok(connection
            .prepare_cached(sql)?
            .query_row(near, |row| row.get(0))
            .optional()?)
    }

    /// The oldest go first.
    fn trim_changes(&self, connection: &Connection) -> Result<(), Error> {
        let sql = "DELETE FROM changes WHERE id IN (SELECT id FROM (
                       SELECT id, saved_at, COUNT(*) OVER newer AS number, SUM(bytes) OVER newer AS total
                       FROM changes WHERE cluster = ?1 WINDOW newer AS (ORDER BY at DESC, id DESC)
                   ) WHERE number > ?2 OR total > ?3 OR saved_at < (SELECT trusted FROM clock) - ?4) RETURNING at";
        let mut statement = connection.prepare_cached(sql)?;
        let times = statement.query_map(
            params![self.key(), MOST_CHANGES, MOST_BYTES, KEPT_SECONDS],
            |row| row.get(0),
        )?;
        // What was watched and is forgotten is a gap.
        if let Some(latest) = times.collect::<Result<Vec<i64>, _>>()?.into_iter().max() {
            connection.execute(
                "DELETE FROM watches WHERE cluster = ?1 AND ended <= ?2",
                params![self.key(), latest],
            )?;
            connection.execute(
                "UPDATE watches SET began = MAX(began, ?2) WHERE cluster = ?1",
                params![self.key(), latest],
            )?;
        }
        Ok(())
    }

    fn by_key(&self, connection: &Connection, key: &str) -> Result<Option<ObjectChange>, Error> {
        Ok(bodies(
            connection,
            "changes",
            "cluster = ?1 AND key = ?2",
            [self.key(), key],
        )?
        .pop())
    }

    pub fn change_by_key(&self, key: &str) -> Result<Option<ObjectChange>, Error> {
        self.read(|connection| self.by_key(connection, key))
    }

    /// To one object, or to any. Newest first.
    pub fn changes_since(
        &self,
        since: Timestamp,
        target: Option<&Target>,
    ) -> Result<Vec<ObjectChange>, Error> {
        let (cluster, since) = (self.key(), since.as_second());
        self.read(|connection| match target {
            None => bodies(connection, "changes", "cluster = ?1 AND at >= ?2 ORDER BY at DESC, id DESC", params![cluster, since]),
            Some(target) => bodies(
                connection,
                "changes",
                "cluster = ?1 AND namespace = ?2 AND target = ?3 AND at >= ?4 ORDER BY at DESC, id DESC",
                params![cluster, target.namespace, target.to_string(), since],
            ),
        })
    }

    /// What one change did to each of its objects.
    pub fn change(&self, id: ChangeId) -> Result<Vec<ObjectChange>, Error> {
        let filter = "change = ?2 AND cluster = ?1 ORDER BY id";
        self.read(|connection| bodies(connection, "changes", filter, params![self.key(), id]))
    }

    /// The latest change to an object that can be reverted.
    pub fn latest_change(&self, target: &Target) -> Result<Option<ObjectChange>, Error> {
        let changes = self.changes_since(Timestamp::UNIX_EPOCH, Some(target))?;
        Ok(changes.into_iter().find(|change| change.can_revert))
    }

    /// With its exact values, which must never be shown. The inner error says why it cannot be reverted.
    pub fn change_to_revert(
        &self,
        id: ChangeId,
        target: &Target,
    ) -> Result<Result<ObjectChange, String>, Error> {
        let parts = self.change(id)?;
        let Some(change) = parts.iter().find(|part| part.target == *target) else {
            let targets: Vec<String> = parts.iter().map(|part| part.target.qualified()).collect();
            return Ok(Err(match targets.is_empty() {
                true => format!(
                    "there is no change {id} in this cluster's history; `watchstand changes` lists them"
                ),
                false => format!(
                    "change {id} is to {}; aim it at that",
                    targets.join(" and ")
                ),
            }));
        };
        let sql = "SELECT exact FROM changes WHERE change = ?1 AND namespace = ?2 AND target = ?3";
        let exact: Option<String> = self.read(|connection| {
            Ok(connection.query_row(
                sql,
                params![id, target.namespace, target.to_string()],
                |row| row.get(0),
            )?)
        })?;
        Ok(
            match exact.and_then(|exact| serde_json::from_str(&exact).ok()) {
                Some(fields) => Ok(ObjectChange {
                    fields,
                    ..change.clone()
                }),
                None if change.revisions.is_some() => Err(format!(
                    "the values that change {id} replaced are not stored; roll {target} back instead"
                )),
                None if change.is_creation() => Err(format!(
                    "change {id} created {target}, which is not deleted from here"
                )),
                None => Err(format!(
                    "the values that change {id} replaced are not known; use edit_fields with the right ones"
                )),
            },
        )
    }

    /// Notes that these namespaces, or all if there are none, were watched. Give the id back to move the period's end.
    pub fn save_watch(
        &self,
        id: Option<i64>,
        namespaces: &[String],
        period: Period,
    ) -> Result<i64, Error> {
        let sql = "INSERT INTO watches (id, cluster, namespaces, began, ended) VALUES (?1, ?2, ?3, ?4, ?5)
                   ON CONFLICT (id) DO UPDATE SET ended = ?5 RETURNING id";
        self.write(Durability::Lazy, |transaction| {
            let row = params![
                id,
                self.key(),
                serde_json::to_string(namespaces)?,
                period.from.as_second(),
                period.until.as_second()
            ];
            Ok(transaction
                .prepare_cached(sql)?
                .query_row(row, |row| row.get(0))?)
        })
    }

    /// When a namespace was watched, or with `None` all of them, oldest first.
    pub fn watches_since(
        &self,
        since: Timestamp,
        namespace: Option<&str>,
    ) -> Result<Vec<Period>, Error> {
        let sql = "SELECT began, ended FROM watches WHERE cluster = ?1 AND ended >= ?2 AND (namespaces = '[]' OR ?3 = ''
                   OR EXISTS (SELECT 1 FROM json_each(namespaces) WHERE value = ?3)) ORDER BY began";
        self.read(|connection| {
            let mut statement = connection.prepare_cached(sql)?;
            let periods =
                statement.query_map(params![self.key(), since.as_second(), namespace], |row| {
                    let [from, until] = [row.get(0)?, row.get(1)?]
                        .map(|at| Timestamp::from_second(at).unwrap_or_default());
                    Ok(Period { from, until })
                })?;
            Ok(periods.collect::<Result<_, _>>()?)
        })
    }
}
