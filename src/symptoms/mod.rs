//! What is wrong right now, as each source shows it.

pub mod alerts;
pub mod logs;
pub mod metrics;
pub mod status;
