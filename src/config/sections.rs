//! The small sections of the config file.

use std::time::Duration;

use serde::Deserialize;

use crate::diff;
use crate::wording;

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Detection {
    /// How long a condition that may be an ordinary start or rollout must last.
    #[serde(deserialize_with = "span")]
    pub hold: Duration,
    /// How many logs of Ready pods may be read in a minute.
    pub log_reads: u16,
    /// How to judge custom resources, where the built-in reading is wrong.
    pub resources: crate::k8s::custom::Catalog,
}

impl Default for Detection {
    fn default() -> Self {
        Self {
            hold: Duration::from_secs(60),
            log_reads: 60,
            resources: Default::default(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Storage {
    #[serde(deserialize_with = "span")]
    pub retention: Duration,
}

impl Default for Storage {
    fn default() -> Self {
        Self {
            retention: Duration::from_secs(30 * 24 * 3600),
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Diff {
    /// The program and arguments whose output the diff pane shows.
    pub command: Vec<String>,
    pub waive: Vec<diff::Waiver>,
    pub kinds: Vec<diff::KindRow>,
}

impl Diff {
    pub fn options(&self) -> diff::Options {
        diff::Options {
            waivers: self.waive.clone(),
            kinds: self.kinds.clone(),
        }
    }
}

fn span<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Duration, D::Error> {
    wording::parse_span(&String::deserialize(input)?).map_err(serde::de::Error::custom)
}
