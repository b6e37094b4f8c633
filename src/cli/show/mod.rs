//! Incidents and actions as the headless commands print them.

mod json;
mod plain;

use std::sync::Arc;

use anyhow::Result;
pub use json::IncidentJson;
use serde::Serialize;

use super::output;
use crate::engine::Scan;
use crate::incident::{Action, Incident, Review};

/// How much of each incident the text form shows. The JSON always has all of it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Line,
    Findings,
    Steps,
}

pub struct Listing<'a> {
    pub shown: &'a [Arc<Incident>],
    /// Those among which to find the dependents of the shown ones.
    pub all: &'a [Arc<Incident>],
    pub complete: bool,
    pub warnings: &'a [String],
}

impl<'a> Listing<'a> {
    pub fn of(scan: &'a Scan, all: &'a [Arc<Incident>]) -> Self {
        Self {
            shown: &scan.incidents,
            all,
            complete: scan.complete,
            warnings: &scan.warnings,
        }
    }

    pub fn print(&self, as_json: bool, detail: Detail) -> Result<()> {
        self.warnings.iter().for_each(output::warn);
        if as_json {
            #[derive(Serialize)]
            struct Json<'a> {
                complete: bool,
                warnings: &'a [String],
                incidents: Vec<IncidentJson<'a>>,
            }
            let incidents = self
                .shown
                .iter()
                .map(|incident| IncidentJson::new(incident, self.all))
                .collect();
            return output::print_json(&Json {
                complete: self.complete,
                warnings: self.warnings,
                incidents,
            });
        }
        output::print(&match (self.shown, detail) {
            ([], _) if self.complete => "No incidents.".to_owned(),
            ([], _) => "No incidents in what could be read. That does not mean that all is well."
                .to_owned(),
            (shown, Detail::Line) => plain::table(shown),
            (shown, _) => shown
                .iter()
                .map(|incident| plain::incident(incident, self.all, detail))
                .collect::<Vec<_>>()
                .join("\n"),
        })
    }
}

pub fn print_review(review: &Review, as_json: bool) -> Result<()> {
    if as_json {
        output::print_json(&json::review(review))
    } else {
        output::print(&plain::review(review))
    }
}

pub fn print_action(action: &Action, as_json: bool) -> Result<()> {
    if as_json {
        output::print_json(&json::ActionJson::new(action))
    } else {
        output::print(&plain::action(action).join("\n"))
    }
}
