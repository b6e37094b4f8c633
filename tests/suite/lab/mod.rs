//! Tests on a real cluster. `tests/lab/e2e` runs them.

mod acting;
mod alone;
mod console;
mod diagnosis;
mod diff;
mod model;
mod stock;
mod telemetry;
