//! Reads a deployment diff and says what is risky in it. No model, no network.
//!
//! `format` splits a tool's output into entries, `tree` rebuilds both sides of each, `rules` rates
//! them on the real text, and `masking` hides the secrets before anything leaves this module.

mod assess;
mod command;
mod error;
mod format;
mod manifests;
mod masking;
mod preview;
mod render;
mod report;
mod rules;
mod source;
mod succession;
mod summary;
#[cfg(test)]
mod tests;
mod tree;
mod truncation;
mod waiver;

pub use error::Error;
pub use manifests::compare_objects;
pub use report::{Category, Level, Opinion, Origin, Report, Risk, Section};
pub use rules::{KindRow, some_of};
pub use source::Source;
pub use waiver::Waiver;

/// The largest input, from any source.
const MAX_BYTES: usize = 256 << 20;

#[derive(Debug, Clone, Default)]
pub struct Options {
    pub waivers: Vec<Waiver>,
    /// The user's own rows of the table of kinds.
    pub kinds: Vec<KindRow>,
}

/// Rates the text of a diff, in any of the supported formats.
pub fn analyse(text: &str, options: &Options) -> Result<Report, Error> {
    assess::assess(text, &assess::Provenance::Given, options)
}
