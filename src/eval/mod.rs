//! Grades an investigator on recorded cases. It never needs a cluster, but to capture a new case.

mod capture;
mod compare;
mod grade;
mod key;
mod results;
mod run;
mod suite;
mod totals;

use std::path::PathBuf;

pub use capture::{Answer, capture};
pub use compare::compare;
pub use results::Results;
pub use run::run;
pub use suite::Suite;
pub use totals::Report;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {problem}", path.display())]
    File { path: PathBuf, problem: String },
    #[error(transparent)]
    Engine(#[from] crate::engine::Error),
    #[error("{0}")]
    Refused(String),
}

impl Error {
    fn file(path: impl Into<PathBuf>, problem: impl ToString) -> Self {
        Self::File {
            path: path.into(),
            problem: problem.to_string(),
        }
    }
}

/// Reads a text file of at most `limit_mib`, however it was saved.
fn read_text(path: &std::path::Path, limit_mib: u64) -> Result<String, Error> {
    crate::config::read_text(path, limit_mib).map_err(|problem| Error::file(path, problem))
}
