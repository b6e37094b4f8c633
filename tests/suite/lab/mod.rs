//! Tests on a real cluster. `tests/lab/e2e` runs them.

mod access;
mod acting;
mod alone;
mod console;
mod diagnosis;
mod diff;
mod history;
mod mcp;
mod model;
mod stock;
mod team;
mod telemetry;
mod two_labs;
