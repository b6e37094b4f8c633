//! The `investigate` module.
