//! What changed in a cluster: observed by the [`Recorder`] while a watch runs, and inferred for the time when none did.

mod baseline;
mod controlled;
mod draft;
mod infer;
mod managed;
mod recorder;
#[cfg(test)]
mod tests;
pub mod words;

use std::cmp::Reverse;
use std::collections::HashMap;

use futures::future::join_all;
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use self::draft::Draft;
use self::infer::Inferred;
pub use self::recorder::Recorder;
use crate::cluster::{Reader, Scope};
use crate::incident::{ChangeSource, Changes, ObjectChange, Period};
use crate::k8s::{Revision, Target};
use crate::store::{self, Store};

/// An inferred change this near an observed one to the same object is that one.
const SAME_CHANGE: SignedDuration = SignedDuration::from_secs(5);
/// A kind is listed again in less, and nothing is lost by that.
const SHORTEST_GAP: SignedDuration = SignedDuration::from_secs(2);

/// Without a store it infers, and its changes have no ids.
#[derive(Clone, Default)]
pub struct History {
    store: Option<Store>,
}

impl History {
    /// The store must be narrowed to the cluster.
    pub fn new(store: Store) -> Self {
        Self { store: Some(store) }
    }

    /// Every change in the scope. It lists each kind once.
    pub async fn in_scope(&self, reader: &Reader, scope: &Scope, since: Timestamp) -> Changes {
        let inferred = infer::in_scope(reader, scope, since).await;
        self.merge(
            inferred,
            self.recorded(scope, since, reader.now()),
            since,
            true,
        )
    }

    /// What is already stored of that, with no request.
    pub fn recorded(&self, scope: &Scope, since: Timestamp, now: Timestamp) -> Changes {
        let mut known = self.stored(
            None,
            &scope.parts(),
            Period {
                from: since,
                until: now,
            },
        );
        known
            .changes
            .retain(|change| scope.contains(&change.target.namespace));
        sort(&mut known.changes);
        known
    }

    /// The changes to one object, deleted or not, and to `others` in its namespace, which are found meanwhile.
    pub async fn about(
        &self,
        reader: &Reader,
        target: &Target,
        others: impl Future<Output = Vec<Target>>,
        since: Timestamp,
    ) -> Changes {
        let of_others = async {
            let others = others.await;
            (
                join_all(others.iter().map(|other| infer::about(reader, other))).await,
                others,
            )
        };
        let (mut inferred, (more, mut targets)) =
            tokio::join!(infer::about(reader, target), of_others);
        more.into_iter().for_each(|more| inferred.absorb(more));
        targets.push(target.clone());
        let known = self.stored(
            Some(&targets),
            &[Some(&target.namespace)],
            Period {
                from: since,
                until: reader.now(),
            },
        );
        self.merge(inferred, known, since, false)
    }

    fn stored(
        &self,
        targets: Option<&[Target]>,
        namespaces: &[Option<&str>],
        period: Period,
    ) -> Changes {
        let Some(store) = &self.store else {
            return Changes {
                gaps: vec![period],
                complete: true,
                ..Changes::default()
            };
        };
        let read = || -> Result<Changes, store::Error> {
            let mut known = Changes {
                complete: true,
                ..Changes::default()
            };
            for target in targets.map_or(vec![None], |targets| targets.iter().map(Some).collect()) {
                known
                    .changes
                    .extend(store.changes_since(period.from, target)?);
            }
            for namespace in namespaces {
                known
                    .gaps
                    .extend(gaps(period, &store.watches_since(period.from, *namespace)?));
            }
            known.gaps = united(known.gaps);
            Ok(known)
        };
        read().unwrap_or_else(|error| Changes {
            gaps: vec![period],
            unread: vec![format!("The stored history could not be read: {error}")],
            ..Changes::default()
        })
    }

