//! The records that every other part shares. No I/O, and no reading of the clock.

mod action;
mod calibration;
mod change;
mod finding;
mod investigation;
mod kind;
mod plan;
mod record;
mod review;
mod signal;
mod step;
mod target;
mod trace;

pub use action::*;
pub use calibration::*;
pub use change::*;
pub use finding::*;
pub use investigation::*;
pub use kind::*;
pub use plan::*;
pub use record::*;
pub use review::*;
pub use signal::*;
pub use step::*;
pub use target::*;
pub use trace::*;
