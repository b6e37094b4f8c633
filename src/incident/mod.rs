//! The `incident` module.
