//! The `[policy]` table. Every value is checked as it is read, so that a mistake is an error on
//! its own line and never a looser policy.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use strum::{Display, EnumString, VariantNames};

use super::window::Window;
use crate::incident::{ActionType, Tier};
use crate::wording;

const MINUTE: Duration = Duration::from_secs(60);
const HOUR: Duration = Duration::from_secs(3600);
const LONGEST_SPAN: Duration = Duration::from_secs(366 * 24 * 3600);

/// From the strictest to the loosest.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Mode {
    Observe,
    DryRun,
    #[default]
    Approve,
    Auto,
}

#[derive(Clone, Debug, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub mode: Mode,
    /// When set, the only namespaces in which anything is changed.
    #[serde(deserialize_with = "some_namespaces")]
    pub namespaces: Option<Vec<String>>,
    #[serde(deserialize_with = "namespaces")]
    pub protected_namespaces: Vec<String>,
    /// The most Ready pods that one action may disturb.
    pub max_ready_pods: u32,
    #[serde(deserialize_with = "span")]
    pub cooldown: Duration,
    #[serde(deserialize_with = "span")]
    pub quarantine: Duration,
    /// This many like actions that did not last, within `quarantine_window`, start a quarantine.
    #[serde(deserialize_with = "at_least_one")]
    pub quarantine_after: u32,
    #[serde(deserialize_with = "span")]
    pub quarantine_window: Duration,
    pub actions_per_incident: u32,
    pub actions_per_hour: u32,
    /// The share of NotReady nodes that is a wide outage.
    #[serde(deserialize_with = "percent")]
    pub outage_percent: u32,
    /// Smaller clusters have no wide outages.
    pub outage_min_nodes: u32,
    pub maintenance: Vec<Window>,
    /// Raises a type's tier above the action table's. It never lowers one.
    pub risk: BTreeMap<ActionType, Tier>,
    pub auto: Auto,
    #[serde(deserialize_with = "span")]
    pub proposal_lifetime: Duration,
    /// When an action is checked, counted from its write. The last check is final.
    #[serde(deserialize_with = "schedule")]
    pub verify_after: Vec<Duration>,
    /// How long pods must have been Ready, without a restart, to count as healthy.
    #[serde(deserialize_with = "span")]
    pub stable_for: Duration,
}

/// What `auto` mode may run by itself: these types, in these namespaces.
#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields)]
pub struct Auto {
    pub types: Vec<ActionType>,
    #[serde(deserialize_with = "namespaces")]
    pub namespaces: Vec<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            mode: Mode::Approve,
            namespaces: None,
            protected_namespaces: ["kube-system", "kube-public", "kube-node-lease"]
                .map(String::from)
                .into(),
            max_ready_pods: 10,
            cooldown: 15 * MINUTE,
            quarantine: 24 * HOUR,
            quarantine_after: 3,
            quarantine_window: 2 * HOUR,
            actions_per_incident: 3,
            actions_per_hour: 10,
            outage_percent: 33,
            outage_min_nodes: 3,
            maintenance: Vec::new(),
            risk: BTreeMap::new(),
            auto: Auto::default(),
            proposal_lifetime: HOUR,
            verify_after: vec![MINUTE, 5 * MINUTE, 15 * MINUTE],
            stable_for: Duration::from_secs(30),
        }
    }
}

fn parse_span(written: &str) -> Result<Duration, String> {
    match wording::parse_span(written) {
        Ok(span) if span <= LONGEST_SPAN => Ok(span),
        Ok(_) => Err(format!("{written:?} is longer than a year")),
        Err(error) => Err(error.to_string()),
    }
}

fn span<'de, D: Deserializer<'de>>(input: D) -> Result<Duration, D::Error> {
    parse_span(&String::deserialize(input)?).map_err(D::Error::custom)
}

fn schedule<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Duration>, D::Error> {
    let times = Vec::<String>::deserialize(input)?
        .iter()
        .map(|time| parse_span(time))
        .collect::<Result<Vec<_>, _>>()
        .map_err(D::Error::custom)?;
    if times.is_empty() || !times.is_sorted_by(|a, b| a < b) {
        return Err(D::Error::custom(
            r#"give one or more times, each later than the last, such as ["1m", "5m", "15m"]"#,
        ));
    }
    Ok(times)
}

/// A pattern or a capital letter would match nothing, and so protect nothing.
fn namespaces<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    let names = Vec::<String>::deserialize(input)?;
    let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    match names
        .iter()
        .find(|name| name.is_empty() || !name.chars().all(allowed))
    {
        Some(name) => Err(D::Error::custom(format!(
            "{name:?} is not a namespace: list each one by its exact name, without patterns"
        ))),
        None => Ok(names),
    }
}

fn some_namespaces<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Vec<String>>, D::Error> {
    namespaces(input).map(Some)
}

fn at_least_one<'de, D: Deserializer<'de>>(input: D) -> Result<u32, D::Error> {
    match u32::deserialize(input)? {
        0 => Err(D::Error::custom("this must be at least 1")),
        count => Ok(count),
    }
}

fn percent<'de, D: Deserializer<'de>>(input: D) -> Result<u32, D::Error> {
    match u32::deserialize(input)? {
        share @ 1..=100 => Ok(share),
        _ => Err(D::Error::custom("this must be from 1 to 100")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_empty_table_is_the_default_policy() {
        assert_eq!(toml::from_str::<Settings>(""), Ok(Settings::default()));
    }

    #[test]
    fn a_mistake_is_an_error_on_its_own_line() {
        for mistake in [
            r#"mode = "yolo""#,
            r#"cooldwn = "1h""#,
            r#"cooldown = "soon""#,
            r#"cooldown = "9000h""#,
            "cooldown = 15",
            "max_ready_pods = -1",
            "quarantine_after = 0",
            "outage_percent = 101",
            r#"protected_namespaces = ["kube-*"]"#,
            r#"namespaces = ["Shop"]"#,
            "verify_after = []",
            r#"verify_after = ["5m", "1m"]"#,
            r#"auto.types = ["delete_namespace"]"#,
            r#"auto.namespace = ["shop"]"#,
            r#"risk.scale_workload = "tiny""#,
            r#"maintenance = [{ from = "25:00", to = "02:00" }]"#,
            r#"maintenance = [{ from = "22:00", to = "22:00" }]"#,
            r#"maintenance = [{ from = "22:00", to = "02:00", days = ["someday"] }]"#,
            r#"maintenance = [{ from = "22:00", to = "02:00", time_zone = "Mars/Olympus" }]"#,
            r#"maintenance = [{ from = "2026-03-02T00:00:00Z", to = "2026-03-01T00:00:00Z" }]"#,
        ] {
            let file = format!("actions_per_hour = 5\n{mistake}\n");
            let error = toml::from_str::<Settings>(&file).expect_err(mistake);
            assert!(error.to_string().contains("line 2"), "{mistake}: {error}");
        }
    }
}
