//! What moved when a symptom began, and where the movement starts. No I/O.
//!
//! A measure that moves is never a symptom by itself: healthy clusters are full of those.

mod episode;
mod movements;
mod origin;
mod suspects;
#[cfg(test)]
mod tests;

pub use self::movements::{Movement, Movements};
pub use self::origin::{Mechanism, Origin, origin};
pub use self::suspects::Topology;
