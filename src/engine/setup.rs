//! What the engine is to run on, and with which settings.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::Error;
use crate::cluster::{self, Cluster};
use crate::config::{self, Config, Context, Llm};
use crate::policy::{self, Mode};
use crate::prompts::Prompts;
use crate::store::Store;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Ground {
    Live,
    Snapshot(PathBuf),
    Demo,
}

#[derive(Debug, Clone)]
pub struct Setup {
    pub config: Arc<Config>,
    pub ground: Ground,
    pub options: cluster::Options,
    /// Several contexts for one queue, in place of the one in `options`.
    pub contexts: Vec<String>,
    /// In place of the config's.
    pub mode: Option<Mode>,
}

impl Setup {
    /// The setup of each cluster in the queue.
    pub fn each(&self) -> Vec<Self> {
        if self.contexts.is_empty() || self.ground != Ground::Live {
            return vec![self.clone()];
        }
        let alone = |name: &String| {
            let mut setup = Self {
                contexts: Vec::new(),
                ..self.clone()
            };
            setup.options.context = Some(name.clone());
            setup
        };
        self.contexts.iter().map(alone).collect()
    }

    pub async fn connect(&self) -> Result<Cluster, cluster::Error> {
        let recording = match &self.ground {
            Ground::Live => return Cluster::connect(&self.options).await,
            Ground::Snapshot(path) => Cluster::open_snapshot(path)?,
            Ground::Demo => Cluster::demo()?,
        };
        let namespaces = &self.options.namespaces;
        Ok(if namespaces.is_empty() {
            recording
        } else {
            recording.with_namespaces(namespaces)
        })
    }

    /// What was learnt from a recording never mixes with what was learnt from a cluster.
    pub fn open_store(&self) -> Result<Store, Error> {
        Ok(match self.ground {
            Ground::Live => Store::open(&config::state_folder()?)?,
            Ground::Snapshot(_) => Store::open_for_snapshots(&config::state_folder()?)?,
            Ground::Demo => Store::in_memory()?,
        })
    }

    pub fn settings(&self, context: &str) -> Context {
        let mut settings = match self.ground {
            Ground::Live => self.config.context(context).clone(),
            Ground::Snapshot(_) => Context {
                telemetry: config::Telemetry::default(),
                ..self.config.context(context).clone()
            },
            Ground::Demo => Context {
                policy: demo_policy(),
                ..Context::default()
            },
        };
        settings.policy.mode = self.mode.unwrap_or(settings.policy.mode);
        settings
    }

    pub fn llm(&self, context: &str) -> Llm {
        let Config { llm, .. } = &*self.config;
        Llm {
            notes: self
                .config
                .context(context)
                .notes
                .clone()
                .or_else(|| llm.notes.clone()),
            ..llm.clone()
        }
    }

    pub fn prompts(&self, context: &str) -> Prompts {
        Prompts::load(self.config.prompt_folder.as_deref(), &self.llm(context))
    }
}

/// Nobody watches a demo for a quarter of an hour.
fn demo_policy() -> policy::Settings {
    let verify_after = [5, 15, 40].map(Duration::from_secs).into();
    policy::Settings {
        verify_after,
        stable_for: Duration::from_secs(3),
        ..policy::Settings::default()
    }
}
