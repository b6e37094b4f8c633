//! The debug log. It takes only our own events, since libraries log headers, and each line is redacted on its way out.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::Mutex;

use anyhow::{Context, Result};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::text;

pub fn start(path: &Path) -> Result<()> {
    let file = OpenOptions::new()
        .create(true)
        .append(true)
        .mode(0o600)
        .open(path)
        .with_context(|| format!("cannot write the debug log {}", path.display()))?;
    let lines = tracing_subscriber::fmt()
        .with_max_level(Level::DEBUG)
        .with_writer(Mutex::new(Redacting(file)))
        .finish();
    tracing::subscriber::set_global_default(
        lines.with(Targets::new().with_target(env!("CARGO_CRATE_NAME"), Level::DEBUG)),
    )?;
    tracing::debug!(version = env!("CARGO_PKG_VERSION"), "started");
    Ok(())
}

/// The subscriber writes each event in one call, so no secret is split between two.
struct Redacting(File);

impl Write for Redacting {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        self.0
            .write_all(text::clean(&String::from_utf8_lossy(event)).as_bytes())?;
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
