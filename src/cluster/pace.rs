//! How fast we may ask: our own cap, and the pauses that the server asks for.

use std::collections::HashMap;
use std::time::Duration;

use http::HeaderMap;
use http::header::RETRY_AFTER;
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::{Instant, sleep_until};

use super::clock::http_date;
use super::error::Error;

pub(super) const REQUESTS_A_SECOND: u32 = 200;
/// How many may go at once after a quiet spell.
pub(super) const BURST: u32 = 300;
/// Over HTTP/1.1 each takes a socket, and macOS allows a process 256.
const QUEUED_READS_IN_FLIGHT: usize = 64;
const LONGEST_PAUSE: Duration = Duration::from_secs(120);

pub(super) struct Pace {
    /// The time that one request uses up.
    cost: Duration,
    /// When the requests so far will have been paid for.
    paid_at: Mutex<Instant>,
    queue: tokio::sync::Mutex<()>,
    in_flight: Semaphore,
    /// By path: until when the server wants no request, and the answer in which it said so.
    pauses: Mutex<HashMap<String, (Instant, Error)>>,
}

impl Pace {
    pub fn capped() -> Self {
        Self {
            cost: Duration::from_secs(1) / REQUESTS_A_SECOND,
            ..Self::uncapped()
        }
    }

    pub fn uncapped() -> Self {
        Self {
            cost: Duration::ZERO,
            paid_at: Mutex::new(Instant::now()),
            queue: tokio::sync::Mutex::default(),
            in_flight: Semaphore::new(QUEUED_READS_IN_FLIGHT),
            pauses: Mutex::default(),
        }
    }

    /// Every request waits here before it is sent.
    pub async fn turn(&self) {
        let wait = {
            let mut paid_at = self.paid_at.lock();
            let wait = self.wait(*paid_at);
            *paid_at = Instant::now().max(*paid_at) + self.cost;
            wait
        };
        pause(wait).await;
    }

    /// Investigations wait here first, so that a review or a watch never finds a crowd at [`Pace::turn`].
    pub async fn queue(&self) -> Option<SemaphorePermit<'_>> {
        let place = self.in_flight.acquire().await.ok();
        let _at_the_front = self.queue.lock().await;
        let wait = self.wait(*self.paid_at.lock());
        pause(wait).await;
        place
    }

    fn wait(&self, paid_at: Instant) -> Duration {
        let debt = paid_at.saturating_duration_since(Instant::now());
        debt.saturating_sub(self.cost * (BURST - 1))
    }

    /// Remembers the `Retry-After` of a refusal, for everyone who reads that path.
    pub fn note_refusal(&self, path: &str, headers: &HeaderMap, error: &Error) {
        if let Some(pause) = retry_after(headers) {
            let now = Instant::now();
            let mut pauses = self.pauses.lock();
            pauses.retain(|_, (until, _)| *until > now);
            let until = now + pause.min(LONGEST_PAUSE);
            pauses.insert(without_query(path).to_owned(), (until, error.clone()));
        }
    }

    pub fn is_paused(&self, path: &str) -> bool {
        self.pause_of(path).is_some()
    }

    /// Waits out the server's pause. If that would pass `limit`, its refusal still stands.
    pub async fn resume(&self, path: &str, limit: Instant) -> Result<(), Error> {
        match self.pause_of(path) {
            Some((until, refusal)) if until > limit => return Err(refusal),
            Some((until, _)) => sleep_until(until).await,
            None => {}
        }
        Ok(())
    }

    fn pause_of(&self, path: &str) -> Option<(Instant, Error)> {
        let pause = self.pauses.lock().get(without_query(path)).cloned();
        pause.filter(|(until, _)| *until > Instant::now())
    }
}

/// Even a sleep of no length waits for the timer's next tick.
async fn pause(length: Duration) {
    if !length.is_zero() {
        tokio::time::sleep(length).await;
    }
}

fn without_query(path: &str) -> &str {
    path.split_once('?').map_or(path, |(path, _)| path)
}

/// How long a server asks to be left alone, in seconds or until a date. An hour at most.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let asked = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    let wait = asked.parse().map(Duration::from_secs).ok().or_else(|| {
        let left = http_date(asked)?.duration_since(Timestamp::now());
        Some(left.try_into().unwrap_or_default())
    })?;
    Some(wait.min(Duration::from_hours(1)))
}
