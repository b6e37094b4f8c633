//! Reads a deployment diff and says what is risky in it. No model, no network.

mod preview;
mod report;
mod source;
mod waiver;

pub use report::{Category, Level, Origin, Report, Risk, Section};
pub use source::Source;
pub use waiver::Waiver;

use serde_json::Value;

/// Why no report could be made.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {what}: {cause}")]
    Read { what: String, cause: std::io::Error },
    #[error("this is not a diff")]
    NotADiff,
}

#[derive(Debug, Clone, Default)]
pub struct Options {
    pub waivers: Vec<Waiver>,
}

/// Rates the text of a diff, in any of the supported formats.
pub fn analyse(_text: &str, _options: &Options) -> Result<Report, Error> {
    Err(Error::NotADiff)
}

/// Rates the change from one Kubernetes object to another. `Value::Null` stands for an absent side.
pub fn compare_objects(_old: &Value, _new: &Value) -> Report {
    Report::default()
}
