//! Keeps one cluster's incidents and its team's board in step. What is published is derived from the store each time, so a failed write loses nothing.

use std::sync::Arc;

use parking_lot::Mutex;

use super::session::Session;
use super::{Error, proposals};
use crate::cluster::Source;
use crate::incident::{
    Action, ActionState, Deed, Incident, IncidentKind, Origin, Proposal, TeamEntry,
};
use crate::policy::Mode;
use crate::team::{self, Board, Team};

/// How many of teammates' entries an incident keeps.
const MAX_HEARD: usize = 200;

pub struct Teammates {
    /// `None` for a recording.
    team: Option<Team>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    board: Option<Arc<Board>>,
    /// Entries that belong to no incident.
    loose: Vec<TeamEntry>,
    unread: Option<String>,
    unwritten: Option<String>,
    is_refused: bool,
    has_news: bool,
}

impl Teammates {
    pub fn new(session: &Session) -> Self {
        let (cluster, may_write) = (
            &session.cluster,
            session.settings.policy.mode >= Mode::Approve,
        );
        let team = (cluster.source() == Source::Live)
            .then(|| Team::new(cluster, &session.config.team.namespace, may_write));
        Self {
            team,
            state: Mutex::default(),
        }
    }

    /// As it was last read. `None` without a team.
    pub fn board(&self) -> Option<Arc<Board>> {
        self.state.lock().board.clone()
    }

    pub fn warnings(&self) -> Vec<String> {
        let state = self.state.lock();
        let unread = state
            .unread
            .iter()
            .map(|why| format!("Teammates' decisions cannot be read: {why}"));
        unread
            .chain(
                state
                    .unwritten
                    .iter()
                    .map(|why| format!("Teammates do not see your decisions: {why}")),
            )
            .collect()
    }

    /// Notes that there is something to publish, with an entry if the store has no trace of it.
    pub fn expect_news(&self, entry: Option<TeamEntry>) {
        let mut state = self.state.lock();
        state.has_news = true;
        state.loose.extend(entry);
    }

    pub fn has_news(&self) -> bool {
        self.state.lock().has_news
    }

    /// Reads the board, and says whether it has changed. It fails only where a team is known to be, since a stop may then be missed.
    pub async fn read(&self, session: &Session) -> Result<bool, Error> {
        let Some(team) = &self.team else {
            return Ok(false);
        };
        match team.read().await {
            Ok(board) => self.take(session, board),
            Err(_) if session.store.team_limits()?.is_none() => Ok(false),
            Err(error) => {
                self.state.lock().unread = Some(error.to_string());
                // Asking again will not help, so the limits that were last read stand.
                if error.is_forbidden() {
                    return Ok(false);
                }
                Err(Error::Refused(format!(
                    "a teammate may have stopped all acting, and that cannot be read: {error}"
                )))
            }
        }
    }

    /// Writes what the board lacks. A failure is among the warnings.
    pub async fn publish(&self, session: &Session) {
        let had_news = std::mem::take(&mut self.state.lock().has_news);
        let (Some(team), Some(board)) = (&self.team, self.board()) else {
            return;
        };
        let mut own: Vec<_> = session
            .incidents
            .all()
            .iter()
            .flat_map(|incident| own_entries(incident))
            .collect();
        own.extend(self.state.lock().loose.clone());
        for held in session.remedy.quarantines().unwrap_or_default() {
            let at = held
                .until
                .saturating_sub(session.settings.policy.quarantine)
                .unwrap_or_default();
            let is_listed = board.about(&held.workload).iter().any(|entry| matches!(entry.deed, Deed::Quarantined { until, .. } if until == held.until));
            if !is_listed {
                let deed = Deed::Quarantined {
                    until: held.until,
                    reason: held.reason,
                };
                own.push(TeamEntry {
                    at,
                    by: session.user().await,
                    target: held.workload,
                    deed,
                });
            }
        }
        let patch = board.patch_for(&own, session.cluster.now());
        // Someone who may not write is not made to ask again and again.
        if patch.is_empty() || (!had_news && self.state.lock().is_refused) {
            return;
        }
        let written = team.write(patch).await;
        self.state.lock().unwritten = written.as_ref().err().map(ToString::to_string);
        self.state.lock().is_refused = matches!(
            written,
            Err(team::Error::ReadOnly | team::Error::Forbidden(_))
        );
        if let Ok(board) = written {
            self.take(session, Some(board)).ok();
        }
    }

