//! Incidents and feedback.

use jiff::Timestamp;
use rusqlite::{Connection, params};

use super::records::why_absent;
use super::retention::SAVED_AT;
use super::{Durability, Error, Store, bodies};
use crate::incident::{Feedback, Incident, IncidentId, Target};

/// Counts every change to any incident or action, so that a process can ask what others did.
/// The clock keeps it rising when retention has deleted the highest.
pub(super) const NEXT_REVISION: &str =
    "(SELECT MAX(COALESCE(MAX(revision), 0) + 1, unixepoch() * 1000) FROM incidents)";

impl Store {
    /// The latest incident on the same target if `continues` accepts it, and otherwise `fresh` with a new id. Racing processes get the same one.
    pub fn find_or_add_incident(
        &self,
        mut fresh: Incident,
        continues: impl FnOnce(&Incident) -> bool,
    ) -> Result<Incident, Error> {
        self.write(Durability::Lazy, |transaction| {
            let target = fresh.signal.target.qualified();
            let latest = load(transaction, "cluster = ?1 AND target = ?2 ORDER BY id DESC LIMIT 1", params![self.key(), target])?;
            if let Some(latest) = latest.into_iter().next().filter(continues) {
                return Ok(latest);
            }
            let insert = "INSERT INTO incidents (id, cluster, target, revision, saved_at, words, body) VALUES (?1, ?2, ?3, 0, 0, '', '')";
            fresh.id = self.next_id(transaction, "incidents")?;
            transaction.prepare_cached(insert)?.execute(params![fresh.id, self.key(), target])?;
            save(transaction, &fresh)?;
            Ok(fresh)
        })
    }

    /// Reads, changes and saves in one transaction, so that another process's change is never lost.
    pub fn change_incident(
        &self,
        id: IncidentId,
        change: impl FnOnce(&mut Incident),
    ) -> Result<Incident, Error> {
        self.write(Durability::Lazy, |transaction| {
            let mut incident = one(transaction, id)?;
            change(&mut incident);
            incident.state = incident.derived_state(Timestamp::now());
            save(transaction, &incident)?;
            Ok(incident)
        })
    }

    pub fn incident(&self, id: IncidentId) -> Result<Incident, Error> {
        self.read(|connection| one(connection, id))
    }

    /// Whether it is of this handle's cluster.
    pub fn has_incident(&self, id: IncidentId) -> Result<bool, Error> {
        let sql = "SELECT 1 FROM incidents WHERE id = ?1 AND cluster = ?2";
        self.read(|connection| {
            Ok(connection
                .prepare_cached(sql)?
                .exists(params![id, self.key()])?)
        })
    }

    /// Those that have not recovered, or did so after `since`, oldest first.
    pub fn incidents_since(&self, since: Timestamp) -> Result<Vec<Incident>, Error> {
        let filter = "COALESCE(cluster = ?1, 1) AND COALESCE(recovered_at >= ?2, 1) ORDER BY id";
        self.read(|connection| {
            load(
                connection,
                filter,
                params![self.cluster.as_deref(), since.as_second()],
            )
        })
    }

    /// Newest first.
    pub fn incidents_on(&self, target: &Target, limit: u32) -> Result<Vec<Incident>, Error> {
        let filter = "cluster = ?1 AND target = ?2 ORDER BY id DESC LIMIT ?3";
        self.read(|connection| {
            load(
                connection,
                filter,
                params![self.key(), target.qualified(), limit],
            )
        })
    }

    /// Those whose target, kind, summary or findings hold every word of `query`, newest first.
    pub fn search(&self, query: &str, limit: u32) -> Result<Vec<Incident>, Error> {
        let words =
            serde_json::to_string(&query.to_lowercase().split_whitespace().collect::<Vec<_>>())?;
        let filter = "COALESCE(cluster = ?1, 1) AND NOT EXISTS (SELECT 1 FROM json_each(?2) AS word WHERE instr(words, word.value) = 0) ORDER BY id DESC LIMIT ?3";
        self.read(|connection| {
            load(
                connection,
                filter,
                params![self.cluster.as_deref(), words, limit],
            )
        })
    }

    /// The incidents that changed after `revision`, each with its own revision, in order.
    pub fn changes_after(&self, revision: i64) -> Result<Vec<(i64, IncidentId)>, Error> {
        // The plus keeps SQLite from going through every incident of the cluster.
        self.read(|connection| {
            let mut statement = connection.prepare_cached("SELECT revision, id FROM incidents WHERE revision > ?1 AND +cluster = ?2 ORDER BY revision")?;
            let rows = statement.query_map(params![revision, self.key()], |row| Ok((row.get(0)?, row.get(1)?)))?;
            Ok(rows.collect::<Result<_, _>>()?)
        })
    }

    /// The latest change to any incident or action.
    pub fn revision(&self) -> Result<i64, Error> {
        let sql = "SELECT COALESCE(MAX(revision), 0) FROM incidents";
        self.read(|connection| Ok(connection.query_row(sql, [], |row| row.get(0))?))
    }

    /// Every judgement, on any cluster. These outlive their incidents.
    pub fn feedback(&self) -> Result<Vec<Feedback>, Error> {
        self.read(|connection| bodies(connection, "feedback", "1", []))
    }

    pub(super) fn key(&self) -> &str {
        self.cluster.as_deref().unwrap_or_default()
    }
}

fn one(connection: &Connection, id: IncidentId) -> Result<Incident, Error> {
    load(connection, "id = ?1", [id])?
        .pop()
        .ok_or_else(|| why_absent(connection, "incidents", id, Error::NoIncident(id)))
}

pub(super) fn load(
    connection: &Connection,
    filter: &str,
    parameters: impl rusqlite::Params,
) -> Result<Vec<Incident>, Error> {
    let mut incidents: Vec<Incident> = bodies(connection, "incidents", filter, parameters)?;
    for incident in &mut incidents {
        incident.actions = bodies(
            connection,
            "actions",
            "incident = ?1 ORDER BY id",
            [incident.id],
        )?;
        incident.state = incident.derived_state(Timestamp::now());
    }
    Ok(incidents)
}

fn save(connection: &Connection, incident: &Incident) -> Result<(), Error> {
    let update = format!(
        "UPDATE incidents SET revision = {NEXT_REVISION}, recovered_at = ?2, saved_at = {SAVED_AT}, words = ?3, body = ?4 WHERE id = ?1"
    );
    let recovered_at = incident.recovered_at.map(Timestamp::as_second);
    connection.prepare_cached(&update)?.execute(params![
        incident.id,
        recovered_at,
        words(incident),
        serde_json::to_string(incident)?
    ])?;
    if let Some(feedback) = &incident.feedback {
        let insert =
            "INSERT OR REPLACE INTO feedback (incident, investigator, body) VALUES (?1, ?2, ?3)";
        connection.execute(
            insert,
            params![
                incident.id,
                feedback.investigator,
                serde_json::to_string(feedback)?
            ],
        )?;
    }
    Ok(())
}

fn words(incident: &Incident) -> String {
    let signal = &incident.signal;
    let mut words = format!(
        "{} {} {}",
        signal.target.qualified(),
        signal.kind,
        signal.message
    );
    for investigation in [&incident.rules, &incident.model].into_iter().flatten() {
        words += &format!(" {}", investigation.summary);
        for finding in &investigation.findings {
            words += &format!(" {} {}", finding.category, finding.hypothesis);
        }
    }
    words.to_lowercase()
}
