//! Turns what clusters show into incidents, and answers requests about them. The console, the commands and MCP are its clients.
//!
//! An [`Engine`] takes requests and gives replies. Its `Fleet` holds one `ClusterRuntime` for each cluster. `Sources` say what a
//! cluster shows, and one `Reconciler` pass brings the incidents into line with that and starts the work that is due.
//! A one-off command runs passes until none has work left; [`Engine::start`] runs them for ever, and sends [`Event`]s.

mod archive;
mod background;
mod browse;
mod checkup;
mod decisions;
mod diagnosis;
mod error;
mod events;
mod fleet;
mod grouping;
mod incidents;
mod lifecycle;
mod observation;
mod opinion;
mod outbox;
mod overwritten;
mod proposals;
mod reconcile;
mod requested;
mod requests;
mod runtime;
mod scan;
mod schedule;
mod session;
mod setup;
mod sources;
mod status;

mod teammates;
#[cfg(test)]
mod tests;
mod watcher;
mod webhook;
mod work;

pub use archive::Archive;
pub use browse::*;
pub use checkup::{Checkup, Grade, check};
pub use decisions::Triage;
pub use error::Error;
pub use events::*;
pub use requests::{Document, Engine};
pub use scan::Scan;
pub use setup::{Ground, Setup};