    /// Stops all acting on every teammate's machine, or allows it again. Says whether there is a team.
    pub async fn set_stopped(&self, session: &Session, stopped: bool) -> Result<bool, Error> {
        self.read(session).await?;
        let (Some(team), Some(board)) = (&self.team, self.board()) else {
            return Ok(false);
        };
        let by = board.limits(session.cluster.now()).stopped_by;
        if by.is_some() != stopped {
            let user = session.user().await;
            let written = team
                .write(Board::stop_patch(stopped.then_some(&user)))
                .await
                .map_err(|why| match by {
                    Some(by) => Error::Refused(format!(
                        "the stop by {by} still holds on {}: {why}",
                        session.cluster.context()
                    )),
                    None => Error::Refused(format!(
                        "teammates on {} are not stopped: {why}",
                        session.cluster.context()
                    )),
                })?;
            self.take(session, Some(written))?;
        }
        Ok(true)
    }

    fn take(&self, session: &Session, board: Option<Board>) -> Result<bool, Error> {
        let limits = board
            .as_ref()
            .map(|board| board.limits(session.cluster.now()));
        session.store.set_team_limits(limits.as_ref())?;
        if let Some(board) = &board {
            for held in session.remedy.quarantines()? {
                if board.is_lifted(
                    &held.workload,
                    held.until
                        .saturating_sub(session.settings.policy.quarantine)
                        .unwrap_or_default(),
                ) {
                    session.remedy.lift(&held.workload)?;
                }
            }
        }
        let mut state = self.state.lock();
        let is_same = state
            .board
            .as_ref()
            .zip(board.as_ref())
            .is_some_and(|(old, new)| old.is_same(new));
        let has_changed = !is_same && board.is_some();
        (state.board, state.unread) = (board.map(Arc::new), None);
        Ok(has_changed)
    }
}

/// What was decided about it on this machine.
fn own_entries(incident: &Incident) -> Vec<TeamEntry> {
    let of_action = |action: &Action| {
        let (decision, title) = (action.decision.as_ref()?, action.title());
        let deed = match action.state {
            ActionState::Refused => {
                let generation = incident
                    .grounds
                    .get(&action.id)
                    .and_then(|grounds| proposals::generation_of(grounds));
                Deed::Refused {
                    kind: action.kind().to_string(),
                    title,
                    reason: decision.reason.clone(),
                    generation: generation.unwrap_or(-1),
                }
            }
            state => action.executed_at.map(|_| Deed::Acted { title, state })?,
        };
        Some(TeamEntry {
            at: decision.at,
            by: decision.by.clone(),
            target: incident.signal.target.clone(),
            deed,
        })
    };
    incident
        .entries
        .iter()
        .cloned()
        .chain(incident.actions.iter().filter_map(of_action))
        .collect()
}

/// Gives an open incident what teammates have decided about the same failure.
pub fn hear(session: &Session, board: &Board, incident: &Incident) {
    let about = board.about(&incident.signal.target);
    if about.is_empty() {
        return;
    }
    let own: Vec<_> = own_entries(incident).iter().map(team::key_of).collect();
    let is_new = |entry: &&TeamEntry| {
        entry.at >= began(incident)
            && !incident.heard.contains(entry)
            && !own.contains(&team::key_of(entry))
    };
    let news: Vec<_> = about[about.len().saturating_sub(MAX_HEARD)..]
        .iter()
        .filter(is_new)
        .collect();
    if news.is_empty() {
        return;
    }
    let changed = session.incidents.change(incident.id, |incident| {
        for entry in &news {
            incident
                .heard
                .retain(|older| team::key_of(older) != team::key_of(entry));
            incident.heard.push(TeamEntry::clone(entry));
            if entry.deed == Deed::Acknowledged {
                (incident.acknowledged, incident.acknowledged_by) = (true, Some(entry.by.clone()));
            }
        }
        incident
            .heard
            .drain(..incident.heard.len().saturating_sub(MAX_HEARD));
    });
    for incident in changed.iter() {
        for action in incident
            .actions
            .iter()
            .filter(|action| action.is_open() && !matches!(action.origin, Origin::Operator { .. }))
        {
            if let Some(refusal) = refusal_of(incident, &action.proposal) {
                session
                    .remedy
                    .withdraw(action.id, &format!("{}.", refusal.moment().text))
                    .ok();
                session.incidents.refresh();
            }
        }
    }
}

/// A teammate's refusal of the same type of action, while the target is as it was then.
pub fn refusal_of<'a>(incident: &'a Incident, proposal: &Proposal) -> Option<&'a TeamEntry> {
    incident.heard.iter().find(|entry| {
        matches!(&entry.deed, Deed::Refused { kind, generation, .. }
            if *kind == proposal.change.kind().to_string() && *generation == incident.signal.generation && entry.at >= began(incident))
    })
}

/// A log reaches back only so far, so there the change that explains the errors says when they began.
fn began(incident: &Incident) -> jiff::Timestamp {
    let change = incident
        .rules
        .as_ref()
        .and_then(|rules| rules.change.as_ref());
    let change = change
        .filter(|_| incident.signal.kind == IncidentKind::LogErrors && incident.reopened == 0);
    change.map_or(incident.signal.since, |change| {
        change.at.min(incident.signal.since)
    })
}
