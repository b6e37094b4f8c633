//! Counts, durations, tables and near misses, as people read them.

mod span;
mod table;
mod words;

pub use span::{parse_span, span};
pub use table::table;
pub use words::{capital, clip, count, near_miss};