    /// An investigation stores only what could be reverted, so that a scan of a quiet history writes nothing.
    fn merge(
        &self,
        inferred: Inferred,
        mut known: Changes,
        since: Timestamp,
        stores_all: bool,
    ) -> Changes {
        let unread = inferred
            .unread
            .iter()
            .map(|(what, error)| format!("{what} could not be read: {}", error.message()));
        known.unread.extend(unread);
        known.complete &= inferred
            .unread
            .iter()
            .all(|(_, error)| error.is_forbidden());
        let mut observed: HashMap<Target, Vec<usize>> = HashMap::new();
        for (index, change) in known
            .changes
            .iter()
            .enumerate()
            .filter(|(_, change)| change.revisions.is_none())
        {
            observed
                .entry(change.target.clone())
                .or_default()
                .push(index);
        }
        let mut fresh = Vec::new();
        for draft in inferred
            .drafts
            .into_iter()
            .filter(|draft| draft.at >= since || draft.is_undated)
        {
            let twin = observed
                .get(&draft.target())
                .into_iter()
                .flatten()
                .copied()
                .filter(|index| is_same(&known.changes[*index], &draft));
            match twin.min_by_key(|index| known.changes[*index].at.duration_since(draft.at).abs()) {
                Some(index) => {
                    let twin = &mut known.changes[index];
                    twin.revisions = twin.revisions.or(draft.revisions);
                }
                None => match self
                    .store
                    .as_ref()
                    .and_then(|store| store.change_by_key(&draft.key).ok().flatten())
                {
                    Some(stored) if stored.at >= since => {}
                    Some(stored) => known.changes.push(stored),
                    None => fresh.push(draft.finish()),
                },
            }
        }
        // Those with a writer go first, since the others can only join a release's change.
        fresh.sort_by_key(|new| (new.shown.manager.is_none(), new.shown.at));
        let (kept, passing): (Vec<_>, Vec<_>) = fresh.into_iter().partition(|new| {
            stores_all
                || new.exact.is_some()
                || new.shown.release.is_some() && !new.shown.is_creation()
        });
        let saved = self
            .store
            .as_ref()
            .filter(|_| !kept.is_empty())
            .and_then(|store| store.save_changes(kept.clone()).ok());
        let unsaved = |new: store::NewChange| ObjectChange {
            release: new.shown.release.filter(|_| new.shown.manager.is_some()),
            ..new.shown
        };
        known
            .changes
            .extend(saved.unwrap_or_else(|| kept.into_iter().map(unsaved).collect()));
        known.changes.extend(passing.into_iter().map(unsaved));
        sort(&mut known.changes);
        known
    }
}

/// What differs between two revisions of a workload, which need not be neighbours.
pub fn between_revisions(workload: &Value, from: &Revision, to: &Revision) -> ObjectChange {
    let at = to.created.unwrap_or_default();
    let draft = infer::between(
        workload,
        (from.number, &from.template),
        (to.number, &to.template),
        at,
    );
    ObjectChange {
        release: None,
        ..draft.finish().shown
    }
}

/// Whether the recorder saw the change that is now inferred.
fn is_same(stored: &ObjectChange, draft: &Draft) -> bool {
    let is_rollout = stored
        .fields
        .iter()
        .any(|field| field.path.starts_with("/spec/template"));
    let lag = stored.at.duration_since(draft.at);
    let is_near = lag.abs() <= SAME_CHANGE
        || draft.is_undated && lag.is_positive() && stored.source == ChangeSource::Observed;
    (stored.source == ChangeSource::Observed || stored.basis.contains("gap"))
        && is_near
        && stored.is_creation() == (draft.before.is_null() && draft.written.is_none())
        && (draft.revisions.is_none() || is_rollout)
}

fn sort(changes: &mut [ObjectChange]) {
    let mut latest: HashMap<i64, Timestamp> = HashMap::new();
    for change in changes.iter().filter(|change| change.id != 0) {
        let at = latest.entry(change.id).or_insert(change.at);
        *at = change.at.max(*at);
    }
    changes.sort_by_cached_key(|change| {
        let at = latest.get(&change.id).copied().unwrap_or(change.at);
        (
            Reverse((
                at.as_second(),
                !change.is_creation(),
                change.revisions,
                change.id,
            )),
            change.target.clone(),
        )
    });
    // The objects of one change stay side by side, whatever else tells them apart.
    let mut first: HashMap<i64, usize> = HashMap::new();
    let mut position = 0;
    changes.sort_by_cached_key(|change| {
        position += 1;
        if change.id == 0 {
            position
        } else {
            *first.entry(change.id).or_insert(position)
        }
    });
}

/// The parts of `period` outside the `watched` ones, which are in order.
fn gaps(period: Period, watched: &[Period]) -> Vec<Period> {
    let (mut gaps, mut from) = (Vec::new(), period.from);
    for watch in watched {
        gaps.push(Period {
            from,
            until: watch.from,
        });
        from = from.max(watch.until);
    }
    // A watch that is still running last said so a moment ago.
    if watched.is_empty()
        || period.until.duration_since(from).unsigned_abs() > recorder::HEARTBEAT * 3 / 2
    {
        gaps.push(Period {
            from,
            until: period.until,
        });
    }
    gaps.retain(|gap| gap.until.duration_since(gap.from) >= SHORTEST_GAP);
    gaps
}

/// Overlapping periods as one, newest first.
fn united(mut periods: Vec<Period>) -> Vec<Period> {
    periods.sort();
    periods.dedup_by(|later, earlier| {
        let overlaps = later.from <= earlier.until;
        if overlaps {
            earlier.until = earlier.until.max(later.until);
        }
        overlaps
    });
    periods.reverse();
    periods
}
