//! Helm, Argo CD and Flux: which of them owns an object, when it would revert a fix, and how to make the fix last.

mod lasting;
mod manager;
mod marks;
pub mod sync;

pub use lasting::lasting_fix;
pub use manager::Manager;
pub use marks::{Mark, marks, was_edited_by_hand};
