//! Whether an incident's alerts have cleared.

use std::fmt;

use futures::future::try_join_all;
use jiff::Timestamp;

use super::measures::workload_of;
use super::{Labels, Source, Telemetry, quoted};
use crate::incident::{Alert, Muted};

const POD_LABELS: [&str; 4] = ["exported_pod", "pod", "k8s_pod_name", "pod_name"];
/// What changes when a pod is replaced, though the alert is the same.
const OF_ONE_POD: [&str; 11] = [
    "instance",
    "uid",
    "id",
    "name",
    "container_id",
    "image",
    "node",
    "pod_ip",
    "pod_template_hash",
    "controller_revision_hash",
    "k8s_pod_uid",
];

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum AlertState {
    Gone,
    /// With what was seen.
    Firing(String),
    /// They fire, and nobody is told.
    Silenced {
        until: Option<Timestamp>,
    },
    /// With why it cannot be told. This is never evidence of recovery.
    Unknown(String),
}

impl fmt::Display for AlertState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Gone => f.write_str("the alert has cleared"),
            Self::Firing(said) | Self::Unknown(said) => f.write_str(said),
            Self::Silenced { until: None } => f.write_str("silenced, and still firing"),
            Self::Silenced { until: Some(until) } => {
                write!(f, "silenced until {}", until.strftime("%F %R UTC"))
            }
        }
    }
}

impl AlertState {
    /// That of an incident's `own` alerts, given all that are `listed` now.
    pub fn among(own: &[Alert], listed: &[Alert]) -> Self {
        let is_own = |alert: &&Alert| own.iter().any(|own| own.fingerprint == alert.fingerprint);
        Self::of(listed.iter().filter(is_own))
    }

    fn of<'a>(alerts: impl Iterator<Item = &'a Alert>) -> Self {
        let mut ends = Vec::new();
        for alert in alerts.filter(|alert| alert.firing) {
            match alert.muted {
                Some(Muted::Silenced { until }) => ends.push(until),
                Some(Muted::Inhibited) => {
                    return Self::Firing(format!("{} still fires, inhibited", alert.name));
                }
                None => return Self::Firing(format!("{} is still firing", alert.name)),
            }
        }
        let soonest = ends.into_iter().min();
        soonest.map_or(Self::Gone, |until| Self::Silenced { until })
    }
}

impl Telemetry {
    /// Asks afresh about an incident's `own` alerts. `posted` are those that a webhook has not yet resolved.
    pub async fn alert_state(&self, own: &[Alert], posted: &[Alert]) -> AlertState {
        let Some(since) = own.iter().map(|alert| alert.since).min() else {
            return AlertState::Gone;
        };
        let mut listed = Vec::new();
        if self.has_alertmanager() {
            match self.alerts().await {
                Ok(alerts) => listed = alerts,
                Err(error) => return AlertState::Unknown(error.to_string()),
            }
        }
        let is_unlisted = |alert: &&Alert| {
            listed
                .iter()
                .all(|has| has.fingerprint != alert.fingerprint)
        };
        let all = listed.iter().chain(posted.iter().filter(is_unlisted));
        let is_own = |alert: &&Alert| {
            own.iter().any(|own| {
                own.fingerprint == alert.fingerprint
                    || (own.name == alert.name && lasting(&own.labels) == lasting(&alert.labels))
            })
        };
        match AlertState::of(all.filter(is_own)) {
            AlertState::Gone => {}
            state => return state,
        }
        if !self.has_alertmanager() && own.iter().any(|alert| !alert.posted) {
            return AlertState::Unknown("no Alertmanager is configured to ask".into());
        }
        if self.is_refilling_since(since).await {
            let why = "Alertmanager has just started, and may not have been sent the alert again";
            return AlertState::Unknown(why.into());
        }
        self.state_in_prometheus(own).await
    }

    /// Alertmanager is not told of a pending alert, and forgets those of a Prometheus that is down.
    async fn state_in_prometheus(&self, own: &[Alert]) -> AlertState {
        if !self.has(Source::Prometheus) {
            return AlertState::Gone;
        }
        let mut names: Vec<&str> = own.iter().map(|alert| alert.name.as_str()).collect();
        names.sort_unstable();
        names.dedup();
        let ask = async |name: &str| {
            let query = format!("ALERTS{{alertname={}}}", quoted(name));
            self.query(&query, None).await
        };
        let answers = match try_join_all(names.into_iter().map(ask)).await {
            Ok(answers) => answers,
            Err(error) => return AlertState::Unknown(error.to_string()),
        };
        for series in answers.iter().flat_map(|answer| &answer.found) {
            let labels = lasting(&series.labels);
            // External labels are on the alert alone, or on the series alone.
            let agrees = |alert: &&Alert| {
                let own = lasting(&alert.labels);
                labels.get("alertname") == Some(&alert.name)
                    && (labels.iter()).all(|(name, value)| own.get(name).is_none_or(|v| v == value))
            };
            if let Some(alert) = own.iter().find(agrees) {
                return AlertState::Firing(format!("the condition of {} still holds", alert.name));
            }
        }
        match answers.into_iter().find_map(|answer| answer.partial) {
            Some(why) => AlertState::Unknown(format!("Prometheus answered only in part: {why}")),
            None => AlertState::Gone,
        }
    }
}

/// The labels by which an alert is the same on a replacement pod, or at another severity.
fn lasting(labels: &Labels) -> Labels {
    let mut lasting = labels.clone();
    lasting.remove("severity");
    let pod = POD_LABELS
        .iter()
        .find_map(|name| labels.get_key_value(*name));
    match pod {
        // Each of these pods speaks for another node.
        Some((_, pod)) if pod.contains("node-exporter") => {}
        Some((name, pod)) => {
            lasting.retain(|name, _| !OF_ONE_POD.contains(&name.as_str()));
            lasting.insert(name.clone(), workload_of(pod).to_owned());
        }
        None => {}
    }
    lasting
}
