//! The `detect` module.
