//! An alert from Alertmanager, and how grave its labels say that it is.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::Display;

use super::{Effect, Signal};

/// Its text was cleaned when it arrived.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Alert {
    pub fingerprint: String,
    pub name: String,
    pub firing: bool,
    pub since: Timestamp,
    pub labels: BTreeMap<String, String>,
    pub annotations: BTreeMap<String, String>,
    /// The PromQL expression, from the generator URL.
    pub expression: Option<String>,
    /// A muted alert still fires. It opens no incident, and ends none.
    pub muted: Option<Muted>,
    /// It came by webhook.
    pub posted: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Muted {
    Silenced { until: Option<Timestamp> },
    Inhibited,
}

/// The gravest last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Severity {
    Info,
    Warning,
    Critical,
}

impl Alert {
    /// Alertmanager posts a firing alert again every four hours by default, so one unheard of for longer has ended.
    pub const POSTED_LIFE: std::time::Duration = std::time::Duration::from_hours(5);

    /// From the label `severity` or `priority`. A level that is not known is a warning.
    pub fn severity(&self) -> Option<Severity> {
        let mut labels = ["severity", "priority"].into_iter();
        let level = labels.find_map(|name| self.labels.get(name))?;
        let level = level.to_lowercase().replace(['-', '_', ' '], "");
        let number = level.trim_start_matches(['p', 's', 'e', 'v']).parse::<u8>();
        Some(match (level.as_str(), number) {
            ("critical" | "crit" | "page" | "emergency" | "fatal" | "disaster", _)
            | (_, Ok(..=1)) => Severity::Critical,
            ("info" | "informational" | "notice" | "low" | "none", _) | (_, Ok(4..)) => {
                Severity::Info
            }
            _ => Severity::Warning,
        })
    }

    /// Whether a series with these labels is this alert's own. One expression serves every alert of its rule.
    pub fn is_of(&self, series: &BTreeMap<String, String>) -> bool {
        // A rule may set these itself, over the series' own.
        let mut labels = series
            .iter()
            .filter(|(name, _)| !["severity", "alertname"].contains(&name.as_str()));
        labels.all(|(name, value)| self.labels.get(name).is_none_or(|own| own == value))
    }

    /// What users feel, by the word of whoever wrote the rule.
    pub fn effect(&self) -> Effect {
        match self.severity() {
            Some(Severity::Critical) => Effect::Down,
            Some(Severity::Warning) | None => Effect::Degraded,
            Some(Severity::Info) => Effect::None,
        }
    }
}

impl Signal {
    /// That of its gravest alert.
    pub fn severity(&self) -> Option<Severity> {
        self.alerts.iter().filter_map(Alert::severity).max()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn severities_are_read_in_words_and_in_numbers() {
        let of = |name: &str, level: &str| {
            let labels = [(name.to_owned(), level.to_owned())].into();
            let alert = Alert {
                labels,
                ..Alert::default()
            };
            alert.severity()
        };
        assert_eq!(of("severity", "Critical"), Some(Severity::Critical));
        assert_eq!(of("severity", "SEV-1"), Some(Severity::Critical));
        assert_eq!(of("priority", "P3"), Some(Severity::Warning));
        assert_eq!(of("priority", "P5"), Some(Severity::Info));
        assert_eq!(of("severity", "ticket"), Some(Severity::Warning));
        assert_eq!(of("team", "critical"), None);
    }
}
