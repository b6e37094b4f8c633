//! Fills this machine's history in from the watcher in the cluster, if there is one.

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;

use super::session::Session;
use crate::cluster::Source;
use crate::team;

/// As far back as a diagnosis looks for a change.
pub const USUAL_REACH: SignedDuration = SignedDuration::from_hours(48);

#[derive(Default)]
pub struct Watcher {
    problem: Mutex<Option<String>>,
}

impl Watcher {
    /// Says whether there was any change that the store lacked.
    pub async fn catch_up(&self, session: &Session, since: Timestamp) -> bool {
        if session.cluster.source() != Source::Live {
            return false;
        }
        let added =
            match team::watcher::fetch(&session.cluster, &session.config.team.namespace, since)
                .await
            {
                Ok(export) => export
                    .map_or(Ok(0), |export| session.store.import_history(export))
                    .map_err(|error| error.to_string()),
                Err(error) if error.is_forbidden() => Err(
                    "you may not port-forward to it; ask for the Role watchstand-history".into(),
                ),
                Err(error) => Err(error.to_string()),
            };
        *self.problem.lock() = added.as_ref().err().cloned();
        added.is_ok_and(|added| added > 0)
    }

    pub fn warning(&self) -> Option<String> {
        self.problem
            .lock()
            .as_ref()
            .map(|why| format!("The history of the watcher in the cluster cannot be read: {why}"))
    }
}
