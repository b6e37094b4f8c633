//! The flags that every command takes.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use crate::config::GivenKey;
use crate::policy::Mode;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, ValueEnum, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Format {
    #[default]
    Text,
    Json,
    #[value(alias = "md")]
    Markdown,
    Sarif,
}

#[derive(Debug, Clone, Args)]
#[command(next_help_heading = "Common options")]
pub struct Flags {
    /// The kube context [default: the current one]
    #[arg(long, global = true, value_name = "NAME")]
    pub context: Option<String>,
    /// Several kube contexts, in one queue
    #[arg(long, global = true, value_name = "A,B", value_delimiter = ',', conflicts_with_all = ["context", "snapshot"])]
    pub contexts: Vec<String>,
    /// The kubeconfig [default: KUBECONFIG, then ~/.kube/config]
    #[arg(long, global = true, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
    /// Impersonate this user or service account
    #[arg(long = "as", global = true, value_name = "USER")]
    pub as_user: Option<String>,
    /// Impersonate this group too; repeatable
    #[arg(long = "as-group", global = true, value_name = "GROUP")]
    pub as_groups: Vec<String>,
    /// Look only in this namespace; repeatable [default: every namespace]
    #[arg(
        short,
        long = "namespace",
        global = true,
        value_name = "NAME",
        value_delimiter = ','
    )]
    pub namespaces: Vec<String>,
    /// Look in every namespace
    #[arg(short = 'A', long, global = true)]
    pub all_namespaces: bool,
    /// `diff` also writes markdown, and `lint` sarif
    #[arg(
        short,
        long,
        global = true,
        value_name = "FORMAT",
        default_value_t,
        ignore_case = true
    )]
    pub output: Format,
    /// Never write to the cluster, as in observe mode
    #[arg(long, global = true)]
    pub read_only: bool,
    /// observe, dry-run, approve or auto, in place of the config's
    #[arg(long, global = true, value_name = "MODE")]
    pub mode: Option<Mode>,
    /// The config file [default: WATCHSTAND_CONFIG, then ~/.config/watchstand/config.toml]
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Read a recording from `watchstand snapshot`, in place of a cluster
    #[arg(long, global = true, value_name = "FILE")]
    pub snapshot: Option<PathBuf>,
    /// terminal, dark, light, high-contrast, colour-blind, or your own
    #[arg(long, global = true, value_name = "NAME")]
    pub theme: Option<String>,
    /// Append a redacted debug log to this file
    #[arg(
        long,
        global = true,
        value_name = "FILE",
        env = "WATCHSTAND_DEBUG_LOG",
        hide_env_values = true
    )]
    pub debug_log: Option<PathBuf>,

    /// Use no model, even if one is configured
    #[arg(long, global = true, help_heading = "Model options")]
    pub no_llm: bool,
    /// openai (any Chat Completions server), openai-responses, anthropic, ollama, bedrock or vertex
    #[arg(
        long,
        global = true,
        value_name = "NAME",
        help_heading = "Model options"
    )]
    pub llm_provider: Option<String>,
    /// The server, such as http://localhost:11434/v1
    #[arg(
        long,
        global = true,
        value_name = "URL",
        help_heading = "Model options"
    )]
    pub llm_base_url: Option<String>,
    /// Naming a model is your consent to send it redacted cluster data
    #[arg(
        long,
        global = true,
        value_name = "NAME",
        help_heading = "Model options"
    )]
    pub llm_model: Option<String>,
    /// How long one reply may take, such as 90s
    #[arg(
        long,
        global = true,
        value_name = "TIME",
        help_heading = "Model options"
    )]
    pub llm_timeout: Option<String>,
    /// The most tokens in one reply
    #[arg(
        long,
        global = true,
        value_name = "COUNT",
        help_heading = "Model options"
    )]
    pub llm_max_tokens: Option<String>,
    /// Other users can see it in `ps`, so prefer WATCHSTAND_LLM_API_KEY
    #[arg(
        long,
        global = true,
        value_name = "KEY",
        help_heading = "Model options"
    )]
    pub llm_api_key: Option<GivenKey>,
}
