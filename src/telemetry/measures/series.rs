//! One measure of one workload or node over time.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

use crate::k8s::Target;
use crate::telemetry::{Metric, Window};

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Display, EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Measure {
    RequestRate,
    ErrorRatio,
    /// Only where there is no histogram.
    LatencyMean,
    #[strum(serialize = "latency_p50")]
    LatencyP50,
    #[strum(serialize = "latency_p90")]
    LatencyP90,
    #[strum(serialize = "latency_p95")]
    LatencyP95,
    #[strum(serialize = "latency_p99")]
    LatencyP99,
    CpuCores,
    /// Seconds a second.
    CpuThrottled,
    MemoryBytes,
    PacketsIn,
    PacketsOut,
    CpuRatio,
    MemoryRatio,
    TcpRetransmits,
}

impl Measure {
    pub fn is_latency(self) -> bool {
        (Self::LatencyMean..=Self::LatencyP99).contains(&self)
    }

    pub fn is_of_requests(self) -> bool {
        self <= Self::LatencyP99
    }

    /// Its name in a sentence.
    pub fn words(self) -> String {
        match self.to_string().strip_prefix("latency_") {
            Some(statistic) => format!("{statistic} latency"),
            None => self.to_string().replace('_', " "),
        }
    }

    /// A value with its unit: `240ms`, `31%`, `4.2/s`.
    pub fn show(self, value: f64) -> String {
        let round = |value: f64| match value {
            10.0.. => format!("{value:.0}"),
            _ => format!("{value:.1e}").parse().unwrap_or(value).to_string(),
        };
        match self {
            _ if self.is_latency() && value < 1.0 => format!("{}ms", round(value * 1e3)),
            _ if self.is_latency() => format!("{}s", round(value)),
            Self::ErrorRatio | Self::CpuRatio | Self::MemoryRatio => {
                format!("{}%", round(value * 100.0))
            }
            Self::CpuCores => format!("{:.0}m", value * 1e3),
            Self::CpuThrottled => format!("{value:.2}s/s"),
            Self::MemoryBytes => crate::k8s::bytes_quantity(value),
            _ => format!("{}/s", round(value)),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Written", into = "Written")]
pub struct Measured {
    pub target: Target,
    pub measure: Measure,
    pub start: Timestamp,
    pub step_seconds: u32,
    /// `None` where there is no sample, as for the latency of an idle server.
    pub values: Vec<Option<f64>>,
}

impl Measured {
    pub(super) fn sampled(target: Target, measure: Measure, window: Window, of: &Metric) -> Self {
        let (start, step) = (window.first_sample(), window.step());
        let mut values = vec![None; ((window.end - start) / step + 1) as usize];
        for (at, value) in &of.points {
            let index = usize::try_from(at.saturating_sub(start) / step).ok();
            if let Some(slot) = index.and_then(|index| values.get_mut(index)) {
                *slot = Some(*value).filter(|value| value.is_finite());
            }
        }
        Self {
            target,
            measure,
            start: Timestamp::from_second(start).unwrap_or_default(),
            step_seconds: step as u32,
            values,
        }
    }

    /// Unix seconds and values. No request takes no time, so a latency of 0 is no sample.
    pub fn points(&self) -> Vec<(i64, f64)> {
        let times =
            (0..).map(|index| self.start.as_second() + index * i64::from(self.step_seconds));
        let known = times
            .zip(&self.values)
            .filter_map(|(at, value)| Some((at, (*value)?)));
        let is_sample = |value: f64| value > 0.0 || (value == 0.0 && !self.measure.is_latency());
        known.filter(|(_, value)| is_sample(*value)).collect()
    }
}

/// As a snapshot holds it.
#[derive(Serialize, Deserialize)]
struct Written {
    #[serde(default)]
    namespace: String,
    target: String,
    measure: Measure,
    start: Timestamp,
    step_seconds: u32,
    values: Vec<Option<f64>>,
}

impl TryFrom<Written> for Measured {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        let target = Target::parse(&written.target, &written.namespace);
        Ok(Self {
            target: target.map_err(|error| error.to_string())?,
            measure: written.measure,
            start: written.start,
            step_seconds: written.step_seconds.max(1),
            values: written.values,
        })
    }
}

impl From<Measured> for Written {
    fn from(series: Measured) -> Self {
        Self {
            target: series.target.to_string(),
            namespace: series.target.namespace,
            measure: series.measure,
            start: series.start,
            step_seconds: series.step_seconds,
            values: series.values,
        }
    }
}
