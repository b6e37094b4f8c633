//! Settings, and where they come from. Flags beat the environment, which beats the file.

mod console;
pub mod credentials;
mod file;
mod ignore;
mod llm;
mod mcp;
mod notify;
mod paths;
mod provider;
mod sections;
mod team;
mod telemetry;

use std::collections::BTreeMap;
use std::path::PathBuf;

pub use console::*;
pub use file::{Error, read_text};
pub use ignore::Ignore;
pub use llm::*;
pub use mcp::McpServer;
pub use notify::{Address, Notify, Sink, web_address};
pub use paths::state_folder;
pub use provider::Provider;
pub use sections::{Detection, Diff, Storage};
use serde::Deserialize;
pub use team::{Queue, Team};
pub use telemetry::*;

use crate::{lint, logs, policy};

/// Every setting at its default, commented.
pub const TEMPLATE: &str = include_str!("../../assets/config.toml");

#[derive(Debug, Clone, Default)]
pub struct Config {
    /// The file that was read, or where one would be.
    pub path: Option<PathBuf>,
    /// Where the user's prompt and runbook overrides are.
    pub prompt_folder: Option<PathBuf>,
    pub console: Console,
    pub llm: Llm,
    pub detection: Detection,
    pub ignore: Vec<Ignore>,
    pub notify: Vec<Notify>,
    pub queue: Queue,
    pub team: Team,
    pub store: Storage,
    pub diff: Diff,
    pub lint: lint::Settings,
    pub logs: logs::Entries,
    every_context: Context,
    contexts: BTreeMap<String, Context>,
}

/// What may differ from one kube context to another.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Context {
    pub production: bool,
    /// Told to the model, in place of `llm.notes`.
    pub notes: Option<String>,
    pub policy: policy::Settings,
    pub telemetry: Telemetry,
}

impl Config {
    pub fn context(&self, name: &str) -> &Context {
        self.contexts.get(name).unwrap_or(&self.every_context)
    }

    /// The contexts that have settings of their own.
    pub fn context_names(&self) -> impl Iterator<Item = &str> {
        self.contexts.keys().map(String::as_str)
    }

    /// Where the user's own themes are.
    pub fn theme_folder(&self) -> Option<PathBuf> {
        Some(self.path.as_ref()?.with_file_name("themes"))
    }
}
