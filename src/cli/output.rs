//! Results go to stdout, and everything else to stderr.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use anyhow::{Context, Result};
use serde::Serialize;

use crate::text;

/// Writes a result, ending in one newline. A reader that has left, such as `head`, is no error.
pub fn print(result: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match writeln!(stdout, "{}", result.strip_suffix('\n').unwrap_or(result))
        .and_then(|()| stdout.flush())
    {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to stdout"),
    }
}

pub fn print_json(result: &impl Serialize) -> Result<()> {
    print(&serde_json::to_string_pretty(result)?)
}

pub fn progress(message: impl Display) {
    let _ = writeln!(io::stderr(), "{}", text::clean(&message.to_string()));
}

pub fn warn(message: impl Display) {
    progress(format_args!("warning: {message}"));
}

pub fn error(error: &anyhow::Error) {
    tracing::debug!("failed: {error:#}");
    progress(format_args!("error: {}", explain(error)));
}

/// An error and its causes, without those that a message already quotes.
pub fn explain(error: &anyhow::Error) -> String {
    let whole =
        error
            .chain()
            .skip(1)
            .map(ToString::to_string)
            .fold(error.to_string(), |said, cause| {
                if said.contains(&cause) {
                    said
                } else {
                    format!("{said}: {cause}")
                }
            });
    text::clean(&whole)
}

pub fn has_colour() -> bool {
    io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}
