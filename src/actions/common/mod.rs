//! What the actions have in common: the state that they plan from, their writes, and how those are shown and checked.

pub mod check;
pub mod diff;
pub mod impact;
pub mod kubectl;
pub mod losses;
pub mod pod;
pub mod readers;
pub mod rollout;
pub mod state;
pub mod step;
pub mod write;
