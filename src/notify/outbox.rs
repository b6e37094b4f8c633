//! The messages that wait for one sink, in order, and when the next may be tried. Pure.

use std::collections::VecDeque;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::message::Message;
use super::pages::Pages;
use super::sink::{DEADLINE, Failure};
use crate::wording;

const MOST_WAITING: usize = 200;
const GIVE_UP_AFTER: SignedDuration = SignedDuration::from_hours(24);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);
/// A copy that dies while it sends leaves the message to the others after this long.
const CLAIMED_FOR: Duration = DEADLINE.saturating_add(Duration::from_secs(5));

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Outbox {
    pub pages: Pages,
    waiting: VecDeque<Message>,
    not_before: Timestamp,
    /// The failed attempts on the oldest message.
    attempts: u32,
    /// Why the last attempt failed.
    failure: Option<String>,
}

impl Outbox {
    pub fn add(&mut self, news: Vec<Message>, now: Timestamp) {
        self.waiting.extend(news);
        let excess = self.waiting.len().saturating_sub(MOST_WAITING);
        self.waiting.drain(..excess);
        self.waiting
            .retain(|message| now.duration_since(message.at) < GIVE_UP_AFTER);
    }

    /// The message to send now. No other copy gets it meanwhile.
    pub fn claim(&mut self, now: Timestamp) -> Option<Message> {
        // No wait is this long, so the clock has been set back.
        let is_stuck = self.not_before.duration_since(now) > SignedDuration::from_hours(2);
        let oldest = self
            .waiting
            .front()
            .filter(|_| self.not_before <= now || is_stuck)?;
        self.not_before = now + CLAIMED_FOR;
        Some(oldest.clone())
    }

    /// `pace` is the least time that the sink wants between two messages.
    pub fn settle(
        &mut self,
        sent: &Message,
        outcome: &Result<(), Failure>,
        pace: Duration,
        now: Timestamp,
    ) {
        let failure = outcome.as_ref().err();
        let again = failure.filter(|failure| self.attempts < failure.retries);
        let pause = again.map(|failure| {
            let doubling = Duration::from_secs(1 << self.attempts.min(16)).min(LONGEST_PAUSE);
            failure.wait.unwrap_or_default().max(doubling)
        });
        self.not_before = now + pause.unwrap_or_default().max(pace);
        self.attempts = again.map_or(0, |_| self.attempts + 1);
        self.failure = failure.map(|failure| match again {
            Some(_) => failure.why.clone(),
            None => format!("{}, so a message was dropped", failure.why),
        });
        if again.is_none() {
            self.waiting.retain(|message| message != sent);
        }
    }

    pub fn problem(&self) -> Option<String> {
        let failure = self.failure.as_ref()?;
        Some(match self.waiting.len() {
            0 => failure.clone(),
            count => format!("{failure}; {} to send", wording::count(count, "message")),
        })
    }
}
