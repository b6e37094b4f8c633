//! The running service: commands in, events out. The console and the headless commands both drive it.
//!
//! A [`Session`] is everything that belongs to one cluster. The headless commands use one directly.
//! [`start`] keeps one running, with its watch and its timers, behind a [`Handle`].

mod alerts;
mod checkup;
mod commands;
mod inquiry;
mod ledger;
mod lifecycle;
mod observe;
mod once;
mod outbox;
mod panes;
mod proposals;
mod protocol;
mod service;
mod session;
mod setup;
mod shift;
mod status;
mod tail;
#[cfg(test)]
mod tests;

pub use checkup::{Checkup, Grade, check};
pub use once::Scan;
pub use protocol::*;
pub use service::start;
pub use session::{Error, Session};
pub use setup::{Ground, Setup};

/// Hears every event, and must not block.
pub type Listener = std::sync::Arc<dyn Fn(Event) + Send + Sync>;
