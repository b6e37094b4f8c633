//! One run's flags, and the settings that follow from them.

use anyhow::{Result, bail};

use super::debug_log;
use super::flags::{Flags, Format};
use crate::config::{Config, Llm, LlmOverrides};

pub struct Invocation {
    pub flags: Flags,
}

impl Invocation {
    pub fn start(mut flags: Flags) -> Result<Self> {
        if flags.all_namespaces {
            flags.namespaces.clear();
        }
        if let Some(path) = &flags.debug_log {
            debug_log::start(path)?;
        }
        Ok(Self { flags })
    }

    /// The config file, with the environment and the flags laid over it.
    pub fn config(&self) -> Result<Config> {
        self.config_with_llm_variables(&["WATCHSTAND_LLM"])
    }

    /// As [`Self::config`], taking the model's variables under each prefix in turn, so that the last one wins.
    pub fn config_with_llm_variables(&self, prefixes: &[&str]) -> Result<Config> {
        let flags = self.flags.clone();
        let mut config = Config::load(flags.config.as_deref())?;
        if let Some(theme) = flags.theme {
            config.console.theme = theme;
        }
        let overrides = LlmOverrides {
            provider: flags.llm_provider,
            base_url: flags.llm_base_url,
            model: flags.llm_model,
            timeout: flags.llm_timeout,
            max_tokens: flags.llm_max_tokens,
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
