//! The `tools` module.
