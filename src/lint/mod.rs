//! The `lint` module.
