//! Turns what the watch sees into stored changes, and keeps a record of when it was watching.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;

use super::baseline::Baselines;
use super::controlled;
use super::draft::Draft;
use crate::cluster::{Cluster, Observer, Reader, Sighting};
use crate::incident::{ChangeSource, ObjectChange, Period};
use crate::k8s::{Resource, Target};
use crate::store::Store;

/// How often the end of the watched period is moved on.
pub(super) const HEARTBEAT: Duration = Duration::from_secs(10);
/// Failures with no more than this between them are one outage, and a longer wait between two beats is a sleep.
const LULL: SignedDuration = SignedDuration::from_secs(60);

/// Give it to the watch. It stops when the watch is dropped.
pub struct Recorder {
    reader: Reader,
    state: Mutex<State>,
    notes: Sender<Note>,
}

#[derive(Default)]
struct State {
    baselines: Baselines,
    /// The kinds that have been listed, each with the namespace that was asked for.
    listed: HashSet<(String, String)>,
}

enum Note {
    Changed(Box<Draft>),
    Listed { again: bool },
    Interrupted,
}

impl Recorder {
    /// `on_change` is called, on a thread of the recorder's own, with each batch of changes once it is stored.
    pub fn start(
        cluster: &Cluster,
        store: Store,
        on_change: impl Fn(&[ObjectChange]) + Send + 'static,
    ) -> Arc<Self> {
        let (notes, received) = mpsc::channel();
        let parts = cluster.scope().parts().into_iter().flatten();
        let writer = Writer {
            store,
            reader: cluster.reader(),
            namespaces: parts.map(String::from).collect(),
            watching: None,
            outage: None,
        };
        std::thread::spawn(move || writer.run(&received, on_change));
        Arc::new(Self {
            reader: cluster.reader(),
            state: Mutex::default(),
            notes,
        })
    }

    fn note(&self, note: Note) {
        // The writer lives as long as this.
        let _ = self.notes.send(note);
    }
}

impl Observer for Recorder {
    fn wants(&self, resource: &Resource) -> bool {
        controlled::is_recorded(resource)
    }

    fn see(&self, resource: &Resource, namespace: &str, sighting: Sighting<'_>) {
        let now = self.reader.now();
        let State { baselines, listed } = &mut *self.state.lock();
        let feed = (resource.kind.clone(), namespace.to_owned());
        let was_listed = listed.contains(&feed);
        let mut drafts = Vec::new();
        match sighting {
            Sighting::ListBegan => baselines.await_all(&resource.kind, namespace),
            Sighting::Listed(object) => drafts.extend(baselines.see(
                object,
                was_listed.then_some(ChangeSource::Inferred),
                now,
            )),
            Sighting::ListEnded => {
                for gone in baselines.missing(&resource.kind, namespace) {
                    drafts.extend(baselines.see_deleted(&gone, None, now));
                }
                self.note(Note::Listed {
                    again: !listed.insert(feed),
                });
            }
            Sighting::Changed(object) => {
                drafts.extend(baselines.see(object, Some(ChangeSource::Observed), now))
            }
            Sighting::Deleted(object) => {
                drafts.extend(baselines.see_deleted(&Target::of(object), Some(object), now))
            }
            // A kind that could never be listed is reported as unread, and makes no gap in the others.
            Sighting::Interrupted if was_listed => self.note(Note::Interrupted),
            Sighting::Interrupted => {}
        }
        drafts
            .into_iter()
            .for_each(|draft| self.note(Note::Changed(draft.into())));
    }
}

/// Redacts, rates and stores, away from the watch's tasks.
struct Writer {
    store: Store,
    reader: Reader,
    namespaces: Vec<String>,
    /// The row of the period that is being watched, and its extent so far.
    watching: Option<(Option<i64>, Period)>,
    /// From the first to the latest of a run of failures.
    outage: Option<Period>,
}

impl Writer {
    fn run(mut self, notes: &Receiver<Note>, on_change: impl Fn(&[ObjectChange])) {
        let mut last_beat = self.reader.now();
        loop {
            let first = match notes.recv_timeout(HEARTBEAT) {
                Err(RecvTimeoutError::Disconnected) => return self.beat(self.reader.now()),
                first => first.ok(),
            };
            let (now, mut changes) = (self.reader.now(), Vec::new());
            if self.watching.is_some() && now.duration_since(last_beat) > LULL {
                self.begin(now);
            }
            last_beat = now;
            for note in first.into_iter().chain(notes.try_iter()) {
                match note {
                    Note::Changed(draft) => changes.push(draft.finish()),
                    Note::Listed { again } if again || self.watching.is_none() => {
                        self.beat(now);
                        self.begin(now);
                    }
                    Note::Listed { .. } => {}
                    Note::Interrupted => {
                        self.outage = Some(Period {
                            from: self.outage.map_or(now, |outage| outage.from),
                            until: now,
                        })
                    }
                }
            }
            if !changes.is_empty() {
                match self.store.save_changes(changes) {
                    Ok(saved) => on_change(&saved),
                    Err(error) => {
                        tracing::warn!(%error, "changes were not stored");
                        // They are lost, so this is a gap.
                        self.begin(now);
                    }
                }
            }
            self.beat(now);
        }
    }

    fn begin(&mut self, now: Timestamp) {
        (self.watching, self.outage) = (
            Some((
                None,
                Period {
                    from: now,
                    until: now,
                },
            )),
            None,
        );
    }

    fn beat(&mut self, now: Timestamp) {
        self.outage = self
            .outage
            .filter(|outage| now.duration_since(outage.until) <= LULL);
        let Some((row, period)) = &mut self.watching else {
            return;
        };
        let until = self.outage.map_or(now, |outage| outage.from);
        if row.is_none() || until.as_second() != period.until.as_second() {
            period.until = until;
            *row = self
                .store
                .save_watch(*row, &self.namespaces, *period)
                .ok()
                .or(*row);
        }
    }
}
