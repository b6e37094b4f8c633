//! One run's flags, and the settings that follow from them.

use std::sync::{Arc, OnceLock};

use anyhow::{Result, bail};

use super::flags::{Flags, Format};
use super::{debug_log, output};
use crate::cluster::Options;
use crate::config::{Config, Llm, LlmOverrides};
use crate::engine::{Archive, Engine, Event, Ground, Setup, Work};
use crate::incident::Target;
use crate::policy::Mode;

pub struct Invocation {
    pub flags: Flags,
    engine: OnceLock<Engine>,
}

impl Invocation {
    pub fn start(mut flags: Flags) -> Result<Self> {
        if flags.all_namespaces {
            flags.namespaces.clear();
        }
        let mut named = std::collections::HashSet::new();
        flags
            .contexts
            .retain(|name| !name.is_empty() && named.insert(name.clone()));
        if let Some(path) = &flags.debug_log {
            debug_log::start(path)?;
        }
        Ok(Self {
            flags,
            engine: OnceLock::new(),
        })
    }

    /// The config file, with the environment and the flags laid over it.
    pub fn config(&self) -> Result<Config> {
        self.config_with_llm_variables(&["WATCHSTAND_LLM"])
    }

    /// As [`Self::config`], taking the model's variables under each prefix in turn, so that the last one wins.
    pub fn config_with_llm_variables(&self, prefixes: &[&str]) -> Result<Config> {
        let flags = self.flags.clone();
        let mut config = Config::load(flags.config.as_deref())?;
        config.logs.install();
        if let Some(theme) = flags.theme {
            config.console.theme = theme;
        }
        let overrides = LlmOverrides {
            provider: flags.llm_provider,
            base_url: flags.llm_base_url,
            model: flags.llm_model,
            timeout: flags.llm_timeout,
            max_tokens: flags.llm_max_tokens,
            api_key: flags.llm_api_key,
        };
        if flags.no_llm {
            config.llm = Llm {
                model: None,
                ..config.llm
            };
            return Ok(config);
        }
        for prefix in prefixes {
            config.llm =
                config
                    .llm
                    .overridden(prefix, &|name| std::env::var(name).ok(), &overrides)?;
        }
        Ok(config)
    }

    /// For a command that works on one cluster.
    pub fn setup(&self) -> Result<Setup> {
        match self.setup_with(self.config()?).each().as_slice() {
            [only] => Ok(only.clone()),
            _ => bail!("this command works on one cluster; pass --context in place of --contexts"),
        }
    }

    pub fn queue_setup(&self) -> Result<Setup> {
        Ok(self.queue_setup_with(self.config()?))
    }

    /// With the config's contexts, unless a flag names any.
    pub fn queue_setup_with(&self, config: Config) -> Setup {
        let mut setup = self.setup_with(config);
        if setup.contexts.is_empty() && setup.options.context.is_none() {
            setup.contexts.clone_from(&setup.config.queue.contexts);
        }
        setup
    }

    pub fn setup_with(&self, config: Config) -> Setup {
        let flags = self.flags.clone();
        Setup {
            config: Arc::new(config),
            ground: flags.snapshot.map_or(Ground::Live, Ground::Snapshot),
            options: Options {
                kubeconfig: flags.kubeconfig,
                context: flags.context,
                namespaces: flags.namespaces,
                as_user: flags.as_user,
                as_groups: flags.as_groups,
            },
            contexts: flags.contexts,
            mode: flags.read_only.then_some(Mode::Observe).or(flags.mode),
        }
    }

    /// It needs no cluster, and no config that can be read. What is wrong with the store is said afterwards.
    pub fn in_archive<T>(&self, request: impl FnOnce(&Archive) -> Result<T>) -> Result<T> {
        let archive = Archive::open(&self.setup_with(Config::default()))?;
        let answer = request(&archive);
        archive.warnings().iter().for_each(output::warn);
        answer
    }

    /// On every cluster of the queue.
    pub fn engine(&self) -> Result<Engine> {
        Ok(self.engine_with(self.queue_setup()?))
    }

    /// For a command that names an object, and so works on one cluster.
    pub fn engine_on_one(&self) -> Result<Engine> {
        Ok(self.engine_with(self.setup()?))
    }

    pub fn engine_with(&self, setup: Setup) -> Engine {
        self.engine
            .get_or_init(|| Engine::on_demand(setup, Arc::new(say_progress)))
            .clone()
    }

    /// Tells teammates what the command has decided.
    pub async fn finish(&self) {
        if let Some(engine) = self.engine.get() {
            engine.share().await.iter().for_each(output::warn);
        }
    }

    /// For a command on stored records, which must say what is wrong with the store.
    pub async fn engine_on_store(&self) -> Result<Engine> {
        let engine = self.engine()?;
        engine.store_warnings().await.iter().for_each(output::warn);
        Ok(engine)
    }

    /// The object that `KIND/NAME` and `-n` name. The engine fills in a namespace that is not given.
    pub fn target(&self, name: &str) -> Result<Target> {
        Ok(Target::parse(name, self.namespace()?.unwrap_or_default())?)
    }

    /// The namespace of a command that works on one object.
    pub fn namespace(&self) -> Result<Option<&str>> {
        match self.flags.namespaces.as_slice() {
            [] => Ok(None),
            [only] => Ok(Some(only)),
            _ => bail!("an object is in one namespace; pass -n once"),
        }
    }

    /// The output format, if this command writes it.
    pub fn format(&self, written: &[Format]) -> Result<Format> {
        let format = self.flags.output;
        if !written.contains(&format) {
            let names: Vec<_> = written.iter().map(Format::to_string).collect();
            bail!(
                "this command does not write {format}; pass -o {}",
                names.join(" or ")
            );
        }
        Ok(format)
    }

    /// For a command that writes text or JSON.
    pub fn wants_json(&self) -> Result<bool> {
        Ok(self.format(&[Format::Text, Format::Json])? == Format::Json)
    }
}

/// Only a model is slow enough to need it.
fn say_progress(event: Event) {
    if let Event::Working(id, Some(Work::Model)) = event {
        output::progress(format_args!("The model is investigating incident {id}."));
    }
}
