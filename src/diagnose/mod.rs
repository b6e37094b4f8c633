//! The investigator that needs no model. It runs every cause in [`causes`] that applies, [`rank`]s their answers
//! with the change history, and plans by the rules in [`planning`].

mod case;
mod cause;
mod causes;
mod context;
mod diagnosis;
mod examine;
pub mod grounding;
mod history;
mod inquiry;
mod log;
#[cfg(test)]
mod manual;
pub mod notebook;
mod planning;
mod prelude;
mod rank;
mod report;
mod step_result;
#[cfg(test)]
mod tests;
mod unexplained;

use std::time::Instant;

pub use self::case::Case;
pub use self::notebook::Notebook;
pub use self::step_result::StepResult;
use crate::incident::Investigation;
use inquiry::Inquiry;

pub async fn investigate(case: &Case, notebook: &Notebook) -> Investigation {
    let started = Instant::now();
    let inquiry = Inquiry::new(case, notebook);
    let candidates = examine::incident(&inquiry).await;
    let verdict = rank::choose(&inquiry, candidates).await.unwrap_or_default();
    report::write(inquiry, verdict, started.elapsed())
}
