//! Carries events to a front end without ever making the engine wait, in bounded memory.

use std::collections::VecDeque;
use std::mem::discriminant;

use parking_lot::Mutex;
use tokio::sync::{Notify, mpsc};

use super::{Event, Tail};

/// Past this many undelivered events, only the newest of each subject is kept.
const BACKLOG: usize = 512;

#[derive(Default)]
pub struct Outbox {
    waiting: Mutex<VecDeque<Event>>,
    filled: Notify,
}

impl Outbox {
    pub fn push(&self, event: Event) {
        let mut waiting = self.waiting.lock();
        if waiting.len() >= BACKLOG {
            // The incident that follows holds every step, so progress can go.
            if matches!(event, Event::Progress(..)) {
                return;
            }
            waiting.retain(|older| !supersedes(&event, older));
        }
        waiting.push_back(event);
        self.filled.notify_one();
    }

    /// Ends when the front end has gone.
    pub async fn deliver(&self, to: mpsc::Sender<Event>) {
        loop {
            let next = self.waiting.lock().pop_front();
            match next {
                Some(event) => drop(to.send(event).await),
                None => tokio::select! {
                    () = self.filled.notified() => {}
                    () = to.closed() => return,
                },
            }
        }
    }
}

fn supersedes(newer: &Event, older: &Event) -> bool {
    match (newer, older) {
        (Event::Incident(newer), Event::Incident(older)) => newer.id == older.id,
        (Event::Working(newer, _), Event::Working(older, _)) => newer == older,
        (Event::Log(_, Tail::Lines { .. }), Event::Log(_, Tail::Lines { .. })) => true,
        (
            Event::Status(_)
            | Event::Journal(_)
            | Event::Lint(_)
            | Event::Diff { .. }
            | Event::Notice(_),
            _,
        ) => discriminant(newer) == discriminant(older),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::incident::{Incident, Progress};

    #[test]
    fn a_front_end_that_stalls_costs_bounded_memory_and_misses_no_incident() {
        let outbox = Outbox::default();
        for reopened in 0..50 {
            for id in 0..100 {
                outbox.push(Event::Incident(Arc::new(Incident {
                    id,
                    reopened,
                    ..Incident::default()
                })));
                outbox.push(Event::Progress(id, Progress::ModelText(String::new())));
            }
        }
        let waiting = outbox.waiting.lock();
        let newest = waiting
            .iter()
            .filter(|event| matches!(event, Event::Incident(incident) if incident.reopened == 49));
        assert_eq!(newest.count(), 100);
        assert!(waiting.len() <= BACKLOG + 100);
    }
}
