//! The `[llm]` section: which model is used, where its key comes from, and what it may spend.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Deserializer};
use url::Url;

use super::{Access, McpServer, Provider};
use crate::wording;

const MIN_CONTEXT_WINDOW: u32 = 4096;
const MAX_STEPS: u32 = 200;
const MAX_SPAN: Duration = Duration::from_secs(24 * 3600);
pub(super) const BEDROCK_KEY: &str = "AWS_BEARER_TOKEN_BEDROCK";

#[derive(Debug, thiserror::Error)]
#[error("{setting}: {problem}")]
pub struct LlmSettingError {
    setting: String,
    problem: String,
}

pub(super) fn invalid(setting: &str, problem: impl Into<String>) -> LlmSettingError {
    LlmSettingError {
        setting: setting.to_owned(),
        problem: problem.into(),
    }
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields)]
pub struct Llm {
    pub provider: Option<Provider>,
    pub base_url: Option<String>,
    pub region: Option<String>,
    /// Naming a model is the operator's consent to send it cluster data.
    pub model: Option<String>,
    /// Only from the flag: a key does not belong in a file that gets shared.
    #[serde(skip)]
    pub api_key: Option<GivenKey>,
    pub api_key_env: Option<String>,
    pub api_key_command: Option<String>,
    pub auth_header: Option<String>,
    #[serde(skip)]
    pub has_bedrock_key: bool,
    pub headers: BTreeMap<String, String>,
    /// A header's name to the variable that holds its value.
    pub headers_env: BTreeMap<String, String>,
    pub ca_file: Option<PathBuf>,
    pub mcp_servers: Vec<McpServer>,
    #[serde(deserialize_with = "optional_span")]
    pub timeout: Option<Duration>,
    pub max_tokens: Option<u32>,
    pub context_window: Option<u32>,
    pub temperature: Option<f64>,
    pub reasoning_effort: Option<String>,
    pub prices: Option<Prices>,
    pub budget: LlmBudget,
    /// What the operator wants the model to know about this cluster.
    pub notes: Option<String>,
    /// Who owns a `namespace`, or a `namespace/workload`.
    pub owners: BTreeMap<String, String>,
    pub opening_message: Option<String>,
    pub stall_nudge: Option<String>,
    pub final_nudge: Option<String>,
}

/// US dollars for a million tokens.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(deny_unknown_fields)]
pub struct Prices {
    pub input: f64,
    pub output: f64,
    pub cached_input: Option<f64>,
}

/// Whatever is unset is derived from `steps`, so that no limit starves another.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields)]
pub struct LlmBudget {
    pub steps: u32,
    pub tokens: Option<u64>,
    pub cost: Option<f64>,
    #[serde(deserialize_with = "optional_span")]
    pub time: Option<Duration>,
    pub investigations_per_hour: u32,
    pub tokens_per_hour: Option<u64>,
    pub cost_per_hour: Option<f64>,
}

impl Default for LlmBudget {
    fn default() -> Self {
        Self {
            steps: 12,
            tokens: None,
            cost: None,
            time: None,
            investigations_per_hour: 30,
            tokens_per_hour: None,
            cost_per_hour: None,
        }
    }
}

/// The `--llm-*` flags, as typed.
#[derive(Clone, Debug, Default)]
pub struct LlmOverrides {
    pub provider: Option<String>,
    pub base_url: Option<String>,
    pub model: Option<String>,
    pub timeout: Option<String>,
    pub max_tokens: Option<String>,
    pub api_key: Option<GivenKey>,
}

/// A key from the command line. Its `Debug` form does not show it.
#[derive(Clone, Debug)]
pub struct GivenKey(pub SecretString);

impl From<String> for GivenKey {
    fn from(key: String) -> Self {
        Self(key.trim().into())
    }
}

