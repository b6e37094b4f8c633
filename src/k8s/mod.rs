//! The one model of Kubernetes that every other module shares. No I/O.

mod target;

pub use target::*;
