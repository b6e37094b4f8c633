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
use crate::symptoms::logs::Coverage;

/// How much of each incident the text form shows. The JSON always has all of it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Line,
    Findings,
    Steps,
}

pub struct Listing<'a> {
    shown: &'a [Arc<Incident>],
    ignored: &'a [Arc<Incident>],
    logs: Option<&'a Coverage>,
    complete: bool,
    warnings: &'a [String],
}

impl<'a> Listing<'a> {
    pub fn of(scan: &'a Scan) -> Self {
        Self {
            shown: &scan.incidents,
            ignored: &scan.ignored,
            logs: scan.logs.as_ref(),
            complete: scan.complete,
            warnings: &scan.warnings,
        }
    }

    pub fn stored(shown: &'a [Arc<Incident>]) -> Self {
        Self {
            shown,
            ignored: &[],
            logs: None,
            complete: true,
            warnings: &[],
        }
    }

    pub fn print(&self, as_json: bool, detail: Detail) -> Result<()> {
        self.warnings.iter().for_each(output::warn);
        if let Some(logs) = self.logs.filter(|logs| logs.read < logs.workloads) {
            output::progress(logs);
        }
        if as_json {
            #[derive(Serialize)]
            struct Json<'a> {
                complete: bool,
                warnings: &'a [String],
                incidents: Vec<IncidentJson<'a>>,
                ignored: Vec<IncidentJson<'a>>,
                #[serde(rename = "log_coverage", skip_serializing_if = "Option::is_none")]
                logs: Option<&'a Coverage>,
            }
            let (incidents, ignored) = (
                IncidentJson::list(self.shown),
                IncidentJson::list(self.ignored),
            );
            return output::print_json(&Json {
                complete: self.complete,
                warnings: self.warnings,
                incidents,
                ignored,
                logs: self.logs,
            });
        }
        output::print(&match (self.shown, detail) {
            ([], _) if self.complete => "No incidents.".to_owned(),
            ([], _) => "No incidents in what could be read. That does not mean that all is well."
                .to_owned(),
            (shown, Detail::Line) => plain::table(shown),
            (shown, _) => plain::incidents(shown, detail),
        })?;
        match self.ignored {
            [] => Ok(()),
            ignored => output::print(&format!(
                "\nIgnored by the config: {}\n{}",
                ignored.len(),
                plain::table(ignored)
            )),
        }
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
