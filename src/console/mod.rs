//! The full-screen console. It talks only to the engine, and never waits for it.
//!
//! `runtime` turns the terminal and the engine into messages, `update` turns a message into a new
//! `state` and effects, and `view` turns the state into `sheet`s and paints them.

mod backend;
mod keymap;
mod runtime;
mod sheet;
mod state;
#[cfg(test)]
mod tests;
mod theme;
mod update;
mod view;

use std::path::{Path, PathBuf};

pub use backend::{Backend, Command, DiffInput};
pub use runtime::run;
pub use state::Tab;

use crate::cluster::Logins;
use crate::config;

#[derive(Debug, Default)]
pub struct Launch {
    pub settings: config::Console,
    /// Where the user's own themes are.
    pub theme_folder: Option<PathBuf>,
    pub first_tab: Tab,
    /// Sent to the engine at the start, such as a diff to load.
    pub commands: Vec<Command>,
    /// Made before the engine starts, so that no login plugin meets the screen.
    pub logins: Logins,
}

/// What is wrong with the key bindings and the theme. The console itself falls back to its defaults.
pub fn faults(settings: &config::Console, theme_folder: Option<&Path>) -> Vec<String> {
    let of_keys = keymap::Keymap::new(settings).err();
    let of_theme = theme::load(&settings.theme, theme_folder).err();
    of_keys
        .into_iter()
        .chain(of_theme.map(|problem| problem.to_string()))
        .collect()
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot use the terminal: {0}")]
    Terminal(#[from] std::io::Error),
    #[error(
        "the engine stopped unexpectedly; what was journalled is safe, so start Watchstand again"
    )]
    EngineStopped,
}
