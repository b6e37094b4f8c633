pub mod cluster;
mod home;
pub mod model_server;
mod model_wire;
pub mod terminal;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use home::{Background, Home, Run};

/// Only a hang should ever reach it.
pub const PATIENCE: Duration = Duration::from_secs(240);

/// A file of the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Looks until `look` succeeds, and fails with what it last saw if that never happens.
#[track_caller]
pub fn until<T>(what: &str, mut look: impl FnMut() -> Result<T, String>) -> T {
    let started = Instant::now();
    loop {
        match look() {
            Ok(found) => return found,
            Err(seen) => assert!(
                started.elapsed() < PATIENCE,
                "gave up waiting until {what}; last seen:\n{seen}"
            ),
        }
        // Long waits look less often, to leave the machine to what they wait for.
        std::thread::sleep(
            (started.elapsed() / 4).clamp(Duration::from_millis(20), Duration::from_secs(2)),
        );
    }
}

/// For [`until`]: succeeds if `holds`, and otherwise reports `seen`.
pub fn holds(holds: bool, seen: impl ToString) -> Result<(), String> {
    if holds { Ok(()) } else { Err(seen.to_string()) }
}