impl PartialEq for GivenKey {
    fn eq(&self, other: &Self) -> bool {
        self.0.expose_secret() == other.0.expose_secret()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum KeySource {
    Given(GivenKey),
    /// The operator named this variable, so it must be set.
    Variable(String),
    Command(String),
    /// The usual variable of the vendor whose own server is being called.
    Vendor(&'static str),
    /// Requests are signed, with whatever AWS's own chain finds.
    Aws,
    None,
}

impl Llm {
    /// Lays the variables `{prefix}_PROVIDER`, `_BASE_URL`, `_MODEL`, `_TIMEOUT`, `_MAX_TOKENS`
    /// and `_API_KEY` over the file's settings, then the flags, and checks the result.
    pub fn overridden(
        mut self,
        prefix: &str,
        env: &dyn Fn(&str) -> Option<String>,
        flags: &LlmOverrides,
    ) -> Result<Self, LlmSettingError> {
        let of_aws = |name: &str| filled(env(name).as_deref());
        self.region = filled(self.region.as_deref())
            .or_else(|| of_aws("AWS_REGION"))
            .or_else(|| of_aws("AWS_DEFAULT_REGION"));
        self.has_bedrock_key = of_aws(BEDROCK_KEY).is_some();
        let chose_a_server = self.model.is_some() || self.base_url.is_some();
        let server = self.endpoint().ok().map(|url| url.origin());
        let given = |flag: &Option<String>, name: &str| {
            let variable = format!("{prefix}_{}", name.to_uppercase().replace('-', "_"));
            let from_flag = filled(flag.as_deref()).map(|value| (format!("--llm-{name}"), value));
            from_flag.or_else(|| filled(env(&variable).as_deref()).map(|value| (variable, value)))
        };
        if let Some((from, name)) = given(&flags.provider, "provider") {
            self.provider = Some(name.parse().map_err(|why: String| invalid(&from, why))?);
        }
        if let Some((from, url)) = given(&flags.base_url, "base-url") {
            parse_url(&url).map_err(|why| invalid(&from, why))?;
            self.base_url = Some(url);
        }
        if let Some((from, span)) = given(&flags.timeout, "timeout") {
            self.timeout = Some(parse_span(&span).map_err(|why| invalid(&from, why))?);
        }
        if let Some((from, count)) = given(&flags.max_tokens, "max-tokens") {
            let positive = count.parse().ok().filter(|count| *count > 0);
            let problem = || invalid(&from, format!("{count:?} is not a count, such as 4096"));
            self.max_tokens = Some(positive.ok_or_else(problem)?);
        }
        let named = given(&flags.model, "model").map(|(_, model)| model);
        self.model = named.or_else(|| filled(self.model.as_deref()));

        // The file's key was meant for the file's server.
        if chose_a_server && server != Some(self.endpoint()?.origin()) {
            (self.api_key_env, self.api_key_command, self.auth_header) = (None, None, None);
            (self.headers, self.headers_env) = Default::default();
        }
        if let Some((variable, _)) = given(&None, "api-key") {
            (self.api_key_env, self.api_key_command) = (Some(variable), None);
        }
        self.api_key = flags
            .api_key
            .clone()
            .filter(|key| !key.0.expose_secret().is_empty());
        self.check()?;
        Ok(self)
    }

    fn check(&self) -> Result<(), LlmSettingError> {
        self.endpoint()?;
        McpServer::check(&self.mcp_servers)?;
        let ensure = |holds: bool, setting: &str, problem: &str| {
            if holds {
                Ok(())
            } else {
                Err(invalid(setting, problem))
            }
        };
        ensure(
            self.api_key_env.is_none() || self.api_key_command.is_none(),
            "llm.api_key_command",
            "llm.api_key_env is set too: keep one of them",
        )?;
        ensure(
            self.api_key_env.as_deref().is_none_or(is_variable_name),
            "llm.api_key_env",
            "give the name of a variable, such as MY_MODEL_KEY, and not the key itself",
        )?;
        ensure(
            self.context_window() >= MIN_CONTEXT_WINDOW,
            "llm.context_window",
            "the prompts need at least 4096 tokens, and 8192 or more works better",
        )?;
        ensure(
            self.max_tokens() > 0 && self.max_tokens() < self.context_window(),
            "llm.max_tokens",
            "must be above 0 and below llm.context_window",
        )?;
        ensure(
            (1..=MAX_STEPS).contains(&self.budget.steps),
            "llm.budget.steps",
            "must be from 1 to 200",
        )?;
        let costs = [self.budget.cost, self.budget.cost_per_hour];
        ensure(
            self.prices.is_some() || costs.iter().all(Option::is_none),
            "llm.budget",
            "a limit on cost needs [llm.prices] with input and output, in dollars a million tokens",
        )?;
        let prices = self
            .prices
            .iter()
            .flat_map(|p| [Some(p.input), Some(p.output), p.cached_input]);
        let mut numbers = prices.chain(costs).chain([self.temperature]).flatten();
        ensure(
            numbers.all(|number| number.is_finite() && number >= 0.0),
            "llm",
            "prices, costs and temperature must be numbers from 0 up",
        )
    }

    pub fn is_enabled(&self) -> bool {
        self.model.is_some()
    }

    pub fn key_source(&self) -> KeySource {
        if let Some(key) = &self.api_key {
            return KeySource::Given(key.clone());
        }
        match (&self.api_key_env, &self.api_key_command) {
            (Some(variable), _) => KeySource::Variable(variable.clone()),
            (None, Some(command)) => KeySource::Command(command.clone()),
            (None, None) => self.usual_key(),
        }
    }

    /// What a gateway in front of the model wants.
    pub fn access(&self) -> Access {
        Access {
            headers: self.headers.clone(),
            headers_env: self.headers_env.clone(),
            ca_file: self.ca_file.clone(),
            token_env: None,
        }
    }

    /// How long one reply may take, retries included.
    pub fn timeout(&self) -> Duration {
        self.timeout.unwrap_or(Duration::from_secs(120))
    }

    pub fn context_window(&self) -> u32 {
        let room_for_replies = self.max_tokens.unwrap_or(0).saturating_mul(2);
        self.context_window
            .unwrap_or(room_for_replies.max(self.usual_window()))
    }

    pub fn max_tokens(&self) -> u32 {
        self.max_tokens
            .unwrap_or_else(|| (self.context_window() / 8).clamp(768, 8192))
    }
}

fn filled(value: Option<&str>) -> Option<String> {
    value
        .map(str::trim)
        .filter(|value| !value.is_empty())
        .map(str::to_owned)
}

fn is_variable_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// The error never repeats the URL, which may hold a credential.
pub(super) fn parse_url(url: &str) -> Result<Url, &'static str> {
    Url::parse(url.trim())
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https") && url.has_host())
        .ok_or("not an http or https URL, such as http://localhost:11434/v1")
}

/// A span such as `90s`, or a bare number of seconds.
fn parse_span(span: &str) -> Result<Duration, String> {
    let seconds = span
        .trim()
        .parse()
        .ok()
        .and_then(|s| Duration::try_from_secs_f64(s).ok());
    seconds
        .or_else(|| wording::parse_span(span).ok())
        .filter(|parsed| !parsed.is_zero() && *parsed <= MAX_SPAN)
        .ok_or_else(|| {
            format!("{span:?} is not a time above zero and up to 24h, such as 90s or 2m")
        })
}

pub(super) fn optional_span<'de, D: Deserializer<'de>>(
    input: D,
) -> Result<Option<Duration>, D::Error> {
    let span = match toml::Value::deserialize(input)? {
        toml::Value::String(span) => span,
        other => other.to_string(),
    };
    parse_span(&span)
        .map(Some)
        .map_err(serde::de::Error::custom)
}

#[cfg(test)]
#[path = "llm_tests.rs"]
mod tests;
