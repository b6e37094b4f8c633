//! Investigators' work: side by side for different incidents, and in the order given for each one.

use std::collections::HashMap;
use std::future::Future;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use super::session::Session;
use super::{Event, Work};
use crate::incident::IncidentId;

pub struct WorkQueue {
    over: CancellationToken,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    lines: Mutex<HashMap<IncidentId, Line>>,
    finished: Notify,
}

struct Line {
    /// Fair, so it keeps the order.
    turn: Arc<tokio::sync::Mutex<()>>,
    stop: CancellationToken,
    waiting: usize,
}

/// A place in an incident's line, which is given up when this is dropped.
struct Place(Arc<Shared>, IncidentId);

impl Drop for Place {
    fn drop(&mut self) {
        let mut lines = self.0.lines.lock();
        if let Some(line) = lines.get_mut(&self.1) {
            line.waiting -= 1;
            if line.waiting == 0 {
                lines.remove(&self.1);
            }
        }
        self.0.finished.notify_waiters();
    }
}

impl WorkQueue {
    pub fn new(over: CancellationToken) -> Self {
        Self {
            over,
            shared: Arc::default(),
        }
    }

    /// Joins the incident's line now, and does `work` in its turn. `None` means that it was cancelled.
    pub fn in_turn<F: Future>(
        &self,
        id: IncidentId,
        work: F,
    ) -> impl Future<Output = Option<F::Output>> + use<F> {
        let mut lines = self.shared.lines.lock();
        let line = lines.entry(id).or_insert_with(|| Line {
            turn: Arc::default(),
            stop: self.over.child_token(),
            waiting: 0,
        });
        line.waiting += 1;
        let (turn, place) = (line.turn.clone(), Place(self.shared.clone(), id));
        line.stop.clone().run_until_cancelled_owned(async move {
            let (_place, _turn) = (place, turn.lock().await);
            work.await
        })
    }

    pub fn is_busy(&self, id: IncidentId) -> bool {
        self.shared.lines.lock().contains_key(&id)
    }

    /// Ends what is running and what waits.
    pub fn cancel(&self, id: IncidentId) {
        if let Some(line) = self.shared.lines.lock().get_mut(&id) {
            std::mem::replace(&mut line.stop, self.over.child_token()).cancel();
        }
    }

    /// Waits until there is no work on any of these.
    pub async fn wait_for(&self, ids: impl IntoIterator<Item = IncidentId>) {
        for id in ids {
            loop {
                let finished = self.shared.finished.notified();
                if !self.is_busy(id) {
                    break;
                }
                finished.await;
            }
        }
    }
}

/// Tells the client who is at work on an incident, and that nobody is once it is dropped, as it is on cancelling.
pub struct AtWork<'a>(&'a Session, IncidentId);

impl<'a> AtWork<'a> {
    pub fn on(session: &'a Session, id: IncidentId) -> Self {
        Self(session, id)
    }

    pub fn say(&self, work: Work) {
        self.0.tell(Event::Working(self.1, Some(work)));
    }
}

impl Drop for AtWork<'_> {
    fn drop(&mut self) {
        self.0.tell(Event::Working(self.1, None));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn work_given_meanwhile_waits_its_turn_and_cancelling_ends_both() {
        let queue = WorkQueue::new(CancellationToken::new());
        let (finish, finished) = tokio::sync::oneshot::channel::<()>();
        let mut running = Box::pin(queue.in_turn(1, finished));
        let mut hint = Box::pin(queue.in_turn(1, async { "asked" }));
        assert!(
            futures::poll!(&mut running).is_pending() && futures::poll!(&mut hint).is_pending()
        );
        assert_eq!(queue.in_turn(2, async { "other" }).await, Some("other"));
        finish.send(()).unwrap();
        assert_eq!((running.await, hint.await), (Some(Ok(())), Some("asked")));

        let endless = queue.in_turn(1, std::future::pending::<()>());
        queue.cancel(1);
        assert_eq!((endless.await, queue.is_busy(1)), (None, false));
    }
}
