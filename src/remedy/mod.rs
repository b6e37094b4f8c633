//! The `remedy` module.
