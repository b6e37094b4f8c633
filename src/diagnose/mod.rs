//! The investigator that needs no model. It reads through the tools, tries the causes in [`causes`] against
//! what it saw, asks what changed, and plans by the rules in [`planning`].

mod alert;
mod case;
mod causes;
mod container;
mod diagnosis;
mod environment;
pub mod grounding;
mod history;
mod inquiry;
mod log;
pub mod notebook;
mod objects;
mod patient;
mod planning;
mod reading;
mod report;
mod seen;
#[cfg(test)]
mod tests;

use std::time::Instant;

pub use self::case::Case;
pub use self::notebook::Notebook;
pub use self::seen::{Observed, Seen};
use crate::incident::Investigation;
use diagnosis::Diagnosis;
use inquiry::Inquiry;

pub async fn investigate(case: &Case, notebook: &Notebook) -> Investigation {
    let started = Instant::now();
    let inquiry = Inquiry::new(case, notebook);
    let alerts = alert::measure(&inquiry).await;
    let diagnosis = match case.signal.target.kind.as_str() {
        // An alert about no object leaves nothing in the cluster to examine.
        "Alert" => Diagnosis::default(),
        _ => causes::examine(&inquiry, &case.signal.target).await,
    };
    let diagnosis = alert::explain(&inquiry, diagnosis, &alerts);
    let history = history::review(&inquiry, &diagnosis).await;
    report::write(inquiry, diagnosis, history, started.elapsed())
}
