//! Carries events to a client without ever making the engine wait, in bounded memory.

use std::collections::{HashSet, VecDeque};
use std::mem::{Discriminant, discriminant};

use parking_lot::Mutex;
use tokio::sync::{Notify, mpsc};

use super::Event;

/// Past this many undelivered events, only the newest of each subject is kept.
const BACKLOG: usize = 512;

#[derive(Default)]
pub struct Outbox {
    waiting: Mutex<Waiting>,
    filled: Notify,
}

#[derive(Default)]
struct Waiting {
    events: VecDeque<Event>,
    /// How many were left when they were last thinned out. That is done again at twice as many.
    thinned_to: usize,
}

impl Outbox {
    pub fn push(&self, event: Event) {
        let Waiting { events, thinned_to } = &mut *self.waiting.lock();
        // The incident that follows holds every step, so progress can go.
        if events.len() >= BACKLOG && matches!(event, Event::Progress(..)) {
            return;
        }
        events.push_back(event);
        *thinned_to = events.len().min(*thinned_to);
        if events.len() >= BACKLOG.max(*thinned_to * 2) {
            let mut told = HashSet::new();
            for event in std::mem::take(events).into_iter().rev() {
                if subject(&event).is_none_or(|subject| told.insert(subject)) {
                    events.push_front(event);
                }
            }
            *thinned_to = events.len();
        }
        self.filled.notify_one();
    }

    /// Ends when the client has gone.
    pub async fn deliver(&self, to: mpsc::Sender<Event>) {
        loop {
            let next = self.waiting.lock().events.pop_front();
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

/// Of two events with the same subject, the newer says all that the older did.
fn subject(event: &Event) -> Option<(Discriminant<Event>, String)> {
    let name = match event {
        Event::Incident(incident) => incident.id.to_string(),
        Event::Working(id, _) | Event::Forget(id) => id.to_string(),
        Event::History(context) => context.clone(),
        Event::Status(status) => status.context.clone(),
        Event::Journal(_) | Event::Calibration(_) | Event::Notice(_) => String::new(),
        Event::Reset | Event::Progress(..) => return None,
    };
    Some((discriminant(event), name))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::incident::{Incident, Progress};

    #[test]
    fn a_client_that_stalls_costs_bounded_memory_and_misses_no_incident() {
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
        let waiting = &outbox.waiting.lock().events;
        let newest = waiting
            .iter()
            .filter(|event| matches!(event, Event::Incident(incident) if incident.reopened == 49));
        assert_eq!(newest.count(), 100);
        assert!(waiting.len() <= 3 * BACKLOG);
    }
}
