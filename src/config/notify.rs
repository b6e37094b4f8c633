//! The `[[notify]]` sections: who is told of incidents.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use globset::{Glob, GlobMatcher};
use serde::Deserialize;
use url::Url;

use super::Access;
use crate::incident::{Effect, Severity};
use crate::wording;

const PAGERDUTY: &str = "https://events.pagerduty.com/v2/enqueue";

#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "Written")]
pub struct Notify {
    /// What messages about it call it.
    pub name: String,
    pub sink: Sink,
    pub min_impact: Effect,
    pub min_severity: Option<Severity>,
    /// Empty means all.
    pub namespaces: Vec<GlobMatcher>,
    /// How long an incident must be over before that is told.
    pub resolve_after: Duration,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Sink {
    Webhook(Address, Access),
    Slack(Address),
    /// With the variable that holds the routing key.
    PagerDuty(Address, String),
    Command(Vec<String>),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Address {
    Written(Url),
    /// The variable that holds it, for one that is a secret.
    Variable(String),
}

#[derive(Clone, Copy, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
enum Type {
    Webhook,
    Slack,
    Pagerduty,
    Command,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    r#type: Type,
    name: Option<String>,
    url: Option<String>,
    url_env: Option<String>,
    routing_key_env: Option<String>,
    command: Option<Vec<String>>,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    #[serde(default)]
    headers_env: BTreeMap<String, String>,
    token_env: Option<String>,
    ca_file: Option<PathBuf>,
    #[serde(default)]
    min_impact: Effect,
    min_severity: Option<Severity>,
    #[serde(default)]
    namespaces: Vec<String>,
    resolve_after: Option<String>,
}

/// An http or https address.
pub fn web_address(written: &str) -> Option<Url> {
    let url = Url::parse(written).ok();
    url.filter(|url| matches!(url.scheme(), "http" | "https"))
}

impl TryFrom<Written> for Notify {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        let access = Access {
            headers: written.headers,
            headers_env: written.headers_env,
            token_env: written.token_env,
            ca_file: written.ca_file,
        };
        let parsed = |url: &str| {
            let url = web_address(url).ok_or("`url` must be an http or https address");
            url.map(Address::Written)
        };
        let address = match (written.url, written.url_env) {
            (Some(_), Some(_)) => return Err("give either `url` or `url_env`".into()),
            (Some(url), None) => Some(parsed(&url)?),
            (None, variable) => variable.map(Address::Variable),
        };
        let is_plain = access == Access::default();
        let sink = match (
            written.r#type,
            address,
            written.routing_key_env,
            written.command,
        ) {
            (Type::Webhook, Some(address), None, None) => Ok(Sink::Webhook(address, access)),
            (Type::Webhook, ..) => Err("`url` or `url_env`, and may have headers and a token"),
            (Type::Slack, Some(address @ Address::Variable(_)), None, None) if is_plain => {
                Ok(Sink::Slack(address))
            }
            (Type::Slack, ..) => {
                Err("`url_env`, the variable with the webhook's address, which is a secret")
            }
            (Type::Pagerduty, address, Some(key), None) if is_plain => Ok(Sink::PagerDuty(
                address.map_or_else(|| parsed(PAGERDUTY), Ok)?,
                key,
            )),
            (Type::Pagerduty, ..) => Err("`routing_key_env`, and may have a `url`"),
            (Type::Command, None, None, Some(words)) if is_plain && !words.is_empty() => {
                Ok(Sink::Command(words))
            }
            (Type::Command, ..) => Err("`command`, a list of a program and its arguments"),
        };
        let kind = written.r#type;
        let globs = written.namespaces.iter().map(|pattern| Glob::new(pattern));
        let globs: Result<Vec<_>, _> = globs.map(|glob| Ok(glob?.compile_matcher())).collect();
        let wait = wording::parse_span(written.resolve_after.as_deref().unwrap_or("20s"));
        Ok(Self {
            sink: sink.map_err(|keys| format!("type \"{kind}\" takes {keys}"))?,
            name: written.name.unwrap_or_else(|| kind.to_string()),
            min_impact: written.min_impact,
            min_severity: written.min_severity,
            namespaces: globs.map_err(|error: globset::Error| error.to_string())?,
            resolve_after: wait.map_err(|error| error.to_string())?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mistakes_are_named() {
        for (written, complaint) in [
            ("type = 'email'", "`pagerduty`"),
            ("type = 'webhook'", "`url` or `url_env`"),
            ("type = 'webhook'\nurl = 'hooks.test'", "http or https"),
            (
                "type = 'slack'\nurl = 'https://hooks.test/T1/B2/x'",
                "`url_env`",
            ),
            (
                "type = 'pagerduty'\nrouting_key = 'abc'",
                "`routing_key_env`",
            ),
            ("type = 'command'\ncommand = []", "a program"),
            (
                "type = 'command'\ncommand = ['x']\nmin_impact = 'bad'",
                "`degraded`",
            ),
        ] {
            let error = toml::from_str::<Notify>(written).unwrap_err();
            assert!(error.message().contains(complaint), "{error}");
        }
    }
}
