//! One tool call and what it showed.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::text::Clean;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Step {
    /// `s1`, `s2`, ...
    pub id: String,
    pub tool: String,
    pub arguments: Value,
    /// Exactly what the investigator was shown, after the `step_id` line.
    pub result: Clean,
    /// The result in a few words.
    pub headline: String,
    /// The result is an error, and so no evidence.
    pub failed: bool,
    pub millis: u64,
    pub series: Vec<Series>,
}

/// Numbers over time, for a chart.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Series {
    pub label: String,
    /// Unix seconds, and a finite value.
    pub points: Vec<(i64, f64)>,
    /// A ceiling to draw, such as a memory limit.
    pub limit: Option<f64>,
    /// The values are bytes.
    pub bytes: bool,
}
