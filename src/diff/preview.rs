//! A report's risks in the form that an incident and a review carry.

use super::{Level, Report};
use crate::incident::{PreviewRisk, Tier};

impl Report {
    pub fn preview_risks(self) -> Vec<PreviewRisk> {
        let rated = self.risks.into_iter().map(|risk| PreviewRisk {
            level: match risk.level {
                Level::Low => Tier::Low,
                Level::Medium => Tier::Medium,
                Level::High => Tier::High,
            },
            description: risk.description,
            suggestion: risk.suggestion,
        });
        rated.collect()
    }
}
