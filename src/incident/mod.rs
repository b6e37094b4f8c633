//! The records that every other part shares. No I/O, and no reading of the clock.

mod action;
mod alert;
mod calibration;
mod finding;
mod history;
mod investigation;
mod kind;
mod plan;
mod rank;
mod record;
mod review;
mod signal;
mod step;
mod symptom;
mod team;
mod trace;

pub use action::*;
pub use alert::*;
pub use calibration::*;
pub use finding::*;
pub use history::*;
pub use investigation::*;
pub use kind::*;
pub use plan::*;
pub use record::*;
pub use review::*;
pub use signal::*;
pub use step::*;
pub use symptom::*;
pub use team::*;
pub use trace::*;

pub use crate::actions::{ActionType, Change, ChangeError, PlanStep, Tier, parse_arguments};
pub use crate::k8s::Target;
