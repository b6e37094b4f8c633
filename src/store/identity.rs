//! Which cluster a record belongs to, where several are behind one address.

use rusqlite::{Connection, OptionalExtension, params};

use super::{Durability, Error, Store};

/// What is known of a cluster on connecting to it.
pub struct Identity<'a> {
    /// From the kubeconfig alone.
    pub key: &'a str,
    /// What format 1 made of the kubeconfig, which may be the same for several clusters.
    pub former_key: &'a str,
    /// The cluster's own id, if the user may read it.
    pub uid: Option<&'a str>,
    pub context: &'a str,
}

impl Store {
    /// The handle for that cluster, with what format 1 stored through the same context.
    pub fn identify(&self, identity: &Identity) -> Result<Self, Error> {
        let key = self.write(Durability::Lazy, |transaction| {
            let key = key_of(transaction, identity)?;
            remember(transaction, identity, &key)?;
            Ok(key)
        });
        // A full disk must not keep anyone from reading.
        let key = key.or_else(|_| self.read(|connection| key_of(connection, identity)))?;
        Ok(self.for_cluster(&key))
    }
}

/// The first cluster seen at an address keeps the plain key, which it shares with users who cannot read its id.
fn key_of(connection: &Connection, identity: &Identity) -> Result<String, Error> {
    let Identity {
        key, uid, context, ..
    } = identity;
    let find = |filter: &str, value: &str| {
        let sql =
            format!("SELECT own_key FROM clusters WHERE key = ?1 AND {filter} ORDER BY rowid DESC");
        connection
            .query_row(&sql, [*key, value], |row| row.get::<_, String>(0))
            .optional()
    };
    let known = match uid {
        None => find("context = ?2", context)?,
        Some(uid) => find("uid = ?2", uid)?.or(find("uid != ?2", uid)?.map(|_| {
            let uid: String = uid
                .chars()
                .filter(char::is_ascii_alphanumeric)
                .take(32)
                .collect();
            format!("{key}-{uid}")
        })),
    };
    Ok(known.unwrap_or_else(|| (*key).to_owned()))
}

fn remember(connection: &Connection, identity: &Identity, own_key: &str) -> Result<(), Error> {
    if let Some(uid) = identity.uid {
        let insert =
            "INSERT OR REPLACE INTO clusters (key, uid, context, own_key) VALUES (?1, ?2, ?3, ?4)";
        connection.execute(insert, [identity.key, uid, identity.context, own_key])?;
    }
    let waiting = "SELECT id FROM incidents WHERE cluster = ?1 AND former_context = ?2";
    for update in [
        "actions SET cluster = ?3 WHERE incident",
        "journal SET cluster = ?3 WHERE incident",
        "incidents SET cluster = ?3, former_context = NULL WHERE id",
    ] {
        let moved = params![identity.former_key, identity.context, own_key];
        connection.execute(&format!("UPDATE {update} IN ({waiting})"), moved)?;
    }
    Ok(())
}
